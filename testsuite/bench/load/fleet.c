/* fleet.c - the controller's side of this is just what it is with noded/uplink.c. */
#include "testsuite/bench/load/fleet.h"

#include "testsuite/bench/load/jobs.h"
#include "testsuite/bench/load/ledger.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

enum { FIRST_RETRY_MS = 20, LONGEST_RETRY_MS = 3000, THAW_MS = 1000, MIB_PER_CPU = 4096 };

struct agent {
    struct bench *bench;
    char *name;
    uint32_t cpus, used_cpus;
    struct dial *dial;
    bool is_enlisted;
    int64_t started_ms, retry_ms, heartbeat_ms;
    struct event *retry, *heartbeat;
    struct run *runs;
};

struct run {
    struct agent *agent;
    RunName name;
    uint32_t cpus;
    int64_t ended_ms; /* or 0 */
    struct event *end;
    struct run *prev, *next;
};

static void report_end(struct run *run)
{
    RunEnded end = RUN_ENDED__INIT;
    Exit exit = EXIT__INIT;
    Usage usage = USAGE__INIT;
    usage.tasks = 1;
    usage.user_us = usage.system_us = usage.peak_kib = usage.peak_sum_kib = 1000;
    end.run = &run->name;
    end.outcome = RUN_OUTCOME__EXITED;
    end.exit = &exit;
    end.at_ms = run->ended_ms;
    end.usage = &usage;
    bench_send(run->agent->dial, REQUEST__BODY_RUN_ENDED, &end);
}

static void on_run_over(evutil_socket_t fd, short what, void *self)
{
    struct run *run = self;
    struct agent *agent = run->agent;
    if (agent->bench->fleet->is_frozen) {
        timer_start(run->end, clock_jitter(THAW_MS));
        return;
    }
    run->ended_ms = clock_wall_ms();
    agent->used_cpus -= run->cpus;
    ledger_mark(agent->bench->ledger, run->name.job, ENDED);
    if (agent->is_enlisted)
        report_end(run);
}

static void launch(struct agent *agent, const Launch *order)
{
    struct run *run = xcalloc(1, sizeof *run);
    uint32_t mean_ms = agent->bench->settings.run_ms;
    *run =
        (struct run){ agent, *order->run, order->bounds->job_cpus, 0, timer_new(agent->bench->base, on_run_over, run) };
    DL_APPEND(agent->runs, run);
    ledger_mark(agent->bench->ledger, run->name.job, LAUNCHED);
    if (!jobs_is_intact(order))
        bench_fail("job %u came without its script or its environment", run->name.job);
    if ((agent->used_cpus += run->cpus) > agent->cpus)
        bench_fail("job %u overfills node %s", run->name.job, agent->name);
    timer_start(run->end, random() % (2 * (int64_t)mean_ms + 1));
}

static void run_destroy(struct run *run)
{
    DL_DELETE(run->agent->runs, run);
    event_free(run->end);
    free(run);
}

static void forget(struct agent *agent, const RunName *name)
{
    struct run *run = agent->runs;
    while (run && !run_name_equal(&run->name, name))
        run = run->next;
    if (!run || !run->ended_ms)
        bench_fail("node %s is to forget job %u, which has not ended there", agent->name, name->job);
    ledger_mark(agent->bench->ledger, name->job, FORGOTTEN);
    run_destroy(run);
}

static void on_heartbeat_due(evutil_socket_t fd, short what, void *self)
{
    struct agent *agent = self;
    bench_send(agent->dial, REQUEST__BODY_HEARTBEAT, &(Empty)EMPTY__INIT);
    timer_start(agent->heartbeat, agent->heartbeat_ms);
}

static void on_enlisted(struct agent *agent, const Enlisted *enlisted)
{
    agent->heartbeat_ms = enlisted->heartbeat_ms;
    channel_set_timeouts(dial_channel(agent->dial), agent->heartbeat_ms * WIRE_MISSED_HEARTBEATS, 0);
    timer_start(agent->heartbeat, clock_jitter(agent->heartbeat_ms));
    if (agent->is_enlisted)
        return;
    agent->is_enlisted = true;
    agent->retry_ms = FIRST_RETRY_MS;
    agent->bench->fleet->enlisted_count++;
    for (struct run *run = agent->runs; run; run = run->next)
        if (run->ended_ms)
            report_end(run);
}

static void on_reply(void *self, void *message, struct arena *memory)
{
    struct agent *agent = self;
    const Reply *reply = message;
    if (!reply->order)
        bench_fail("node %s was refused: %s", agent->name, reply->failure ? reply->failure->text : "no order came");
    switch (reply->order->body_case) {
    case ORDER__BODY_ENLISTED:
        on_enlisted(agent, reply->order->enlisted);
        break;
    case ORDER__BODY_LAUNCH:
        launch(agent, reply->order->launch);
        break;
    case ORDER__BODY_FORGET:
        forget(agent, reply->order->forget);
        break;
    case ORDER__BODY_STOP: /* of a run whose end has been committed, and which a restart has kept from being forgotten
                            */
        for (const struct run *run = agent->runs; run; run = run->next)
            if (run_name_equal(&run->name, reply->order->stop->run) && !run->ended_ms)
                bench_fail("job %u was stopped", run->name.job);
        break;
    case ORDER__BODY_PROBE:
        bench_send(agent->dial, REQUEST__BODY_HEARTBEAT, &(Empty)EMPTY__INIT);
        break;
    default:
        break;
    }
}

static void on_opened(void *self)
{
    struct agent *agent = self;
    Hardware hardware = HARDWARE__INIT;
    Report report = REPORT__INIT;
    Enlist enlist = ENLIST__INIT;
    AUTO_FREE RunName **names = NULL;
    for (struct run *run = agent->runs; run; run = run->next)
        ARRAY_PUSH(names, enlist.n_runs, &run->name);
    hardware.cpus = hardware.cores_per_socket = agent->cpus;
    hardware.sockets = hardware.threads_per_core = 1;
    hardware.memory_mib = (uint64_t)agent->cpus * MIB_PER_CPU;
    SET(&hardware, knows_gres, true);
    report.hardware = &hardware;
    report.boot_id = report.spool_id = enlist.node = agent->name;
    report.started_ms = agent->started_ms;
    report.port = 1;
    report.version = (char *)PACKAGE_VERSION;
    enlist.report = &report;
    enlist.runs = names;
    bench_send(agent->dial, REQUEST__BODY_ENLIST, &enlist);
}

static void on_closed(void *self, const struct error *why)
{
    struct agent *agent = self;
    if (why->code != ERR_UNREACHABLE)
        bench_fail("node %s cannot register: %s", agent->name, why->text);
    dial_destroy(TAKE(agent->dial));
    event_del(agent->heartbeat);
    agent->bench->fleet->enlisted_count -= agent->is_enlisted;
    agent->is_enlisted = false;
    timer_start(agent->retry, clock_jitter(agent->retry_ms));
    agent->retry_ms = MIN(agent->retry_ms * 2, LONGEST_RETRY_MS);
}

static void on_retry_due(evutil_socket_t fd, short what, void *self)
{
    static const struct channel_handler handler = { &reply__descriptor, on_opened, on_reply, NULL, on_closed };
    struct agent *agent = self;
    agent->dial = dial_controller(agent->bench->base, agent->bench->config, &handler, agent);
}

void fleet_add(struct bench *bench, uint32_t number)
{
    struct agent *agent = xcalloc(1, sizeof *agent);
    *agent = (struct agent){
        .bench = bench,
        .name = xasprintf("%s%u", bench->settings.prefix, number),
        .cpus = bench->settings.cpus,
        .started_ms = clock_wall_ms(),
        .retry_ms = FIRST_RETRY_MS,
        .retry = timer_new(bench->base, on_retry_due, agent),
        .heartbeat = timer_new(bench->base, on_heartbeat_due, agent),
    };
    timer_start(agent->retry, 0);
    ARRAY_PUSH(bench->fleet->agents, bench->fleet->count, agent);
}

void fleet_clear(struct fleet *fleet)
{
    for (size_t i = 0; i < fleet->count; i++) {
        AUTO_FREE struct agent *agent = fleet->agents[i];
        for (struct run *run = agent->runs, *next; run; run = next) {
            next = run->next;
            run_destroy(run);
        }
        dial_destroy(agent->dial);
        event_free(agent->retry);
        event_free(agent->heartbeat);
        free(agent->name);
    }
    free(fleet->agents);
    *fleet = (struct fleet){ 0 };
}
