/* supply.h - starts the cloud nodes that waiting jobs want, and stops those that none does. */
#pragma once

#include "ctld/model/job.h"

/* In service time, or NEVER_MS. */
int64_t supply_due_ms(const struct cluster *cluster);
/* After the passes, which have started all that can run on what is up. */
void supply_run(struct cluster *cluster);
/* Finds out what would be started for a job that is only imagined, for zones.h to tell. */
void supply_imagine(struct cluster *cluster, struct job *job);
