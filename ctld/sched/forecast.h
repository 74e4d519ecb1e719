/* forecast.h - when a job that is in line would start, if every job ran to its time limit and no other came. */
#pragma once

#include "ctld/sched/ahead.h"

struct forecast {
    int64_t start_ms;          /* NEVER_MS if it cannot be told */
    const struct job *endless; /* for that reason: it has no time limit. Otherwise the line is too long */
};

/* `elements` of the job's own go first. */
struct forecast forecast_start(const struct cluster *cluster, const struct job *job, const struct ahead *ahead,
                               uint32_t elements);
