/* signalling.c - turns a signal or a suspension into an order for each live run. */
#include "ctld/model/signalling.h"

#include "ctld/model/node.h"

#include <assert.h>
#include <signal.h>
#include <sys/param.h>

static bool is_reached(const struct step *step, const struct step *only, SignalReach reach)
{
    return only ? step == only : reach != (step->id == STEP_BATCH ? SIGNAL_REACH__STEPS : SIGNAL_REACH__BATCH_SHELL);
}

int job_signal(struct cluster *cluster, struct job *job, const struct step *only, uint32_t signal, SignalReach reach,
               struct error *err)
{
    if (job->state != JOB_STATE__RUNNING)
        return error_set(err, job->state == JOB_STATE__PENDING ? ERR_JOB_PENDING : ERR_JOB_ENDED, "job %s is %s",
                         job_label(job).text, job_state_name(job->state));
    const struct allocation *allocation = job->allocation;
    if (allocation->is_preparing)
        return error_set(err, ERR_JOB_PENDING, "job %s is waiting for its prolog", job_label(job).text);
    /* A signal is not stored, so it cannot wait for an agent. */
    for (size_t i = 0; i < allocation->share_count; i++)
        if (!allocation->shares[i].node->is_linked && (!only || only->runs[i].is_live))
            return error_set(err, ERR_NODE_AWAY, "node %s is not responding, so nothing was sent",
                             allocation->shares[i].node->name);
    for (const struct step *step = allocation->steps; step; step = step->next) {
        if (!is_reached(step, only, reach))
            continue;
        struct effect effect = {
            .kind = EFFECT_SIGNAL,
            .run = step_name(cluster, job, step),
            .signal = signal,
            .whole_tree = reach != SIGNAL_REACH__BATCH_SHELL,
        };
        for (size_t i = 0; i < allocation->share_count; i++) {
            effect.node = allocation->shares[i].node;
            if (step->runs[i].is_live)
                cluster_emit(cluster, effect);
        }
    }
    return 0;
}

void job_order_suspension(struct cluster *cluster, const struct share *share, const struct step *step)
{
    const struct allocation *allocation = share->job->allocation;
    if (step_run(step, share)->is_live && !step_is_script(step) &&
        (allocation->suspend_ms || allocation->suspended_for_ms))
        cluster_emit(cluster, (struct effect){ .kind = EFFECT_SUSPEND,
                                               .node = share->node,
                                               .run = step_name(cluster, share->job, step),
                                               .signal = allocation->suspend_ms ? SIGSTOP : SIGCONT });
}

void job_order_step_suspension(struct cluster *cluster, const struct allocation *allocation, const struct step *step)
{
    for (size_t i = 0; i < allocation->share_count; i++)
        job_order_suspension(cluster, &allocation->shares[i], step);
}

void job_end_suspension(struct cluster *cluster, struct allocation *allocation)
{
    if (!allocation->suspend_ms)
        return;
    allocation->suspended_for_ms += MAX(cluster->now.wall_ms - allocation->suspend_ms, 1);
    allocation_set_suspended(cluster, allocation, 0);
}

void job_suspend(struct cluster *cluster, struct job *job, bool suspends)
{
    assert(job->state == JOB_STATE__RUNNING);
    if (suspends == job_is_suspended(job))
        return;
    if (suspends)
        allocation_set_suspended(cluster, job->allocation, cluster->now.wall_ms);
    else
        job_end_suspension(cluster, job->allocation);
    for (const struct step *step = job->allocation->steps; step; step = step->next)
        job_order_step_suspension(cluster, job->allocation, step);
    cluster_log(cluster, LEVEL_INFO, "job %s is %s", job_label(job).text, suspends ? "suspended" : "resumed");
    job_changed(cluster, job);
}
