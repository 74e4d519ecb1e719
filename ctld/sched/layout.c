/* layout.c - a step's own -N, -n, -c, -w and -x, with the job's layout for whatever it leaves out. */
#include "ctld/sched/layout.h"

#include "common/base/units.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/model/shape.h"
#include "ctld/sched/fit.h"

#include <inttypes.h>
#include <sys/param.h>

struct layout {
    const struct job *job;
    struct demand step;
    struct run *runs;
    uint32_t *room; /* the most tasks that each share takes; 0 if it is not to be used */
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
static uint32_t room_in(const struct demand *step, const struct share *share)
{
    struct demand one = *step;
    one.min_node_tasks = 1;
    one.max_node_tasks = step->request->tasks_per_node ? step->request->tasks_per_node : WIRE_MAX_COUNT;
    bool memory_counts = !step->memory_key && share->size.memory_mib;
    struct size size = { share->size.cpus, memory_counts ? share->size.memory_mib : UNBOUNDED };
    return fit_in_any_partition(&one, (struct capacity){ .node = share->node, .size = size }).tasks;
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
            (step->required_count >= MAX(step->request->min_nodes, 1) && !demand_requires(step, share->node));
        layout->room[i] = is_left_out ? 0 : room_in(step, share);
    }
    return 0;
}

static size_t live_tasks_on(const struct allocation *allocation, size_t share)
{
    size_t tasks = 0;
    for (const struct step *step = allocation->steps; step; step = step->next)
        tasks += step->id != STEP_BATCH && step->runs[share].is_live ? step->runs[share].tasks : 0;
    return tasks;
}

/* Gives one task to each of up to `wanted` nodes: named ones, then those with room, then the least busy. */
static uint32_t choose_nodes(struct layout *layout, uint32_t wanted)
{
    const struct allocation *allocation = layout->job->allocation;
    size_t shares = allocation->share_count, count = 0;
    AUTO_FREE struct offer *offers = xcalloc(shares, sizeof *offers);
    for (size_t i = 0; i < shares; i++) {
        bool is_named = demand_requires(&layout->step, allocation->shares[i].node);
        uint32_t useful = MIN(layout->room[i], MAX(layout->step.request->tasks, 1));
        size_t load = live_tasks_on(allocation, i) * 100 / allocation->shares[i].size.cpus;
        if (layout->room[i])
            offers[count++] =
                (struct offer){ is_named ? UINT32_MAX : useful, 1, allocation->shares[i].node, load * shares + i };
    }
    uint32_t chosen = (uint32_t)fit_spread(&layout->step, (struct tally){ 0 }, offers, count, wanted, wanted).nodes;
    for (uint32_t i = 0; i < chosen; i++)
        layout->runs[allocation_share_on(allocation, offers[i].node) - allocation->shares].tasks = 1;
    return chosen;
}

/* Adds tasks to the chosen nodes, up to what the job itself put there and then up to their room. Returns the total. */
static uint64_t deal_tasks(struct layout *layout, uint64_t dealt, uint64_t wanted, bool beyond_job)
{
    const struct allocation *allocation = layout->job->allocation;
    for (bool has_dealt = true; has_dealt;) {
        has_dealt = false;
        for (size_t i = 0; i < allocation->share_count && dealt < wanted; i++) {
            uint32_t most = beyond_job ? layout->room[i] : MIN(layout->room[i], allocation->shares[i].tasks);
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
    if (step->request->constraint)
        text_printf(&asked, " and --constraint=%.200s", step->request->constraint);
    return error_set(err, ERR_STEP_TOO_LARGE,
                     "%s will not fit on the nodes asked for; job %u has %" PRIu64 " CPU%s and %s on %s", asked.data,
                     layout->job->id, has.cpus, plural(has.cpus), format_memory_roughly(has.memory_mib).text,
                     layout->job->allocation->node_list);
}

static int spread(struct layout *layout, struct error *err)
{
    const struct job *job = layout->job;
    const Resources *request = layout->step.request;
    uint32_t all = (uint32_t)job->allocation->share_count;
    if (layout->step.min_nodes > all)
        return error_set(err, ERR_NODE_COUNT, "the step needs %u nodes; job %u has %u", layout->step.min_nodes, job->id,
                         all);
    if (measure_room(layout, err) < 0)
        return -1;

    uint32_t nodes = choose_nodes(layout, request->max_nodes || request->tasks ? layout->step.max_nodes : all);
    uint64_t wanted = request->tasks ? request->tasks : (uint64_t)nodes * request->tasks_per_node;
    uint64_t dealt = deal_tasks(layout, nodes, wanted ? wanted : UINT64_MAX, false);
    bool has_all_named = true;
    for (size_t i = 0; i < all; i++)
        has_all_named &= layout->runs[i].tasks || !demand_requires(&layout->step, job->allocation->shares[i].node);
    if (has_all_named && nodes >= layout->step.min_nodes && deal_tasks(layout, dealt, wanted, true) >= wanted)
        return 0;
    return refuse(layout, MAX(wanted, layout->step.min_nodes), err);
}

struct step *layout_step(struct cluster *cluster, struct job *job, const CreateStep *request,
                         const uint8_t key[WIRE_KEY_BYTES], struct error *err)
{
    if (check_job(job, request, err) < 0 || demand_check(request->resources, err) < 0)
        return NULL;
    struct allocation *allocation = job->allocation;
    AUTO_FREE struct run *runs = xcalloc(allocation->share_count, sizeof *runs);
    AUTO_FREE uint32_t *room = xcalloc(allocation->share_count, sizeof *room);
    if (request->leads) {
        for (size_t i = 0; i < allocation->share_count; i++)
            runs[i].tasks = allocation->shares[i].tasks;
    } else {
        struct layout layout = { .job = job, .runs = runs, .room = room };
        demand_compile(&layout.step, cluster, request->resources);
        int rc = spread(&layout, err);
        demand_clear(&layout.step);
        if (rc < 0)
            return NULL;
    }
    struct step *step = job_add_step(cluster, job, allocation->next_step++, TAKE(runs));
    step->leads = request->leads;
    step->cpus_per_task = request->resources->cpus_per_task;
    memcpy(step->key, key, sizeof step->key);
    return step;
}
