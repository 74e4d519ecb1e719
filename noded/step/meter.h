/* meter.h - the CPU time and the memory that a run's tasks use. */
#pragma once

#include "common/wire/message.h"

#include <event2/event.h>
#include <sys/resource.h>

struct meter;

/* Borrows `pids`, which has one entry for each task of the launch, and 0 for one that is not running. */
NEVER_NULL struct meter *meter_create(struct event_base *base, const Launch *launch, const pid_t *pids);
void meter_destroy(struct meter *meter);
/* A child has been reaped: a task that is still in `pids`, or an orphan. */
void meter_note_end(struct meter *meter, pid_t pid, const struct rusage *used);
/* The CPU time is that of the processes that have ended. The result is borrowed. */
Usage *meter_read(struct meter *meter);
