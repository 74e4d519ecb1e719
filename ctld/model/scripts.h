/*
 * scripts.h - the site's programs around one attempt of a job. lifecycle.c asks here what is still to run.
 *
 *   PrologSlurmctld, Prolog on every node, the job, Epilog on each node as it falls idle, EpilogSlurmctld
 *
 * On a node, a script is a run like any other, so it is ordered again, lost or reported late in the same ways.
 */
#pragma once

#include "ctld/model/job.h"

/* Orders the first prolog of a job that has just got its nodes. Returns whether there is any. */
bool scripts_begin(struct cluster *cluster, struct job *job);
/* PrologSlurmctld has succeeded. */
void scripts_order_prolog(struct cluster *cluster, struct job *job);
/* Whether PrologSlurmctld or EpilogSlurmctld is running. */
bool scripts_run_on_controller(const struct allocation *allocation);
/* Whether a prolog still runs for any component of the job. */
bool scripts_hold_back(const struct cluster *cluster, const struct job *job);
/* For a completing job: once nothing runs on the share, orders its epilog or gives it back. */
void scripts_leave_node(struct cluster *cluster, struct share *share);
/* For a completing job with no run left: orders EpilogSlurmctld if that is due. Returns whether all is done. */
bool scripts_finish(struct cluster *cluster, struct job *job);
/* After a restart, a script of the controller's whose end was not stored runs again. */
void scripts_resume(struct cluster *cluster, const struct job *job);
