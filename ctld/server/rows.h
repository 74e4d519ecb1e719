/* rows.h - jobs, nodes and partitions as the commands see them. Rows borrow from the cluster: send them at once. */
#pragma once

#include "ctld/model/job.h"

enum { ROW_WITH_SETUP = 1, ROW_WITH_WHY = 2 };

JobRow *rows_job(const struct cluster *cluster, const struct job *job, unsigned extras, struct arena *arena);
NodeRow *rows_node(const struct cluster *cluster, const struct node *node, struct arena *arena);
PartitionRow *rows_partition(const struct cluster *cluster, const struct partition *partition, struct arena *arena);
