/* export.h - what of the submitter's environment and resource limits goes to the job. */
#pragma once

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/config/config.h"

/* The options as typed, or NULL. */
struct export_options {
    const char *variables, *file, *limits, *dependency, *distribution;
    char **told; /* NAME=VALUE for the options that the job's sruns are to learn of; it ends with NULL */
};

/* Fills `block` with entries that each end in NUL. */
int export_environment(const struct export_options *options, const struct config *config, struct text *block,
                       struct error *err);
/* Whether, as in Slurm, a batch job is to start from the user's login environment instead. */
bool export_needs_login(const struct export_options *options);
