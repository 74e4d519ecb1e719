/* roll.h - how far each rank on this node has come, and what srun must hear of that. `index` is in launch->tasks. */
#pragma once

#include "common/wire/message.h"

struct roll;
/* Sends to srun. Returns -1 if too much is now waiting to be sent. */
typedef int roll_tell_fn(void *context, FromTasks__BodyCase kind, void *body);

struct roll *roll_create(const Launch *launch, roll_tell_fn *tell, void *context);

/* Inside is between MPI_Init and MPI_Finalize. */
void roll_set_inside(struct roll *roll, size_t index, bool is_inside);
/* The rank has begun something that every other rank must begin too, or it will wait for ever. */
void roll_note_round(struct roll *roll, size_t index);
void roll_note_end(struct roll *roll, size_t index, uint32_t world_size);

void roll_send_fence(struct roll *roll, MpiFence *fence);
/* These two make srun end the step. Only the first cause is told. */
void roll_abort(struct roll *roll, MpiAbort *abort);
void roll_fail(struct roll *roll, const char *format, ...) PRINTF_LIKE(2, 3);
/* The step is being stopped, so whatever happens to its ranks from now on is no news. */
void roll_hush(struct roll *roll);
