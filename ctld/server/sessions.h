/* sessions.h - the tie between an allocation and the link of its srun or salloc. */
#pragma once

#include "ctld/model/job.h"
#include "ctld/server/call.h"

void sessions_await(struct call *call);
void sessions_relinquish(struct call *call);

/* NULL unless it is the caller's own. */
struct job *sessions_find_own_job(struct call *call, uint32_t id, struct error *err);
void sessions_attach(struct link *link, struct job *job);
/* Ends the call, with the job as it is now. */
void sessions_answer(struct call *call, const struct job *job);
/* The link is closing. */
void sessions_lost(struct link *link);
