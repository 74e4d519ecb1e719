/* sched.h - lets the consequences of events, and of time passing, run their course. */
#pragma once

#include "ctld/model/cluster.h"

/*
 * Fires the timers that are due, judges again, passes ends on to dependents, and starts jobs. Call it before showing
 * or storing the cluster. It costs next to nothing when nothing has happened.
 */
void sched_settle(struct cluster *cluster, struct moment now);

/* What costs as much for many events as for one can be left for later. Only from the second on may it be shown or
 * stored. */
enum depth {
    DEPTH_TIMERS,   /* enough to take an agent's report */
    DEPTH_VERDICTS, /* all but the starts: what each job waits for is as the last pass found it */
    DEPTH_STARTS,
};

void sched_settle_to(struct cluster *cluster, struct moment now, enum depth depth);
/* Whether the last of those has anything to do. */
bool sched_has_starts_to_try(const struct cluster *cluster);
/* While the disk refuses, no order goes out. Jobs must not use up their time waiting for one. */
void sched_pause(struct cluster *cluster);
/* Jobs that were started since that wall time are only now being launched, and their time begins again. */
void sched_resume(struct cluster *cluster, int64_t unsaved_since_ms);
/* How long until a timer is due, or NEVER_MS. */
int64_t sched_idle_ms(const struct cluster *cluster);
