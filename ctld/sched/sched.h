/* sched.h - lets the consequences of events, and of time passing, run their course. */
#pragma once

#include "ctld/model/cluster.h"

/*
 * Fires the timers that are due, judges again, passes ends on to dependents, and starts jobs. Call it before showing
 * or storing the cluster. It costs next to nothing when nothing has happened.
 */
void sched_settle(struct cluster *cluster, struct moment now);
/* How long until a timer is due, or NEVER_MS. */
int64_t sched_idle_ms(const struct cluster *cluster);
