/*
 * lifecycle.h - the one place where a job's state changes.
 *
 *   PENDING -> RUNNING -> COMPLETING -> COMPLETED, FAILED, CANCELLED, TIMEOUT, NODE_FAIL, OUT_OF_MEMORY,
 *                                        or PENDING again
 *   PENDING -> CANCELLED, FAILED or DEADLINE
 *   any end -> PENDING, by `scontrol requeue`
 *
 * A job is RUNNING also during its prologs and while it is suspended. It is COMPLETING from when its outcome is known
 * until the last of its runs and epilogs has ended.
 */
#pragma once

#include "ctld/model/job.h"

enum { JOB_MAX_LIVE_STEPS = 40000 };

enum job_event {
    JOB_SUCCEEDED,
    JOB_FAILED,
    JOB_UNLAUNCHABLE,
    JOB_CANCELLED,
    JOB_TIMED_OUT,
    JOB_LOST_NODE, /* one of its nodes is down */
    JOB_LOST_RUN,  /* its processes on a node are gone, with no status */
    JOB_IMPOSSIBLE,
    JOB_DEPENDENCY_DIED,
    JOB_MISSED_DEADLINE,
    JOB_REQUEUED,
    JOB_PROLOG_FAILED,
    JOB_OUT_OF_MEMORY,
    JOB_OVER_PROVIDER_QUOTA,
};

/* Takes `shares`, which are in order of node. A batch job's script is launched once the prologs are over. */
void job_start(struct cluster *cluster, struct job *job, const struct demand *way, struct share *shares, size_t count);
/* Returns false, and changes nothing, if the event means nothing in the job's state. `why` may be NULL. The other
 * components of a heterogeneous job may end with it. */
bool job_stop(struct cluster *cluster, struct job *job, enum job_event event, const char *why);
/* A job that has ended waits again. */
void job_revive(struct cluster *cluster, struct job *job, const char *why);
/* For a job that has just requeued itself: it must not spin, and programs that poll are to see it pending. */
void job_pause_after_requeue(struct cluster *cluster, struct job *job);
/* The srun or salloc that owns the job is no longer connected. */
void job_lose_keeper(struct cluster *cluster, struct job *job);
/* Its salloc has done with it: the job ends as the command has, or with no `exit` it stays and has no keeper. */
void job_relinquish(struct cluster *cluster, struct job *job, const Exit *exit);
/* An ended job leaves memory, with its other components. */
void job_retire(struct cluster *cluster, struct job *job);

/* Takes `runs`, in which the tasks are filled in, and orders their launch. The job is running. */
struct step *job_add_step(struct cluster *cluster, struct job *job, uint32_t id, struct run *runs);
/* A live run has ended. This may free the step and the share. */
void job_end_run(struct cluster *cluster, struct share *share, struct step *step, const RunEnded *end);
/* PrologSlurmctld or EpilogSlurmctld has ended. `trouble` is NULL if it has succeeded. */
void job_end_controller_script(struct cluster *cluster, struct job *job, const char *trouble);
void job_cancel_step(struct cluster *cluster, struct job *job, struct step *step);
/* The step's srun is no longer connected. Runs that it has not reached yet stop waiting for it. */
void job_lose_srun(struct cluster *cluster, const struct job *job, const struct step *step);
/* Whether the step has been told to stop. */
bool job_is_stopping(const struct job *job, const struct step *step);
/* Repeats that order, for one run. */
void job_order_stop(struct cluster *cluster, const struct share *share, const struct step *step);
