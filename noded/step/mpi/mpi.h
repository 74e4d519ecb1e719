/* mpi.h - MPI start-up for the tasks of one supervisor. It ends with the process. */
#pragma once

#include "noded/step/mpi/roll.h"
#include "noded/step/task.h"

#include <event2/event.h>

struct mpi;

/* Unless srun asks for MPI, the other functions do nothing. */
struct mpi *mpi_create(struct event_base *base, const Launch *launch, roll_tell_fn *tell, void *context);
/* For each task in turn; the plan's variables last until the next. Tells srun of a failure, and sets errno. */
int mpi_plumb(struct mpi *mpi, struct task_plan *plan);
void mpi_take_fence(struct mpi *mpi, MpiFence *fence);
void mpi_task_ended(struct mpi *mpi, size_t index);
/* The step is being stopped. */
void mpi_hush(struct mpi *mpi);
/* No process is left. Removes the temporary files. */
void mpi_finish(struct mpi *mpi);
