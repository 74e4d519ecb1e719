/* pass.h - one round over the queue, by tier and priority: to start jobs, or only to see what would become of them. */
#pragma once

#include "ctld/sched/backfill.h"

/* Starts all that can start, and notes for each other shape what it waits for. */
void pass_run(struct cluster *cluster);

typedef void plan_fn(void *context, const struct job *job, const struct plan *plan);

/*
 * A round that leaves no trace once it is ended. It stops before the turn of `job`, which may be imagined, or goes to
 * the end for NULL. `see`, unless NULL, gets the first plan of each job.
 */
void pass_rehearse(struct backfill *backfill, const struct job *job, plan_fn *see, void *context);
/* `job` is as before. */
void pass_end_rehearsal(struct backfill *backfill, const struct job *job);
