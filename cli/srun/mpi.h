/* mpi.h - --mpi, and the world that the supervisors are told of. */
#pragma once

#include "cli/srun/step.h"
#include "common/base/options.h"

/* For a uint32_t, which gets an enum mpi_default. "list" prints and exits. */
option_fn mpi_set_kind;
/* Fails if this build cannot start that kind. */
int mpi_check_kind(uint32_t kind, struct error *err);
/* NULL for MPI_WITHOUT. It borrows from the parts' grants. */
MpiWorld *mpi_describe_world(uint32_t kind, const struct step_part *parts, size_t count, struct arena *arena);
