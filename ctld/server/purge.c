/* purge.c - deletes on the disk's thread, a little at a time, so that a commit never waits for more than one batch. */
#include "ctld/server/purge.h"

#include "common/base/loop.h"
#include "ctld/server/journal.h"
#include "ctld/server/workers.h"

enum { BATCH_ROWS = 400, PAUSE_MS = 20, PERIOD_MS = 60000, HOUR_MS = 3600000 };

struct purge {
    struct server *server;
    struct event *timer;

    /* The disk's thread has these while the timer is not running. */
    struct store *store;
    int64_t before_ms;
    int outcome; /* of store_purge() */
    struct error err;
};

/* On the disk's thread. */
static void delete_batch(void *self)
{
    struct purge *purge = self;
    purge->outcome = store_purge(purge->store, purge->before_ms, BATCH_ROWS, &purge->err);
}

static void on_deleted(void *self)
{
    struct purge *purge = self;
    if (purge->outcome < 0)
        log_warning("cannot purge old jobs: %s", purge->err.text);
    timer_start(purge->timer, purge->outcome > 0 ? PAUSE_MS : PERIOD_MS);
}

static void on_due(evutil_socket_t fd, short what, void *self)
{
    struct purge *purge = self;
    struct server *server = purge->server;
    if (!server->config->purge_hours || journal_failure(server->journal)) {
        timer_start(purge->timer, PERIOD_MS);
        return;
    }
    purge->before_ms = clock_wall_ms() - (int64_t)server->config->purge_hours * HOUR_MS;
    workers_run(server->disk, delete_batch, on_deleted, purge);
}

struct purge *purge_create(struct server *server)
{
    struct purge *purge = xcalloc(1, sizeof *purge);
    *purge = (struct purge){ server, timer_new(server->base, on_due, purge), server->store };
    timer_start(purge->timer, 0);
    return purge;
}

void purge_wake(struct purge *purge)
{
    if (evtimer_pending(purge->timer, NULL))
        timer_start(purge->timer, 0);
}

void purge_destroy(struct purge *purge)
{
    if (purge)
        event_free(purge->timer);
    free(purge);
}
