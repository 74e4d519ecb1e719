/* headcount.h - how many jobs are in each state, and why they wait, without a walk. An element of an array is a job. */
#pragma once

#include "common/wire/message.h"

enum { JOB_STATE_LIMIT = JOB_STATE__OUT_OF_MEMORY + 1 };

/* The first thing of a pending job's own that keeps it out of the line. All else follows from its shape. */
enum hitch {
    HITCH_HOLD,
    HITCH_DEAD_DEPENDENCY,
    HITCH_DEPENDENCY,
    HITCH_BEGIN,
    HITCH_THROTTLE,
    HITCH_NONE,
    HITCH_COUNT,
};

struct cluster;
struct job;

/* Moves the job to where it now belongs in cluster->headcount and its shape's. job_sync() calls it. */
void headcount_update(struct cluster *cluster, struct job *job);
/* Before it leaves its shape. */
void headcount_remove(struct cluster *cluster, struct job *job);
