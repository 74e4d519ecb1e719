/* place.h - chooses nodes for a demand, from what is free during a window. */
#pragma once

#include "ctld/sched/timeline.h"

/* The first job to claim each node and each class, or 0. Indexed as the cluster's own. */
struct claims {
    uint32_t *nodes, *classes;
};

uint32_t claims_on(const struct claims *claims, const struct node *node);

/* The shares, in order of node, or NULL. It takes no node that is claimed, unless `claims` is NULL. It changes nothing.
 */
struct share *place(const struct cluster *cluster, const struct demand *demand, const struct claims *claims,
                    const struct window *window, size_t *count);
/* Whether a plan's nodes still have room for it. */
bool place_holds(const struct plan *plan, const struct window *window);
/* Then, a copy of its shares, with GPUs of the same types that are free. */
NEVER_NULL struct share *place_again(const struct plan *plan, const struct window *window);
