/*
 * spool.h - the agent's memory, which outlives it.
 *
 *   id                                   random, made with the spool
 *   runs/EPOCH-JOB.ATTEMPT.STEP/status   how the run ended; zeros until it has
 *                              /control  the supervisor's socket
 *                              /script
 *                              /cpus     see cpus.h
 *                              /memory   see step/warden.c
 *
 * Nothing here is synced to disk. It only has to outlast processes: after a crash of the machine the boot id differs,
 * and the controller then trusts no absence.
 */
#pragma once

#include "common/wire/message.h"

enum { SPOOL_MAX_TROUBLE_BYTES = 1600 }; /* so that a status fits its file */

/* Returns the lock that keeps other agents out. The spool's id is put into `arena`. */
int spool_open(const char *spool, char **id, struct arena *arena, struct error *err);
/* The runs that it holds. */
RunName *spool_list(const char *spool, size_t *count);

NEVER_NULL char *spool_run_folder(const char *spool, const RunName *name);
/* Writes the run down, with its script and with room for its status, so that a full disk cannot lose that later. */
int spool_record(const char *folder, const Launch *launch, struct error *err);
void spool_forget(const char *folder);
enum spool_file { SPOOL_STATUS, SPOOL_CONTROL, SPOOL_SCRIPT, SPOOL_CPUS, SPOOL_MEMORY };
NEVER_NULL char *spool_path(const char *folder, enum spool_file file);
/* The folders of the other runs of the same attempt. */
struct strings spool_fellows(const char *folder);

int spool_write_status(const char *folder, const RunEnded *status, struct error *err);
/* NULL if none was left. */
RunEnded *spool_read_status(const char *folder, struct arena *arena);
