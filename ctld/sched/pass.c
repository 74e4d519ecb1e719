/*
 * pass.c - only the first job of a shape is tried: if it cannot start, neither can the rest. Those get turns only to
 * have their starts planned, and only as long as each before them has been.
 */
#include "ctld/sched/pass.h"

#include "ctld/model/array.h"
#include "ctld/sched/band.h"
#include "ctld/sched/prospect.h"

#include <sys/param.h>

/* A shape's next job. */
struct turn {
    struct heap_item item;
    struct shape *shape;
    const struct job *job;
    size_t place;     /* in the shape's queue, where each element counts */
    uint32_t element; /* of the job */
    size_t *frontier; /* the places in the shape's heap among which its next job is */
    size_t frontier_count;
};

struct round {
    struct backfill *backfill;
    struct heap turns;
    bool has_lower_tier, has_claims, is_stale;
    const struct job *last; /* of a rehearsal */
    plan_fn *see;
    void *context;
};

/* The highest that is below `bound`, or ANY_TIER. */
static uint32_t tier_below(const struct shape *shape, uint32_t bound)
{
    uint32_t best = ANY_TIER;
    if (shape->top_tier < bound || shape->bottom_tier >= bound)
        return shape->top_tier < bound ? shape->top_tier : ANY_TIER;
    for (size_t i = 0; i < shape->way_count; i++) {
        uint32_t tier =
            shape->way_verdicts[i] == VERDICT_FITS ? config_tier(shape->ways[i].partition->config) : ANY_TIER;
        if (tier < bound && (best == ANY_TIER || tier > best))
            best = tier;
    }
    return best;
}

/* Its plans are made in the highest tier in which only other jobs, or a reservation, keep it from starting. */
static bool is_planned_here(const struct backfill *backfill, struct shape *shape)
{
    uint32_t best = 0;
    bool is_any = false;
    for (size_t i = 0; shape->top_tier != shape->bottom_tier && i < shape->way_count; i++) {
        if (shape->way_verdicts[i] != VERDICT_FITS || prospect_of(backfill->cluster, shape, i)->wait > WAIT_RESERVATION)
            continue;
        best = MAX(best, config_tier(shape->ways[i].partition->config));
        is_any = true;
    }
    return backfill->line.tier == (is_any ? best : shape->top_tier);
}

static void queue_up(struct round *round, struct turn *turn, const struct job *job)
{
    if (!(turn->job = job))
        return;
    turn->element = 0;
    turn->item.rank = job->place_in_queue.rank;
    heap_set(&round->turns, &turn->item, job->place_in_queue.key);
}

/* Walks the shape's heap in order, and leaves it as it is. */
static const struct job *next_in_shape(struct turn *turn)
{
    const struct heap *queue = &turn->shape->queue;
    size_t position = turn->job->place_in_queue.position, best = 0;
    for (size_t child = 2 * position - 1; position && child <= 2 * position && child < queue->count; child++)
        ARRAY_PUSH(turn->frontier, turn->frontier_count, child);
    for (size_t i = 0; i < turn->frontier_count; i++) {
        if (turn->frontier[i] >= queue->count) /* a start has taken a throttled array out of the queue */
            return NULL;
        if (heap_precedes(queue->items[turn->frontier[i]], queue->items[turn->frontier[best]]))
            best = i;
    }
    if (!turn->frontier_count)
        return NULL;
    const struct job *next = CONTAINER_OF(queue->items[turn->frontier[best]], struct job, place_in_queue);
    turn->frontier[best] = turn->frontier[--turn->frontier_count];
    return next;
}

/* Returns whether it has started. Otherwise `tried` says what it met. */
static bool start_first(struct round *round, struct shape *shape, struct placement *tried)
{
    struct backfill *backfill = round->backfill;
    bool is_top = is_planned_here(backfill, shape);
    const struct plan *plan = is_top ? backfill_check(backfill, shape, 0) : NULL;
    *tried = band_try(&backfill->line, shape, plan, NEVER_MS);
    if (!tried->shares)
        return false;
    backfill_note_start(backfill, shape, plan);
    struct job *job = array_split_first(backfill->cluster, shape_first(shape));
    band_start(backfill->cluster, job, *tried);
    /* The array's other members may have made claims, and the shape may have had a plan in a higher tier. */
    round->is_stale |= round->has_claims && (array_holds_back(job) || !is_top);
    return true;
}

/* Returns whether the job waits for nothing but nodes, which a reservation may have. */
static bool wait_in_line(struct round *round, const struct turn *turn, const struct placement *tried)
{
    struct backfill *backfill = round->backfill;
    struct shape *shape = turn->shape;
    bool is_top = backfill->line.tier == shape->top_tier, is_real = backfill->purpose == PURPOSE_START;
    if (turn->place) {
        bool is_open = false;
        for (size_t i = 0; !is_open && i < shape->way_count; i++)
            is_open = line_may_open(&backfill->line, shape, i);
        return is_open;
    }
    struct standing standing = band_wait(&backfill->line, turn->job, tried);
    if (is_real && (is_top || standing.wait < shape->standing.wait))
        shape->standing = standing;
    line_hold_nodes(&backfill->line, turn->job);
    round->has_claims = true;
    return standing.wait < WAIT_LICENSES || standing.wait == WAIT_RESERVATION;
}

/* Returns whether the shape has another turn. */
static bool plan_next(struct round *round, struct turn *turn)
{
    struct backfill *backfill = round->backfill;
    bool has_followers = round->turns.count || round->has_lower_tier || backfill->purpose != PURPOSE_START;
    const struct plan *plan = backfill_plan(backfill, turn->job, turn->place, has_followers);
    if (!plan)
        return false;
    if (round->see && !turn->element)
        round->see(round->context, turn->job, plan);
    turn->place++;
    if (++turn->element < array_startable_count(turn->job))
        heap_set(&round->turns, &turn->item, turn->item.key);
    else
        queue_up(round, turn, next_in_shape(turn));
    return turn->job;
}

static void take_turn(struct round *round, struct turn *turn)
{
    struct backfill *backfill = round->backfill;
    struct shape *shape = turn->shape;
    struct placement tried = { 0 };
    bool is_real = backfill->purpose == PURPOSE_START;
    /* An array that has reached its throttle may have left this queue since the turn was given. */
    if (!turn->place && (turn->job != shape_first(shape) || (is_real && start_first(round, shape, &tried)))) {
        queue_up(round, turn, shape_first(shape));
        return;
    }
    bool waits_for_nodes = turn->job->place_in_queue.position && wait_in_line(round, turn, &tried);
    if (is_planned_here(backfill, shape) && !(waits_for_nodes && plan_next(round, turn)) && is_real)
        plan_drop_from(backfill->cluster, shape, turn->place);
}

/* Returns the next lower tier, or ANY_TIER. */
static uint32_t run_tier(struct round *round, uint32_t tier)
{
    struct cluster *cluster = round->backfill->cluster;
    AUTO_FREE struct turn *turns = NULL;
    size_t count = 0;
    uint32_t next = ANY_TIER;
    round->backfill->line.tier = tier;
    for (struct shape *shape = cluster->queued_shapes; shape; shape = shape->next) {
        uint32_t below = tier_below(shape, tier);
        next = next == ANY_TIER || (below != ANY_TIER && below > next) ? below : next;
        if (tier != ANY_TIER && tier_below(shape, tier + 1) == tier)
            ARRAY_PUSH(turns, count, (struct turn){ .shape = shape });
    }
    round->has_lower_tier = next != ANY_TIER;
    for (size_t i = 0; i < count; i++)
        queue_up(round, &turns[i], shape_first(turns[i].shape));
    bool stops = round->last && round->last->shape->top_tier == tier;
    for (struct heap_item *item; (item = heap_first(&round->turns));) {
        struct turn *turn = CONTAINER_OF(item, struct turn, item);
        if (stops && !job_precedes(turn->job, round->last))
            break;
        heap_remove(&round->turns, item);
        take_turn(round, turn);
    }
    heap_clear(&round->turns);
    for (size_t i = 0; i < count; i++)
        free(turns[i].frontier);
    return next;
}

static void run_tiers(struct round *round, uint32_t lowest)
{
    for (uint32_t tier = run_tier(round, ANY_TIER); tier != ANY_TIER && tier >= lowest;)
        tier = run_tier(round, tier);
}

void pass_run(struct cluster *cluster)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct backfill backfill = backfill_begin(cluster, PURPOSE_START, &arena);
    struct round round = { &backfill };
    cluster->planning.wake_ms = NEVER_MS;
    run_tiers(&round, 0);
    cluster->needs_pass = round.is_stale;
}

void pass_rehearse(struct backfill *backfill, const struct job *job, plan_fn *see, void *context)
{
    run_tiers(&(struct round){ backfill, .last = job, .see = see, .context = context }, job ? job->shape->top_tier : 0);
    backfill->line.tier = ANY_TIER;
}

static void drop_tentative(struct cluster *cluster, struct shape *shape)
{
    size_t kept = 0;
    while (kept < shape->plan_count && !shape->plans[kept]->is_tentative)
        kept++;
    plan_drop_from(cluster, shape, kept);
}

void pass_end_rehearsal(struct backfill *backfill, const struct job *job)
{
    for (struct shape *shape = backfill->cluster->queued_shapes; shape; shape = shape->next)
        drop_tentative(backfill->cluster, shape);
    if (job)
        drop_tentative(backfill->cluster, job->shape);
}
