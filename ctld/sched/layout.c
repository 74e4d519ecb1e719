/* layout.c - a step's own -N, -n, -c, -w and -x, with the job's layout for whatever it leaves out. */
#include "ctld/sched/layout.h"

#include "common/base/hostlist.h"
#include "common/base/units.h"
#include "ctld/model/node.h"
#include "ctld/model/shape.h"
#include "ctld/sched/spread.h"

#include <inttypes.h>
#include <sys/param.h>

struct layout {
    const struct job *job;
    const CreateStep *request;
    enum rivals rivals;
    struct demand step;
    bool inherits_memory;
    struct run *runs;
    const uint32_t *order;
    struct fit *room; /* what each share takes; no tasks if it is not to be used */
};

/* What is left of a share. */
struct spare {
    struct size size;
    struct stock stock;
    bool has_lent_stock;
};

#define AUTO_SPARE __attribute__((cleanup(spare_clear)))
static void spare_clear(struct spare *spare)
{
    stock_clear(&spare->stock);
}

void drawing_clear(struct drawing *drawing)
{
    runs_destroy(TAKE(drawing->runs), drawing->count);
    free(TAKE(drawing->order));
}

bool layout_is_rival(const struct step *step, enum rivals rivals)
{
    return step->holds && (rivals == RIVALS_ALL || (rivals == RIVALS_STUCK && step->is_stuck));
}

static bool names_gres(const Resources *request)
{
    return request->gres || request->gpus || request->gpus_per_node || request->gpus_per_task;
}

bool layout_inherits_gres(const struct job *job, const Resources *request)
{
    return !names_gres(request) && names_gres(job->shape->request) && !job->shape->request->gpus_per_task;
}

bool layout_is_exact(const CreateStep *request)
{
    return request->is_exact || request->resources->exclusive || request->resources->cpus_per_task;
}

static bool takes_all_gres(const struct layout *layout)
{
    return layout->request->holds && layout_inherits_gres(layout->job, layout->request->resources);
}

static void find_spare(const struct layout *layout, const struct share *share, enum rivals rivals, struct spare *spare)
{
    spare->size = share->size;
    if (share->stock)
        stock_add(&spare->stock, share->stock);
    for (const struct step *step = layout->job->allocation->steps; step && rivals; step = step->next) {
        const struct run *run = step_run(step, share);
        if (!run->is_live || !layout_is_rival(step, rivals))
            continue;
        spare->size.cpus -= MIN(spare->size.cpus, run->size.cpus);
        spare->size.memory_mib -= MIN(spare->size.memory_mib, run->size.memory_mib);
        spare->has_lent_stock |= run->stock && run->stock->list.count;
        if (run->stock)
            stock_subtract(&spare->stock, run->stock);
    }
}

/* Memory counts only if the job was given a share of the node's. What a step inherits, the whole share always has. */
static struct fit room_in(const struct layout *layout, const struct share *share, enum rivals rivals)
{
    AUTO_SPARE struct spare spare = { 0 };
    struct demand one = layout->step;
    find_spare(layout, share, rivals, &spare);
    if ((!layout_is_exact(layout->request) && spare.size.cpus < share->size.cpus) ||
        (takes_all_gres(layout) && spare.has_lent_stock))
        return (struct fit){ 0 };
    one.min_node_tasks = 1;
    one.max_node_tasks = one.counts.tasks_per_node  ? one.counts.tasks_per_node
                         : one.request->overcommits ? DEMAND_MAX_CROWD
                                                    : WIRE_MAX_COUNT;
    if (!share->size.memory_mib || (layout->inherits_memory && spare.size.memory_mib == share->size.memory_mib))
        spare.size.memory_mib = UNBOUNDED;
    spare.size.tmp_mib = UNBOUNDED;
    return fit_in_any_partition(&one, (struct capacity){ share->node, spare.size, .gres = spare.stock.list });
}

/* As in Slurm, -c fills the job's CPUs if neither the step nor the job says how many tasks there are. */
static bool fills_job(const struct layout *layout)
{
    const Resources *own = layout->step.request, *jobs = layout->job->shape->request;
    return own->cpus_per_task && !own->overcommits && !layout->step.counts.tasks &&
           !layout->step.counts.tasks_per_node && !jobs->tasks && !jobs->tasks_per_node && !jobs->gpus_per_task;
}

/* A step that leaves its size to the job must not come out smaller because others are running. */
static bool would_shrink(const struct layout *layout, const struct share *share, struct fit room)
{
    const struct counts *counts = &layout->step.counts;
    uint32_t most = counts->tasks_per_node ? counts->tasks_per_node : fills_job(layout) ? UINT32_MAX : share->tasks;
    return !counts->tasks && room.tasks < MIN(room_in(layout, share, RIVALS_NONE).tasks, most);
}

static bool is_bounded(const struct demand *step)
{
    return step->counts.max_nodes || step->counts.tasks || step->request->gpus;
}

/* --relative takes nodes that lie side by side. */
static bool is_out_of_reach(const struct layout *layout, size_t share)
{
    size_t first = layout->request->relative;
    return layout->request->has_relative &&
           (share < first || (is_bounded(&layout->step) && share - first >= layout->step.max_nodes));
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
            demand_excludes(step, share->node) || is_out_of_reach(layout, i) ||
            (step->required_count >= MAX(step->counts.min_nodes, 1) && !demand_requires(step, share->node));
        layout->room[i] = is_left_out ? (struct fit){ 0 } : room_in(layout, share, layout->rivals);
        if (is_left_out || !layout->rivals || !would_shrink(layout, share, layout->room[i]))
            continue;
        if (!is_bounded(step))
            return error_set(err, ERR_NODES_BUSY, "other steps are running on %s", share->node->name);
        layout->room[i] = (struct fit){ 0 };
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

/* That of Slurm's phrase. */
static enum error_code code_of_refusal(const struct layout *layout)
{
    enum clause furthest = CLAUSE_NONE;
    for (size_t i = 0; i < layout->job->allocation->share_count; i++)
        furthest = MAX(furthest, layout->room[i].clause);
    if (furthest == CLAUSE_MEMORY || furthest == CLAUSE_FEATURES)
        return furthest == CLAUSE_MEMORY ? ERR_MEMORY : ERR_HARDWARE;
    return layout->step.needs.count ? ERR_GRES : ERR_STEP_TOO_LARGE;
}

static int refuse(const struct layout *layout, uint64_t tasks, struct error *err)
{
    static const char *const units[] = {
        [MEMORY_PER_NODE] = "node", [MEMORY_PER_CPU] = "CPU", [MEMORY_PER_GPU] = "GPU"
    };
    const struct demand *step = &layout->step;
    struct size has = allocation_total(layout->job->allocation).size;
    AUTO_TEXT struct text asked = { 0 };
    text_printf(&asked, "%" PRIu64 " task%s of %u CPU%s", tasks, plural(tasks), step->cpus_per_task,
                plural(step->cpus_per_task));
    if (!layout->inherits_memory && step->terms.memory_mib)
        text_printf(&asked, " with %s per %s", format_memory_roughly(step->terms.memory_mib).text,
                    units[step->terms.memory_kind]);
    for (size_t i = 0; i < step->needs.count; i++)
        text_printf(&asked, " and %s", step->needs.items[i].options);
    if (step->request->constraint)
        text_printf(&asked, " and --constraint=%.200s", step->request->constraint);
    AUTO_FREE char *gres = allocation_describe_gres(layout->job->allocation);
    return error_set(err, code_of_refusal(layout),
                     "%s will not fit on the nodes asked for; job %u has %" PRIu64 " CPU%s%s%s and %s on %s",
                     asked.data, layout->job->id, has.cpus, plural(has.cpus), gres ? ", " : "", gres ? gres : "",
                     format_memory_roughly(has.memory_mib).text, layout->job->allocation->node_list);
}

/* Even a step that overlaps gets the GPUs that no other has, while there are enough. */
static struct stock *take_gres(const struct layout *layout, size_t share, uint32_t spread_gpus, struct stock *spare)
{
    const struct needs *needs = &layout->step.needs;
    AUTO_STOCK struct stock unused = { 0 };
    stock_add(&unused, spare);
    for (const struct step *step = layout->job->allocation->steps; step; step = step->next)
        if (step->runs[share].is_live && step->runs[share].stock && !layout->rivals)
            stock_subtract(&unused, step->runs[share].stock);
    bool are_enough = true;
    for (const struct need *need = needs->items; need && need < needs->items + needs->count; need++)
        are_enough &= gres_count(unused.list, need->name, need->type) >=
                      MAX(need_amount(need, layout->runs[share].tasks), need == needs->spread ? spread_gpus : 0);
    return needs_take(needs, layout->runs[share].tasks, spread_gpus, are_enough ? &unused : spare);
}

static void equip(const struct layout *layout, size_t place, uint32_t spread_gpus)
{
    const struct share *share = &layout->job->allocation->shares[place];
    const struct terms *terms = &layout->step.terms;
    struct run *run = &layout->runs[place];
    AUTO_SPARE struct spare spare = { 0 };
    find_spare(layout, share, layout->rivals, &spare);
    if (names_gres(layout->step.request))
        run->stock = take_gres(layout, place, spread_gpus, &spare.stock);
    else if (takes_all_gres(layout))
        stock_add(run->stock = xcalloc(1, sizeof *run->stock), &spare.stock);

    uint64_t gpus = run->stock ? run->stock->gpu_count : 0;
    uint64_t needed = fit_cpus_needed(&layout->step, share->node, run->tasks, gpus);
    run->size.cpus = layout_is_exact(layout->request) ? MIN(needed, spare.size.cpus) : spare.size.cpus;
    const uint64_t times[] = {
        [MEMORY_PER_NODE] = 1,
        [MEMORY_PER_CPU] = run->size.cpus,
        [MEMORY_PER_GPU] = gpus,
    };
    run->size.memory_mib =
        MIN(saturating_multiply(times[terms->memory_kind], terms->memory_mib), spare.size.memory_mib);
}

/* Returns whether the chosen nodes have enough GPUs. */
static bool equip_all(const struct layout *layout)
{
    size_t shares = layout->job->allocation->share_count;
    AUTO_FREE struct offer *offers = xcalloc(shares, sizeof *offers);
    for (size_t i = 0; i < shares; i++)
        offers[i].gpus = layout->runs[i].tasks ? layout->room[i].gpus : 0;
    if (!spread_gpus(offers, shares, layout->step.needs.total_gpus))
        return false;
    for (size_t i = 0; i < shares; i++)
        if (layout->runs[i].tasks)
            equip(layout, i, offers[i].gpus);
    return true;
}

static int spread_as_listed(struct layout *layout, struct error *err)
{
    bool has_room = true;
    for (size_t rank = 0; rank < layout->request->n_hosts; rank++)
        has_room &= ++layout->runs[layout->order[rank]].tasks <= layout->room[layout->order[rank]].tasks;
    return has_room && equip_all(layout) ? 0 : refuse(layout, layout->request->n_hosts, err);
}

static int spread(struct layout *layout, struct error *err)
{
    const struct job *job = layout->job;
    const struct counts *counts = &layout->step.counts;
    uint32_t all = (uint32_t)job->allocation->share_count;
    if (layout->step.min_nodes > all)
        return error_set(err, ERR_NODE_COUNT, "the step needs %u nodes; job %u has %u", layout->step.min_nodes, job->id,
                         all);
    if ((uint64_t)layout->request->relative + layout->step.min_nodes > all)
        return error_set(err, ERR_NODE_COUNT, "the step needs %u node%s from --relative=%u on; job %u has %u in all",
                         layout->step.min_nodes, plural(layout->step.min_nodes), layout->request->relative, job->id,
                         all);
    if (measure_room(layout, err) < 0)
        return -1;
    if (layout->request->n_hosts)
        return spread_as_listed(layout, err);

    uint32_t nodes = choose_nodes(layout, is_bounded(&layout->step) ? layout->step.max_nodes : all);
    uint64_t wanted = counts->tasks ? counts->tasks : (uint64_t)nodes * counts->tasks_per_node;
    uint64_t dealt = deal_tasks(layout, nodes, wanted ? wanted : UINT64_MAX, fills_job(layout));
    bool has_all_named = true;
    for (size_t i = 0; i < all; i++)
        has_all_named &= layout->runs[i].tasks || !demand_requires(&layout->step, job->allocation->shares[i].node);
    if (has_all_named && nodes >= layout->step.min_nodes && deal_tasks(layout, dealt, wanted, true) >= wanted &&
        equip_all(layout))
        return 0;
    return refuse(layout, MAX(wanted, layout->step.min_nodes), err);
}

/* As in Slurm, the job's terms for memory hold for a step that names none. */
static void follow_way(struct layout *layout, const struct demand *way)
{
    layout->step = *way;
    layout->step.cpus_per_gpu = way->request->cpus_per_gpu;
    if ((layout->inherits_memory = way->memory_key)) {
        layout->step.terms.memory_kind = layout->job->allocation->terms.memory_kind;
        layout->step.terms.memory_mib = layout->job->allocation->terms.memory_mib;
    }
}

static void fill_allocation(const struct job *job, const CreateStep *request, struct drawing *drawing)
{
    const struct share *shares = job->allocation->shares;
    for (size_t i = 0; i < drawing->count; i++)
        drawing->runs[i] = (struct run){ .tasks = request->n_hosts ? 0 : shares[i].tasks, .size = shares[i].size };
    for (size_t rank = 0; rank < request->n_hosts; rank++)
        drawing->runs[drawing->order[rank]].tasks++;
    drawing->gpus_per_task = needs_gpus_of_task(&job->shape->ways->needs);
}

static int find_hosts(const struct cluster *cluster, const struct job *job, const CreateStep *request,
                      struct drawing *drawing, struct error *err)
{
    const struct allocation *allocation = job->allocation;
    if (request->n_hosts > HOSTLIST_MAX_NAMES)
        return error_set(err, ERR_INVALID, "a list of hosts is for at most %d tasks", HOSTLIST_MAX_NAMES);
    drawing->order = xcalloc(request->n_hosts, sizeof *drawing->order);
    for (size_t rank = 0; rank < request->n_hosts; rank++) {
        const struct node *node = cluster_find_node(cluster, request->hosts[rank]);
        const struct share *share = node ? allocation_share_on(allocation, node) : NULL;
        if (!share)
            return error_set(err, ERR_HARDWARE, "task %zu is to run on %.80s, and job %u has only %s", rank,
                             request->hosts[rank], job->id, allocation->node_list);
        drawing->order[rank] = (uint32_t)(share - allocation->shares);
    }
    return 0;
}

int layout_draw(const struct cluster *cluster, const struct job *job, const CreateStep *request, enum rivals rivals,
                struct drawing *drawing, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    size_t count, shares = job->allocation->share_count;
    drawing_clear(drawing);
    *drawing = (struct drawing){ xcalloc(shares, sizeof *drawing->runs), shares };
    if (request->n_hosts && find_hosts(cluster, job, request, drawing, err) < 0)
        return -1;
    if (request->leads) {
        fill_allocation(job, request, drawing);
        return 0;
    }
    struct layout layout = { job,
                             request,
                             rivals,
                             .runs = drawing->runs,
                             .order = drawing->order,
                             .room = arena_alloc(&arena, shares, sizeof *layout.room) };
    Resources inheriting = *request->resources;
    if (!names_gres(&inheriting)) /* as in Slurm */
        inheriting.gpus_per_task = job->shape->request->gpus_per_task;
    inheriting.overcommits |= job->shape->request->overcommits;
    if (inheriting.overcommits && demand_check(&inheriting, err) < 0)
        return -1;
    const struct demand *ways = demand_compile_step(cluster, &inheriting, &count, &arena);
    drawing->gpus_per_task = needs_gpus_of_task(&ways->needs);
    for (size_t i = 0; i < count; i++) {
        follow_way(&layout, &ways[i]);
        memset(drawing->runs, 0, shares * sizeof *drawing->runs);
        if (spread(&layout, err) == 0)
            return 0;
    }
    return -1;
}
