/* server.c - the rhythm of the controller: events, then settling, then one commit for all of them. */
#include "ctld/server/server.h"

#include "common/base/loop.h"
#include "common/wire/tls.h"
#include "ctld/sched/preview.h"
#include "ctld/sched/sched.h"
#include "ctld/sched/supply.h"
#include "ctld/server/backups.h"
#include "ctld/server/complaints.h"
#include "ctld/server/directory.h"
#include "ctld/server/hooks.h"
#include "ctld/server/journal.h"
#include "ctld/server/link.h"
#include "ctld/server/listener.h"
#include "ctld/server/mail.h"
#include "ctld/server/orders.h"
#include "ctld/server/patron.h"
#include "ctld/server/purge.h"
#include "ctld/server/reader.h"
#include "ctld/server/receipts.h"
#include "ctld/server/site.h"
#include "ctld/server/statistics.h"
#include "ctld/server/workers.h"

#include <sys/param.h>
#include <unistd.h>

enum {
    MUNGE_THREADS = 4,
    COMPLAINT_PERIOD_MS = 60000,
    CLOCK_SAVE_MS = 1000,     /* the most service time that a crash can forget */
    LONGEST_SLEEP_MS = 10000, /* the wall clock may jump past a time limit */
};

/* Passes get a third of the loop's time, and rest only after a burst that a small cluster never comes to. */
enum { PASS_SHARE = 3, PASS_BURST_US = 5000, LONGEST_REST_US = 100000 };

static int64_t pass_rest_us(const struct server *server)
{
    return MAX(server->passes_paid_us - (int64_t)PASS_SHARE * PASS_BURST_US - clock_steady_us(), 0);
}

static enum depth affordable_depth(const struct server *server)
{
    return pass_rest_us(server) ? DEPTH_VERDICTS : DEPTH_STARTS;
}

static void settle(struct server *server, enum depth depth)
{
    struct cluster *cluster = server->cluster;
    int64_t start_us = clock_steady_us();
    sched_settle_to(cluster, (struct moment){ clock_wall_ms(), start_us / 1000 + server->service_offset_ms },
                    MIN(depth, DEPTH_VERDICTS));
    if (depth == DEPTH_STARTS && sched_has_starts_to_try(cluster)) {
        int64_t cpu_us = clock_thread_us(); /* a busy host is no reason to start jobs later still */
        sched_settle(cluster, cluster->now);
        cpu_us = clock_thread_us() - cpu_us;
        int64_t end_us = clock_steady_us();
        server->passes_paid_us =
            MIN(MAX(server->passes_paid_us, start_us) + PASS_SHARE * cpu_us, end_us + LONGEST_REST_US);
        statistics_note_scheduling(server->statistics, end_us - start_us);
    }
    orders_issue(server);
}

static void touch(struct server *server, enum depth depth)
{
    settle(server, depth);
    event_active(server->turn, EV_TIMEOUT, 0);
}

void server_touch(struct server *server)
{
    touch(server, affordable_depth(server));
}

void server_touch_fully(struct server *server)
{
    touch(server, DEPTH_STARTS);
}

void server_touch_lightly(struct server *server)
{
    touch(server, DEPTH_TIMERS);
}

static void on_turn(evutil_socket_t fd, short what, void *self)
{
    struct server *server = self;
    const struct cluster *cluster = server->cluster;
    settle(server, affordable_depth(server));
    bool is_counting = cluster->node_timers.count || cluster->job_timers.count || supply_due_ms(cluster) != NEVER_MS;
    if (is_counting && journal_clock_lag_ms(server->journal) >= CLOCK_SAVE_MS)
        journal_save_clock(server->journal);
    journal_flush(server->journal);
    int64_t idle_ms = sched_idle_ms(cluster);
    if (sched_has_starts_to_try(cluster)) /* what is due then waits with them */
        idle_ms = howmany(pass_rest_us(server), 1000);
    timer_start(server->alarm, MIN(idle_ms, is_counting ? CLOCK_SAVE_MS : LONGEST_SLEEP_MS));
}

static int load_state(struct server *server, struct error *err)
{
    const char *folder = server->config->state_folder;
    uint64_t new_epoch;
    random_fill(&new_epoch, sizeof new_epoch);
    if (store_is_remote(folder))
        log_warning("StateSaveLocation=%s is on a network file system; only a local disk keeps the state safe", folder);
    if (!(server->store = store_open(folder, err)) ||
        !(server->cluster = store_load(server->store, server->config, clock_wall_ms(), new_epoch, err)))
        return -1;
    AUTO_STRINGS struct strings overruled = { 0 };
    preview_list_overruled(server->cluster, &overruled);
    for (size_t i = 0; i < overruled.count; i++)
        log_warning("%s", overruled.items[i]);
    server->service_offset_ms = server->cluster->now.service_ms - clock_steady_ms();
    return store_load_receipts(server->store, receipts_add, server->receipts, err);
}

struct server *server_create(struct event_base *base, struct config *config, struct error *err)
{
    struct server *server = xcalloc(1, sizeof *server);
    *server = (struct server){
        .base = base,
        .config = config,
        .disk = workers_create(base, 1),
        .munge = workers_create(base, MUNGE_THREADS),
        .lookups = workers_create(base, 1),
        .mailer = mailer_create(base),
        .receipts = receipts_create(),
        .statistics = statistics_create(),
        .complaints = complaints_create(base, COMPLAINT_PERIOD_MS),
        .descriptor_share = (size_t)sysconf(_SC_OPEN_MAX) / 3,
        .turn = timer_new(base, on_turn, server),
        .alarm = timer_new(base, on_turn, server),
    };
    /* Listening comes first, so that callers queue up while the state loads. OpenSSL must start before any thread uses
     * it. */
    tls_prepare();
    if (!(server->listener = listener_create(server, err)) || load_state(server, err) < 0) {
        server_destroy(server);
        return NULL;
    }
    server->directory = directory_create(server);
    server->journal = journal_create(server);
    server->site = site_create(server);
    server->hooks = hooks_create(server);
    server->reader = reader_create(server);
    server->purge = purge_create(server);
    server->backups = backups_create(server);
    server_touch(server);
    return server;
}

void server_destroy(struct server *server)
{
    workers_destroy(server->munge);
    workers_destroy(server->lookups);
    reader_destroy(server->reader);
    backups_destroy(server->backups);
    hooks_destroy(server->hooks);
    listener_destroy(server->listener);
    if (server->journal) {
        workers_drain(server->disk);
        settle(server, DEPTH_STARTS);
        journal_save_clock(server->journal);
        journal_flush(server->journal);
    }
    workers_destroy(server->disk);
    purge_destroy(server->purge);
    mailer_destroy(server->mailer);
    site_destroy(server->site);
    /* Not link_close(): the agents have not failed and the sruns have not gone. It is we who leave. */
    while (server->links)
        link_destroy(server->links);
    directory_destroy(server->directory);
    patron_destroy_all(server);
    statistics_destroy(server->statistics);
    complaints_destroy(server->complaints);
    journal_destroy(server->journal);
    receipts_destroy(server->receipts);
    cluster_destroy(server->cluster);
    store_close(server->store);
    config_destroy(server->config);
    event_free(server->turn);
    event_free(server->alarm);
    free(server);
}
