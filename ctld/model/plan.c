/* plan.c - the only place where a node's bookings change. */
#include "ctld/model/plan.h"

#include "ctld/model/node.h"

#include <utlist.h>

static void destroy(struct cluster *cluster, struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        DL_DELETE(plan->shares[i].node->bookings, &plan->bookings[i]);
    cluster->planning.count--;
    cluster->planning.openings += !plan->is_tentative;
    shares_destroy(plan->shares, plan->count);
    free(plan->bookings);
    free(plan);
}

struct plan *plan_put(struct cluster *cluster, struct shape *shape, size_t place, const struct demand *way,
                      struct share *shares, size_t count, int64_t start_ms, int64_t end_ms)
{
    struct plan *plan = xcalloc(1, sizeof *plan);
    *plan = (struct plan){ start_ms, end_ms, way, shares, xcalloc(count, sizeof(struct booking)), count };
    for (size_t i = 0; i < count; i++) {
        plan->bookings[i] = (struct booking){ plan, &shares[i], allocation_terms(shares[i].way, &shares[i]), end_ms };
        DL_APPEND(shares[i].node->bookings, &plan->bookings[i]);
    }
    cluster->planning.count++;
    if (place < shape->plan_count)
        destroy(cluster, shape->plans[place]);
    else
        ARRAY_PUSH(shape->plans, shape->plan_count, plan);
    return shape->plans[place] = plan;
}

void plan_drop_from(struct cluster *cluster, struct shape *shape, size_t place)
{
    while (shape->plan_count > place)
        destroy(cluster, shape->plans[--shape->plan_count]);
    if (!shape->plan_count)
        free(TAKE(shape->plans));
}

void plan_drop_first(struct cluster *cluster, struct shape *shape)
{
    struct plan *first = shape->plans[0];
    memmove(shape->plans, shape->plans + 1, (shape->plan_count - 1) * sizeof(struct plan *));
    shape->plans[shape->plan_count - 1] = first;
    plan_drop_from(cluster, shape, shape->plan_count - 1);
}
