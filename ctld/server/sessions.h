/* sessions.h - what srun asks of the controller, and the tie between an allocation and its srun's link. */
#pragma once

#include "ctld/model/job.h"
#include "ctld/server/call.h"

void sessions_await(struct call *call);
void sessions_create_step(struct call *call);

void sessions_attach(struct link *link, struct job *job);
/* Ends the call, with the job as it is now. */
void sessions_answer(struct call *call, const struct job *job);
/* The link is closing. */
void sessions_lost(struct link *link);
/* The job's state has changed. */
void sessions_wake(struct server *server, uint32_t id);
