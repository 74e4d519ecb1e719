/* spread.h - chooses among nodes that each hold part of a demand. Verdicts, placement and steps share this search. */
#pragma once

#include "ctld/sched/fit.h"

/* Nodes that each hold the same. */
struct offer {
    uint32_t tasks, gpus;
    unsigned groups;
    uint32_t nodes;
    bool is_named;     /* it must be taken */
    struct node *node; /* the offers of placement and of steps are single nodes */
    size_t rank;       /* breaks ties */
    uint32_t taken;    /* the answer: how many of its nodes */
};

struct tally {
    uint64_t nodes, tasks, gpus;
};

struct spread {
    enum clause clause; /* CLAUSE_NONE if the offers that are taken hold the demand */
    struct tally tally; /* of those; or else of the best for that clause */
    unsigned groups;    /* behind CLAUSE_FEATURE_COUNT */
};

struct offer spread_offer(struct fit held, uint32_t nodes);
/*
 * Takes the fewest nodes that hold the demand, and at most `most_nodes`; then more, if there are any, up to
 * `wanted_nodes`. It sorts the offers.
 */
struct spread spread_choose(const struct demand *demand, struct offer *offers, size_t count, uint32_t wanted_nodes,
                            uint32_t most_nodes);
/* Lowers each offer's GPUs to its part of `total`, as evenly as they allow. Returns whether they had that many. */
bool spread_gpus(struct offer *offers, size_t count, uint64_t total);
