/* threads.c - a pool of one thread keeps its order, and a larger one keeps none. */
#include "testsuite/sim/fake/threads.h"

#include "ctld/server/workers.h"
#include "testsuite/sim/fake/chance.h"
#include "testsuite/sim/fake/loop.h"

#include <stdlib.h>
#include <utlist.h>

struct task {
    struct workers *workers;
    work_fn *work, *done; /* the first is NULL once it has run */
    void *context;
    struct event *timer;
    struct task *prev, *next;
};

struct workers {
    struct event_base *base;
    bool is_serial;
    struct task *tasks;
};

int64_t threads_slowness_ms;
static int64_t lingering_ms;

static void advance(struct workers *workers, struct task *task)
{
    struct task own = *task;
    if (task->work) {
        task->work = NULL;
        lingering_ms = 0;
        own.work(own.context);
        timer_start(task->timer, lingering_ms + some_ms(threads_slowness_ms));
        return;
    }
    DL_DELETE(workers->tasks, task);
    event_free(task->timer);
    free(task);
    if (workers->is_serial && workers->tasks)
        timer_start(workers->tasks->timer, some_ms(threads_slowness_ms));
    own.done(own.context);
}

static void on_due(evutil_socket_t fd, short what, void *self)
{
    struct task *task = self;
    advance(task->workers, task);
}

void threads_linger(int64_t delay_ms)
{
    lingering_ms += delay_ms;
}

bool threads_are_idle(const struct workers *workers)
{
    return !workers->tasks;
}

struct workers *workers_create(struct event_base *base, unsigned threads)
{
    return xmemdup(&(struct workers){ base, threads == 1 }, sizeof(struct workers));
}

void workers_run(struct workers *workers, work_fn *work, work_fn *done, void *context)
{
    struct task *task = xcalloc(1, sizeof *task);
    *task = (struct task){ workers, work, done, context, timer_new(workers->base, on_due, task) };
    if (!workers->is_serial || !workers->tasks)
        timer_start(task->timer, some_ms(threads_slowness_ms));
    DL_APPEND(workers->tasks, task);
}

void workers_grow(struct workers *workers, size_t most_threads)
{
    workers->is_serial &= most_threads == 1;
}

void workers_drain(struct workers *workers)
{
    while (workers->tasks)
        advance(workers, workers->tasks);
}

void workers_wait(struct workers *workers, int most_ms)
{
    workers_drain(workers);
}

void workers_destroy(struct workers *workers)
{
    if (workers)
        workers_drain(workers);
    free(workers);
}
