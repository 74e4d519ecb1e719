/* depend.h - jobs that wait for other jobs. A job has only the dependencies that are not yet met. */
#pragma once

#include "ctld/model/dependency.h"
#include "ctld/model/past.h"

/* Whether each job and element that a parsed list names has ever existed. */
int depend_check(const struct cluster *cluster, const struct dependencies *list, const struct past *past,
                 struct error *err);
/* Takes a list that has passed the check, in place of a waiting job's own. What has happened already counts at once. */
void depend_set(struct cluster *cluster, struct job *job, struct dependencies *list, const struct past *past);
/* The same for a job that is in no table and never will be. It changes nothing else. */
void depend_imagine(const struct cluster *cluster, struct job *job, const struct dependencies *list,
                    const struct past *past, struct arena *arena);
/* Enters the job with all that it waits for: once it has been split off, or once all jobs have been loaded. */
void depend_enter(struct cluster *cluster, const struct job *job);

/* For a job that ended while it was waiting, and is to be requeued. The first says whether the second can work. */
int depend_check_renewal(const struct cluster *cluster, const struct job *job, struct error *err);
void depend_renew(struct cluster *cluster, struct job *job);

/* Tells the dependents of every job that has started or ended, and theirs in turn. */
void depend_propagate(struct cluster *cluster);
/* Drops the dependencies whose delay is over. */
void depend_expire(struct cluster *cluster, struct job *job);

/* Whether the job can never be released. Unless it asked otherwise, it has been cancelled. */
bool depend_is_dead(const struct job *job);
bool depend_are_alike(const struct job *a, const struct job *b);
/* "afterok:1(unfulfilled),afterany:3(unfulfilled)", or NULL for a job that waits for none. */
char *depend_describe(const struct job *job);
