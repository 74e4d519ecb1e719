/* place.h - chooses nodes for a demand, from what is free now. */
#pragma once

#include "ctld/model/allocation.h"
#include "ctld/model/demand.h"

/* What jobs further ahead are waiting for. Each array is indexed as the cluster's own. */
struct claims {
    bool *nodes, *classes;
    uint64_t *licenses;
};

bool claims_cover(const struct claims *claims, const struct node *node);
/* The shares, in order of node, or NULL if the demand cannot start. It changes nothing. */
struct share *place(const struct cluster *cluster, const struct demand *demand, const struct claims *claims,
                    size_t *count);
