/* cpus.h - which CPUs a run gets. The controller only counts them, since only the node knows how they lie. */
#pragma once

#include "common/wire/message.h"

#include <hwloc.h>

/* By the kernel's numbers. Both are NULL for a run that is neither bound nor confined. */
struct cpus {
    hwloc_bitmap_t job, run;
};

#define AUTO_BITMAP __attribute__((cleanup(bitmap_drop)))
void bitmap_drop(hwloc_bitmap_t *bitmap);

/* The part of this machine that the agent may use, or NULL. */
hwloc_topology_t cpus_survey(struct error *err);
/* How much each CPU is in use, by the kernel's number. Starts as {0}; `of` is the owner's to free. */
struct crowding {
    unsigned *of;
    size_t count;
};

void crowding_add(struct crowding *crowding, hwloc_const_bitmap_t set, unsigned weight);
/* That many of the node's CPUs from `within`: free ones that are close together, or else the least crowded. */
NEVER_NULL hwloc_bitmap_t cpus_choose(hwloc_topology_t machine, hwloc_const_bitmap_t within,
                                      const struct crowding *crowding, uint32_t count, uint32_t node_cpus);
void cpus_clear(struct cpus *cpus);

/* As "0-3,8". */
NEVER_NULL char *cpus_format(hwloc_const_bitmap_t set);
/* In a run's folder, for the next agent. A run with no such file loads as none. */
int cpus_save(const struct cpus *cpus, const char *folder, struct error *err);
struct cpus cpus_load(const char *folder);
