/* session.h - salloc while its command runs. */
#pragma once

#include "cli/client.h"

struct session_plan {
    struct client *client; /* to whose link the job is tied */
    uint32_t job;
    char **command;
    const char *folder;
    bool is_shell;   /* the user's own, as no command was given */
    int kill_signal; /* for the command, if the job ends first; or 0 */
};

struct session_end {
    int status;            /* salloc's own */
    uint32_t code, signal; /* the command's */
    bool is_revoked;       /* the job has ended first */
    bool is_hung_up;       /* salloc has not waited for the command */
};

/* The terminal is afterwards as it was before. */
struct session_end session_run(const struct session_plan *plan);
