/*
 * fit.h - how much of a demand a capacity holds, and which clause stops it.
 *
 * A verdict asks this of whole nodes, placement asks it of what is free, and an explanation reports the clause. So the
 * three cannot disagree.
 */
#pragma once

#include "ctld/model/demand.h"
#include "ctld/model/size.h"

#define UNBOUNDED UINT64_MAX

enum clause {
    CLAUSE_NONE,
    /* Of one node, in the order in which they are tried. */
    CLAUSE_PARTITION,
    CLAUSE_FEATURES,
    CLAUSE_EXCLUDED,
    CLAUSE_GRES,
    CLAUSE_CPUS,
    CLAUSE_SOCKETS,
    CLAUSE_MEMORY,
    CLAUSE_TMP,
    CLAUSE_MAX_MEMORY,
    CLAUSE_NODE_QUOTA, /* the job would take all of it, which is more than a limit allows */
    /* Of all nodes together. */
    CLAUSE_NODE_COUNT,
    CLAUSE_TASK_COUNT,
    CLAUSE_GPU_COUNT,
    CLAUSE_FEATURE_COUNT,
    CLAUSE_ZONE,    /* it takes nodes of several */
    CLAUSE_PACKING, /* each of those counts can be had, but not all at once */
    CLAUSE_TOO_COMPLEX,
    /* Of the configuration. */
    CLAUSE_NO_PARTITION,
    CLAUSE_ACCESS,
    CLAUSE_NO_NODE,
    CLAUSE_UNRESERVED,
    CLAUSE_LICENSES,
    CLAUSE_MAX_TIME,
    CLAUSE_MAX_NODES,
    CLAUSE_QUOTA,
    CLAUSE_COUNT,
};

/* How much more than its list a node is taken to have. */
enum gres_view { GRES_AS_LISTED, GRES_GAPS_FILLED, GRES_GROWN, GRES_UNBOUNDED };

struct capacity {
    const struct node *node; /* for its partitions and features */
    struct size size;        /* any part may be UNBOUNDED */
    bool cpus_in_use, memory_in_use;
    struct gres_list gres;
    enum gres_view gres_view;
};

struct fit {
    uint32_t tasks;          /* 0, or between the demand's bounds for one node */
    enum clause clause;      /* what keeps it from holding more, or CLAUSE_NONE at the upper bound */
    const struct need *need; /* the one behind CLAUSE_GRES */
    uint32_t gpus;           /* the most that it holds of those that are spread */
    unsigned groups;         /* of counted features, that it counts for */
};

struct fit fit(const struct demand *demand, struct capacity capacity);
/* The same less its first clause, for a step: its job has the node already. */
struct fit fit_in_any_partition(const struct demand *demand, struct capacity capacity);

/* The limit that a job would break by taking all of such nodes, or NULL. `asked` gets what it would take. */
const struct quota *fit_quota_for_whole(const struct demand *demand, const struct node *node, uint64_t *asked);
/* The CPUs that so many tasks and GPUs need on that node, and the same in whole cores or sockets if those are given
 * out. */
uint64_t fit_cpus_needed(const struct demand *demand, const struct node *node, uint64_t tasks, uint64_t gpus);
uint64_t fit_cpus_given(const struct demand *demand, const struct node *node, uint64_t tasks, uint64_t gpus);
