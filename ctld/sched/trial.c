/* trial.c - a trial costs more with each way, class and named node, and is charged for them. */
#include "ctld/sched/trial.h"

#include "ctld/model/access.h"
#include "ctld/sched/resolve.h"

/* In about the time of one fit(). */
enum { EFFORT = 1500000, TRIAL_COST = 400, NAME_COST = 10, BYTES_FOR_A_FIT = 16 };
enum { SHARE_OF_SEARCH_BUDGET = 64 };

struct trials trials_begin(const struct cluster *cluster, struct owner owner)
{
    return (struct trials){ cluster, owner, EFFORT };
}

bool trials_are_spent(const struct trials *trials)
{
    return trials->effort_left <= 0 && !trials->is_thorough;
}

static size_t cost_of(const struct cluster *cluster, const struct shape *shape)
{
    size_t names = shape->ways->named_count + shape->ways->excluded_count;
    size_t each_fit = 1 + resources__get_packed_size(shape->request) / BYTES_FOR_A_FIT / (1 + names);
    return names * NAME_COST + shape->way_count * (cluster->class_count + names + NAME_COST) * each_fit;
}

static struct shape *compile(struct trials *trials, const Resources *request, struct arena *arena)
{
    struct shape *shape = arena_alloc(arena, 1, sizeof *shape);
    shape->request = request;
    shape->ways = demand_compile(trials->cluster, request, &shape->way_count, arena);
    shape->way_verdicts = arena_alloc(arena, shape->way_count, sizeof *shape->way_verdicts);
    for (size_t i = 0; !trials->is_thorough && i < shape->way_count; i++)
        shape->ways[i].search_budget /= SHARE_OF_SEARCH_BUDGET;
    trials->effort_left -= (int64_t)cost_of(trials->cluster, shape);
    return shape;
}

static bool may_go_on(struct trials *trials)
{
    trials->effort_left -= TRIAL_COST;
    return !trials_are_spent(trials);
}

struct shape *trial_shape(struct trials *trials, const Resources *request, struct arena *arena)
{
    struct error err;
    if (!may_go_on(trials) || demand_check(request, &err) < 0)
        return NULL;
    return compile(trials, arena_memdup(arena, request, sizeof *request), arena);
}

struct shape *trial_resolve(struct trials *trials, const Resources *request, struct arena *arena)
{
    struct error err;
    const Resources *resolved =
        may_go_on(trials) ? resolve_request(trials->cluster, request, trials->owner, arena, &err) : NULL;
    return resolved ? compile(trials, resolved, arena) : NULL;
}

bool trial_fits(struct trials *trials, const Resources *request)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct shape *shape = trial_resolve(trials, request, &arena);
    if (!shape)
        return false;
    for (size_t i = 0; i < shape->way_count; i++)
        shape->ways[i].bar = access_bar_to_way(trials->cluster, &shape->ways[i], trials->owner);
    verdict_judge(trials->cluster, shape);
    return shape->verdict == VERDICT_FITS && !resolve_veto(trials->cluster, shape);
}
