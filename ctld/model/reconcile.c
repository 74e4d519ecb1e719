/* reconcile.c - decides, run by run, between "order it again", "it is lost" and "kill it". */
#include "ctld/model/reconcile.h"

#include "common/base/units.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/model/scripts.h"
#include "ctld/model/signalling.h"

#include <sys/param.h>

struct expected {
    struct share *share;
    struct step *step;
};

/* Both members are NULL unless the controller takes this run to be live on this node. */
static struct expected find_expected(const struct cluster *cluster, const struct node *node, const RunName *name)
{
    struct job *job = name->epoch == cluster->epoch ? job_find(cluster, name->job) : NULL;
    if (!job || !job->allocation || job->attempt != name->attempt)
        return (struct expected){ 0 };
    struct expected found = { allocation_share_on(job->allocation, node), step_find(job->allocation, name->step) };
    return found.share && found.step && step_run(found.step, found.share)->is_live ? found : (struct expected){ 0 };
}

/* By name, because ending one run can free the shares and steps of others. */
static RunName *list_expected(const struct cluster *cluster, const struct node *node, size_t *count)
{
    RunName *names = NULL;
    *count = 0;
    for (const struct share *share = node->load.shares; share; share = share->next)
        for (const struct step *step = share->job->allocation->steps; step; step = step->next)
            if (step_run(step, share)->is_live)
                ARRAY_PUSH(names, *count, step_name(cluster, share->job, step));
    return names;
}

static void write_off(struct cluster *cluster, struct expected run, RunOutcome outcome, char *trouble)
{
    Exit exit = EXIT__INIT;
    job_end_run(cluster, run.share, run.step, &(RunEnded){ .outcome = outcome, .exit = &exit, .trouble = trouble });
}

static void launch_again(struct cluster *cluster, struct expected run, const RunName *name)
{
    cluster_emit(cluster, (struct effect){ .kind = EFFECT_LAUNCH, .node = run.share->node, .run = *name });
    job_order_suspension(cluster, run.share, run.step);
}

static int compare_names(const void *left, const void *right)
{
    const RunName *a = left, *b = right;
    if (a->job != b->job)
        return a->job < b->job ? -1 : 1;
    return (a->step > b->step) - (a->step < b->step);
}

int reconcile_check_enlist(const Enlist *enlist, struct error *err)
{
    const Hardware *hardware = enlist->report->hardware;
    if (!hardware->cpus || hardware->cpus > WIRE_MAX_COUNT || hardware->memory_mib > MEMORY_MAX_MIB)
        return error_set(err, ERR_INVALID, "the hardware that %s reports cannot be right", enlist->node);
    return 0;
}

void reconcile_enlist(struct cluster *cluster, struct node *node, const Enlist *enlist)
{
    bool same_boot = node->report && strcmp(node->report->boot_id, enlist->report->boot_id) == 0;
    bool same_spool = node->report && strcmp(node->report->spool_id, enlist->report->spool_id) == 0;
    node_link(cluster, node, enlist->report);

    AUTO_FREE RunName *present = xcalloc(enlist->n_runs, sizeof *present);
    size_t present_count = 0, expected_count;
    for (size_t i = 0; i < enlist->n_runs; i++) {
        RunName name = run_name_copy(enlist->runs[i]);
        struct expected run = find_expected(cluster, node, &name);
        if (!run.step)
            cluster_emit(cluster,
                         (struct effect){ .kind = EFFECT_STOP, .node = node, .run = name, .cause = STOP_CAUSE__STALE });
        else if (job_is_stopping(run.share->job, run.step))
            job_order_stop(cluster, run.share, run.step);
        else
            job_order_suspension(cluster, run.share, run.step);
        if (run.step)
            present[present_count++] = name;
    }
    qsort(present, present_count, sizeof *present, compare_names);

    AUTO_FREE RunName *expected = list_expected(cluster, node, &expected_count);
    AUTO_FREE char *trouble = xasprintf("node %s %s", node->name, same_boot ? "lost its spool" : "was rebooted");
    for (const RunName *name = expected; name && name < expected + expected_count; name++) {
        struct expected run = find_expected(cluster, node, name);
        if (!run.step || bsearch(name, present, present_count, sizeof *present, compare_names))
            continue;
        /* An agent forgets a run only when told that its end is stored. With the same memory, it never had this one. */
        if (!same_boot || !same_spool)
            write_off(cluster, run, RUN_OUTCOME__LOST, trouble);
        else if (job_is_stopping(run.share->job, run.step))
            write_off(cluster, run, RUN_OUTCOME__STOPPED, NULL);
        else
            launch_again(cluster, run, name);
    }
}

/* The first reason stands, unless it is one that passes by itself. */
static void drain(struct cluster *cluster, struct node *node, const char *reason)
{
    if (node->is_drained && !node->is_short)
        cluster_log(cluster, LEVEL_WARNING, "node %s: %s", node->name, reason);
    else
        node_apply_action(cluster, node, NODE_ACTION__DRAIN, reason, cluster->config->controller_uid);
}

static void drain_while_short(struct cluster *cluster, struct node *node, const char *reason)
{
    if (node->is_drained)
        return;
    drain(cluster, node, reason);
    node->is_short = true;
}

void reconcile_heartbeat(struct cluster *cluster, struct node *node, const Heartbeat *heartbeat)
{
    if (node->is_short && !heartbeat->is_short)
        node_apply_action(cluster, node, NODE_ACTION__UNDRAIN, NULL, cluster->config->controller_uid);
}

void reconcile_run_ended(struct cluster *cluster, struct node *node, const RunEnded *end)
{
    struct expected run = find_expected(cluster, node, end->run);
    AUTO_FREE char *stuck =
        end->stuck ? xasprintf("Kill task failed: job %u has left %s", end->run->job, end->stuck) : NULL;
    if (stuck)
        drain(cluster, node, stuck);
    if (!run.step)
        return;
    RunEnded known = *end;
    AUTO_FREE char *trouble = end->trouble ? xasprintf("node %s: %s", node->name, end->trouble) : NULL;
    known.trouble = trouble;
    if (!enum_name(&run_outcome__descriptor, end->outcome))
        known.outcome = RUN_OUTCOME__LOST;
    /* A node that cannot start one job would otherwise eat the whole queue. One that has missed an epilog may hold
     * what the last job left, however soon the shortage passes. */
    const char *reason = end->trouble ? end->trouble : "Cannot start jobs";
    if (known.outcome == RUN_OUTCOME__UNSTARTED && end->is_shortage && end->run->step != STEP_EPILOG)
        drain_while_short(cluster, node, reason);
    else if (known.outcome == RUN_OUTCOME__UNSTARTED)
        drain(cluster, node, reason);
    job_end_run(cluster, run.share, run.step, &known);
}

void reconcile_node_down(struct cluster *cluster, struct node *node)
{
    AUTO_FREE char *trouble =
        xasprintf("node %s %s", node->name, node->down == DOWN_CAUSE__SILENCE ? "stopped responding" : "was set down");
    AUTO_FREE struct job **jobs = NULL; /* the end of one may take the shares of its fellow components */
    size_t count = 0;
    for (const struct share *share = node->load.shares; share; share = share->next)
        ARRAY_PUSH(jobs, count, share->job);
    for (size_t i = 0; i < count; i++)
        job_stop(cluster, jobs[i], JOB_LOST_NODE, trouble);
    if (node->is_linked)
        return;
    AUTO_FREE RunName *names = list_expected(cluster, node, &count);
    for (size_t i = 0; i < count; i++)
        write_off(cluster, find_expected(cluster, node, &names[i]), RUN_OUTCOME__LOST, trouble);
}

static void give_up_on_run(struct cluster *cluster, struct expected run)
{
    struct brief label = job_label(run.share->job);
    struct brief step = run.step->id == STEP_BATCH ? briefly("batch") : format_number(run.step->id);
    AUTO_FREE char *reason =
        step_is_script(run.step)
            ? xasprintf("%s error: muster-step of job %s has not reported its end",
                        run.step->id == STEP_PROLOG ? "Prolog" : "Epilog", label.text)
            : xasprintf("Kill task failed: muster-step of step %s.%s has not reported its end", label.text, step.text);
    drain(cluster, run.share->node, reason);
    write_off(cluster, run, run.step->id == STEP_PROLOG ? RUN_OUTCOME__UNSTARTED : RUN_OUTCOME__STOPPED, reason);
}

static struct expected first_live_run(const struct allocation *allocation, struct step *step)
{
    struct expected run = { allocation->shares, step };
    while (!step_run(step, run.share)->is_live)
        run.share++;
    return run;
}

void reconcile_give_up(struct cluster *cluster, struct job *job)
{
    bool was_preparing = job_is_preparing(job);
    job->allocation->waits_since_ms = cluster->now.service_ms; /* for what is still to come */
    job_changed(cluster, job);
    if (scripts_run_on_controller(job->allocation))
        job_end_controller_script(cluster, job, "the controller's script has not ended in time");
    while (job->allocation) {
        struct step *step = was_preparing ? step_find(job->allocation, STEP_PROLOG) : job->allocation->steps;
        if (!step)
            break;
        give_up_on_run(cluster, first_live_run(job->allocation, step));
    }
}
