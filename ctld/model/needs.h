/* needs.h - what --gres, --gpus, --gpus-per-node and --gpus-per-task ask for together. */
#pragma once

#include "common/wire/message.h"
#include "ctld/model/stock.h"

/* No two needs can be met by the same thing. */
struct need {
    const char *name;
    const char *type;            /* NULL for any */
    uint64_t per_node, per_task; /* with both, the first bounds the tasks */
    const char *options;         /* as typed, for explanations */
    size_t source;               /* the last option that named it */
    unsigned untyped_sources;    /* a bit for each option that named it without a type */
};

struct needs {
    struct need *items;
    size_t count;
    struct need *spread; /* the one that --gpus names, or NULL */
    uint64_t total_gpus; /* its count, on all nodes together */
};

/* The result lives in `arena`. */
int needs_read(const Resources *request, struct needs *needs, struct arena *arena, struct error *err);
/* On a node with that many tasks; at least, for the need that is spread. */
uint64_t need_amount(const struct need *need, uint64_t tasks);
/* The sum of those amounts over the needs for GPUs. */
uint64_t needs_gpus(const struct needs *needs, uint64_t tasks);
/* How many GPUs each task is to have to itself, or 0 if the tasks share them. */
uint32_t needs_gpus_of_task(const struct needs *needs);
/* Moves what one node is to give into a new stock. `spread_gpus` is its part of those that are spread. */
NEVER_NULL struct stock *needs_take(const struct needs *needs, uint32_t tasks, uint32_t spread_gpus,
                                    struct stock *from);
/* Changes what the request asks of each node, so that the other number of nodes has as much in all. */
void needs_rescale(Resources *request, uint64_t from_nodes, uint64_t to_nodes, struct arena *arena);
