/* workers.c - two queues under one lock, and an eventfd to wake the loop. */
#include "ctld/server/workers.h"

#include "common/base/alloc.h"

#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

struct task {
    work_fn *work, *done;
    void *context;
    struct task *prev, *next;
};

struct workers {
    pthread_t *threads;
    size_t thread_count;
    int wake_fd;
    struct event *wake;
    size_t outstanding; /* the loop's own count */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_work;
    struct task *waiting, *finished;
    bool is_stopping;
};

static void *serve(void *self)
{
    struct workers *workers = self;
    pthread_mutex_lock(&workers->lock);
    while (workers->waiting || !workers->is_stopping) {
        struct task *task = workers->waiting;
        if (!task) {
            pthread_cond_wait(&workers->has_work, &workers->lock);
            continue;
        }
        DL_DELETE(workers->waiting, task);
        pthread_mutex_unlock(&workers->lock);
        task->work(task->context);
        pthread_mutex_lock(&workers->lock);
        DL_APPEND(workers->finished, task);
        eventfd_write(workers->wake_fd, 1);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

static void on_wake(evutil_socket_t fd, short what, void *self)
{
    struct workers *workers = self;
    eventfd_read(fd, &(eventfd_t){ 0 });
    pthread_mutex_lock(&workers->lock);
    struct task *finished = TAKE(workers->finished);
    pthread_mutex_unlock(&workers->lock);
    while (finished) {
        AUTO_FREE struct task *task = finished;
        finished = task->next;
        workers->outstanding--;
        task->done(task->context);
    }
}

static void add_thread(struct workers *workers)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, workers) != 0)
        abort();
    ARRAY_PUSH(workers->threads, workers->thread_count, thread);
}

struct workers *workers_create(struct event_base *base, unsigned threads)
{
    struct workers *workers = xcalloc(1, sizeof *workers);
    *workers = (struct workers){
        .wake_fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
    };
    workers->wake = must(event_new(base, workers->wake_fd, EV_READ | EV_PERSIST, on_wake, workers));
    if (workers->wake_fd < 0 || event_add(workers->wake, NULL) < 0)
        abort();
    for (unsigned i = 0; i < threads; i++)
        add_thread(workers);
    return workers;
}

void workers_run(struct workers *workers, work_fn *work, work_fn *done, void *context)
{
    struct task *task = xcalloc(1, sizeof *task);
    *task = (struct task){ .work = work, .done = done, .context = context };
    workers->outstanding++;
    pthread_mutex_lock(&workers->lock);
    DL_APPEND(workers->waiting, task);
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_signal(&workers->has_work);
}

void workers_grow(struct workers *workers, size_t most_threads)
{
    if (workers->outstanding >= workers->thread_count && workers->thread_count < most_threads)
        add_thread(workers);
}

void workers_wait(struct workers *workers, int most_ms)
{
    if (workers->outstanding && poll(&(struct pollfd){ .fd = workers->wake_fd, .events = POLLIN }, 1, most_ms) > 0)
        on_wake(workers->wake_fd, EV_READ, workers);
}

void workers_drain(struct workers *workers)
{
    while (workers->outstanding)
        workers_wait(workers, -1);
}

void workers_destroy(struct workers *workers)
{
    if (!workers)
        return;
    workers_drain(workers);
    pthread_mutex_lock(&workers->lock);
    workers->is_stopping = true;
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_broadcast(&workers->has_work);
    for (size_t i = 0; i < workers->thread_count; i++)
        pthread_join(workers->threads[i], NULL);
    event_free(workers->wake);
    close(workers->wake_fd);
    free(workers->threads);
    free(workers);
}
