/* request.h - the options that sbatch, srun and salloc share, and the messages that they make of them. */
#pragma once

#include "cli/export.h"
#include "common/base/options.h"
#include "common/wire/message.h"

enum memory_unit { PER_NODE, PER_CPU, PER_GPU };

struct request_options {
    Resources resources; /* its numbers are 0 if not given, whatever their flags say */
    Wishes wishes;
    struct export_options export;
    const char *name, *folder, *input, *output, *errors, *comment, *mail_user, *wckey, *open_mode;
    const char *clusters, *user, *group, *gpu_binding;
    const char *hint, *node_file, *gpus_per_socket, *tres_per_task; /* imply.h turns these into others */
    struct host_order {
        char **names; /* the node of each rank, under --distribution=arbitrary */
        size_t count;
    } hosts;
    struct node_range {
        uint32_t min, max;
    } nodes;
    struct memory_option {
        const char *as_typed; /* NULL if not given */
        uint64_t mib;
        enum memory_unit unit;
        bool is_fresh; /* given by the source that is being read, so that another unit would contradict it */
    } memory;
    uint32_t plane; /* as in CreateStep */
    enum sharing { SHARES, SHARES_NOT, SHARES_WITH_SOME } sharing;
    bool is_arbitrary, overcommits, wants_fewest_nodes, hold, quiet, verbose;
    bool is_step; /* for srun inside a job */
};

#define REQUEST_OPTIONS_INIT                                                                                           \
    {                                                                                                                  \
        .resources = RESOURCES__INIT, .wishes = WISHES__INIT                                                           \
    }

/* The second are for the commands that start something on the nodes. */
extern const struct cli_option request_option_rows[], request_launch_rows[];
/* For a struct node_range. */
option_fn request_set_nodes;
/* For a uint32_t, which "" clears. The error names the option. */
int request_set_count(const char *option, void *field, const char *value, struct error *err);

/* The headings of --help that several tables add to. */
#define GROUP_TIME OPTION_GROUP("Time and order")
#define GROUP_FILES OPTION_GROUP("Files and environment")
#define GROUP_COMMAND OPTION_GROUP("The command itself")

/* For sbatch and salloc: the variables with that prefix, and the few of SLURM_ that count for both. */
int request_read_variables(const struct cli_syntax *syntax, const char *prefix, void *settings, struct error *err);

/* What is left of a command line. Its first word is no option. */
struct command_line {
    char **words;
    int count;
};

/* Reads one component's options, and leaves the line at its first operand. Returns 1 if that is a ":", or else 0. */
int request_parse_component(const struct cli_syntax *syntax, struct command_line *line, void *settings,
                            struct error *err);
/* As in Slurm, some options hold for the later components of a heterogeneous job too, unless those have their own. */
void request_inherit(struct request_options *later, const struct request_options *earlier);
