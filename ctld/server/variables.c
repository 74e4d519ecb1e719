/* variables.c - one row for each variable. */
#include "ctld/server/variables.h"

#include "common/base/hostlist.h"
#include "common/base/units.h"
#include "ctld/model/shape.h"

#include <inttypes.h>

struct variable {
    const char *name;
    const char *value; /* NULL removes it: a job submitted from within another must not see the other's */
};

static void add_all(struct strings *list, const struct variable *variables, size_t count)
{
    for (const struct variable *v = variables; v < variables + count; v++)
        strings_add_take(list, v->value ? xasprintf("%s=%s", v->name, v->value) : xstrdup(v->name));
}

/* Slurm's "4(x2),1". Zeros are left out. */
static char *fold_counts(const uint64_t *counts, size_t length, struct arena *arena)
{
    AUTO_TEXT struct text text = { 0 };
    for (size_t i = 0; i < length;) {
        uint64_t count = counts[i];
        size_t repeats = 0;
        for (; i < length && (counts[i] == count || !counts[i]); i++)
            repeats += counts[i] == count;
        if (count)
            text_add_item(&text, ",", format_number(count).text);
        if (count && repeats > 1)
            text_printf(&text, "(x%zu)", repeats);
    }
    return arena_strdup(arena, text_get(&text));
}

static const char *number_if(bool is_set, uint64_t number, struct arena *arena)
{
    return is_set ? arena_strdup(arena, format_number(number).text) : NULL;
}

static void add_job(struct strings *list, const struct config *config, const struct job *job, struct arena *arena)
{
    const struct allocation *allocation = job->allocation;
    const struct demand *demand = &job->shape->demand;
    uint64_t *cpus = arena_alloc(arena, allocation->share_count, sizeof *cpus);
    for (size_t i = 0; i < allocation->share_count; i++)
        cpus[i] = allocation->shares[i].size.cpus;
    struct terms terms = allocation->terms;
    const char *id = number_if(true, job->id, arena);
    const struct variable variables[] = {
        { "SLURM_CLUSTER_NAME", config->cluster_name },
        { "SLURM_JOB_ID", id },
        { "SLURM_JOBID", id },
        { "SLURM_JOB_NAME", job->name },
        { "SLURM_JOB_UID", number_if(true, job->uid, arena) },
        { "SLURM_JOB_GID", number_if(true, job->gid, arena) },
        { "SLURM_JOB_PARTITION", demand->request->partition },
        { "SLURM_JOB_NODELIST", allocation->node_list },
        { "SLURM_NODELIST", allocation->node_list },
        { "SLURM_JOB_NUM_NODES", number_if(true, allocation->share_count, arena) },
        { "SLURM_JOB_CPUS_PER_NODE", fold_counts(cpus, allocation->share_count, arena) },
        { "SLURM_NTASKS_PER_NODE", number_if(demand->request->tasks_per_node, demand->request->tasks_per_node, arena) },
        { "SLURM_MEM_PER_NODE", number_if(terms.memory_kind == MEMORY_PER_NODE, terms.memory_mib, arena) },
        { "SLURM_MEM_PER_CPU", number_if(terms.memory_kind == MEMORY_PER_CPU, terms.memory_mib, arena) },
        { "SLURM_RESTART_COUNT", number_if(job->attempt, job->attempt, arena) },
    };
    add_all(list, variables, COUNT_OF(variables));
}

static const char *nodes_of_step(const struct allocation *allocation, const struct step *step, struct arena *arena)
{
    AUTO_STRINGS struct strings all = { 0 }, used = { 0 };
    hostlist_expand(allocation->node_list, &all, &(struct error){ 0 });
    for (size_t i = 0; i < all.count; i++)
        if (step->runs[i].tasks)
            strings_add(&used, all.items[i]);
    return arena_take(arena, hostlist_fold(used.items, used.count));
}

void variables_of_step(struct strings *list, const struct config *config, const struct job *job,
                       const struct step *step)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct allocation *allocation = job->allocation;
    const Resources *request = job->shape->demand.request;
    bool is_srun = step->id != STEP_BATCH;
    /* The script is told of the whole job, and an srun's tasks of their step. */
    uint64_t *counts = arena_alloc(&arena, allocation->share_count, sizeof *counts), tasks = 0, nodes = 0;
    for (size_t i = 0; i < allocation->share_count; i++) {
        tasks += counts[i] = is_srun ? step->runs[i].tasks : allocation->shares[i].tasks;
        nodes += counts[i] > 0;
    }
    const char *layout = fold_counts(counts, allocation->share_count, &arena);
    const char *task_count = number_if(is_srun || request->tasks || request->tasks_per_node, tasks, &arena);
    const char *id = number_if(is_srun, step->id, &arena);
    uint32_t cpus_per_task = step->cpus_per_task ? step->cpus_per_task : request->cpus_per_task;
    const struct variable variables[] = {
        { "SLURM_NNODES", number_if(true, nodes, &arena) },
        { "SLURM_NTASKS", task_count },
        { "SLURM_NPROCS", task_count },
        { "SLURM_TASKS_PER_NODE", layout },
        { "SLURM_CPUS_PER_TASK", number_if(cpus_per_task, cpus_per_task, &arena) },
        { "SLURM_STEP_ID", id },
        { "SLURM_STEPID", id },
        { "SLURM_STEP_NODELIST", is_srun ? nodes_of_step(allocation, step, &arena) : NULL },
        { "SLURM_STEP_NUM_NODES", number_if(is_srun, nodes, &arena) },
        { "SLURM_STEP_NUM_TASKS", is_srun ? task_count : NULL },
        { "SLURM_STEP_TASKS_PER_NODE", is_srun ? layout : NULL },
    };
    add_job(list, config, job, &arena);
    add_all(list, variables, COUNT_OF(variables));
}

void variables_of_node(struct strings *list, const struct share *share, const Launch *launch)
{
    AUTO_TEXT struct text ranks = { 0 };
    for (size_t i = 0; i < launch->n_tasks; i++)
        text_add_item(&ranks, ",", format_number(launch->tasks[i]).text);
    strings_add_take(list, xasprintf("SLURM_GTIDS=%s", text_get(&ranks)));
    strings_add_take(list, xasprintf("SLURM_NODEID=%u", launch->node_index));
    strings_add_take(list, xasprintf("SLURM_CPUS_ON_NODE=%" PRIu64, share->size.cpus));
}
