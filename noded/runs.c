/* runs.c - starts supervisors, and learns of their end from the closing of their sockets, whoever started them. */
#include "noded/runs.h"

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/loop.h"
#include "common/wire/sockets.h"
#include "noded/crew.h"
#include "noded/door.h"
#include "noded/shortage.h"
#include "noded/spool.h"
#include "noded/step/tree.h"
#include "noded/uplink.h"

#include <errno.h>
#include <unistd.h>
#include <uthash.h>

enum { ACTIVE_WEIGHT = 1000 }; /* of a job on its CPUs, beside 1 for one that is suspended or being killed */
enum { READ_AGAIN_MS = 250 };

struct run {
    struct agent *agent;
    RunName name;
    char *folder;     /* also its key */
    int control;      /* to the supervisor, or -1 once it has ended */
    pid_t supervisor; /* 0 if an earlier agent started it */
    char *cgroup;     /* or NULL */
    struct cpus cpus;
    bool is_suspended, is_stale;
    struct event *watch;
    RunEnded *end;
    struct arena memory;
    UT_hash_handle hh;
};

static struct run *run_find(const struct agent *agent, const RunName *name)
{
    AUTO_FREE char *folder = spool_run_folder(agent->spool, name);
    struct run *run;
    HASH_FIND_STR(agent->runs, folder, run);
    return run;
}

static struct run *run_create(struct agent *agent, const RunName *name)
{
    struct run *run = xcalloc(1, sizeof *run);
    *run = (struct run){ .agent = agent, .name = RUN_NAME__INIT, .control = -1 };
    run->name.epoch = name->epoch;
    run->name.job = name->job;
    run->name.attempt = name->attempt;
    run->name.step = name->step;
    run->folder = spool_run_folder(agent->spool, name);
    run->cgroup = name->step == STEP_PROLOG || name->step == STEP_EPILOG ? NULL : cgroups_path(&agent->cgroups, name);
    HASH_ADD_KEYPTR(hh, agent->runs, run->folder, strlen(run->folder), run);
    return run;
}

static void run_destroy(struct run *run)
{
    HASH_DEL(run->agent->runs, run);
    event_drop(&run->watch);
    close_variable(&run->control);
    arena_clear(&run->memory);
    cpus_clear(&run->cpus);
    free(run->cgroup);
    free(run->folder);
    free(run);
}

static void write_off(struct run *run, RunOutcome outcome, const char *trouble)
{
    log_error("job %u: %s", run->name.job, trouble);
    run->end = message_new(&run_ended__descriptor, &run->memory);
    run->end->run = &run->name;
    run->end->outcome = outcome;
    run->end->exit = message_new(&exit__descriptor, &run->memory);
    run->end->at_ms = clock_wall_ms();
    run->end->trouble = arena_strdup(&run->memory, trouble);
}

static void on_supervisor_gone(evutil_socket_t fd, short what, void *run);

static void collect(struct run *run)
{
    struct error err;
    bool is_first_try = run->control >= 0;
    event_drop(&run->watch);
    close_variable(&run->control);
    if ((run->end = spool_read_status(run->folder, &run->memory, &err))) {
        log_debug("job %u ended with status %u", run->name.job, exit_status(run->end->exit));
    } else if (err.is_shortage) {
        log_at(is_first_try ? LEVEL_ERROR : LEVEL_DEBUG, "job %u: its end has to wait: %s", run->name.job, err.text);
        run->watch = timer_new(run->agent->base, on_supervisor_gone, run);
        timer_start(run->watch, READ_AGAIN_MS);
        return;
    } else {
        /* The job may be requeued, and what is left of this attempt must not run beside the next. */
        cgroup_kill(run->cgroup);
        tree_kill_remains(run->folder, run->supervisor);
        write_off(run, RUN_OUTCOME__LOST, "its supervisor ended without leaving a status");
    }
    if (run->end->is_shortage)
        shortage_begin(run->agent->shortage, 0);
    uplink_report(run->agent, run->end);
}

static void on_supervisor_gone(evutil_socket_t fd, short what, void *run)
{
    collect(run);
}

static void watch(struct run *run)
{
    run->watch = must(event_new(run->agent->base, run->control, EV_READ, on_supervisor_gone, run));
    event_add(run->watch, NULL);
}

static int connect_supervisor(struct run *run, struct error *err)
{
    AUTO_FREE char *path = spool_path(run->folder, SPOOL_CONTROL);
    return run->control = socket_connect_unix(path, SOCK_SEQPACKET, err);
}

static void forget(struct run *run)
{
    cgroups_remove(&run->agent->cgroups, TAKE(run->cgroup));
    spool_forget(run->agent->spool, &run->agent->spare_count, run->folder);
    run_destroy(run);
}

int runs_recover(struct agent *agent, struct error *err)
{
    size_t count = 0;
    AUTO_FREE RunName *names = NULL;
    if (spool_list(agent->spool, &names, &count, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        struct run *run = run_create(agent, &names[i]);
        struct error why;
        run->cpus = cpus_load(run->folder);
        if (connect_supervisor(run, &why) >= 0)
            watch(run);
        else if (why.is_shortage) /* its supervisor may well be alive */
            return error_set(err, ERR_SYSTEM, "cannot take over job %u: %s", run->name.job, why.text);
        else if (spool_is_unclaimed(run->folder)) /* the controller will find it missing, and order it again */
            forget(run);
        else
            collect(run);
    }
    return 0;
}

void runs_release(struct agent *agent)
{
    for (struct run *run = agent->runs, *next; run; run = next) {
        next = run->hh.next;
        run_destroy(run);
    }
}

/* A job keeps its CPUs while any of its runs is live. The batch script only looks on while steps use them. */
static void choose_cpus(struct run *run, const Bounds *bounds)
{
    hwloc_topology_t machine = run->agent->machine;
    struct crowding of_jobs = { 0 }, of_steps = { 0 };
    hwloc_const_bitmap_t own = NULL;
    for (const struct run *other = run->agent->runs; other; other = other->hh.next) {
        bool is_fellow = other->name.job == run->name.job && other->name.attempt == run->name.attempt &&
                         other->name.epoch == run->name.epoch;
        if (other->end || !other->cpus.job)
            continue;
        own = is_fellow ? other->cpus.job : own;
        crowding_add(&of_jobs, other->cpus.job, other->is_suspended || other->is_stale ? 1 : ACTIVE_WEIGHT);
        if (is_fellow && other->name.step != STEP_BATCH)
            crowding_add(&of_steps, other->cpus.run, 1);
    }
    run->cpus.job = own ? must(hwloc_bitmap_dup(own))
                        : cpus_choose(machine, hwloc_topology_get_topology_cpuset(machine), &of_jobs, bounds->job_cpus,
                                      bounds->node_cpus);
    run->cpus.run = cpus_choose(machine, run->cpus.job, &of_steps, bounds->cpus, bounds->node_cpus);
    free(of_jobs.of);
    free(of_steps.of);
}

static int confine(struct run *run, const Bounds *bounds, struct error *err)
{
    struct agent *agent = run->agent;
    if (!bounds)
        xstrset(&run->cgroup, NULL);
    if (!bounds || (!bounds->binds && !run->cgroup))
        return 0;
    if (!agent->machine && !(agent->machine = cpus_survey(err)))
        return -1;
    choose_cpus(run, bounds);
    if (cpus_save(&run->cpus, run->folder, err) < 0)
        return -1;
    return run->cgroup ? cgroups_create(&agent->cgroups, run->cgroup, bounds, &run->cpus, err) : 0;
}

/* The run is on record before the fork, so no crash can leave a job running that the spool does not know. */
static int start_supervisor(struct run *run, const Launch *launch, struct error *err)
{
    struct agent *agent = run->agent;
    AUTO_FREE char *path = spool_path(run->folder, SPOOL_CONTROL);
    if (shortage_check_descriptors(err) < 0 ||
        spool_record(agent->spool, &agent->spare_count, run->folder, launch, err) < 0 ||
        confine(run, launch->bounds, err) < 0)
        return -1;
    AUTO_CLOSE int listener = socket_listen_unix(path, SOCK_SEQPACKET, 0600, err);
    if (listener < 0 || connect_supervisor(run, err) < 0)
        return -1;
    const struct site site = { agent->name,    agent->config->path,
                               run->folder,    agent->job_files,
                               agent->machine, run->cpus.run,
                               run->cgroup,    run->cgroup && agent->cgroups.has_memory };
    run->supervisor = crew_assign(agent, &site, launch, listener, err);
    return run->supervisor < 0 ? -1 : 0;
}

void runs_launch(struct agent *agent, const Launch *launch)
{
    if (run_find(agent, launch->run))
        return;
    struct run *run = run_create(agent, launch->run);
    struct error err;
    if (start_supervisor(run, launch, &err) == 0) {
        log_debug("job %u started for uid %u", run->name.job, launch->uid);
        watch(run);
    } else {
        close_variable(&run->control);
        write_off(run, RUN_OUTCOME__UNSTARTED, err.text);
        SET_UNLESS_0(run->end, is_shortage, err.is_shortage);
        if (err.is_shortage)
            shortage_begin(agent->shortage, launch->script.len);
        uplink_report(agent, run->end);
    }
    door_expect(agent->door, &run->name);
}

void runs_relay(struct agent *agent, const RunName *name, const Order *order)
{
    struct run *run = run_find(agent, name);
    AUTO_BYTES ProtobufCBinaryData packet = message_pack(order);
    if (run && order->body_case == ORDER__BODY_DELIVER && order->deliver->has_suspends)
        run->is_suspended = order->deliver->suspends;
    if (run && order->body_case == ORDER__BODY_STOP && order->stop->cause == STOP_CAUSE__STALE)
        run->is_stale = true;
    if (run && run->is_stale && !run->end && name->step == STEP_PROLOG) /* it must not run beside the next attempt's */
        tree_kill_remains(run->folder, 0);
    if (run && !run->end && packet_send(run->control, packet.data, packet.len, -1) < 0 && errno == EAGAIN)
        log_warning("job %u: its supervisor is not taking orders", name->job);
}

void runs_kill_all(struct agent *agent)
{
    Stop stop = STOP__INIT;
    Order order = ORDER__INIT;
    stop.cause = STOP_CAUSE__STALE;
    order.body_case = ORDER__BODY_STOP;
    order.stop = &stop;
    for (struct run *run = agent->runs; run; run = run->hh.next)
        runs_relay(agent, stop.run = &run->name, &order);
}

void runs_forget(struct agent *agent, const RunName *name)
{
    struct run *run = run_find(agent, name);
    if (run && run->end)
        forget(run);
}

int runs_connect(struct agent *agent, const RunName *name, int fd, struct error *err)
{
    struct run *run = run_find(agent, name);
    if (!run)
        return error_set(err, ERR_NO_JOB, "the order to start the step has not come");
    if (run->end || name->step == STEP_BATCH)
        return error_set(err, ERR_JOB_ENDED, "%s",
                         run->end && run->end->trouble ? run->end->trouble : "the step has ended");
    return packet_send(run->control, "", 1, fd) < 0 ? error_errno(err, ERR_UNREACHABLE, "cannot reach the supervisor")
                                                    : 0;
}

RunName **runs_names(const struct agent *agent, size_t *count)
{
    RunName **names = NULL;
    *count = 0;
    for (struct run *run = agent->runs; run; run = run->hh.next)
        ARRAY_PUSH(names, *count, &run->name);
    return names;
}

void runs_report_ended(struct agent *agent)
{
    for (struct run *run = agent->runs; run; run = run->hh.next)
        if (run->end)
            uplink_report(agent, run->end);
}
