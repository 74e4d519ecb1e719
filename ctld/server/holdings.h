/* holdings.h - which CPUs and GPUs jobs hold, node by node, for listings. The results live in `arena`. */
#pragma once

#include "ctld/model/job.h"

/* For a job that has an allocation. */
void holdings_add_shares(JobRow *row, const struct job *job, struct arena *arena);
void holdings_add_used_gres(NodeRow *row, const struct cluster *cluster, const struct node *node, struct arena *arena);
