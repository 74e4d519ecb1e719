/*
 * main.c - usage: load WORD...
 *
 * The load generator, for the cluster of $MUSTER_CONF. A word is a step or KEY=VALUE, and they are taken in order.
 * testsuite/bench/scale has the scenarios.
 */
#include "common/base/daemon.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "common/wire/tls.h"
#include "testsuite/bench/load/controller.h"
#include "testsuite/bench/load/fleet.h"
#include "testsuite/bench/load/jobs.h"
#include "testsuite/bench/load/ledger.h"
#include "testsuite/bench/load/probes.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SETTLING_MS = 60000, BATCH_AGENTS = 250 };

static void print(const struct bench *bench, const char *suffix, double value, const char *unit)
{
    if (*bench->settings.name)
        printf("%s%s %.1f %s\n", bench->settings.name, suffix, value, unit);
    fflush(stdout);
}

static void await_agents(struct bench *bench)
{
    for (int64_t deadline_ms = bench_deadline_ms(); bench->fleet->enlisted_count < bench->fleet->count;)
        bench_spin(bench, deadline_ms, "the agents");
}

static void add_agents_at_once(struct bench *bench)
{
    for (uint32_t number = 1; number <= bench->settings.count; number++)
        fleet_add(bench, number);
    await_agents(bench);
}

static void add_agents_in_batches(struct bench *bench)
{
    for (uint32_t number = 1; number <= bench->settings.count; number++) {
        fleet_add(bench, number);
        if (number % BATCH_AGENTS == 0 || number == bench->settings.count)
            await_agents(bench);
    }
}

static void crash(struct bench *bench)
{
    controller_kill(bench, SIGKILL);
    for (int64_t deadline_ms = bench_deadline_ms(); bench->fleet->enlisted_count;)
        bench_spin(bench, deadline_ms, "the agents to notice");
}

static void restart(struct bench *bench)
{
    controller_start(bench);
    await_agents(bench);
}

static void await_ends(struct bench *bench)
{
    uint64_t goal = bench->ledger->counts[FORGOTTEN] + bench->settings.count;
    for (int64_t deadline_ms = bench_deadline_ms(); bench->ledger->counts[FORGOTTEN] < goal;)
        bench_spin(bench, deadline_ms, "jobs to end");
}

static void run_shell(struct bench *bench)
{
    pid_t pid = shell_start(bench->settings.shell);
    for (int64_t deadline_ms = bench_deadline_ms(); !shell_has_ended(pid);)
        bench_spin(bench, deadline_ms, bench->settings.shell);
}

/* With the shell command, if there is one, running over and over. */
static void pass_time(struct bench *bench)
{
    for (int64_t end_ms = clock_steady_ms() + bench->settings.count * INT64_C(1000); clock_steady_ms() < end_ms;) {
        if (*bench->settings.shell)
            run_shell(bench);
        else
            bench_spin(bench, INT64_MAX, "");
    }
}

static void freeze(struct bench *bench)
{
    bench->fleet->is_frozen = true;
}

static void thaw(struct bench *bench)
{
    bench->fleet->is_frozen = false;
}

/* With no job ending, the controller's counts and the ledger's must come to agree. */
static void check(struct bench *bench)
{
    const uint64_t *counts = bench->ledger->counts;
    bool was_frozen = bench->fleet->is_frozen;
    freeze(bench);
    for (int64_t deadline_ms = clock_steady_ms() + SETTLING_MS;;) {
        JobCounts its = controller_count_jobs(bench);
        uint64_t pending = counts[ACKNOWLEDGED] - counts[LAUNCHED], running = counts[LAUNCHED] - counts[ENDED];
        if (its.pending == pending && its.running == running && !its.failed && !its.cancelled &&
            counts[ENDED] == counts[FORGOTTEN] && its.pending - its.in_line == bench->settings.out_of_line)
            break;
        if (clock_steady_ms() > deadline_ms)
            bench_fail("the controller has %" PRIu64 " jobs pending, %" PRIu64 " in line and %" PRIu64
                       " running; expected were %" PRIu64 ", %" PRIu64 " and %" PRIu64,
                       its.pending, its.in_line, its.running, pending, pending - bench->settings.out_of_line, running);
    }
    ledger_audit(bench->ledger);
    bench->fleet->is_frozen = was_frozen;
}

enum figures { TIME = 1, RATE = 2, SHARE = 4, LATENCY = 8, MEMORY = 16, ENDS = 32 };

static const struct step {
    const char *name;
    void (*take)(struct bench *bench);
    unsigned figures;
} steps[] = {
    { "start", controller_start, TIME },
    { "crash", crash },
    { "join", add_agents_in_batches, TIME },
    { "register", add_agents_at_once, TIME | LATENCY },
    { "restart", restart, TIME },
    { "return", await_agents, TIME | LATENCY },
    { "submit", jobs_submit, RATE },
    { "finish", await_ends, RATE },
    { "idle", pass_time, SHARE },
    { "watch", pass_time, LATENCY | SHARE | ENDS },
    { "run", run_shell, TIME },
    { "weigh", check, MEMORY },
    { "check", check },
    { "freeze", freeze },
    { "thaw", thaw },
};

static void print_latencies(const struct bench *bench, struct latencies found)
{
    print(bench, "_request_median", found.request.median_ms, "ms");
    print(bench, "_request_p99", found.request.p99_ms, "ms");
    print(bench, "_command_p99", found.command.p99_ms, "ms");
    print(bench, "_command_longest", found.command.longest_ms, "ms");
}

static void take_step(struct bench *bench, const struct step *step)
{
    struct footprint before = controller_footprint(bench);
    uint64_t ends = bench->ledger->counts[FORGOTTEN];
    int64_t start_us = clock_steady_us();
    struct probes *probes = step->figures & LATENCY ? probes_start(bench) : NULL;
    step->take(bench);
    double seconds = (double)(clock_steady_us() - start_us) / 1e6, count = bench->settings.count;
    struct footprint after = controller_footprint(bench);
    if (step->figures & TIME)
        print(bench, "", seconds * 1e3, "ms");
    if (step->figures & RATE) {
        print(bench, "", count / seconds, "jobs/s");
        print(bench, "_cpu", (after.cpu_s - before.cpu_s) / count * 1e6, "us/job");
        print(bench, "_loop_cpu", (after.loop_cpu_s - before.loop_cpu_s) / count * 1e6, "us/job");
    }
    if (step->figures & SHARE)
        print(bench, "_cpu", (after.cpu_s - before.cpu_s) / seconds * 100, "%");
    if (step->figures & ENDS)
        print(bench, "_ends", (double)(bench->ledger->counts[FORGOTTEN] - ends) / seconds, "jobs/s");
    if (step->figures & MEMORY)
        print(bench, "", after.resident_bytes / 1e6, "MB");
    if (probes)
        print_latencies(bench, probes_stop(probes, bench->ledger));
    bench->settings.name = bench->settings.shell = "";
}

static bool set(struct settings *settings, const char *word)
{
    const struct {
        const char *key, **text;
        uint32_t *number, least;
    } keys[] = {
        { "name=", &settings->name },
        { "prefix=", &settings->prefix },
        { "partition=", &settings->partition },
        { "shell=", &settings->shell },
        { "count=", .number = &settings->count, 1 },
        { "cpus=", .number = &settings->cpus, 1 },
        { "shapes=", .number = &settings->shapes, 1 },
        { "callers=", .number = &settings->callers, 1 },
        { "hold=", .number = &settings->hold },
        { "redial=", .number = &settings->redial },
        { "own_script=", .number = &settings->own_script },
        { "run_ms=", .number = &settings->run_ms },
        { "out_of_line=", .number = &settings->out_of_line },
    };
    struct error err;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (!starts_with(word, keys[i].key))
            continue;
        const char *value = word + strlen(keys[i].key);
        if (keys[i].text)
            *keys[i].text = value;
        else if (parse_u32(value, keys[i].least, INT32_MAX, keys[i].number, &err) < 0)
            bench_fail("%s: %s", word, err.text);
        return true;
    }
    return false;
}

static const struct step *find_step(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (strcmp(steps[i].name, word) == 0)
            return &steps[i];
    bench_fail("%s is neither a step nor a setting", word);
}

int main(int argc, char **argv)
{
    struct error err;
    struct ledger ledger = { 0 };
    struct fleet fleet = { 0 };
    const char *path = getenv("MUSTER_CONF");
    struct config *config = path ? config_load(path, CONFIG_FOR_COMMAND, &err) : NULL;
    if (!config || config_find_users(config, &err) < 0)
        bench_fail("%s", path ? err.text : "MUSTER_CONF must name the configuration of a cluster for this alone");
    struct bench bench = {
        must(event_base_new()),
        config,
        { "", "n", "", "", .count = 1, .cpus = 32, .shapes = 1, .callers = 1 },
        &ledger,
        &fleet,
    };
    signal(SIGPIPE, SIG_IGN);
    descriptor_limit_raise();
    tls_prepare();
    for (int i = 1; i < argc; i++)
        if (!set(&bench.settings, argv[i]))
            take_step(&bench, find_step(argv[i]));
    controller_kill(&bench, SIGTERM);
    fleet_clear(&fleet);
    loop_destroy(bench.base);
    config_destroy(config);
    free(ledger.marks);
    return 0;
}
