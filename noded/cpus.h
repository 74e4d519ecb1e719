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
/* That many of the node's CPUs from `within`, as close together as can be. It shares `taken` ones only if it must. */
NEVER_NULL hwloc_bitmap_t cpus_choose(hwloc_topology_t machine, hwloc_const_bitmap_t within, hwloc_const_bitmap_t taken,
                                      uint32_t count, uint32_t node_cpus);
void cpus_clear(struct cpus *cpus);

/* As "0-3,8". */
NEVER_NULL char *cpus_format(hwloc_const_bitmap_t set);
/* In a run's folder, for the next agent. A run with no such file loads as none. */
int cpus_save(const struct cpus *cpus, const char *folder, struct error *err);
struct cpus cpus_load(const char *folder);
