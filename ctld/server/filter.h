/* filter.h - picks the jobs that a listing or a scancel is about. */
#pragma once

#include "ctld/model/job.h"

/* Their ids, ascending and without repeats, in `arena`. NULL if the filter is malformed. */
uint32_t *filter_select(const struct cluster *cluster, const JobFilter *filter, size_t *count, struct arena *arena,
                        struct error *err);
/* Whether a job that was selected earlier is still in one of the states asked for. */
bool filter_wants_state(const JobFilter *filter, const struct job *job);
