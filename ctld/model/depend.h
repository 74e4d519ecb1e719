/* depend.h - jobs that wait for the end of other jobs. */
#pragma once

#include "ctld/model/job.h"

enum { DEPEND_MAX_JOBS = 10000 };

/* How a job ended, whether it is still in memory or only in the history. */
struct fate {
    uint32_t job;
    JobState state;
    EndReason reason;
    const char *why;
};

/* Reads "afterok:1:2,afterany:3". The array is the caller's to free, also after a failure. */
int depend_parse(const char *text, struct dependency **dependencies, uint32_t *count, struct error *err);
/* "afterok:1(unfulfilled),afterany:3(unfulfilled)", or NULL for a job that waits for none. */
char *depend_describe(const struct job *job);

/* Enters the job with each job in memory that it waits for. One that has ended already is dealt with at once. */
void depend_attach(struct cluster *cluster, struct job *job);
/* Drops the dependencies that this end meets, or cancels the job if one can no longer be met. */
void depend_learn(struct cluster *cluster, struct job *job, const struct fate *fate);
/* Tells the dependents of every job that has ended, and theirs in turn. */
void depend_propagate(struct cluster *cluster);
