/* oracle_request.h - the oracle's reading of a request: its lists, and the counts that its options imply. */
#pragma once

#include "common/wire/message.h"
#include "testsuite/unit/sketch.h"

struct order {
    const Resources *request;
    unsigned partitions, required_nodes, excluded_nodes; /* a bit for each */
    uint32_t least_nodes, most_nodes;
    uint32_t tasks;          /* 0 if each node has the same number */
    uint32_t tasks_per_node; /* that number, or else the most */
    uint32_t gpus_in_all[GPU_TYPES], gpus_per_node[GPU_TYPES], gpus_per_task[GPU_TYPES];
    uint32_t nics, licenses[SKETCH_LICENSES];
    bool wants_the_unknown; /* a resource, a type or a licence that no sketch has */
};

/* Returns false if the request is malformed. */
bool oracle_read(const struct sketch *sketch, const Resources *request, struct order *order);
