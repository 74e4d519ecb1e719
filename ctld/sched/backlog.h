/* backlog.h - the waiting jobs, grouped by what they ask for and why they wait. */
#pragma once

#include "ctld/model/cluster.h"

/*
 * The oldest first. With a uid, only that user's jobs, each under its own cause. Without, a job that is behind others
 * just like it shares their cause. The rows live in `arena`.
 */
WaitingRow **backlog_list(const struct cluster *cluster, const uint32_t *uid, size_t *count, struct arena *arena);
