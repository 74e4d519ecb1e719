/* place.h - chooses nodes for a demand, from what is free during a window. */
#pragma once

#include "ctld/sched/spread.h"
#include "ctld/sched/timeline.h"

/* The first job to claim each node and each class, or 0. Indexed as the cluster's own. */
struct claims {
    uint32_t *nodes, *classes;
    bool *has_claimed_nodes; /* by class; only line.c keeps it */
};

uint32_t claims_on(const struct claims *claims, const struct node *node);

/* The shares, in order of node and all in one zone, or NULL. It takes no node that is claimed, unless `claims` is NULL.
 * It changes nothing.
 */
struct share *place(const struct cluster *cluster, const struct demand *demand, const struct claims *claims,
                    const struct window *window, size_t *count);
/* The shares of the offers that are taken, which are single nodes and hold the demand. It reorders them. */
NEVER_NULL struct share *place_deal(const struct demand *demand, const struct window *window, struct offer *offers,
                                    size_t offer_count, size_t *count);
/* What so many tasks take of one node. The stock is the caller's. */
struct share place_share(const struct demand *demand, const struct window *window, struct node *node, uint32_t tasks,
                         uint32_t spread_gpus);
/* Whether the one node of these shares has room for them all. */
bool place_has_room(const struct share *const *shares, size_t count, const struct window *window);
/* Whether a plan's nodes still have room for it. */
bool place_holds(const struct plan *plan, const struct window *window);
/* Then, a copy of its shares, with GPUs of the same types that are free. */
NEVER_NULL struct share *place_again(const struct share *booked, size_t count, const struct window *window);
