/* loop.h - stands in for libevent and the clocks. All processes share one queue, and time leaps to its next event. */
#pragma once

#include "common/base/loop.h"

#include <stdbool.h>
#include <sys/types.h>

struct host {
    int64_t wall_offset_ms;
    int64_t cut_until_ms; /* nothing gets in or out before then */
    bool is_off;          /* so its peers are not told that its connections have ended */
    char address[16];
};

/* A process. */
struct event_base {
    char name[16];
    struct host *host;
    uid_t uid;
    gid_t gid;
    int64_t stalled_until_ms;
    bool is_dead; /* its code may still run to free its memory, and nothing that it does gets out */
};

extern int64_t now_ms;
extern struct event_base *running;

/* All events of the last run must have been freed. */
void loop_begin(void);
/* Runs one event, and returns its process. */
struct event_base *loop_step(void);
/* Fires the events that wait for this descriptor. */
void loop_signal(int fd);
/* Calls a function in that process, once. Those that are still to come are dropped by loop_forget_calls(). */
void loop_call(struct event_base *base, int64_t delay_ms, void (*function)(void *context), void *context);
void loop_forget_calls(void);
