/* signalling.h - what is done to the processes of a job that goes on running. */
#pragma once

#include "ctld/model/job.h"

/* To one step, or for NULL to those within reach. */
int job_signal(struct cluster *cluster, struct job *job, const struct step *only, uint32_t signal, SignalReach reach,
               struct error *err);

/* For a running job. While it is suspended, its processes are stopped and its time does not run. */
void job_suspend(struct cluster *cluster, struct job *job, bool suspends);
/* Only in the books, for a job that is ending. */
void job_end_suspension(struct cluster *cluster, struct allocation *allocation);
/* Repeats the order to suspend or to resume, for a run of a job that has ever been suspended. */
void job_order_suspension(struct cluster *cluster, const struct share *share, const struct step *step);
/* The same for all runs of a step. */
void job_order_step_suspension(struct cluster *cluster, const struct allocation *allocation, const struct step *step);
