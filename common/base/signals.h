/* signals.h - signals as events of the loop. They are blocked and read from a descriptor, which survives fork() well.
 */
#pragma once

#include <event2/event.h>
#include <sys/types.h>

struct signals;
typedef void signal_fn(void *context, int signal, pid_t sender);

/* `numbers` ends with 0. Call it before starting threads, so that they inherit the mask. */
struct signals *signals_watch(struct event_base *base, const int *numbers, signal_fn *handle, void *context);
/* Handles one that is waiting, if any, for a caller that keeps the loop from its turn. */
void signals_attend(struct signals *signals);
/* Accepts NULL. The signals stay blocked. */
void signals_destroy(struct signals *signals);
/* SIGHUP; or under nohup 0, which ends a list of signals to watch. */
int signals_hang_up(void);
/* Before exec: no signal blocked, none ignored. */
void signals_reset(void);
