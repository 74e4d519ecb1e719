/* sched.h - lets the consequences of events, and of time passing, run their course. */
#pragma once

#include "ctld/model/cluster.h"

/*
 * Fires the timers that are due, judges again, passes ends on to dependents, and starts jobs. Call it before showing
 * or storing the cluster. It costs next to nothing when nothing has happened.
 */
void sched_settle(struct cluster *cluster, struct moment now);
/* While the disk refuses, no order goes out. Jobs must not use up their time waiting for one. */
void sched_pause(struct cluster *cluster);
/* Jobs that were started since that wall time are only now being launched, and their time begins again. */
void sched_resume(struct cluster *cluster, int64_t unsaved_since_ms);
/* How long until a timer is due, or NEVER_MS. */
int64_t sched_idle_ms(const struct cluster *cluster);
