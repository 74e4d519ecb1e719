/* ahead.h - the jobs that stand in line before a given one. That may be one that is only imagined. */
#pragma once

#include "ctld/sched/reason.h"

enum { AHEAD_MAX_LISTED = 10000 };

struct ahead {
    struct rival {
        const struct job *job;
        size_t shape;   /* from 0, among those that are listed */
        bool is_direct; /* or else it only holds up one that is, or may do so later */
    } * items;          /* the first, in the order of the line */
    size_t count, shape_count;
    uint64_t direct_count; /* each element of an array counts, and so do those that are not listed */
    bool is_complete;
};

/* Those that want some of the same nodes or licences, and those that are in their way in turn. They live in `arena`. */
struct ahead ahead_find(const struct cluster *cluster, const struct job *job, struct arena *arena);
/* What a pass would find for an imagined job that is in line. */
struct waiter ahead_imagine(const struct cluster *cluster, const struct job *job);
