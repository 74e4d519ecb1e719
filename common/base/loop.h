/* loop.h - libevent's timers in milliseconds, and the end of an event or a loop. */
#pragma once

#include "common/base/alloc.h"
#include "common/base/clock.h"

#include <event2/event.h>

static inline struct event *timer_new(struct event_base *base, event_callback_fn fire, void *context)
{
    return must(evtimer_new(base, fire, context));
}

/* Fires once. Starting it again moves it. */
static inline void timer_start(struct event *timer, int64_t delay_ms)
{
    struct timeval delay = clock_timeval(delay_ms);
    evtimer_add(timer, &delay);
}

/* Frees any event, or none, and forgets it. */
static inline void event_drop(struct event **event)
{
    if (*event)
        event_free(TAKE(*event));
}

/* After all its events are gone. One more turn lets go of connections that a deferred callback still holds. */
static inline void loop_destroy(struct event_base *base)
{
    event_base_loop(base, EVLOOP_NONBLOCK);
    event_base_free(base);
}
