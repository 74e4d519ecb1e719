/* unheeded.h - Slurm's options that Muster knows and does not act on. Their rows touch no settings. */
#pragma once

#include "common/base/options.h"

/* Those of all three commands, and those of each alone. */
extern const struct cli_option unheeded_rows[], unheeded_sbatch_rows[], unheeded_srun_rows[], unheeded_salloc_rows[];
/* For --wait-all-nodes, whose two values come to the same. */
option_fn unheeded_check_wait_all_nodes;
