/* stock.h - counted resources on one node: those that it has, those that are free, or those that a job was given. */
#pragma once

#include "common/config/gres.h"

struct gpu {
    const char *type;
    uint32_t number; /* by which CUDA knows it, and which no other on its node has */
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

/* Adds a list. `numbers` are those of its GPUs, in its order; any that lack one get the lowest that are free. */
void stock_add_list(struct stock *stock, struct gres_list list, const uint32_t *numbers, size_t count);
void stock_add(struct stock *stock, const struct stock *more);
/* For a sum over nodes, which has a list and no single GPUs. */
void stock_add_counts(struct stock *stock, struct gres_list list);
/* Leaves what `held` does not hold. What is never used up stays. */
void stock_subtract(struct stock *stock, const struct stock *held);
/* Moves up to `wanted` from the items that gres_is() takes, and returns how much that was. A `type` renames them. */
uint64_t stock_move(struct stock *from, struct gres wanted, struct stock *to, const char *type);
/* The numbers of its GPUs in the order of its list, as stock_add_list() takes them. */
uint32_t *stock_numbers(const struct stock *stock, struct arena *arena);
