/* rows.h - jobs, nodes and partitions as the commands see them. Rows borrow from the cluster: send them at once. */
#pragma once

#include "ctld/model/array.h"

enum { ROW_WITH_SETUP = 1, ROW_WITH_WHY = 2, ROW_WITH_STEPS = 4, ROW_WITH_SHARES = 8 };

JobRow *rows_job(const struct cluster *cluster, const struct job *job, unsigned extras, struct arena *arena);
/* For the row of a member of an array, which shows those of its elements. */
ArrayPart *rows_array_part(const struct job *job, const struct indexes *shown, struct arena *arena);
NodeState rows_node_state(const struct node *node);
NodeRow *rows_node(const struct cluster *cluster, const struct node *node, struct arena *arena);
PartitionRow *rows_partition(const struct cluster *cluster, const struct partition *partition, struct arena *arena);
