/* step.h - srun while its tasks run: one connection to the supervisor on each node. */
#pragma once

#include "cli/client.h"
#include "cli/srun/programs.h"
#include "cli/srun/streams.h"
#include "cli/srun/terminal.h"

/* The step in one component of its job. */
struct step_part {
    const StepGrant *grant;
    StartTasks *start;
    struct programs *programs; /* or NULL */
    uint32_t first_rank;
};

struct step_plan {
    struct client *client;
    struct step_part *parts;
    size_t part_count;
    uint32_t task_count;
    struct streams *streams;
    struct terminal *terminal; /* or NULL */
    char *trouble;             /* why the step is to be given up before it starts; there may then be no streams */
    bool owns_job, kills_on_bad_exit, quits_on_interrupt;
    uint32_t wait_s; /* for the other tasks once one has ended, or 0 */
    MpiWorld *mpi;   /* or NULL */
};

/* Returns srun's exit status: the highest of its tasks', unless MPI has ended the step. */
int step_conduct(const struct step_plan *plan);
