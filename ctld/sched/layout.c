/* layout.c - a step's own -N, -n, -c, -w and -x, with the job's layout for whatever it leaves out. */
#include "ctld/sched/layout.h"

#include "common/base/units.h"
#include "ctld/model/annals.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/model/shape.h"
#include "ctld/sched/spread.h"

#include <inttypes.h>
#include <sys/param.h>

struct layout {
    const struct job *job;
    struct demand step;
    struct run *runs;
    struct fit *room; /* what each share takes; no tasks if it is not to be used */
};

static int check_job(const struct job *job, const CreateStep *request, struct error *err)
{
    if (job->state == JOB_STATE__PENDING)
        return error_set(err, ERR_JOB_PENDING, "job %u has not started", job->id);
    if (job->state != JOB_STATE__RUNNING)
        return error_set(err, ERR_JOB_ENDED, "job %u is %s", job->id, job_state_name(job->state));
    if (request->has_attempt && request->attempt != job->attempt)
        return error_set(err, ERR_JOB_ENDED, "job %u has been requeued since this attempt began", job->id);
    if (request->leads && (job->is_batch || job->allocation->next_step))
        return error_set(err, ERR_INVALID, "job %u already has its leading step", job->id);
    size_t live = 0;
    for (const struct step *step = job->allocation->steps; step; step = step->next)
        live++;
    if (live >= JOB_MAX_LIVE_STEPS || job->allocation->next_step == STEP_BATCH)
        return error_set(err, ERR_QUEUE_FULL, "job %u has too many steps", job->id);
    return 0;
}

/* The step's memory counts only if it names a size, and if the job was given a share of the node's. */
static struct fit room_in(const struct demand *step, const struct share *share)
{
    struct demand one = *step;
    one.min_node_tasks = 1;
    one.max_node_tasks = step->counts.tasks_per_node ? step->counts.tasks_per_node : WIRE_MAX_COUNT;
    one.cpus_per_gpu = step->request->cpus_per_gpu;
    bool memory_counts = !step->memory_key && share->size.memory_mib;
    struct capacity capacity = { share->node,
                                 { share->size.cpus, memory_counts ? share->size.memory_mib : UNBOUNDED, UNBOUNDED } };
    if (share->stock)
        capacity.gres = share->stock->list;
    return fit_in_any_partition(&one, capacity);
}

static int measure_room(struct layout *layout, struct error *err)
{
    const struct demand *step = &layout->step;
    const struct allocation *allocation = layout->job->allocation;
    const char *stranger = step->missing_node;
    for (size_t i = 0; i < step->required_count; i++)
        if (!allocation_share_on(allocation, step->required[i]))
            stranger = step->required[i]->name;
    if (stranger)
        return error_set(err, ERR_HARDWARE, "--nodelist names %s, and job %u has only %s", stranger, layout->job->id,
                         allocation->node_list);
    for (size_t i = 0; i < allocation->share_count; i++) {
        const struct share *share = &allocation->shares[i];
        bool is_left_out =
            demand_excludes(step, share->node) ||
            (step->required_count >= MAX(step->counts.min_nodes, 1) && !demand_requires(step, share->node));
        layout->room[i] = is_left_out ? (struct fit){ 0 } : room_in(step, share);
    }
    return 0;
}

/* How much of the share its live steps have, in percent: of its GPUs if this step asks for some. */
static size_t load_on(const struct layout *layout, size_t share)
{
    const struct allocation *allocation = layout->job->allocation;
    const struct stock *stock = allocation->shares[share].stock;
    size_t tasks = 0, gpus = 0;
    for (const struct step *step = allocation->steps; step; step = step->next) {
        const struct run *run = &step->runs[share];
        tasks += step->id != STEP_BATCH && run->is_live ? run->tasks : 0;
        gpus += run->is_live && run->stock ? run->stock->gpu_count : 0;
    }
    if (needs_gpus(&layout->step.needs, 1) && stock && stock->gpu_count)
        return gpus * 100 / stock->gpu_count;
    return tasks * 100 / allocation->shares[share].size.cpus;
}

/* Gives one task to each of up to `wanted` nodes: named ones, then those with room, then the least busy. */
static uint32_t choose_nodes(struct layout *layout, uint32_t wanted)
{
    const struct allocation *allocation = layout->job->allocation;
    size_t shares = allocation->share_count, count = 0;
    AUTO_FREE struct offer *offers = xcalloc(shares, sizeof *offers);
    for (size_t i = 0; i < shares; i++) {
        struct offer offer = spread_offer(layout->room[i], 1);
        size_t load = load_on(layout, i);
        offer.tasks = MIN(offer.tasks, MAX(layout->step.counts.tasks, 1));
        offer.node = allocation->shares[i].node;
        offer.is_named = demand_requires(&layout->step, offer.node);
        offer.rank = load * shares + i;
        if (offer.tasks)
            offers[count++] = offer;
    }
    uint32_t chosen = (uint32_t)spread_choose(&layout->step, offers, count, wanted, wanted).tally.nodes;
    for (size_t i = 0; i < count; i++)
        layout->runs[allocation_share_on(allocation, offers[i].node) - allocation->shares].tasks = offers[i].taken;
    return chosen;
}

/* Adds tasks to the chosen nodes, up to what the job itself put there and then up to their room. Returns the total. */
static uint64_t deal_tasks(struct layout *layout, uint64_t dealt, uint64_t wanted, bool beyond_job)
{
    const struct allocation *allocation = layout->job->allocation;
    for (bool has_dealt = true; has_dealt;) {
        has_dealt = false;
        for (size_t i = 0; i < allocation->share_count && dealt < wanted; i++) {
            uint32_t most =
                beyond_job ? layout->room[i].tasks : MIN(layout->room[i].tasks, allocation->shares[i].tasks);
            if (layout->runs[i].tasks && layout->runs[i].tasks < most) {
                layout->runs[i].tasks++;
                dealt++;
                has_dealt = true;
            }
        }
    }
    return dealt;
}

static int refuse(const struct layout *layout, uint64_t tasks, struct error *err)
{
    const struct demand *step = &layout->step;
    struct size has = allocation_total(layout->job->allocation).size;
    AUTO_TEXT struct text asked = { 0 };
    text_printf(&asked, "%" PRIu64 " task%s of %u CPU%s", tasks, plural(tasks), step->cpus_per_task,
                plural(step->cpus_per_task));
    if (!step->memory_key && step->terms.memory_mib)
        text_printf(&asked, " with %s per %s", format_memory_roughly(step->terms.memory_mib).text,
                    step->terms.memory_kind == MEMORY_PER_CPU ? "CPU" : "node");
    for (size_t i = 0; i < step->needs.count; i++)
        text_printf(&asked, " and %s", step->needs.items[i].options);
    if (step->request->constraint)
        text_printf(&asked, " and --constraint=%.200s", step->request->constraint);
    AUTO_FREE char *gres = allocation_describe_gres(layout->job->allocation);
    return error_set(err, step->needs.count ? ERR_GRES : ERR_STEP_TOO_LARGE,
                     "%s will not fit on the nodes asked for; job %u has %" PRIu64 " CPU%s%s%s and %s on %s",
                     asked.data, layout->job->id, has.cpus, plural(has.cpus), gres ? ", " : "", gres ? gres : "",
                     format_memory_roughly(has.memory_mib).text, layout->job->allocation->node_list);
}

/* Steps overlap, but one that asks for GPUs gets those that no other has asked for, while there are enough. */
static struct stock *take_gres(const struct layout *layout, size_t share, uint32_t spread_gpus)
{
    const struct allocation *allocation = layout->job->allocation;
    const struct needs *needs = &layout->step.needs;
    AUTO_STOCK struct stock spare = { 0 };
    if (needs->count)
        stock_add(&spare, allocation->shares[share].stock);
    for (const struct step *step = allocation->steps; step; step = step->next)
        if (step->runs[share].is_live && step->runs[share].stock)
            stock_subtract(&spare, step->runs[share].stock);
    for (const struct need *need = needs->items; need && need < needs->items + needs->count; need++) {
        if (gres_count(spare.list, need->name, need->type) <
            MAX(need_amount(need, layout->runs[share].tasks), need == needs->spread ? spread_gpus : 0)) {
            stock_clear(&spare);
            stock_add(&spare, allocation->shares[share].stock);
        }
    }
    return needs_take(needs, layout->runs[share].tasks, spread_gpus, &spare);
}

static bool names_gres(const Resources *request)
{
    return request->gres || request->gpus || request->gpus_per_node || request->gpus_per_task;
}

/* Returns whether the chosen nodes have enough. */
static bool deal_gres(struct layout *layout)
{
    size_t shares = layout->job->allocation->share_count;
    AUTO_FREE struct offer *offers = xcalloc(shares, sizeof *offers);
    for (size_t i = 0; i < shares; i++)
        offers[i].gpus = layout->runs[i].tasks ? layout->room[i].gpus : 0;
    if (!spread_gpus(offers, shares, layout->step.needs.total_gpus))
        return false;
    for (size_t i = 0; i < shares && names_gres(layout->step.request); i++)
        if (layout->runs[i].tasks)
            layout->runs[i].stock = take_gres(layout, i, offers[i].gpus);
    return true;
}

static int spread(struct layout *layout, struct error *err)
{
    const struct job *job = layout->job;
    const struct counts *counts = &layout->step.counts;
    uint32_t all = (uint32_t)job->allocation->share_count;
    if (layout->step.min_nodes > all)
        return error_set(err, ERR_NODE_COUNT, "the step needs %u nodes; job %u has %u", layout->step.min_nodes, job->id,
                         all);
    if (measure_room(layout, err) < 0)
        return -1;

    bool is_bounded = counts->max_nodes || counts->tasks || layout->step.request->gpus;
    uint32_t nodes = choose_nodes(layout, is_bounded ? layout->step.max_nodes : all);
    uint64_t wanted = counts->tasks ? counts->tasks : (uint64_t)nodes * counts->tasks_per_node;
    uint64_t dealt = deal_tasks(layout, nodes, wanted ? wanted : UINT64_MAX, false);
    bool has_all_named = true;
    for (size_t i = 0; i < all; i++)
        has_all_named &= layout->runs[i].tasks || !demand_requires(&layout->step, job->allocation->shares[i].node);
    if (has_all_named && nodes >= layout->step.min_nodes && deal_tasks(layout, dealt, wanted, true) >= wanted &&
        deal_gres(layout))
        return 0;
    return refuse(layout, MAX(wanted, layout->step.min_nodes), err);
}

/* In the first way that works. Returns the GPUs that each task is to have to itself, or -1. */
static int64_t spread_somehow(const struct cluster *cluster, const struct job *job, const Resources *request,
                              struct run *runs, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    size_t count, shares = job->allocation->share_count;
    struct layout layout = { .job = job, .runs = runs, .room = arena_alloc(&arena, shares, sizeof *layout.room) };
    Resources inheriting = *request;
    if (!names_gres(request)) /* as in Slurm */
        inheriting.gpus_per_task = job->shape->request->gpus_per_task;
    const struct demand *ways = demand_compile_step(cluster, &inheriting, &count, &arena);
    for (size_t i = 0; i < count; i++) {
        layout.step = ways[i];
        memset(runs, 0, shares * sizeof *runs);
        if (spread(&layout, err) == 0)
            return needs_gpus_of_task(&ways->needs);
    }
    return -1;
}

struct step *layout_step(struct cluster *cluster, struct job *job, const CreateStep *request,
                         const uint8_t key[WIRE_KEY_BYTES], struct error *err)
{
    if (check_job(job, request, err) < 0 || demand_check(request->resources, err) < 0)
        return NULL;
    struct allocation *allocation = job->allocation;
    AUTO_FREE struct run *runs = xcalloc(allocation->share_count, sizeof *runs);
    int64_t gpus_per_task = needs_gpus_of_task(&job->shape->ways->needs);
    for (size_t i = 0; request->leads && i < allocation->share_count; i++)
        runs[i].tasks = allocation->shares[i].tasks;
    if (!request->leads && (gpus_per_task = spread_somehow(cluster, job, request->resources, runs, err)) < 0)
        return NULL;
    struct step *step = job_add_step(cluster, job, allocation->next_step++, TAKE(runs));
    step->leads = request->leads;
    step->cpus_per_task = request->resources->cpus_per_task;
    step->gpus_per_task = (uint32_t)gpus_per_task;
    memcpy(step->key, key, sizeof step->key);
    step->name = request->name ? xstrndup(request->name, JOB_MAX_NAME_BYTES) : NULL;
    annals_note_step(cluster, job, step);
    return step;
}
