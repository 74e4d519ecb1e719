/* priority.h - a waiting job's priority: its order of submission, or the sum of weighted factors. */
#pragma once

#include "ctld/model/job.h"

/* Each between 0 and 1, as of the last priority_refresh(). */
void priority_factors(const struct cluster *cluster, const struct job *job, double factors[FACTOR_COUNT]);
/* From 1 up, with --nice and with what an administrator has set. A hold does not count. */
uint32_t priority_of(const struct cluster *cluster, const struct job *job);

/* Brings fair share, ages and so the order of the line up to date, unless that has been done too recently. */
void priority_refresh(struct cluster *cluster);
/* In wall time: when that is due even if nothing happens, or NEVER_MS. */
int64_t priority_next_refresh(const struct cluster *cluster);
