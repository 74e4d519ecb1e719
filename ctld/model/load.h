/* load.h - what jobs hold of one node. Each node has its own, and sched/timeline.c sums up others. */
#pragma once

#include "ctld/model/allocation.h"

/* Starts as {0}. */
struct load {
    struct share *shares;
    struct size used;
    uint32_t exclusive_count, all_memory_count; /* of the shares that have all of its CPUs, or of its memory */
};

/* A share leaves on the terms on which it came. */
void load_add(struct load *load, struct share *share, struct terms terms, bool is_suspended);
void load_remove(struct load *load, struct share *share, struct terms terms, bool is_suspended);
/* Only the sums. `sign` is 1 or -1. */
void load_count(struct load *load, const struct share *share, struct terms terms, bool is_suspended, int sign);
/* Adds the counted resources of `all` that no share holds. */
void load_spare_stock(const struct load *load, const struct stock *all, struct stock *spare);
