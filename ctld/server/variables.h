/* variables.h - the SLURM_* variables that tell a job what it was given. The supervisor adds those of each task. */
#pragma once

#include "ctld/model/job.h"

/* Both add to a Launch's list: NAME=VALUE, or NAME alone for a variable that must not be inherited. */
void variables_of_step(struct strings *list, const struct cluster *cluster, const struct job *job,
                       const struct step *step);
void variables_of_node(struct strings *list, const struct share *share, const struct step *step, const Launch *launch);
/* The same for the command that salloc runs. */
void variables_of_salloc(struct strings *list, const struct cluster *cluster, const struct job *job);
/* Gives each task its own GPUs, if the step has a count for each or a --gpu-bind. */
void variables_of_tasks(Launch *launch, const struct share *share, const struct step *step, struct arena *arena);
/* The environment of a site's program, but for the user's name. `share` is where it runs, or NULL for here. */
void variables_of_program(struct strings *list, const struct cluster *cluster, const struct job *job,
                          const struct share *share);
