/* scripts.c - orders prologs and epilogs. */
#include "ctld/model/scripts.h"

#include "ctld/model/het.h"
#include "ctld/model/node.h"

bool scripts_run_on_controller(const struct allocation *allocation)
{
    return allocation->script == CONTROLLER_SCRIPT__IN_PROLOG || allocation->script == CONTROLLER_SCRIPT__IN_EPILOG;
}

void scripts_resume(struct cluster *cluster, const struct job *job)
{
    if (job->allocation && scripts_run_on_controller(job->allocation))
        cluster_emit(cluster, (struct effect){ .kind = EFFECT_SCRIPT, .run.job = job->id });
}

static void order_on_controller(struct cluster *cluster, struct job *job, ControllerScript script)
{
    job->allocation->script = script;
    scripts_resume(cluster, job);
    job_changed(cluster, job);
}

static void order_on_node(struct cluster *cluster, const struct share *share, uint32_t id)
{
    struct allocation *allocation = share->job->allocation;
    struct step *step = step_find(allocation, id);
    if (!step)
        step = step_create(allocation, id, xcalloc(allocation->share_count, sizeof(struct run)));
    *step_run(step, share) = (struct run){ .tasks = 1, .is_live = true };
    step->live_count++;
    cluster_emit(
        cluster,
        (struct effect){ .kind = EFFECT_LAUNCH, .node = share->node, .run = step_name(cluster, share->job, step) });
    job_changed(cluster, share->job);
}

void scripts_order_prolog(struct cluster *cluster, struct job *job)
{
    for (size_t i = 0; cluster->config->prolog && i < job->allocation->share_count; i++)
        order_on_node(cluster, &job->allocation->shares[i], STEP_PROLOG);
}

bool scripts_begin(struct cluster *cluster, struct job *job)
{
    if (cluster->config->controller_prolog)
        order_on_controller(cluster, job, CONTROLLER_SCRIPT__IN_PROLOG);
    else
        scripts_order_prolog(cluster, job);
    return cluster->config->controller_prolog || cluster->config->prolog;
}

bool scripts_hold_back(const struct cluster *cluster, const struct job *job)
{
    for (uint32_t i = 0; i < het_size(job); i++) {
        const struct allocation *allocation = het_component(cluster, job, i)->allocation;
        if (allocation && (allocation->script == CONTROLLER_SCRIPT__IN_PROLOG || step_find(allocation, STEP_PROLOG)))
            return true;
    }
    return false;
}

void scripts_leave_node(struct cluster *cluster, struct share *share)
{
    if (!allocation_share_is_idle(share))
        return;
    if (cluster->config->epilog && (share->node->is_linked || !share->node->down))
        order_on_node(cluster, share, STEP_EPILOG);
    else
        allocation_release(cluster, share);
}

bool scripts_finish(struct cluster *cluster, struct job *job)
{
    if (job->allocation->script == CONTROLLER_SCRIPT__NO_SCRIPT && cluster->config->controller_epilog)
        order_on_controller(cluster, job, CONTROLLER_SCRIPT__IN_EPILOG);
    return !scripts_run_on_controller(job->allocation);
}
