/* loop.c - events that are due at the same time run in the order in which they were added. */
#include "testsuite/sim/fake/loop.h"

#include "common/base/heap.h"
#include "testsuite/sim/fake/chance.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

#define FIRST_WALL_MS INT64_C(1800000000000)

enum { COSTLIEST_PASS_US = 40000 };

struct event {
    struct event_base *base;
    int fd;
    event_callback_fn fire;
    void *context;
    struct heap_item place;
    struct event *prev, *next; /* among those with a descriptor */
};

struct delayed_call {
    struct event *timer;
    void (*function)(void *context);
    void *context;
    struct delayed_call *prev, *next;
};

int64_t now_ms;
struct event_base *running;
static struct heap queue;
static uint32_t last_rank;
static struct event *watchers;
static struct delayed_call *calls;

void loop_begin(void)
{
    if (queue.count || watchers)
        violated("tidiness: the last run has left %zu events", queue.count);
    now_ms = last_rank = 0;
    running = NULL;
}

static void schedule(struct event *event, int64_t at_ms)
{
    heap_remove(&queue, &event->place);
    event->place.rank = ++last_rank;
    heap_set(&queue, &event->place, at_ms);
}

struct event_base *loop_step(void)
{
    for (;;) {
        struct event *event = CONTAINER_OF(heap_first(&queue), struct event, place);
        now_ms = event->place.key;
        running = event->base;
        if (running->stalled_until_ms > now_ms) {
            schedule(event, running->stalled_until_ms);
            continue;
        }
        struct event_base *base = running;
        heap_remove(&queue, &event->place);
        event->fire(event->fd, EV_TIMEOUT, event->context);
        return base;
    }
}

void loop_signal(int fd)
{
    for (struct event *each = watchers; each; each = each->next)
        if (each->fd == fd)
            schedule(each, now_ms);
}

static void call_destroy(struct delayed_call *call)
{
    DL_DELETE(calls, call);
    event_free(call->timer);
    free(call);
}

static void on_call_due(evutil_socket_t fd, short what, void *self)
{
    struct delayed_call call = *(struct delayed_call *)self;
    call_destroy(self);
    call.function(call.context);
}

void loop_call(struct event_base *base, int64_t delay_ms, void (*function)(void *context), void *context)
{
    struct delayed_call *call = xcalloc(1, sizeof *call);
    *call = (struct delayed_call){ timer_new(base, on_call_due, call), function, context };
    DL_APPEND(calls, call);
    timer_start(call->timer, delay_ms);
}

void loop_forget_calls(void)
{
    while (calls)
        call_destroy(calls);
}

/* ---- libevent */

struct event *event_new(struct event_base *base, evutil_socket_t fd, short what, event_callback_fn fire, void *context)
{
    struct event *event = xcalloc(1, sizeof *event);
    *event = (struct event){ base, fd, fire, context };
    if (fd >= 0)
        DL_APPEND(watchers, event);
    return event;
}

void event_free(struct event *event)
{
    event_del(event);
    if (event->fd >= 0)
        DL_DELETE(watchers, event);
    free(event);
}

int event_add(struct event *ev, const struct timeval *timeout)
{
    if (timeout)
        schedule(ev, now_ms + timeout->tv_sec * SECOND_MS + timeout->tv_usec / 1000);
    return 0;
}

int event_del(struct event *event)
{
    heap_remove(&queue, &event->place);
    return 0;
}

void event_active(struct event *ev, int res, short ncalls)
{
    if (!ev->place.position || ev->place.key > now_ms)
        schedule(ev, now_ms);
}

int event_pending(const struct event *ev, short events, struct timeval *tv)
{
    return ev->place.position ? EV_TIMEOUT : 0;
}

/* A command's. Whoever has started it fills it in. */
struct event_base *event_base_new_with_config(const struct event_config *wishes)
{
    return xcalloc(1, sizeof(struct event_base));
}

void event_base_free(struct event_base *base)
{
    running = running == base ? NULL : running;
    free(base);
}

int event_base_loop(struct event_base *base, int flags)
{
    if (flags != EVLOOP_NONBLOCK)
        violated("tidiness: %s blocks", base->name);
    return 0;
}

int event_base_loopbreak(struct event_base *base)
{
    violated("progress: %s gives up", base->name);
}

/* ---- clock.h */

int64_t clock_wall_ms(void)
{
    return FIRST_WALL_MS + now_ms + (running ? running->host->wall_offset_ms : 0);
}

int64_t clock_steady_ms(void)
{
    return now_ms;
}

int64_t clock_steady_us(void)
{
    return now_ms * 1000;
}

/* Some passes seem as costly as a large cluster's, so that the next ones are put off. */
int64_t clock_thread_us(void)
{
    static int64_t used_us;
    return used_us += one_in(4) ? roll(COSTLIEST_PASS_US) : 0;
}

struct timeval clock_timeval(int64_t delay_ms)
{
    return (struct timeval){ MAX(delay_ms, 0) / SECOND_MS, MAX(delay_ms, 0) % SECOND_MS * 1000 };
}

int64_t clock_jitter(int64_t delay_ms)
{
    return delay_ms - roll((uint32_t)(delay_ms / 2 + 1));
}
