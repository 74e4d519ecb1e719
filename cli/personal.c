/*
 * personal.c - `muster up` and `muster down`: a cluster for one user on one machine.
 *
 * Its folder holds a configuration for as long as the cluster has not been brought down. A daemon is known by the lock
 * on its own folder, so no stale process id can ever be signalled.
 */
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/sbin.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/options.h"
#include "common/base/units.h"
#include "common/config/locate.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_NODES = 256, PATIENCE_MS = 60000, POLL_MS = 10 };

struct personal {
    const char *folder, *path, *state;
    struct config *config; /* NULL while there is none */
    struct client *client;
    int turn; /* a lock, so that two of these commands do not undo each other */
    struct arena arena;
};

static int personal_open(struct personal *personal, struct error *err)
{
    struct arena *arena = &personal->arena;
    if (!(personal->folder = arena_take(arena, locate_personal_folder())) || personal->folder[0] != '/')
        return error_set(err, ERR_CONFIG, "HOME or XDG_STATE_HOME must name a folder, to keep the cluster's state in");
    personal->path = arena_take(arena, path_join(personal->folder, PERSONAL_CONFIG));
    personal->state = arena_take(arena, path_join(personal->folder, PERSONAL_STATE));
    if (folder_create(personal->folder, 0700, err) < 0)
        return -1;
    if ((personal->turn = open(personal->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return error_errno(err, ERR_SYSTEM, "cannot open %s", personal->folder);
    flock(personal->turn, LOCK_EX); /* some network file systems cannot, and then we do without */
    return 0;
}

static int personal_close(struct personal *personal, int rc, const struct error *err)
{
    client_close(&personal->client);
    close_variable(&personal->turn);
    config_destroy(personal->config);
    arena_clear(&personal->arena);
    return rc < 0 ? client_report("muster", err, NULL) : EXIT_SUCCESS;
}

/* The folders of the agents that run, and then of the controller if it does. */
static void find_daemons(const struct personal *personal, struct strings *folders)
{
    for (int node = 1; node <= MAX_NODES; node++) {
        AUTO_FREE char *spool = xasprintf("%s/" PERSONAL_SPOOL "/n%d", personal->folder, node);
        if (folder_holder(spool))
            strings_add(folders, spool);
    }
    if (folder_holder(personal->state))
        strings_add(folders, personal->state);
}

static int write_config(const struct personal *personal, uint32_t nodes, struct error *err)
{
    struct sysinfo machine = { 0 };
    sysinfo(&machine);
    /* A little under an even share, so that a job with all CPUs still fits. */
    unsigned long share_mib = (machine.totalram * machine.mem_unit >> 20) * 9 / 10 / (unsigned long)get_nprocs_conf();
    AUTO_FREE char *text = xasprintf("# Written by `muster up`, and removed by `muster down`.\n"
                                     "ClusterName=personal\n"
                                     "AuthType=auth/local\n"
                                     "SlurmUser=%u\n"
                                     "SlurmdUser=%u\n"
                                     "StateSaveLocation=" PERSONAL_STATE "\n"
                                     "SlurmdSpoolDir=" PERSONAL_SPOOL "/%%n\n"
                                     "SlurmctldLogFile=musterctld.log\n"
                                     "SlurmdLogFile=musterd-%%n.log\n"
                                     "ReturnToService=2\n"
                                     "KillWait=5\n"
                                     "GresTypes=gpu\n"
                                     "DefMemPerCPU=%lu\n"
                                     "NodeName=n[1-%u]\n"
                                     "PartitionName=main Nodes=ALL Default=YES\n",
                                     geteuid(), geteuid(), MAX(share_mib, 1), nodes);
    return file_replace(personal->path, text, strlen(text), 0600, err);
}

/* The daemon's first process ends once the second is ready, or has said why it is not. */
static int start_daemon(const char *name, const char *package, const char *config_path, const char *node,
                        struct error *err)
{
    AUTO_FREE char *program = sbin_path(name);
    char *const arguments[] = { program, "-f", (char *)config_path, node ? "-N" : NULL, (char *)node, NULL };
    pid_t child;
    int status;
    if (access(program, F_OK) < 0 && errno == ENOENT)
        return error_set(err, ERR_SYSTEM,
                         "%s is not installed: there is no %s\ninstall the package %s, or run `make install` if you "
                         "have built Muster yourself",
                         name, program, package);
    signal(SIGCHLD, SIG_DFL);
    if ((errno = posix_spawn(&child, program, NULL, NULL, arguments, environ)) || waitpid(child, &status, 0) < 0)
        return error_errno(err, ERR_SYSTEM, "cannot run %s", program);
    return status ? error_set(err, ERR_SYSTEM, "%s did not start", name) : 0;
}

static int start_missing(struct personal *personal, struct error *err)
{
    if (!(personal->config = config_load(personal->path, CONFIG_WHOLE, err)) ||
        (!folder_holder(personal->state) &&
         start_daemon("musterctld", "muster-controller", personal->path, NULL, err) < 0))
        return -1;
    for (size_t i = 0; i < personal->config->node_count; i++) {
        const struct node_config *node = &personal->config->nodes[i];
        AUTO_FREE char *spool = config_node_path(personal->config->spool_folder, node);
        if (!folder_holder(spool) && start_daemon("musterd", "muster-agent", personal->path, node->name, err) < 0)
            return -1;
    }
    return (personal->client = client_open("muster", personal->path, err)) ? 0 : -1;
}

/* Asks again and again until the reply satisfies. */
static const Reply *wait_until(struct personal *personal, bool (*satisfies)(const Reply *), Request__BodyCase kind,
                               void *body, const char *complaint, struct error *err)
{
    int pause_ms = POLL_MS;
    for (int64_t until_ms = clock_steady_ms() + PATIENCE_MS; clock_steady_ms() < until_ms; pause_ms += pause_ms / 8) {
        const Reply *reply = client_call(personal->client, kind, body, err);
        if (!reply || satisfies(reply))
            return reply;
        poll(NULL, 0, pause_ms);
    }
    error_set(err, ERR_SYSTEM, "%s; the logs are in %s", complaint, personal->folder);
    return NULL;
}

static bool all_nodes_answer(const Reply *reply)
{
    for (size_t i = 0; i < reply->n_nodes; i++)
        if (!reply->nodes[i]->report || reply->nodes[i]->not_responding)
            return false;
    return true;
}

static bool no_jobs(const Reply *reply)
{
    return !reply->n_jobs;
}

static int stop_daemons(const struct personal *personal, struct error *err)
{
    AUTO_STRINGS struct strings folders = { 0 };
    int64_t until_ms = clock_steady_ms() + PATIENCE_MS;
    find_daemons(personal, &folders);
    for (size_t i = 0; i < folders.count; i++) {
        pid_t daemon = folder_holder(folders.items[i]);
        if (daemon < 0 || (daemon && kill(daemon, SIGTERM) < 0 && errno != ESRCH))
            return error_set(err, ERR_SYSTEM, "cannot signal the daemon that holds %s", folders.items[i]);
    }
    for (size_t i = 0; i < folders.count; i++)
        for (; folder_holder(folders.items[i]); poll(NULL, 0, POLL_MS))
            if (clock_steady_ms() > until_ms)
                return error_set(err, ERR_SYSTEM, "process %d does not stop", folder_holder(folders.items[i]));
    return 0;
}

static void warn_of_other_cluster(const struct personal *personal)
{
    const char *variable = locate_variable();
    if (!variable || same_string(getenv(variable), personal->path))
        return;
    report("muster", "warning",
           "$%s sends the commands to %s instead\nto use this cluster, unset %s or set MUSTER_CONF=%s", variable,
           getenv(variable), variable, personal->path);
}

static void warn_of_absent_nodes(const Reply *reply)
{
    for (size_t i = 0; i < reply->n_nodes; i++) {
        const NodeRow *node = reply->nodes[i];
        if (node->drained || node->state == NODE_STATE__IS_DOWN)
            report("muster", "warning", "%s takes no jobs (%s) until `scontrol update NodeName=%s State=RESUME`",
                   node->name, node->reason ? node->reason : "no reason given", node->name);
    }
}

static int bring_up(struct personal *personal, uint32_t nodes, struct error *err)
{
    AUTO_STRINGS struct strings running = { 0 };
    ListNodes all = LIST_NODES__INIT;
    find_daemons(personal, &running);
    bool is_new = access(personal->path, F_OK) < 0 || (nodes && !running.count);
    if (is_new && write_config(personal, nodes ? nodes : 1, err) < 0)
        return -1;
    const Reply *reply = start_missing(personal, err) < 0
                             ? NULL
                             : wait_until(personal, all_nodes_answer, REQUEST__BODY_LIST_NODES, &all,
                                          "the nodes did not all come up", err);
    if (!reply && !running.count && stop_daemons(personal, &(struct error){ 0 }) == 0 && is_new)
        unlink(personal->path);
    if (!reply)
        return -1;
    if (nodes && nodes != reply->n_nodes)
        return error_set(err, ERR_INVALID, "the cluster is up with %zu node%s; to change that, run `muster down` first",
                         reply->n_nodes, plural(reply->n_nodes));
    printf("Your cluster is %sup, with %zu node%s", running.count ? "already " : "", reply->n_nodes,
           plural(reply->n_nodes));
    if (reply->n_nodes)
        printf("%s %u CPUs and %lluM", reply->n_nodes > 1 ? " that each offer this machine's" : " of",
               reply->nodes[0]->size->cpus, (unsigned long long)reply->nodes[0]->size->memory_mib);
    printf(".\nTry `srun hostname`. `muster down` stops it. Its files are in %s\n", personal->folder);
    warn_of_absent_nodes(reply);
    warn_of_other_cluster(personal);
    return 0;
}

/* Jobs outlive their daemons, so they are ended first. */
static int end_jobs(struct personal *personal, struct error *err)
{
    JobState live[] = { JOB_STATE__PENDING, JOB_STATE__RUNNING, JOB_STATE__SUSPENDED, JOB_STATE__COMPLETING };
    JobFilter filter = JOB_FILTER__INIT;
    ListJobs list = LIST_JOBS__INIT;
    ControlJobs cancel = CONTROL_JOBS__INIT;
    filter.states = live;
    filter.n_states = COUNT_OF(live);
    list.filter = cancel.filter = &filter;
    cancel.action = JOB_ACTION__CANCEL;
    const Reply *jobs =
        start_missing(personal, err) < 0 ? NULL : client_call(personal->client, REQUEST__BODY_LIST_JOBS, &list, err);
    if (!jobs || !client_call(personal->client, REQUEST__BODY_CONTROL_JOBS, &cancel, err))
        return -1;
    if (jobs->n_jobs)
        printf("Cancelled %zu job%s.\n", jobs->n_jobs, plural(jobs->n_jobs));
    return wait_until(personal, no_jobs, REQUEST__BODY_LIST_JOBS, &list, "some jobs did not end", err) ? 0 : -1;
}

static int bring_down(struct personal *personal, struct error *err)
{
    AUTO_STRINGS struct strings running = { 0 };
    find_daemons(personal, &running);
    if (!running.count && access(personal->path, F_OK) < 0) {
        puts("You have no cluster up on this machine.");
        return 0;
    }
    int rc = end_jobs(personal, err);
    if (stop_daemons(personal, err) < 0)
        return -1;
    if (rc < 0)
        return error_set(
            err, err->code,
            "%s\nthe daemons are stopped, but jobs may still be running; run `muster down` again once that is mended",
            err->text);
    unlink(personal->path);
    puts("Your cluster is down.");
    return 0;
}

static int set_nodes(void *field, const char *value, struct error *err)
{
    return parse_u32(value, 1, MAX_NODES, field, err) < 0 ? error_prefix(err, "--nodes") : 0;
}

int up_main(int argc, char **argv)
{
    static const struct cli_option options[] = {
        { "nodes", 'N', "COUNT", set_nodes, 0, NULL, "start this many agents, each a node (default 1)" },
        { 0 },
    };
    static const struct cli_syntax syntax = {
        .program = "muster up",
        .summary = "Starts a personal cluster on this machine. It needs no root, no munged and no configuration.",
        .tables = { { options } },
    };
    struct personal personal = { .turn = -1 };
    struct error err;
    uint32_t nodes = 0;
    bool is_ready = options_parse(&syntax, argc, argv, &nodes, &err) >= 0 && personal_open(&personal, &err) == 0;
    return personal_close(&personal, is_ready ? bring_up(&personal, nodes, &err) : -1, &err);
}

int down_main(int argc, char **argv)
{
    static const struct cli_syntax syntax = {
        .program = "muster down",
        .summary = "Cancels the jobs of your personal cluster, and stops it.",
    };
    struct personal personal = { .turn = -1 };
    struct error err;
    bool is_ready = options_parse(&syntax, argc, argv, NULL, &err) >= 0 && personal_open(&personal, &err) == 0;
    return personal_close(&personal, is_ready ? bring_down(&personal, &err) : -1, &err);
}
