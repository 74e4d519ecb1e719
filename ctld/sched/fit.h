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
    CLAUSE_CPUS,
    CLAUSE_MEMORY,
    /* Of all nodes together. */
    CLAUSE_NODE_COUNT,
    CLAUSE_TASK_COUNT,
    /* Of the configuration. */
    CLAUSE_NO_PARTITION,
    CLAUSE_NO_NODE,
    CLAUSE_MAX_TIME,
    CLAUSE_MAX_NODES,
    CLAUSE_COUNT,
};

struct capacity {
    const struct node *node; /* for its partitions and features */
    struct size size;        /* either part may be UNBOUNDED */
    bool cpus_in_use, memory_in_use;
};

struct fit {
    uint32_t tasks;     /* 0, or between the demand's bounds for one node */
    enum clause clause; /* what keeps it from holding more, or CLAUSE_NONE at the upper bound */
};

struct fit fit(const struct demand *demand, struct capacity capacity);
/* The same less its first clause, for a step: its job has the node already. */
struct fit fit_in_any_partition(const struct demand *demand, struct capacity capacity);

/* Nodes that each hold the same number of tasks. */
struct offer {
    uint32_t tasks, nodes;
    struct node *node; /* placement's offers are single nodes */
    size_t rank;       /* breaks ties */
};

struct tally {
    uint64_t nodes, tasks;
};

/*
 * Adds the largest offers to `tally` until it is enough and has `wanted_nodes`, or has `most_nodes`. No other choice
 * holds more tasks on as few nodes. It sorts the offers, and takes from the front.
 */
struct tally fit_spread(const struct demand *demand, struct tally tally, struct offer *offers, size_t count,
                        uint32_t wanted_nodes, uint32_t most_nodes);
bool fit_is_enough(const struct demand *demand, struct tally tally);
