/* runs.h - the runs on this node: each has a folder in the spool and, until it ends, a supervisor. */
#pragma once

#include "noded/agent.h"

/* Takes up the runs that an earlier agent left. */
int runs_recover(struct agent *agent, struct error *err);
/* Lets go of them. Their supervisors carry on. */
void runs_release(struct agent *agent);

/* Every order may come more than once, or for a run that has ended. */
void runs_launch(struct agent *agent, const Launch *launch);
/* Passes a Stop or a Deliver on to the supervisor. */
void runs_relay(struct agent *agent, const RunName *name, const Order *order);
/* The controller does not know this node, and so none of its runs. */
void runs_kill_all(struct agent *agent);
/* The controller has stored the run's end. */
void runs_forget(struct agent *agent, const RunName *name);

/* Gives a copy of srun's socket to the supervisor. The code is ERR_NO_JOB if the run is not here, or not yet. */
int runs_connect(struct agent *agent, const RunName *name, int fd, struct error *err);

/* For the Enlist message; the array is the caller's to free. */
RunName **runs_names(const struct agent *agent, size_t *count);
/* Tells the controller of every run that has ended. */
void runs_report_ended(struct agent *agent);
