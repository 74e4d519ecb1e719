/*
 * spool.h - the agent's memory, which outlives it.
 *
 *   id                                   random, made with the spool
 *   cgroup                               for `muster doctor`; see locate.h
 *   port                                 see door.c
 *   runs/EPOCH-JOB.ATTEMPT.STEP/status   how the run ended; till then, whether a supervisor has claimed it
 *                              /control  the supervisor's socket
 *                              /script
 *                              /cpus     see cpus.h
 *                              /memory   see step/warden.c
 *   runs/draft                           a run's folder while it is being written
 *   spare/N                              folders of runs that are over, since a new one costs far more than a rename
 *
 * Nothing here is synced to disk. It only has to outlast processes: after a crash of the machine the boot id differs,
 * and the controller then trusts no absence.
 */
#pragma once

#include "common/wire/message.h"

enum { SPOOL_MAX_TROUBLE_BYTES = 1600 }; /* so that a status fits its file */

/* Returns the lock that keeps other agents out. The spool's id is put into `arena`. */
int spool_open(const char *spool, char **id, struct arena *arena, struct error *err);
/* Appends the runs that it holds. */
int spool_list(const char *spool, RunName **names, size_t *count, struct error *err);

NEVER_NULL char *spool_run_folder(const char *spool, const RunName *name);
/* Writes the run down, with its script and with room for its status, so that a full disk cannot lose that later. */
int spool_record(const char *spool, size_t *spare_count, const char *folder, const Launch *launch, struct error *err);
/* Tries whether a run with such a script could be recorded now. */
int spool_check_room(const char *spool, size_t script_bytes, struct error *err);
/* `spare_count` starts at 0, and is only for these two to keep. */
void spool_forget(const char *spool, size_t *spare_count, const char *folder);
enum spool_file { SPOOL_STATUS, SPOOL_CONTROL, SPOOL_SCRIPT, SPOOL_CPUS, SPOOL_MEMORY };
NEVER_NULL char *spool_path(const char *folder, enum spool_file file);
/* The folders of the other runs of the same attempt. */
struct strings spool_fellows(const char *folder);

/* A supervisor does this before it starts anything. It keeps the result, as there may be no descriptor left later. */
int spool_claim(const char *folder, struct error *err);
/* Whether it is certain that nothing of the run has been started. */
bool spool_is_unclaimed(const char *folder);
/* Waits for as long as the disk is too full. */
int spool_write_status(int claim, const RunEnded *status, struct error *err);
/* NULL if none was left; or, with err->is_shortage, if it cannot be read just now. */
RunEnded *spool_read_status(const char *folder, struct arena *arena, struct error *err);
