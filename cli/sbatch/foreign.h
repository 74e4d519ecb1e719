/* foreign.h - the directives of PBS and LSF, which Slurm's sbatch also reads. */
#pragma once

#include "cli/sbatch/script.h"

/* Gives the same in sbatch's own options, in `arena`. It warns of what has no counterpart. */
int foreign_translate(const struct directive *foreign, struct directive *own, struct arena *arena, struct error *err);
