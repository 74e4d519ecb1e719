/*
 * spool.h - the agent's memory, which outlives it.
 *
 *   id                                   random, made with the spool
 *   runs/EPOCH-JOB.ATTEMPT.STEP/status   how the run ended; zeros until it has
 *                              /control  the supervisor's socket
 *                              /script
 *
 * Nothing here is synced to disk. It only has to outlast processes: after a crash of the machine the boot id differs,
 * and the controller then trusts no absence.
 */
#pragma once

#include "common/wire/message.h"

/* Returns the lock that keeps other agents out. The spool's id is put into `arena`. */
int spool_open(const char *spool, char **id, struct arena *arena, struct error *err);
/* The runs that it holds. */
RunName *spool_list(const char *spool, size_t *count);

NEVER_NULL char *spool_run_folder(const char *spool, const RunName *name);
/* Writes the run down, with its script and with room for its status, so that a full disk cannot lose that later. */
int spool_record(const char *folder, const Launch *launch, struct error *err);
void spool_forget(const char *folder);
NEVER_NULL char *spool_script_path(const char *folder);
NEVER_NULL char *spool_control_path(const char *folder);

int spool_write_status(const char *folder, const RunEnded *status, struct error *err);
/* NULL if none was left. */
RunEnded *spool_read_status(const char *folder, struct arena *arena);
