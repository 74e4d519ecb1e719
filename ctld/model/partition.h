/* partition.h - the partitions as they are in force: their lines, and what `scontrol update` has laid over them. */
#pragma once

#include "ctld/model/cluster.h"

/* For cluster.c, once the nodes follow the configuration. It takes the overrides out of the partitions that were. */
void partition_build_all(struct cluster *cluster, struct partition *old, size_t old_count);
void partition_destroy_all(struct partition *partitions, size_t count);
/* For qsort() on pointers to nodes: the order in which they are given out. */
int partition_compare_nodes(const void *left, const void *right);
/* After a node's weight has changed. */
void partition_sort_all(struct cluster *cluster);

/* Takes a value that has been checked. Call cluster_refresh() afterwards. */
void partition_override(struct cluster *cluster, struct partition *partition, const struct key *key, const char *value);
void partition_changed(struct cluster *cluster, const char *name);
/* Fails, for a name that cluster_find_partition() has not found. */
int partition_refuse_name(const struct cluster *cluster, const char *name, struct error *err);
