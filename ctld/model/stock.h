/* stock.h - counted resources on one node: those that it has, those that are free, or those that a job was given. */
#pragma once

#include "common/config/gres.h"

struct gpu {
    const char *type;
    uint32_t id; /* from the agent; it stays the same while the node is up */
};

/* Starts as {0}, and owns its strings. */
struct stock {
    struct gres_list list; /* one item for each name and type */
    struct gpu *gpus;      /* those that the list counts, one by one */
    size_t gpu_count;
    struct arena memory;
};

#define AUTO_STOCK __attribute__((cleanup(stock_clear)))
void stock_clear(struct stock *stock);
/* The same for one on the heap, which may be NULL. */
void stock_destroy(struct stock *stock);

/* Adds a list. `ids` are those of its GPUs, in its order; any that lack one get the lowest that are free. */
void stock_add_list(struct stock *stock, struct gres_list list, const uint32_t *ids, size_t count);
void stock_add(struct stock *stock, const struct stock *more);
/* For a sum over nodes, which has a list and no single GPUs. */
void stock_add_counts(struct stock *stock, struct gres_list list);
/* Leaves what `held` does not hold. What is never used up stays. */
void stock_subtract(struct stock *stock, const struct stock *held);
/* Moves up to `wanted` from the items that gres_is() takes, and returns how much that was. */
uint64_t stock_move(struct stock *from, struct gres wanted, struct stock *to);
/* The same from the one item of just that type, or of none, giving them a new type. */
uint64_t stock_move_as(struct stock *from, struct gres wanted, struct stock *to, const char *type);
/* A list and ids from which stock_add_list() makes the same stock, with its GPUs in the same order. */
NEVER_NULL char *stock_describe(const struct stock *stock, uint32_t **ids, struct arena *arena);
