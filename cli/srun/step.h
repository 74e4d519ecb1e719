/* step.h - srun while its tasks run: one connection to the supervisor on each node. */
#pragma once

#include "cli/client.h"
#include "cli/srun/streams.h"

struct step_plan {
    struct client *client;
    const StepGrant *grant;
    StartTasks *start;
    struct streams *streams; /* NULL if they could not be opened: the step is then given up before it starts */
    bool owns_job;
    char *trouble; /* with the streams, in that case */
};

/* Returns srun's exit status: the highest of its tasks'. */
int step_run(const struct step_plan *plan);
