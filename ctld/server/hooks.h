/* hooks.h - the pool of processes that run the submit hook. Whatever one of them does costs only its own task. */
#pragma once

#include "ctld/server/server.h"

/* These two have the script loaded ahead of any job, if there is to be one. The second starts with fresh workers. */
struct hooks *hooks_create(struct server *server);
void hooks_renew(struct hooks *hooks);
/* Each task that is left gets NULL for its ruling. Accepts NULL. */
void hooks_destroy(struct hooks *hooks);

/* The ruling lives in `memory`, which may be adopted. If the worker has died or run out of time, it says so. */
typedef void ruling_fn(void *context, HookRuling *ruling, struct arena *memory);
/* Fills in the task's paths, and borrows it until `done` is called, which is not before this returns.
 * If *asker is NULL by the time that a worker is free, the task gets NULL for its ruling. */
void hooks_ask(struct hooks *hooks, HookTask *task, struct link *const *asker, ruling_fn *done, void *context);
