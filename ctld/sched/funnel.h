/* funnel.h - how many nodes are left for a job after each clause of its request. */
#pragma once

#include "ctld/model/demand.h"

/* Only the stages that the request has a part in, or that cost it a node. They live in `arena`. */
Stage **funnel_count(const struct cluster *cluster, const struct demand *way, size_t *count, struct arena *arena);
