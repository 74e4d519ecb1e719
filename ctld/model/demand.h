/* demand.h - a request as the scheduler reads it: defaults filled in, names looked up, options reduced to bounds. */
#pragma once

#include "ctld/model/cluster.h"

enum memory_kind { MEMORY_ALL, MEMORY_PER_NODE, MEMORY_PER_CPU };

/* What may come from the configuration's defaults. A job keeps the terms that it started on. */
struct terms {
    enum memory_kind memory_kind;
    uint64_t memory_mib;
    uint32_t minutes;
};

struct demand {
    const Resources *request;
    const struct partition *partition;  /* NULL if it is gone */
    struct node **required, **excluded; /* in order of index */
    size_t required_count, excluded_count;
    char *missing_node;   /* one that --nodelist names and the cluster lacks */
    uint32_t named_count; /* of --nodelist, missing or not */

    uint32_t min_nodes, max_nodes;
    bool wants_most_nodes; /* -N gave a range */
    uint64_t tasks;        /* on all nodes together, at least */
    uint32_t min_node_tasks, max_node_tasks, cpus_per_task;
    bool is_exclusive;
    struct terms terms;
    const char *memory_key; /* the configuration key that set its memory, or NULL if the user did */
};

/* Whether the request is well formed. It says nothing of whether it fits. */
int demand_check(const Resources *request, struct error *err);
/* For a request that has passed the check, which it borrows. It holds until the configuration changes. */
void demand_compile(struct demand *demand, const struct cluster *cluster, const Resources *request);
/* Works out the amounts again, for another request with the same partition and names. */
void demand_resize(struct demand *demand, const struct config *config, const Resources *request);
void demand_clear(struct demand *demand);

bool demand_requires(const struct demand *demand, const struct node *node);
bool demand_excludes(const struct demand *demand, const struct node *node);
/* The least memory that it takes with that many tasks, on that many nodes. 0 if it takes all there is. */
uint64_t demand_memory_mib(const struct demand *demand, uint64_t tasks, uint64_t nodes);
