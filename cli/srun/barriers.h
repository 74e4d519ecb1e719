/* barriers.h - gathers what the nodes bring to MPI's barriers. `node` is an index into the world's nodes. */
#pragma once

#include "common/wire/message.h"

struct barriers;
typedef void barriers_send_fn(void *context, size_t node, MpiFence *fence);

/* Borrows the world. */
struct barriers *barriers_create(const MpiWorld *world, barriers_send_fn *send, void *context);
/* Accepts NULL. */
void barriers_destroy(struct barriers *barriers);

/* Each of these fails if some barrier can never be complete. The message begins with a node's name. */
int barriers_enter(struct barriers *barriers, size_t node, const MpiFence *fence, struct error *err);
int barriers_note_end(struct barriers *barriers, size_t node, uint32_t rank, struct error *err);
/* The node has no task left, whether or not they all started. */
int barriers_note_done(struct barriers *barriers, size_t node, struct error *err);
