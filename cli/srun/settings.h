/* settings.h - srun's command line, which has one part for each component of a heterogeneous job. */
#pragma once

#include "cli/allocate.h"
#include "cli/request.h"
#include "cli/srun/binding.h"

#define AS_CONFIGURED UINT32_MAX

struct component {
    struct request_options request;
    const char *groups; /* --het-group, as typed */
    struct binding_wish binding;
    uint32_t relative; /* or AS_CONFIGURED */
    bool is_exact, overlaps, has_programs;
    struct command_line command;
};

/* What holds for all components. */
struct manner {
    const char *job, *task_prolog, *task_epilog, *prolog, *epilog;
    struct impatience impatience;
    uint32_t kills_on_bad_exit, wait_s, mpi_kind; /* or AS_CONFIGURED */
    bool labels, is_unbuffered, wants_terminal, quits_on_interrupt, keeps_counts, is_test;
};

struct settings {
    struct manner manner;
    struct component *components;
    size_t count;
    struct option_log log; /* the caller's to clear, even after a failure */
};

/* `settings` starts as {0}. It borrows the arguments, and lives in `arena`. Each component has a command, and all have
 * the same files. */
int settings_read(int argc, char **argv, struct settings *settings, struct arena *arena, struct error *err);
