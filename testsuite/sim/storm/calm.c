/* calm.c - the administrator only lifts what is plain to see, and nudges the scheduler in no other way. */
#include "testsuite/sim/storm/calm.h"

#include "ctld/model/depend.h"
#include "ctld/model/node.h"
#include "ctld/model/record.h"
#include "ctld/sched/reason.h"
#include "ctld/server/journal.h"
#include "testsuite/sim/fake/disk.h"
#include "testsuite/sim/fake/network.h"
#include "testsuite/sim/fake/threads.h"
#include "testsuite/sim/storm/commands.h"
#include "testsuite/sim/storm/inspect.h"
#include "testsuite/sim/storm/people.h"
#include "testsuite/sim/storm/steward.h"

#include <sys/param.h>

enum { ROUND_MS = 2000, PATIENCE_MS = 1200000 };

static int64_t since_ms;
static bool is_over;

static void mend_nodes(const struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        const struct node *node = cluster->nodes[i];
        struct machine *machine = machine_find(node->name);
        if (node->is_drained || (node->down && (node->is_linked || node->down == DOWN_CAUSE__DECREE)))
            steward_update_node(NODE_ACTION__RESUME, node->name);
        if (node_drains_itself(cluster, node) && machine->is_shrunk && machine->kind != MACHINE_CLOUD) {
            machine->is_shrunk = false;
            machine_restart_agent(machine, 0);
        }
    }
}

static void mend_partitions(const struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->config->partition_count; i++)
        if (cluster->partitions[i].config->state == PARTITION_DOWN)
            steward_open_partition(cluster->partitions[i].config->name);
}

static bool is_endless(const struct job *job)
{
    for (const struct supervisor *each = supervisors; each; each = each->next)
        if (each->is_alive && each->is_endless && each->launch->run->job == job->id &&
            each->launch->run->attempt == job->attempt)
            return true;
    return false;
}

static void mend_jobs(const struct cluster *cluster)
{
    for (const struct job *job = cluster->jobs; job; job = job->hh.next) {
        if (job->state == JOB_STATE__PENDING && job->hold)
            people_control_job(JOB_ACTION__RELEASE, job->id);
        if (job->state == JOB_STATE__PENDING && job->wishes->outlives_dependency && depend_is_dead(job))
            people_control_job(JOB_ACTION__CANCEL, job->id);
        if (job->state == JOB_STATE__RUNNING && is_endless(job))
            people_control_job(JOB_ACTION__CANCEL, job->id);
        if (job_is_suspended(job))
            people_control_job(JOB_ACTION__CONTINUE, job->id);
    }
}

/* What is still to end, or NULL. The words cost more than all else here, so they are only for a failure. */
static char *find_unfinished(const struct server *server, bool with_words)
{
    const struct cluster *cluster = server->cluster;
    for (const struct job *job = cluster->jobs; job; job = job->hh.next) {
        AUTO_FREE char *why = with_words && !job_has_ended(job) ? reason_sentences(cluster, job) : NULL;
        if (!job_has_ended(job))
            return xasprintf("job %u is %s: %s", job->id, job_state_name(job->state), why ? why : "");
    }
    if (commands_name_one())
        return xasprintf("%s still waits", commands_name_one());
    for (const struct supervisor *each = supervisors; each; each = each->next)
        if (each->is_alive || (each->machine->is_there && cluster_find_node(cluster, each->machine->name)))
            return xasprintf("%s is still %s", each->folder, each->is_alive ? "running" : "in the spool");
    for (const struct machine *each = machines; each < machines + MACHINE_COUNT; each++)
        if (each->kind == MACHINE_CLOUD && each->is_there)
            return xasprintf("machine %s is still paid for", each->name);
    bool is_stored =
        !record_any_changed(cluster) && threads_are_idle(server->disk) && !journal_failure(server->journal);
    return is_stored ? NULL : xstrdup("the controller is still writing");
}

static void on_round(void *unused)
{
    bool is_late = now_ms > since_ms + PATIENCE_MS;
    AUTO_FREE char *unfinished = storm.server ? find_unfinished(storm.server, is_late) : xstrdup("no controller runs");
    if (unfinished && is_late)
        violated("progress: %s", unfinished);
    if (storm.server && storm.controller.stalled_until_ms <= now_ms) {
        inspect_stored();
        mend_nodes(storm.server->cluster);
        mend_partitions(storm.server->cluster);
        mend_jobs(storm.server->cluster);
    }
    is_over = !unfinished;
    loop_call(&storm.fate, ROUND_MS + roll(ROUND_MS), on_round, NULL);
}

void calm_begin(void)
{
    trace("CALM");
    since_ms = now_ms;
    storm.is_calm = true;
    storm.programs_fail = is_over = false;
    network_slowness = disk.fatal_commit = 0;
    storm.head.wall_offset_ms = storm.latest_offset_ms;
    for (struct machine *each = machines; each < machines + MACHINE_COUNT; each++) {
        each->host.wall_offset_ms = storm.latest_offset_ms;
        each->dies_at_fork = each->is_spool_full = false;
        if (each->is_there && each->kind != MACHINE_CLOUD)
            machine_revive(each, 0);
    }
    on_round(NULL);
}

bool calm_is_over(void)
{
    return is_over;
}
