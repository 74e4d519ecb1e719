/* probes.c - the thread touches nothing of the bench until it has been joined. */
#include "testsuite/bench/load/probes.h"

#include "testsuite/bench/load/jobs.h"
#include "testsuite/bench/load/ledger.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { PERIOD_MS = 20 };

struct probes {
    pthread_t thread;
    atomic_bool is_stopping;
    struct event_base *base;
    struct event *tick;
    const struct config *config;
    struct settings settings;
    uint64_t numbers; /* as in the ledger */
    int64_t *request_us, *command_us;
    uint32_t *jobs;
    size_t sent_count, request_count, command_count, job_count;
};

struct probe {
    struct probes *probes;
    struct dial *dial;
    int64_t dialled_us, sent_us;
};

static void on_opened(void *self)
{
    struct probe *probe = self;
    struct probes *probes = probe->probes;
    size_t turn = probes->numbers ? probes->sent_count++ % 3 : 2;
    JobFilter filter = JOB_FILTER__INIT;
    ListJobs list = LIST_JOBS__INIT;
    list.filter = &filter;
    probe->sent_us = clock_steady_us();
    if (turn == 0) {
        jobs_send(probe->dial, &probes->settings, probes->numbers++);
    } else if (turn == 1 && probes->job_count) {
        filter.ids = &probes->jobs[probes->job_count - 1];
        filter.n_ids = 1;
        bench_send(probe->dial, REQUEST__BODY_LIST_JOBS, &list);
    } else {
        bench_send(probe->dial, REQUEST__BODY_PING, &(Empty)EMPTY__INIT);
    }
}

static void on_reply(void *self, void *message, struct arena *memory)
{
    AUTO_FREE struct probe *probe = self;
    struct probes *probes = probe->probes;
    const Reply *reply = message;
    if (reply->failure)
        bench_fail("a small request was refused: %s", reply->failure->text);
    if (reply->has_job)
        ARRAY_PUSH(probes->jobs, probes->job_count, reply->job);
    ARRAY_PUSH(probes->request_us, probes->request_count, clock_steady_us() - probe->sent_us);
    ARRAY_PUSH(probes->command_us, probes->command_count, clock_steady_us() - probe->dialled_us);
    dial_destroy(probe->dial);
}

static void on_closed(void *self, const struct error *why)
{
    bench_fail("a small request was not answered: %s", why->text);
}

static void on_tick(evutil_socket_t fd, short what, void *self)
{
    static const struct channel_handler handler = { &reply__descriptor, on_opened, on_reply, NULL, on_closed };
    struct probes *probes = self;
    struct probe *probe = xcalloc(1, sizeof *probe);
    *probe = (struct probe){ probes, .dialled_us = clock_steady_us() };
    probe->dial = dial_controller(probes->base, probes->config, &handler, probe);
    if (!probes->is_stopping)
        timer_start(probes->tick, PERIOD_MS);
}

static void *serve(void *self)
{
    struct probes *probes = self;
    event_base_dispatch(probes->base);
    return NULL;
}

struct probes *probes_start(const struct bench *bench)
{
    struct probes *probes = xcalloc(1, sizeof *probes);
    probes->base = must(event_base_new());
    probes->tick = timer_new(probes->base, on_tick, probes);
    probes->config = bench->config;
    probes->settings = bench->settings;
    probes->numbers = bench->ledger->numbers;
    timer_start(probes->tick, 0);
    if (pthread_create(&probes->thread, NULL, serve, probes) != 0)
        bench_fail("cannot start a thread");
    return probes;
}

static int compare_times(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static struct latency sum_up(int64_t *times_us, size_t count)
{
    qsort(times_us, count, sizeof *times_us, compare_times);
    int64_t median_us = times_us[count / 2], p99_us = times_us[count * 99 / 100];
    return (struct latency){ (double)median_us / 1e3, (double)p99_us / 1e3, (double)times_us[count - 1] / 1e3 };
}

struct latencies probes_stop(struct probes *probes, struct ledger *ledger)
{
    probes->is_stopping = true;
    pthread_join(probes->thread, NULL);
    struct latencies found = { sum_up(probes->request_us, probes->request_count),
                               sum_up(probes->command_us, probes->command_count) };
    for (size_t i = 0; i < probes->job_count; i++)
        ledger_mark(ledger, probes->jobs[i], ACKNOWLEDGED);
    ledger->numbers = probes->numbers;
    event_free(probes->tick);
    loop_destroy(probes->base);
    free(probes->request_us);
    free(probes->command_us);
    free(probes->jobs);
    free(probes);
    return found;
}
