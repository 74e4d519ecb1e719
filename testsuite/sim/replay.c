/* replay.c - runs until the last job has ended, or nothing more will happen. */
#include "testsuite/sim/replay.h"

#include "common/base/files.h"
#include "ctld/model/node.h"
#include "ctld/model/reconcile.h"
#include "ctld/model/record.h"
#include "ctld/model/rules.h"
#include "ctld/sched/admit.h"
#include "ctld/sched/sched.h"

#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#define ORIGIN_MS INT64_C(1800000000000)
#define LAST_MS (4 * WEEK_MS)

const uint32_t account_shares[ACCOUNTS] = { 3, 4, 6, 7 };

struct replay {
    struct cluster *cluster;
    struct outcome *outcome;
    struct heap ends;
    struct run_of {
        struct heap_item end;
        int64_t run_ms;
    } * runs; /* by id */
};

static struct config *make_config(const char *lines)
{
    char path[] = "/tmp/muster-sim.XXXXXX";
    AUTO_CLOSE int file = mkstemp(path);
    struct error err;
    dprintf(
        file,
        "SlurmctldHost=localhost\nSlurmctldDebug=quiet\nMinJobAge=1\nGresTypes=gpu\nAccountingStorageEnforce=limits\n"
        "NodeName=DEFAULT CPUs=%d RealMemory=%d\nNodeName=c[1-%d]\nNodeName=g[1-%d] Gres=gpu:%d Weight=2\n"
        "PartitionName=main Nodes=ALL\nPartitionName=gpu Nodes=g[1-%d]\n%s\n",
        NODE_CPUS, NODE_MIB, NODES - GPU_NODES, GPU_NODES, NODE_GPUS, GPU_NODES, lines);
    struct config *config = config_load(path, CONFIG_WHOLE, &err);
    unlink(path);
    if (!config)
        fprintf(stderr, "%s\n", err.text);
    return must(config);
}

static void add_accounts(struct cluster *cluster, uint32_t most_jobs)
{
    Limit limit = LIMIT__INIT, *limits = &limit;
    limit.scope = SCOPE__PER_USER;
    limit.measure = MEASURE__SUBMITTED_JOBS;
    SET_UNLESS_0(&limit, amount, most_jobs);
    for (uint32_t uid = FIRST_UID; uid < FIRST_UID + ACCOUNTS * USERS_EACH; uid++) {
        AssociationRecord account = ASSOCIATION_RECORD__INIT, user = ASSOCIATION_RECORD__INIT;
        RuleRecord record = RULE_RECORD__INIT;
        struct brief name = briefly("team%u", workload_account(uid)), user_name = briefly("user%u", uid);
        account.account = user.account = name.text;
        account.parent = RULES_ROOT;
        SET(&account, shares, account_shares[workload_account(uid)]);
        account.limits = &limits;
        account.n_limits = 1;
        record.association = &account;
        rules_put(cluster, &record);
        user.user = user_name.text;
        SET(&user, uid, uid);
        SET(&user, is_default, true);
        record.association = &user;
        rules_put(cluster, &record);
    }
    cluster_refresh(cluster);
}

static void start_agents(struct cluster *cluster)
{
    Hardware hardware = HARDWARE__INIT;
    Report report = REPORT__INIT;
    Enlist enlist = ENLIST__INIT;
    hardware.cpus = NODE_CPUS;
    hardware.memory_mib = NODE_MIB;
    report.hardware = &hardware;
    report.boot_id = report.spool_id = report.version = "sim";
    enlist.report = &report;
    for (size_t i = 0; i < NODES; i++) {
        enlist.node = cluster->nodes[i]->name;
        reconcile_enlist(cluster, cluster->nodes[i], &enlist);
    }
}

static void submit(struct replay *replay, const struct work *work)
{
    AUTO_STRINGS struct strings warnings = { 0 };
    Resources request = work->request;
    Setup setup = SETUP__INIT;
    Submit message = SUBMIT__INIT;
    struct error err;
    message.name = setup.folder = "/";
    message.resources = &request;
    message.setup = &setup;
    message.has_script = true;
    const struct job *job =
        admit(replay->cluster, &message, &(struct petition){ work->uid, work->uid, .warnings = &warnings }, &err);
    if (job)
        replay->runs[job->id].run_ms = work->run_ms;
    replay->outcome->refused += !job;
}

static void end_run(struct replay *replay, struct run_of *run)
{
    const struct job *job = job_find(replay->cluster, (uint32_t)(run - replay->runs));
    RunName name = step_name(replay->cluster, job, job->allocation->steps);
    Exit exit = EXIT__INIT;
    heap_remove(&replay->ends, &run->end);
    audit_end(&replay->outcome->audit, job);
    reconcile_run_ended(
        replay->cluster, job->allocation->shares->node,
        &(RunEnded){
            .run = &name, .outcome = RUN_OUTCOME__EXITED, .exit = &exit, .at_ms = replay->cluster->now.wall_ms });
}

static void note_start(struct replay *replay, const struct job *job)
{
    struct outcome *outcome = replay->outcome;
    struct run_of *run = &replay->runs[job->id];
    int64_t from_ms = job->start_ms - ORIGIN_MS, wait_ms = job->start_ms - job->submit_ms;
    int64_t counted_ms = MIN(from_ms + run->run_ms, WEEK_MS) - MAX(from_ms, 24 * HOUR_MS);
    heap_set(&replay->ends, &run->end, from_ms + run->run_ms);
    audit_start(&outcome->audit, job);
    outcome->waits_ms[outcome->started++] = wait_ms;
    outcome->cpu_ms[workload_account(job->uid)] +=
        (double)MAX(counted_ms, 0) * (double)allocation_total(job->allocation).size.cpus;
    if (job->allocation->share_count >= 400)
        outcome->wide_wait_ms = MAX(outcome->wide_wait_ms, wait_ms);
}

static void settle(struct replay *replay, int64_t at_ms)
{
    struct cluster *cluster = replay->cluster;
    AUTO_FREE struct job **started = NULL;
    size_t count = 0, record_count;
    sched_settle(cluster, (struct moment){ ORIGIN_MS + at_ms, at_ms });
    for (const struct effect *effect = cluster->changes.effects;
         effect && effect < cluster->changes.effects + cluster->changes.effect_count; effect++)
        if (effect->kind == EFFECT_LAUNCH)
            ARRAY_PUSH(started, count, job_find(cluster, effect->run.job));
    for (size_t i = 0; i < count; i++)
        note_start(replay, started[i]);
    audit_plans(&replay->outcome->audit, cluster, started, count);
    cluster_clear_effects(cluster);
    struct record *records = record_collect(cluster, &record_count);
    record_free_all(records, record_count);
}

static int compare_waits(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static int64_t next_moment(const struct replay *replay, const struct work *next)
{
    const struct cluster *cluster = replay->cluster;
    const struct heap_item *end = heap_first(&replay->ends);
    int64_t event_ms = MIN(end ? end->key : LAST_MS, next ? next->submit_ms : LAST_MS),
            idle_ms = sched_idle_ms(cluster);
    return idle_ms < event_ms - cluster->now.service_ms ? cluster->now.service_ms + idle_ms : event_ms;
}

struct outcome *replay(const char *lines, const struct work *work, uint32_t most_jobs)
{
    struct config *config = make_config(lines);
    struct replay replay = { cluster_create(config, (struct moment){ ORIGIN_MS }, 1),
                             xcalloc(1, sizeof(struct outcome)), .runs = xcalloc(JOBS + 1, sizeof(struct run_of)) };
    add_accounts(replay.cluster, most_jobs);
    start_agents(replay.cluster);
    settle(&replay, 0);
    for (int64_t now_ms, next = 0; (now_ms = next_moment(&replay, next < JOBS ? &work[next] : NULL)) < LAST_MS;) {
        replay.cluster->now = (struct moment){ ORIGIN_MS + now_ms, now_ms };
        for (struct heap_item *end; (end = heap_first(&replay.ends)) && end->key == now_ms;)
            end_run(&replay, CONTAINER_OF(end, struct run_of, end));
        for (; next < JOBS && work[next].submit_ms == now_ms; next++)
            submit(&replay, &work[next]);
        settle(&replay, now_ms);
    }
    qsort(replay.outcome->waits_ms, replay.outcome->started, sizeof(int64_t), compare_waits);
    cluster_destroy(replay.cluster);
    config_destroy(config);
    heap_clear(&replay.ends);
    free(replay.runs);
    return replay.outcome;
}
