/* loop.c - libevent's timers and the workers' threads, as one list that is run in order on the made-up clock. */
#include "common/base/loop.h"

#include "ctld/server/workers.h"
#include "testsuite/fuzz/fuzz.h"
#include "testsuite/fuzz/requests/outside.h"

#include <stdlib.h>
#include <utlist.h>

enum { MOST_TURNS = 100000 };

struct event {
    event_callback_fn fire;
    void *context;
    int64_t due_ms;
    bool is_pending;
    struct event *next;
};

static struct event *pending;

struct event *event_new(struct event_base *base, evutil_socket_t fd, short what, event_callback_fn fire, void *context)
{
    return xmemdup(&(struct event){ fire, context }, sizeof(struct event));
}

int event_del(struct event *event)
{
    if (event->is_pending)
        LL_DELETE(pending, event);
    event->is_pending = false;
    return 0;
}

int event_add(struct event *event, const struct timeval *timeout)
{
    event_del(event);
    event->due_ms = clock_steady_ms() + timeout->tv_sec * 1000 + timeout->tv_usec / 1000;
    event->is_pending = true;
    LL_APPEND(pending, event);
    return 0;
}

void event_active(struct event *event, int res, short ncalls)
{
    timer_start(event, 0);
}

int event_pending(const struct event *event, short events, struct timeval *tv)
{
    return event->is_pending;
}

void event_free(struct event *event)
{
    event_del(event);
    free(event);
}

void fake_loop_run(void)
{
    for (int turns = 0;; turns++) {
        struct event *due = pending;
        while (due && due->due_ms > clock_steady_ms())
            due = due->next;
        if (!due)
            return;
        REQUIRE(turns < MOST_TURNS, "the controller does not come to rest");
        event_del(due);
        due->fire(-1, EV_TIMEOUT, due->context);
    }
}

struct workers {
    struct task {
        work_fn *work, *done;
        void *context;
        struct task *prev, *next;
    } * tasks;
    struct event *wake;
};

void workers_wait(struct workers *workers, int most_ms)
{
    AUTO_FREE struct task *task = workers->tasks;
    if (!task)
        return;
    DL_DELETE(workers->tasks, task);
    timer_start(workers->wake, 0);
    task->work(task->context);
    task->done(task->context);
}

static void on_wake(evutil_socket_t fd, short what, void *workers)
{
    workers_wait(workers, 0);
}

struct workers *workers_create(struct event_base *base, unsigned threads)
{
    struct workers *workers = xcalloc(1, sizeof *workers);
    workers->wake = timer_new(base, on_wake, workers);
    return workers;
}

void workers_grow(struct workers *workers, size_t most_threads)
{
}

void workers_run(struct workers *workers, work_fn *work, work_fn *done, void *context)
{
    struct task *task = xmemdup(&(struct task){ work, done, context }, sizeof *task);
    DL_APPEND(workers->tasks, task);
    timer_start(workers->wake, 0);
}

void workers_drain(struct workers *workers)
{
    while (workers->tasks)
        workers_wait(workers, 0);
}

void workers_destroy(struct workers *workers)
{
    if (!workers)
        return;
    workers_drain(workers);
    event_free(workers->wake);
    free(workers);
}
