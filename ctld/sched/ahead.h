/* ahead.h - the jobs that stand in line before a given one. That may be one that is only imagined. */
#pragma once

#include "ctld/model/job.h"

enum { AHEAD_MAX_LISTED = 5 };

struct ahead {
    const struct job *first[AHEAD_MAX_LISTED]; /* in the order of the line */
    size_t listed;
    uint64_t count; /* each element of an array counts */
};

/* Those that want some of the same nodes or licences. */
struct ahead ahead_find(const struct cluster *cluster, const struct job *job);
