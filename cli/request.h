/* request.h - the options that sbatch and srun share, and the messages that they make of them. */
#pragma once

#include "common/base/options.h"
#include "common/wire/message.h"

struct request_options {
    const char *name, *partition, *constraint, *required_nodes, *excluded_nodes, *dependency;
    const char *folder, *input, *output, *errors, *comment;
    uint32_t tasks, tasks_per_node, cpus_per_task, minutes; /* 0 if not given */
    struct node_range {
        uint32_t min, max;
    } nodes;
    struct memory_option {
        const char *as_typed; /* NULL if not given */
        uint64_t mib;
        bool is_per_cpu;
        bool is_fresh; /* given by the source that is being read, so that the other kind would contradict it */
    } memory;
    bool exclusive, hold, quiet, append;
};

extern const struct cli_option request_option_rows[];

/* Fills in a Submit, and its Resources and Setup, all but the script. They borrow from the options and from `arena`. */
Submit *request_build(const char *program, const struct request_options *options, char **arguments, size_t count,
                      struct arena *arena, struct error *err);
/* This process's environment, as NUL-terminated entries. */
void request_environment(struct text *block);
/* Slurm's commands exit with 255 for a bad option, and with 1 for anything else. */
int request_report(const char *program, const struct error *err);
