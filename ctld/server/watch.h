/* watch.h - `sbatch --wait`. Unlike srun, a watcher owns nothing, and a job may have any number of them. */
#pragma once

#include "ctld/server/call.h"

void watch_job(struct call *call);
/* The job's state has changed. */
void watch_wake(struct server *server, uint32_t id);
/* The call is ending. */
void watch_forget(struct call *call);
