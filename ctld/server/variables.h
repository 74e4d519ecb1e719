/* variables.h - the SLURM_* variables that tell a job what it was given. The supervisor adds those of each task. */
#pragma once

#include "ctld/model/job.h"

/* Both add to a Launch's list: NAME=VALUE, or NAME alone for a variable that must not be inherited. */
void variables_of_step(struct strings *list, const struct config *config, const struct job *job,
                       const struct step *step);
void variables_of_node(struct strings *list, const struct share *share, const Launch *launch);
