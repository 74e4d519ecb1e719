/* statistics.h - how much the controller has done and how long that took, for sdiag. Nothing here is stored. */
#pragma once

#include "ctld/server/call.h"

NEVER_NULL struct statistics *statistics_create(void);
void statistics_destroy(struct statistics *statistics);

/* From its arrival until its answer was made. The wait for the commit is not in that. */
void statistics_note_request(struct statistics *statistics, Request__BodyCase kind, uint32_t uid, int64_t us);
void statistics_note_scheduling(struct statistics *statistics, int64_t us);
void statistics_note_commit(struct statistics *statistics, size_t records, int64_t us);
void statistics_note_throttled(struct statistics *statistics);

void statistics_send(struct call *call);
void statistics_reset(struct call *call);
