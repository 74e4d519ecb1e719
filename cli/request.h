/* request.h - the options that sbatch and srun share, and the messages that they make of them. */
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
    bool exclusive, hold, quiet;
};

#define REQUEST_OPTIONS_INIT                                                                                           \
    {                                                                                                                  \
        .resources = RESOURCES__INIT, .wishes = WISHES__INIT                                                           \
    }

extern const struct cli_option request_option_rows[];
/* For a struct node_range. */
option_fn request_set_nodes;

/* Fills in a Submit, and its Resources and Setup, all but the script. They borrow from the options and from `arena`. */
Submit *request_build(const char *program, const struct request_options *options, char **arguments, size_t count,
                      struct arena *arena, struct error *err);
/* Fills in what the options leave to the configuration. */
void request_follow_config(Submit *submit, const struct request_options *options, const struct config *config);
/* Slurm's commands exit with 255 for a bad option, and with 1 for anything else. */
int request_report(const char *program, const struct error *err);
/* For a refusal: adds a line if the user has put a suggested option among the arguments of the script or program. */
void request_note_misplaced(const Submit *submit, struct error *err);
