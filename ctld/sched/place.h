/* place.h - chooses nodes for a demand, from what is free now. */
#pragma once

#include "ctld/model/load.h"
#include "ctld/sched/fit.h"

/* What jobs further ahead are waiting for. Each array is indexed as the cluster's own. */
struct claims {
    uint32_t *nodes, *classes; /* the first job to claim each, or 0 */
    struct license_claim {
        uint64_t count;
        uint32_t job;
    } * licenses;
    /* What running jobs hold, which a forecast puts its own in place of. NULL stands for the nodes' own loads. */
    const uint64_t *licenses_used;
    const struct load *loads;
};

/* The job that has claimed the node, or 0. */
uint32_t claims_on(const struct claims *claims, const struct node *node);
/* What the node holds of the demand beside that load. */
struct fit place_beside(const struct demand *demand, const struct node *node, const struct load *load);
/* The shares, in order of node, or NULL if the demand cannot start. It changes nothing. */
struct share *place(const struct cluster *cluster, const struct demand *demand, const struct claims *claims,
                    size_t *count);
