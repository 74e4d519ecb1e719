/* steps.h - the columns of a running step, and the choosing of steps by their ids. */
#pragma once

#include "cli/choice.h"
#include "cli/client.h"
#include "cli/listing/columns.h"

struct step_entry {
    const JobRow *job;
    const StepRow *step;
    const Stint *stint; /* the step's */
};

extern const struct column step_columns[];

/* The ids of the choice may have steps, as in "7.0,8". The rows are step entries, and live in `arena` and the client.
 */
void **steps_fetch(struct client *client, struct job_choice choice, size_t *count, struct arena *arena,
                   struct error *err);
