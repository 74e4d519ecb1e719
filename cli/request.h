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
    bool exclusive, hold, quiet;
};

#define REQUEST_OPTIONS_INIT                                                                                           \
    {                                                                                                                  \
        .resources = RESOURCES__INIT, .wishes = WISHES__INIT                                                           \
    }

/* The second are for the commands that start something on the nodes. */
extern const struct cli_option request_option_rows[], request_launch_rows[];
/* For a struct node_range. */
option_fn request_set_nodes;
/* For a struct request_options. */
option_fn request_set_distribution;

/* What is left of one. Its first word is no option. */
struct command_line {
    char **words;
    int count;
};

/* Reads one component's options, and leaves the line at its first operand. Returns 1 if that is a ":", or else 0. */
int request_parse_component(const struct cli_syntax *syntax, struct command_line *line, void *settings,
                            struct error *err);
/* As in Slurm, some options hold for the later components of a heterogeneous job too, unless those have their own. */
void request_inherit(struct request_options *later, const struct request_options *earlier);
void request_add_component(Submit *whole, Submit *component, struct arena *arena);

/* Fills in a Submit, and its Resources and Setup, all but the script. They borrow from the options and from `arena`. */
Submit *request_build(const char *program, const struct request_options *options, char **arguments, size_t count,
                      struct arena *arena, struct error *err);
/* Fills in what the options leave to the configuration. */
void request_follow_config(Submit *submit, const struct request_options *options, const struct config *config);
/* Slurm's commands exit with 255 for a bad option, and with 1 for anything else. */
int request_report(const char *program, const struct error *err);
/* Adds what only the command can know: that a suggested option stands among the program's arguments, or that a
 * component has inherited one. */
void request_annotate_refusal(const Submit *submit, struct error *err);
