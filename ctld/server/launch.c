/* launch.c - one order for each node of a step, or for a site script on one node. */
#include "ctld/server/launch.h"

#include "ctld/model/node.h"
#include "ctld/server/agents.h"
#include "ctld/server/journal.h"
#include "ctld/server/orders.h"
#include "ctld/server/variables.h"

static SiteScript *describe_script(const char *key, const char *path, uint32_t timeout_s, struct arena *arena)
{
    SiteScript *script = message_new(&site_script__descriptor, arena);
    script->key = (char *)key;
    script->path = path ? (char *)path : ""; /* it has left the configuration since the run was first ordered */
    script->timeout_s = timeout_s;
    return script;
}

static void send_script(struct server *server, Launch launch, const struct job *job, const struct step *step,
                        const struct node *node)
{
    const struct config *config = server->config;
    const struct share *share = allocation_share_on(job->allocation, node);
    struct link *link = agents_find(server, node->name);
    if (!link || !share || !step_run(step, share)->is_live)
        return;
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_STRINGS struct strings variables = { 0 };
    bool is_prolog = step->id == STEP_PROLOG;
    variables_of_program(&variables, server->cluster, job, share);
    strings_add_take(&variables, xasprintf("SLURM_SCRIPT_CONTEXT=%s_slurmd", is_prolog ? "prolog" : "epilog"));
    launch.variables = variables.items;
    launch.n_variables = variables.count;
    launch.site_script = is_prolog ? describe_script("Prolog", config->prolog, config->prolog_timeout_s, &arena)
                                   : describe_script("Epilog", config->epilog, config->epilog_timeout_s, &arena);
    orders_send(link, ORDER__BODY_LAUNCH, &launch);
}

/* Where memory is not counted out, a job is still held to what it has asked for. 0 is no limit. */
static uint64_t memory_limit_mib(const struct share *share)
{
    struct terms terms = share->job->allocation->terms;
    if (share->size.memory_mib)
        return share->size.memory_mib;
    if (terms.memory_kind == MEMORY_PER_GPU)
        return terms.memory_mib * (share->stock ? share->stock->gpu_count : 0);
    return terms.memory_mib * (terms.memory_kind == MEMORY_PER_CPU ? share->size.cpus : 1);
}

static Bounds describe_bounds(const struct config *config, const struct share *share, const struct step *step)
{
    struct size own = step_run(step, share)->size;
    Bounds bounds = BOUNDS__INIT;
    bounds.node_cpus = (uint32_t)share->node->sizing.size.cpus;
    bounds.job_cpus = (uint32_t)share->size.cpus;
    bounds.cpus = (uint32_t)own.cpus;
    bounds.unkillable_s = config->unkillable_s;
    SET_UNLESS_0(&bounds, job_memory_mib, config->enforces_memory ? memory_limit_mib(share) : 0);
    SET_UNLESS_0(&bounds, memory_mib, own.memory_mib < bounds.job_memory_mib ? own.memory_mib : 0);
    SET_UNLESS_0(&bounds, binds, config->binds_tasks);
    return bounds;
}

static void send_launch(struct link *link, Launch launch, const struct share *share, const struct step *step,
                        const struct strings *shared)
{
    AUTO_STRINGS struct strings variables = { 0 };
    for (size_t i = 0; i < shared->count; i++)
        strings_add(&variables, shared->items[i]);
    AUTO_ARENA struct arena arena = { 0 };
    variables_of_node(&variables, share, step, &launch);
    variables_of_tasks(&launch, share, step, &arena);
    Bounds bounds = describe_bounds(link->server->config, share, step);
    launch.bounds = &bounds;
    launch.variables = variables.items;
    launch.n_variables = variables.count;
    journal_send_launch(link->server->journal, link->id, orders_pack(ORDER__BODY_LAUNCH, &launch),
                        launch.run->step == STEP_BATCH ? job_seniority(share->job) : 0);
}

void launch_step(struct server *server, struct effect *effect)
{
    struct job *job = job_find(server->cluster, effect->run.job);
    bool is_current = job && job->allocation && job->attempt == effect->run.attempt;
    struct step *step = is_current ? step_find(job->allocation, effect->run.step) : NULL;
    if (!step)
        return;
    const struct config *config = server->config;
    AUTO_ARENA struct arena arena = { 0 };
    Launch launch = LAUNCH__INIT;
    launch.element = array_describe_element(job, &arena);
    launch.run = &effect->run;
    launch.uid = job->uid;
    launch.gid = job->gid;
    launch.job_name = job->name;
    launch.kill_wait_ms = config->kill_wait_s * 1000;
    if (step_is_script(step)) {
        send_script(server, launch, job, step, effect->node);
        return;
    }
    AUTO_STRINGS struct strings variables = { 0 };
    variables_of_step(&variables, server->cluster, job, step);
    SET(&launch, script_timeout_s, config->script_timeout_s);
    if (config->task_prolog)
        launch.task_prolog = describe_script("TaskProlog", config->task_prolog, config->prolog_timeout_s, &arena);
    if (config->task_epilog)
        launch.task_epilog = describe_script("TaskEpilog", config->task_epilog, config->epilog_timeout_s, &arena);
    if (step->id == STEP_BATCH)
        SET(&launch, setup, job_setup(job, &arena));
    else
        SET(&launch, key, ((ProtobufCBinaryData){ sizeof step->key, step->key }));

    SET_UNLESS_0(&launch, minutes, step->minutes);
    SET_UNLESS_0(&launch, first_node, launch.node_index = step->seat.first_node);
    launch.tasks = step_ranks(job->allocation, step, &arena);
    for (size_t i = 0; i < job->allocation->share_count; i++) {
        const struct share *share = &job->allocation->shares[i];
        bool is_meant = step->runs[i].is_live && (!effect->node || effect->node == share->node);
        struct link *link = is_meant ? agents_find(server, share->node->name) : NULL;
        launch.n_tasks = step->runs[i].tasks;
        if (link)
            send_launch(link, launch, share, step, &variables);
        launch.tasks += step->runs[i].tasks;
        launch.node_index += step->runs[i].tasks > 0;
    }
}
