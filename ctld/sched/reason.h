/* reason.h - why a job is where it is. Worked out when asked, so that it is true from the first instant. */
#pragma once

#include "ctld/model/job.h"
#include "ctld/model/shape.h"

enum { REASON_KINDS = 24 };

/* A pending job, or one that is only imagined, and what it has met in the line. */
struct waiter {
    const struct job *job;
    struct standing standing;
    bool would_start;
};

/* The cluster is settled. This is Slurm's word, as squeue prints it. */
const char *reason_word(const struct cluster *cluster, const struct job *job);
/* The same in sentences, one on each line. NULL for a job that runs, or that simply ended. */
char *reason_sentences(const struct cluster *cluster, const struct job *job);

/* For a heterogeneous job, it has the component that keeps all of them waiting. */
struct waiter reason_waiter(const struct cluster *cluster, const struct job *job);
/* Whether nothing but the line keeps it from starting. Only then does its standing mean anything. */
bool reason_is_in_line(const struct cluster *cluster, const struct job *job);
/* Whether nothing but its --begin keeps it out of the line. */
bool reason_is_only_early(const struct cluster *cluster, const struct job *job);
/* "busy", "hardware" and so on. It may be slow, and is the same for jobs of one shape that have one reason_kind(). */
const char *reason_cause(const struct cluster *cluster, const struct waiter *waiter);
/* For a shape's jobs with that hitch, of which there are some. All that are in line have the cause of the first. */
const char *reason_shared_cause(const struct cluster *cluster, struct shape *shape, enum hitch hitch);
unsigned reason_kind(const struct cluster *cluster, const struct waiter *waiter);
NEVER_NULL char *reason_summary(const struct cluster *cluster, const struct waiter *waiter);
/* Adds a sentence for each further thing that would keep it waiting. */
void reason_add_others(const struct cluster *cluster, const struct waiter *waiter, struct strings *notes);
