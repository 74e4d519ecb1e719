/* trial.c - a trial costs more with each way, class and named node, and is charged for them. */
#include "ctld/sched/trial.h"

#include "common/base/hostlist.h"
#include "common/base/units.h"
#include "ctld/model/access.h"
#include "ctld/sched/resolve.h"

#include <sys/param.h>

/* In about the time of one fit(). */
enum { EFFORT = 2000000, TRIAL_COST = 400, NAME_COST = 20, BYTES_FOR_A_FIT = 16 };
enum { SHARE_OF_SEARCH_BUDGET = 64 };

struct trials trials_begin(const struct cluster *cluster, struct owner owner)
{
    return (struct trials){ cluster, owner, EFFORT, .time_left_ms = NEVER_MS };
}

bool trials_are_spent(const struct trials *trials)
{
    return trials->effort_left <= 0 && !trials->is_thorough;
}

static size_t cost_of(const struct cluster *cluster, const struct shape *shape)
{
    size_t names = shape->ways->named_count + shape->ways->excluded_count;
    size_t each_fit = 1 + resources__get_packed_size(shape->request) / BYTES_FOR_A_FIT / (1 + names);
    return shape->way_count * (cluster->class_count + names + NAME_COST) * each_fit;
}

static struct shape *compile(struct trials *trials, const Resources *request, struct arena *arena)
{
    struct shape *shape = arena_alloc(arena, 1, sizeof *shape);
    shape->request = request;
    shape->ways =
        demand_compile(trials->cluster, request, access_user(trials->cluster, trials->owner), &shape->way_count, arena);
    shape->way_verdicts = arena_alloc(arena, shape->way_count, sizeof *shape->way_verdicts);
    int64_t *spent = arena_alloc(arena, 1, sizeof *spent);
    for (size_t i = 0; i < shape->way_count; i++) {
        shape->ways[i].search_budget /= trials->is_thorough ? 1 : SHARE_OF_SEARCH_BUDGET;
        shape->ways[i].search_spent = spent;
    }
    trials->effort_left -= (int64_t)cost_of(trials->cluster, shape);
    return shape;
}

void trial_charge(struct trials *trials, const struct shape *shape)
{
    trials->effort_left -= *shape->ways->search_spent;
}

/* A request that is too long for what is left is passed over, so that those without its long list still get a turn. */
static bool may_go_on(struct trials *trials, const Resources *request)
{
    uint64_t names = saturating_add(hostlist_count(request->required_nodes), hostlist_count(request->excluded_nodes));
    uint64_t preferences = request->prefer ? strlen(request->prefer) * trials->cluster->class_count / 4 : 0;
    int64_t reading = (int64_t)(MIN(names, HOSTLIST_MAX_NAMES) * NAME_COST + preferences);
    trials->effort_left -= TRIAL_COST;
    if (!trials->is_thorough && reading > trials->effort_left / 2)
        return false;
    trials->effort_left -= reading;
    return !trials_are_spent(trials);
}

struct shape *trial_shape(struct trials *trials, const Resources *request, struct arena *arena)
{
    struct error err;
    if (!may_go_on(trials, request) || demand_check(request, &err) < 0)
        return NULL;
    return compile(trials, arena_memdup(arena, request, sizeof *request), arena);
}

struct shape *trial_resolve(struct trials *trials, const Resources *request, struct arena *arena)
{
    struct error err;
    const Resources *resolved =
        may_go_on(trials, request) ? resolve_request(trials->cluster, request, trials->owner, arena, &err) : NULL;
    return resolved ? compile(trials, resolved, arena) : NULL;
}

bool trial_fits(struct trials *trials, const Resources *request)
{
    AUTO_ARENA struct arena arena = { 0 };
    uint32_t minutes = request->min_minutes ? request->min_minutes : request->minutes;
    bool misses_deadline = minutes != MINUTES_UNLIMITED && minutes * MINUTE_MS > trials->time_left_ms;
    struct shape *shape = misses_deadline ? NULL : trial_resolve(trials, request, &arena);
    if (!shape)
        return false;
    for (size_t i = 0; i < shape->way_count; i++)
        shape->ways[i].bar = access_bar_to_way(trials->cluster, &shape->ways[i], trials->owner);
    verdict_judge(trials->cluster, shape);
    trial_charge(trials, shape);
    return shape->verdict == VERDICT_FITS && !resolve_veto(trials->cluster, shape);
}
