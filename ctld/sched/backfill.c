/* backfill.c - room only opens where something ends, so those are the moments to try: at growing strides, then by
 * halves. */
#include "ctld/sched/backfill.h"

#include "ctld/model/class.h"
#include "ctld/model/het.h"
#include "ctld/model/node.h"
#include "ctld/model/rules.h"
#include "ctld/model/timing.h"
#include "ctld/model/vacancies.h"
#include "ctld/sched/band.h"
#include "ctld/sched/prospect.h"

#include <sys/param.h>

/* In looks at one node. The first is for each bf_interval, and bounds the search for earlier starts. */
enum { REPLANNING_EFFORT = 200000, ESTIMATING_EFFORT = 2000000, TRY_EFFORT = 20 };
/* What a turn takes of the depth. A job that cannot be planned, or is tied to some nodes or some time, holds up few. */
enum { FULL_DEPTH = 10, SLIGHT_DEPTH = 1 };
enum { FEW_MOMENTS = 32 }; /* so many are tried one by one, and no gap between plans is missed */
enum { FIRST_STAGE_NODES = 64, STAGE_GROWTH = 8, SHORTEST_SPAN_MS = 1000, LONGEST_SPAN_MS = 1 << 30 };
enum { LATENESS_MS = 60000 }; /* beside KillWait: for so long a plan waits for a job that should have gone */

struct backfill backfill_begin(struct cluster *cluster, enum purpose purpose, struct arena *arena)
{
    struct planning *planning = &cluster->planning;
    int64_t period = cluster->now.wall_ms / 1000 / cluster->config->replan_interval_s;
    if (planning->period != period)
        planning->effort_left = REPLANNING_EFFORT;
    planning->period = period;
    return (struct backfill){ cluster,
                              line_begin(cluster, ++planning->round, arena),
                              purpose,
                              arena_alloc(arena, cluster->class_count, sizeof(uint32_t)),
                              arena_alloc(arena, cluster->class_count, sizeof(int64_t)),
                              .effort_left = ESTIMATING_EFFORT };
}

static uint64_t doubts_of(const struct cluster *cluster)
{
    return cluster->planning.doubts + cluster->node_changes;
}

static uint64_t openings_of(const struct cluster *cluster)
{
    return cluster->planning.openings + cluster->node_changes;
}

static int64_t patience_ends(const struct cluster *cluster, const struct plan *plan)
{
    return plan->start_ms + cluster->config->kill_wait_s * INT64_C(1000) + LATENESS_MS;
}

/* Most plans start as a job ends. One that follows a plan that has been moved has no such event. */
static void set_alarm(struct cluster *cluster, const struct plan *plan)
{
    bool is_due = plan->start_ms <= cluster->now.wall_ms;
    cluster->planning.wake_ms = MIN(cluster->planning.wake_ms, is_due ? patience_ends(cluster, plan) : plan->start_ms);
}

/* What has been taken without regard to the plans that are further back may have been theirs. */
static void cast_doubt(struct backfill *backfill)
{
    struct planning *planning = &backfill->cluster->planning;
    planning->doubts += backfill->purpose == PURPOSE_START && planning->count > backfill->confirmed;
}

void backfill_note_start(struct backfill *backfill, struct shape *shape, const struct plan *plan)
{
    if (plan)
        plan_drop_first(backfill->cluster, shape);
    else
        cast_doubt(backfill);
}

const struct plan *backfill_check(struct backfill *backfill, struct shape *shape, size_t place)
{
    struct cluster *cluster = backfill->cluster;
    struct plan *plan = place < shape->plan_count ? shape->plans[place] : NULL;
    if (!plan || backfill->purpose != PURPOSE_START)
        return plan;
    struct window window = { plan->start_ms, plan->end_ms, .round = backfill->line.round, .except = plan };
    bool is_late = cluster->now.wall_ms >= patience_ends(cluster, plan);
    if (!is_late && band_may_open(&backfill->line, plan, shape) &&
        (plan->doubts == doubts_of(cluster) || place_holds(plan, &window))) {
        plan->doubts = doubts_of(cluster);
        return plan;
    }
    plan_drop_from(cluster, shape, place);
    return NULL;
}

/* ---- The search */

struct search {
    struct backfill *backfill;
    struct shape *shape;
    bool is_open[DEMAND_MAX_WAYS]; /* by way, of the first component */
    const struct demand **ways;    /* all that are open, of any component */
    size_t way_count;
    bool *class_fits;
    struct window window; /* with no times */
    int64_t after_ms, before_ms;
    int64_t *moments;
    size_t moment_count;
    struct placement best;
    int64_t best_ms;
};

#define AUTO_SEARCH __attribute__((cleanup(search_clear)))
static void search_clear(struct search *search)
{
    free(search->ways);
    free(search->class_fits);
    free(search->moments);
    line_forget(&search->best);
}

static void find_ways(struct search *search)
{
    const struct backfill *backfill = search->backfill;
    const struct cluster *cluster = backfill->cluster;
    search->class_fits = xcalloc(cluster->class_count, sizeof *search->class_fits);
    struct party party;
    het_party(cluster, search->shape, &party);
    for (size_t component = party.count; component--;) {
        struct shape *shape = party.shapes[component];
        for (size_t way = 0; way < shape->way_count; way++) {
            search->is_open[way] = line_may_open(&backfill->line, shape, way);
            const bool *fits = search->is_open[way] ? prospect_of(cluster, shape, way)->class_fits : NULL;
            for (size_t i = 0; fits && i < cluster->class_count; i++)
                search->class_fits[i] |= fits[i];
            if (fits)
                ARRAY_PUSH(search->ways, search->way_count, &shape->ways[way]);
        }
    }
}

static void spend(struct search *search, size_t effort)
{
    struct backfill *backfill = search->backfill;
    *(backfill->purpose == PURPOSE_START ? &backfill->cluster->planning.effort_left : &backfill->effort_left) -=
        (int64_t)effort;
}

static void add_moment(struct search *search, int64_t at_ms)
{
    at_ms = MAX(at_ms, search->after_ms);
    if (at_ms < search->before_ms && (!search->moment_count || search->moments[search->moment_count - 1] != at_ms))
        ARRAY_PUSH(search->moments, search->moment_count, at_ms);
}

static int compare_moments(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Calls `visit`, unless it is NULL, for each node that may have room before that time. It stops at `most`. */
static size_t visit_nodes(struct search *search, int64_t before_ms, size_t most,
                          void (*visit)(struct search *search, const struct node *node))
{
    const struct cluster *cluster = search->backfill->cluster;
    size_t count = 0;
    for (size_t i = 0; i < search->way_count; i++) {
        const struct demand *way = search->ways[i];
        for (size_t at = 0; count < most && (at = vacancies_next(cluster, way, at, before_ms - 1)) != SIZE_MAX; at++) {
            const struct node *node = way->partition->nodes[at];
            count += search->class_fits[node->class->index];
            if (visit && search->class_fits[node->class->index])
                visit(search, node);
        }
    }
    return count;
}

static void add_moments_of(struct search *search, const struct node *node)
{
    for (const struct share *share = node->load.shares; share; share = share->next)
        add_moment(search, timing_latest_end(share->job));
    for (const struct booking *booking = node->bookings; booking; booking = booking->next)
        add_moment(search, booking->end_ms);
}

static void gather_moments(struct search *search)
{
    const struct cluster *cluster = search->backfill->cluster;
    search->moment_count = 0;
    add_moment(search, search->after_ms);
    for (size_t i = 0; i < cluster->reservation_count; i++) {
        add_moment(search, cluster->reservations[i]->record->reservation->end_ms);
        if (search->shape->component) /* any of the others may be for that reservation */
            add_moment(search, cluster->reservations[i]->record->reservation->start_ms);
    }
    spend(search, visit_nodes(search, search->before_ms, SIZE_MAX, add_moments_of));
}

static void sort_moments(struct search *search)
{
    size_t kept = 0;
    if (!search->moments)
        return;
    qsort(search->moments, search->moment_count, sizeof *search->moments, compare_moments);
    for (size_t i = 0; i < search->moment_count; i++)
        if (!kept || search->moments[kept - 1] != search->moments[i])
            search->moments[kept++] = search->moments[i];
    search->moment_count = kept;
}

static struct placement place_at(struct search *search, struct window window)
{
    const struct line *line = &search->backfill->line;
    if (search->shape->component) {
        spend(search, het_size(job_find(line->cluster, search->shape->component)) *
                          (TRY_EFFORT + line->cluster->config->node_count));
        return band_place(line, search->shape, window);
    }
    for (size_t i = 0; i < search->shape->way_count; i++) {
        struct placement placement = { &search->shape->ways[i] };
        window.until_ms = timeline_end(placement.way, window.from_ms);
        if (!search->is_open[i])
            continue;
        spend(search, TRY_EFFORT + placement.way->partition->node_count);
        placement.shares = line_place(line, placement.way, NULL, &window, &placement.count);
        if (line_hold_to_quota(line, &placement))
            return placement;
    }
    return (struct placement){ 0 };
}

/* Each success is earlier than the last. */
static bool try_at(struct search *search, int64_t at_ms)
{
    search->window.from_ms = at_ms;
    struct placement placement = place_at(search, search->window);
    if (!placement.shares)
        return false;
    line_forget(&search->best);
    search->best = placement;
    search->best_ms = at_ms;
    return true;
}

/* `good` has been tried with success, and all below `low` are taken to fail. */
static void narrow_down(struct search *search, size_t low, size_t good)
{
    while (low < good) {
        size_t middle = low + (good - low) / 2;
        if (try_at(search, search->moments[middle]))
            good = middle;
        else
            low = middle + 1;
    }
}

static void try_moments(struct search *search)
{
    gather_moments(search);
    sort_moments(search);
    for (size_t low = 0, stride = 1; low<search->moment_count; stride *= search->moment_count> FEW_MOMENTS ? 4 : 1) {
        size_t next = MIN(low + stride, search->moment_count) - 1;
        if (try_at(search, search->moments[next])) {
            narrow_down(search, low, next);
            return;
        }
        low = next + 1;
    }
}

/* A time before which about so many nodes may have room, or `end_ms`. */
static int64_t find_horizon(struct search *search, size_t nodes, int64_t end_ms)
{
    for (int64_t span_ms = SHORTEST_SPAN_MS; span_ms < MIN(end_ms - search->after_ms, LONGEST_SPAN_MS); span_ms *= 2)
        if (visit_nodes(search, search->after_ms + span_ms, nodes, NULL) == nodes)
            return search->after_ms + span_ms;
    return end_ms;
}

/* In a large cluster most starts are found among the few nodes that are free first, so it looks ahead in stages. */
static void find_start(struct search *search)
{
    const int64_t end_ms = search->before_ms;
    size_t nodes = FIRST_STAGE_NODES + 2 * (size_t)search->shape->ways->min_nodes;
    for (; !search->best.shares && search->after_ms < end_ms; nodes *= STAGE_GROWTH) {
        bool is_last = nodes >= search->backfill->cluster->config->node_count;
        search->before_ms = is_last ? end_ms : find_horizon(search, nodes, end_ms);
        try_moments(search);
        search->after_ms = search->before_ms;
    }
}

/* If the moment just before its start will not do, it is left where it is. */
static void find_earlier_start(struct search *search)
{
    int64_t last_ms = 0;
    gather_moments(search);
    for (size_t i = 0; i < search->moment_count; i++)
        last_ms = MAX(last_ms, search->moments[i]);
    if (!last_ms || !try_at(search, last_ms))
        return;
    sort_moments(search);
    narrow_down(search, 0, search->moment_count - 1);
}

/* ---- Whose start is planned */

static uint32_t least_depth(const struct search *search)
{
    uint32_t least = UINT32_MAX;
    for (size_t i = 0; i < search->backfill->cluster->class_count; i++)
        if (search->class_fits[i])
            least = MIN(least, search->backfill->depths[i]);
    return least == UINT32_MAX ? least : least / FULL_DEPTH;
}

static int64_t earliest_start(const struct search *search, const struct job *job, size_t place)
{
    const struct backfill *backfill = search->backfill;
    const struct rule *reservation = job->shape->ways->reservation;
    int64_t at_ms = MAX(backfill->cluster->now.wall_ms + 1, job->wishes->begin_ms), floor_ms = NEVER_MS;
    at_ms = MAX(at_ms, reservation ? reservation->record->reservation->start_ms : 0);
    for (size_t i = 0; i < backfill->cluster->class_count; i++)
        if (search->class_fits[i])
            floor_ms = MIN(floor_ms, backfill->floors_ms[i]);
    return MAX(MAX(at_ms, floor_ms), place ? search->shape->plans[place - 1]->start_ms : 0);
}

static struct plan *adopt(struct search *search, size_t place)
{
    struct backfill *backfill = search->backfill;
    int64_t end_ms = band_end(search->best.shares, search->best.count, search->best_ms);
    struct plan *plan = plan_put(backfill->cluster, search->shape, place, search->best.way, TAKE(search->best.shares),
                                 search->best.count, search->best_ms, end_ms);
    for (size_t i = 0; i < plan->count; i++)
        plan->bookings[i].end_ms = timeline_end(plan->shares[i].way, plan->start_ms);
    plan->is_tentative = backfill->purpose != PURPOSE_START;
    plan->doubts = doubts_of(backfill->cluster);
    plan->openings = openings_of(backfill->cluster);
    return plan;
}

static struct plan *improve(struct search *search, struct plan *plan, size_t place)
{
    struct cluster *cluster = search->backfill->cluster;
    if (search->backfill->purpose != PURPOSE_START || plan->openings == openings_of(cluster) ||
        cluster->planning.effort_left <= 0)
        return plan;
    plan->openings = openings_of(cluster);
    search->window.except = plan;
    search->before_ms = plan->start_ms;
    find_earlier_start(search);
    return search->best.shares ? adopt(search, place) : plan;
}

/* A search that has failed is not made again until room has opened, and then only while there is effort to spare. */
static struct plan *create(struct search *search, size_t place)
{
    struct backfill *backfill = search->backfill;
    struct cluster *cluster = backfill->cluster;
    struct shape *shape = search->shape;
    bool has_failed = backfill->purpose == PURPOSE_START && shape->failed_place == place + 1;
    if (has_failed && (shape->failed_openings == openings_of(cluster) || cluster->planning.effort_left <= 0))
        return NULL;
    search->window.round = backfill->line.round;
    find_start(search);
    if (backfill->purpose == PURPOSE_START) {
        shape->failed_place = search->best.shares ? 0 : place + 1;
        shape->failed_openings = openings_of(cluster);
    }
    if (search->best.shares)
        cast_doubt(backfill);
    return search->best.shares ? adopt(search, place) : NULL;
}

static bool waits_for_window(const struct search *search, const struct plan *plan)
{
    return prospect_of(search->backfill->cluster, search->shape, (size_t)(plan->way - search->shape->ways))->wait ==
           WAIT_RESERVATION;
}

static void take_up_depth(const struct search *search, const struct plan *plan)
{
    bool is_slight = !plan || plan->way->required_count || plan->way->reservation || waits_for_window(search, plan);
    struct backfill *backfill = search->backfill;
    for (size_t i = 0; i < backfill->cluster->class_count; i++) {
        backfill->depths[i] += search->class_fits[i] * (is_slight ? SLIGHT_DEPTH : FULL_DEPTH);
        if (search->class_fits[i] && backfill->cluster->config->scheduler_type == SCHEDULER_BUILTIN)
            backfill->floors_ms[i] = MAX(backfill->floors_ms[i], plan ? plan->start_ms : NEVER_MS);
    }
}

const struct plan *backfill_plan(struct backfill *backfill, const struct job *job, size_t place, bool is_wanted)
{
    const struct config *config = backfill->cluster->config;
    struct plan *plan = (struct plan *)backfill_check(backfill, job->shape, place);
    bool is_estimate = backfill->purpose == PURPOSE_ESTIMATE;
    if (!plan && (is_estimate ? backfill->effort_left <= 0 : !is_wanted || config->scheduler_type == SCHEDULER_BUILTIN))
        return NULL;
    AUTO_SEARCH struct search search = { backfill, job->shape, .before_ms = NEVER_MS };
    find_ways(&search);
    /* A plan is not dropped as soon as a few jobs have come in ahead of it. */
    if (least_depth(&search) >= (is_estimate ? UINT32_MAX : plan ? 2 * config->plan_depth : config->plan_depth))
        return NULL;
    search.after_ms = earliest_start(&search, job, place);
    if (job->shape->ways->reservation)
        search.before_ms = job->shape->ways->reservation->record->reservation->end_ms;
    if (plan)
        plan = improve(&search, plan, place);
    else if (search.after_ms != NEVER_MS)
        plan = create(&search, place);
    take_up_depth(&search, plan);
    if (!plan) {
        band_close(&backfill->line, job);
        return NULL;
    }
    plan->round = backfill->line.round;
    backfill->confirmed++;
    if (backfill->purpose == PURPOSE_START)
        set_alarm(backfill->cluster, plan);
    /* A job with turns in lower tiers would be in its own way there, and a window may be days off. */
    if (job->shape->top_tier == job->shape->bottom_tier && !waits_for_window(&search, plan)) {
        band_promise(&backfill->line, plan);
        if (place)
            line_claim_licenses(&backfill->line, job);
    }
    return plan;
}
