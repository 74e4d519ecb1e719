/* program.h - runs another program in a process group of its own, with none of our files and signal settings. */
#pragma once

#include "common/base/error.h"
#include "common/base/text.h"

#include <stdint.h>
#include <sys/types.h>

#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

struct program_end {
    int status; /* or -1 if it has not exited */
    char *line; /* the last of its standard error, or NULL; the caller's to free */
};

struct program {
    const char *path;
    char *const *arguments; /* or NULL, for none but its name */
    char *const *environment;
    int passed; /* becomes its descriptor 3, unless this is 0 */

    /* For program_run(). */
    uint32_t timeout_s;             /* a stretch in which the caller is stopped does not count */
    const _Atomic int64_t *last_ms; /* NULL, or a time on the steady clock that another thread may bring forward */
    struct text *output;            /* NULL, or gets its standard output; it then shares our standard error */
    bool merges_errors;             /* with that: its standard error goes there too */
    bool may_linger;                /* nothing is read from it, and what it leaves in its group is not killed */
    struct program_end *end;        /* NULL, or with that: is filled in, and at `last_ms` the program is left running */
};

/* Any thread may call these. The first returns the id, or -1. */
pid_t program_start(const struct program *program, struct error *err);
/* Blocks, and fails unless it exits with 0 in time. The error begins with the last line that it has printed. */
int program_run(const struct program *program, struct error *err);
/* The same for each file that the path matches as a pattern, from the last in the alphabet, until one fails. The
 * timeout is for all together. */
int program_run_each(const struct program *program, struct error *err);
