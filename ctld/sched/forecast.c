/* forecast.c - plays the passes to come on a copy of the nodes' loads, with the code that will make them. */
#include "ctld/sched/forecast.h"

#include "ctld/model/array.h"
#include "ctld/model/census.h"
#include "ctld/model/node.h"
#include "ctld/model/timing.h"
#include "ctld/sched/line.h"
#include "ctld/sched/verdict.h"

#include <sys/param.h>

enum { EFFORT = 3000000, TRY_COST = 50 }; /* in about the time of a look at one node */

/* One share, until its job ends. */
struct tenancy {
    struct heap_item end;
    struct share share;
    struct terms terms;
    bool is_suspended;
    const struct job *job;
    bool has_licenses; /* one share of each job stands for those */
};

struct turn {
    const struct job *job;
    size_t shape;
    uint32_t left; /* of its elements */
};

struct play {
    const struct cluster *cluster;
    int64_t now_ms, effort_left;
    struct load *loads;
    uint64_t *licenses_used;
    struct heap ends;
    struct turn *turns; /* the last is the job's own */
    size_t turn_count, first_turn, shape_count;
    struct placement *placements; /* which own what the tenancies borrow */
    size_t placement_count;
    struct arena memory;
};

static void count_licenses(struct play *play, const struct tenancy *tenancy, int sign)
{
    const struct gres_list *held = &tenancy->job->shape->ways->licenses;
    for (size_t i = 0; tenancy->has_licenses && i < held->count; i++) {
        ptrdiff_t license = census_license(play->cluster, held->items[i].name);
        if (license >= 0)
            play->licenses_used[license] += (uint64_t)sign * held->items[i].count;
    }
}

static void move_in(struct play *play, struct tenancy tenancy, int64_t end_ms)
{
    struct tenancy *copy = arena_memdup(&play->memory, &tenancy, sizeof tenancy);
    load_add(&play->loads[copy->share.node->index], &copy->share, copy->terms, copy->is_suspended);
    count_licenses(play, copy, 1);
    heap_set(&play->ends, &copy->end, end_ms);
}

static bool is_first_held(const struct share *share)
{
    for (const struct share *other = share->job->allocation->shares; other < share; other++)
        if (other->node)
            return false;
    return true;
}

static void copy_loads(struct play *play)
{
    const struct cluster *cluster = play->cluster;
    play->loads = arena_alloc(&play->memory, cluster->config->node_count, sizeof *play->loads);
    play->licenses_used = arena_alloc(&play->memory, cluster->config->license_list.count, sizeof *play->licenses_used);
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        for (const struct share *share = cluster->nodes[i]->load.shares; share; share = share->next) {
            const struct job *job = share->job;
            move_in(play,
                    (struct tenancy){
                        { 0 }, *share, job->allocation->terms, job_is_suspended(job), job, is_first_held(share) },
                    timing_latest_end(job));
        }
    }
}

/* Returns whether it has started. */
static bool try_start(struct play *play, const struct job *job, const struct claims *claims)
{
    struct placement placement = line_try(play->cluster, job->shape, claims);
    play->effort_left -= (int64_t)(job->shape->way_count * (TRY_COST + play->cluster->config->node_count));
    if (!placement.shares)
        return false;
    struct terms terms = allocation_terms(placement.way, placement.shares);
    int64_t end_ms = terms.minutes == MINUTES_UNLIMITED ? NEVER_MS : play->now_ms + terms.minutes * INT64_C(60000);
    for (size_t i = 0; i < placement.count; i++)
        move_in(play, (struct tenancy){ .share = placement.shares[i], .terms = terms, .job = job, .has_licenses = !i },
                end_ms);
    ARRAY_PUSH(play->placements, play->placement_count, placement);
    return true;
}

/* Returns whether the job itself has started. */
static bool play_pass(struct play *play)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct claims claims = line_claims(play->cluster, &arena);
    bool *is_blocked = arena_alloc(&arena, play->shape_count, sizeof *is_blocked);
    size_t blocked = 0;
    claims.loads = play->loads;
    claims.licenses_used = play->licenses_used;
    for (size_t i = play->first_turn; i < play->turn_count && blocked < play->shape_count && play->effort_left-- > 0;
         i++) {
        struct turn *turn = &play->turns[i];
        while (turn->left && !is_blocked[turn->shape] && play->effort_left > 0 && try_start(play, turn->job, &claims))
            turn->left--;
        if (turn->left && !is_blocked[turn->shape]) {
            line_wait(play->cluster, turn->job, &claims);
            is_blocked[turn->shape] = true;
            blocked++;
        }
        play->first_turn += i == play->first_turn && !turn->left;
    }
    return !play->turns[play->turn_count - 1].left;
}

/* Returns whether any job has an end. */
static bool play_next_ends(struct play *play)
{
    struct heap_item *end = heap_first(&play->ends);
    if (!end || end->key == NEVER_MS)
        return false;
    play->now_ms = MAX(play->now_ms, end->key);
    for (; end && end->key <= play->now_ms; end = heap_first(&play->ends)) {
        struct tenancy *tenancy = CONTAINER_OF(end, struct tenancy, end);
        heap_remove(&play->ends, end);
        load_remove(&play->loads[tenancy->share.node->index], &tenancy->share, tenancy->terms, tenancy->is_suspended);
        count_licenses(play, tenancy, -1);
    }
    return true;
}

/* One on a node that the job could use, if there is one. */
static const struct job *find_endless(const struct play *play, const struct job *job)
{
    const struct demand *way = shape_usual_way(job->shape);
    const struct job *endless = NULL;
    for (size_t i = 0; i < play->ends.count; i++) {
        const struct tenancy *tenancy = CONTAINER_OF(play->ends.items[i], struct tenancy, end);
        if (verdict_could_use(way, tenancy->share.node) && verdict_tasks_on(way, tenancy->share.node))
            return tenancy->job;
        endless = endless ? endless : tenancy->job;
    }
    return endless;
}

/* Of a throttled array, only as many elements as it may start now are taken to go first. */
static uint32_t elements_of(const struct job *job)
{
    const struct array *array = job->member ? job->member->array : NULL;
    uint32_t count = array_element_count(job);
    return array && array->throttle ? MIN(count, array->throttle - array->active_count) : count;
}

static void line_up(struct play *play, const struct job *job, const struct ahead *ahead, uint32_t elements)
{
    struct turn own = { job, ahead->shape_count, elements + 1 };
    play->turns = arena_alloc(&play->memory, play->turn_count = ahead->count + 1, sizeof *play->turns);
    for (size_t i = 0; i < ahead->count; i++) {
        const struct rival *rival = &ahead->items[i];
        play->turns[i] = (struct turn){ rival->job, rival->shape, elements_of(rival->job) };
        own.shape = rival->job->shape == job->shape ? rival->shape : own.shape;
    }
    play->turns[ahead->count] = own;
    play->shape_count = MAX(ahead->shape_count, own.shape + 1);
}

struct forecast forecast_start(const struct cluster *cluster, const struct job *job, const struct ahead *ahead,
                               uint32_t elements)
{
    struct forecast forecast = { NEVER_MS };
    if (!ahead->is_complete)
        return forecast;
    struct play play = { cluster, cluster->now.wall_ms, EFFORT };
    line_up(&play, job, ahead, elements);
    copy_loads(&play);
    bool has_started = play_pass(&play);
    while (!has_started && play.effort_left > 0 && play_next_ends(&play))
        has_started = play_pass(&play);
    if (has_started)
        forecast.start_ms = play.now_ms;
    else if (play.effort_left > 0)
        forecast.endless = find_endless(&play, job);

    for (size_t i = 0; i < play.placement_count; i++)
        line_forget(&play.placements[i]);
    free(play.placements);
    heap_clear(&play.ends);
    arena_clear(&play.memory);
    return forecast;
}
