/* allocate.h - what srun and salloc share: asking for an allocation, and waiting for it. */
#pragma once

#include "cli/client.h"
#include "common/base/options.h"

/* --immediate */
struct impatience {
    bool is_set;
    uint32_t seconds;
};

extern const struct cli_option impatience_rows[];

struct asker {
    const char *program;
    const char *failed; /* Slurm's line for a refusal, less the phrase */
    struct impatience impatience;
    bool is_quiet;
    const struct option_log *log;
    int status; /* to exit with, after a failure */
};

/*
 * Returns the answer to an Await, with a job that is running and tied to the client's link; or NULL, having said why. A
 * signal ends the wait by ending the command: the controller drops a request whose connection has closed.
 */
const Reply *allocate(struct client *client, Submit *submit, struct asker *asker);
/* For --test-only: says when and where the job would start. Returns the status to exit with. */
int allocate_rehearse(struct client *client, Submit *submit, const char *program, const struct option_log *log);
