/* watch.h - keeps calls until something has happened to a job or to one of its steps. */
#pragma once

#include "ctld/server/call.h"

/* The request of `sbatch --wait`. */
void watch_job(struct call *call);

/* Returns whether it has ended the call. */
typedef bool watcher_fn(struct call *call);
/*
 * `answer` is called whenever that step changes, or the job for NO_STEP; the id of an array or of a heterogeneous job
 * stands for all of it. Calls have their turns in the order of their coming. Once one stays, those behind it that have
 * the same call->likeness stay too, unasked.
 */
void watch_keep(struct call *call, uint32_t job, uint32_t step, watcher_fn *answer);
/* Of the calls that are kept so, or NULL. */
const struct call *watch_first(const struct server *server, uint32_t job, uint32_t step);
void watch_wake(struct server *server, uint32_t id, uint32_t step);
/* The call is ending. It need not be kept. */
void watch_forget(struct call *call);
