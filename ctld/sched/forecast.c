/* forecast.c - rehearses a pass, with the code that will make it. */
#include "ctld/sched/forecast.h"

#include "ctld/model/node.h"
#include "ctld/model/quota.h"
#include "ctld/sched/band.h"
#include "ctld/sched/pass.h"

#include <sys/param.h>

enum { TIME_TO_TYPE_MS = 20000, YEAR_MINUTES = 365 * 24 * 60 };

static struct forecast describe(const struct job *job, const struct demand *way, const struct share *shares,
                                size_t count, int64_t start_ms, struct arena *arena)
{
    return (struct forecast){ job->id, start_ms, arena_take(arena, shares_node_list(shares, count)),
                              arena_strdup(arena, way->partition_name),
                              quota_of_shares(shares, count).of[MEASURE__CPUS] };
}

struct waiter forecast_imagine(struct cluster *cluster, const struct job *job, struct forecast *forecast,
                               struct arena *arena)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct backfill backfill = backfill_begin(cluster, PURPOSE_LOOK, &scratch);
    pass_rehearse(&backfill, job, NULL, NULL);
    const struct job *first = shape_first(job->shape);
    bool is_second = first && job_precedes(first, job);
    struct placement placement =
        is_second ? (struct placement){ 0 } : line_try(&backfill.line, job->shape, NULL, NEVER_MS);
    struct waiter waiter = { job, .would_start = placement.shares };
    if (waiter.would_start)
        *forecast = describe(job, placement.way, placement.shares, placement.count, cluster->now.wall_ms, arena);
    else
        waiter.standing = is_second ? reason_waiter(cluster, job).standing : line_wait(&backfill.line, job, &placement);
    line_forget(&placement);
    pass_end_rehearsal(&backfill, job);
    return waiter;
}

struct forecast forecast_start(struct cluster *cluster, const struct job *job, uint32_t elements, struct arena *arena)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct backfill backfill = backfill_begin(cluster, PURPOSE_ESTIMATE, &scratch);
    const struct shape *shape = job->shape;
    size_t place = 0;
    pass_rehearse(&backfill, job, NULL, NULL);
    while (place < shape->plan_count && shape->plans[place]->round == backfill.line.round)
        place++;
    const struct plan *plan = backfill_plan(&backfill, job, place, true);
    for (uint32_t i = 0; plan && i < elements; i++)
        plan = backfill_plan(&backfill, job, ++place, true);
    struct forecast forecast = { job->id, NEVER_MS, .is_too_far = backfill.effort_left <= 0 };
    if (plan)
        forecast = describe(job, plan->way, plan->shares, plan->count,
                            MAX(MAX(plan->start_ms, job->wishes->begin_ms), cluster->now.wall_ms), arena);
    pass_end_rehearsal(&backfill, job);
    return forecast;
}

struct gathering {
    struct forecast *items;
    size_t count;
    struct arena *arena;
};

static void gather(void *context, const struct job *job, const struct plan *plan)
{
    struct gathering *gathering = context;
    for (size_t i = 0, offset = 0, length; i < plan->count; i += length) {
        length = band_part(plan->shares + i, plan->count - i);
        struct forecast forecast =
            describe(job, plan->shares[i].way, plan->shares + i, length, plan->start_ms, gathering->arena);
        forecast.job += (uint32_t)offset++;
        ARRAY_PUSH(gathering->items, gathering->count, forecast);
    }
}

struct forecast *forecast_all(struct cluster *cluster, size_t *count, struct arena *arena)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct backfill backfill = backfill_begin(cluster, PURPOSE_ESTIMATE, &scratch);
    struct gathering gathering = { .arena = arena };
    pass_rehearse(&backfill, NULL, gather, &gathering);
    pass_end_rehearsal(&backfill, NULL);
    struct forecast *all = arena_memdup(arena, gathering.items, (*count = gathering.count) * sizeof *all);
    free(gathering.items);
    qsort(all, *count, sizeof *all, compare_u32);
    return all;
}

uint32_t forecast_minutes_in(int64_t ms)
{
    return (uint32_t)MIN(MAX(ms - TIME_TO_TYPE_MS, 0) / MINUTE_MS, YEAR_MINUTES);
}

static bool starts_within(struct backfill *backfill, struct shape *shape, uint32_t minutes)
{
    struct placement placement = line_try(&backfill->line, shape, NULL, minutes * MINUTE_MS + TIME_TO_TYPE_MS);
    bool starts = placement.shares;
    line_forget(&placement);
    return starts;
}

uint32_t forecast_shorter_limit(struct cluster *cluster, const struct job *job)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct backfill backfill = backfill_begin(cluster, PURPOSE_LOOK, &scratch);
    uint32_t good = 0, bad = MIN(shape_usual_way(job->shape)->terms.minutes, YEAR_MINUTES + 1);
    pass_rehearse(&backfill, job, NULL, NULL);
    for (uint32_t minutes = 1; good + 1 < bad; minutes = good + (bad - good) / 2)
        *(starts_within(&backfill, job->shape, minutes) ? &good : &bad) = minutes;
    pass_end_rehearsal(&backfill, job);
    return good;
}
