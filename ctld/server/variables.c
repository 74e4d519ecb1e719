/* variables.c - one row for each variable. */
#include "ctld/server/variables.h"

#include "common/base/gpu_binding.h"
#include "common/base/hostlist.h"
#include "common/base/program.h"
#include "common/base/units.h"
#include "ctld/model/array.h"
#include "ctld/model/het.h"
#include "ctld/model/node.h"
#include "ctld/model/shape.h"
#include "ctld/model/timing.h"

#include <inttypes.h>
#include <sys/param.h>

enum { MAX_PROGRAM_VARIABLE_BYTES = 100000 }; /* past 128 KiB, a user's text would make the site's program fail */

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

/* What holds whether or not the job has started. */
static void add_identity(struct strings *list, const struct config *config, const struct job *job, struct arena *arena)
{
    const Resources *request = job->shape->request;
    const struct array *array = job->member ? job->member->array : NULL;
    struct index_range span = array ? indexes_span(&array->all) : (struct index_range){ 0 };
    const char *id = number_if(true, job->id, arena);
    const struct variable variables[] = {
        { "SLURM_CLUSTER_NAME", config->cluster_name },
        { "SLURM_JOB_ID", id },
        { "SLURM_JOBID", id },
        { "SLURM_JOB_NAME", job->name },
        { "SLURM_JOB_UID", number_if(true, job->uid, arena) },
        { "SLURM_JOB_GID", number_if(true, job->gid, arena) },
        { "SLURM_JOB_PARTITION", job_partition(job) },
        { "SLURM_JOB_ACCOUNT", request->account },
        { "SLURM_JOB_QOS", request->qos },
        { "SLURM_JOB_RESERVATION", request->reservation },
        { "SLURM_JOB_LICENSES", request->licenses },
        { "SLURM_JOB_CONSTRAINTS", request->constraint },
        { "SLURM_JOB_NODELIST", job->allocation ? job->allocation->node_list : NULL },
        { "SLURM_ARRAY_JOB_ID", number_if(array, job_seniority(job), arena) },
        { "SLURM_ARRAY_TASK_ID", number_if(array, array ? array_first_index(job) : 0, arena) },
        { "SLURM_ARRAY_TASK_COUNT", number_if(array, array ? array->all.count : 0, arena) },
        { "SLURM_ARRAY_TASK_MIN", number_if(array, span.first, arena) },
        { "SLURM_ARRAY_TASK_MAX", number_if(array, span.last, arena) },
        { "SLURM_ARRAY_TASK_STEP", number_if(array, span.step, arena) },
    };
    add_all(list, variables, COUNT_OF(variables));
}

static void add_allocation(struct strings *list, const struct job *job, struct arena *arena)
{
    const struct allocation *allocation = job->allocation;
    const Resources *request = job->shape->request;
    uint64_t *cpus = arena_alloc(arena, allocation->share_count, sizeof *cpus);
    for (size_t i = 0; i < allocation->share_count; i++)
        cpus[i] = allocation->shares[i].size.cpus;
    struct terms terms = allocation->terms;
    const struct variable variables[] = {
        { "SLURM_NODELIST", allocation->node_list },
        { "SLURM_JOB_NUM_NODES", number_if(true, allocation->share_count, arena) },
        { "SLURM_JOB_CPUS_PER_NODE", fold_counts(cpus, allocation->share_count, arena) },
        { "SLURM_NTASKS_PER_NODE", number_if(request->tasks_per_node, request->tasks_per_node, arena) },
        { "SLURM_NTASKS_PER_SOCKET", number_if(request->tasks_per_socket, request->tasks_per_socket, arena) },
        { "SLURM_NTASKS_PER_CORE", number_if(request->tasks_per_core, request->tasks_per_core, arena) },
        { "SLURM_NTASKS_PER_GPU", number_if(request->tasks_per_gpu, request->tasks_per_gpu, arena) },
        { "SLURM_THREADS_PER_CORE", number_if(request->threads_per_core, request->threads_per_core, arena) },
        { "SLURM_MEM_PER_NODE", number_if(terms.memory_kind == MEMORY_PER_NODE, terms.memory_mib, arena) },
        { "SLURM_MEM_PER_CPU", number_if(terms.memory_kind == MEMORY_PER_CPU, terms.memory_mib, arena) },
        { "SLURM_MEM_PER_GPU", number_if(terms.memory_kind == MEMORY_PER_GPU, terms.memory_mib, arena) },
        { "SLURM_CPUS_PER_GPU", number_if(request->cpus_per_gpu, request->cpus_per_gpu, arena) },
        { "SLURM_GPUS", request->gpus },
        { "SLURM_GPUS_PER_NODE", request->gpus_per_node },
        { "SLURM_GPUS_PER_TASK", request->gpus_per_task },
        { "SLURM_RESTART_COUNT", number_if(job->attempt, job->attempt, arena) },
        { "SLURM_NODE_ALIASES", "(null)" },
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

/* Those of a step's tasks; or for NULL, the whole job's as a script or a shell is told of them. */
static void add_counts(struct strings *list, const struct job *job, const struct step *step, struct arena *arena)
{
    const struct allocation *allocation = job->allocation;
    const Resources *request = job->shape->request;
    const struct counts *asked = &job->shape->ways->counts;
    bool is_counted = asked->tasks || asked->tasks_per_node;
    uint64_t *counts = arena_alloc(arena, allocation->share_count, sizeof *counts), tasks = 0, nodes = 0;
    for (size_t i = 0; i < allocation->share_count; i++) {
        const struct share *share = &allocation->shares[i];
        uint64_t room = MAX(share->size.cpus / MAX(request->cpus_per_task, 1), share->tasks);
        uint64_t of_job = is_counted ? share->tasks : room; /* which mpirun takes for its slots */
        tasks += counts[i] = step ? step->runs[i].tasks : of_job;
        nodes += counts[i] > 0;
    }
    const char *layout = fold_counts(counts, allocation->share_count, arena);
    const char *task_count = number_if(step || is_counted, tasks, arena);
    const char *id = number_if(step, step ? step->id : 0, arena);
    uint32_t cpus_per_task = step && step->cpus_per_task ? step->cpus_per_task : request->cpus_per_task;
    const struct variable variables[] = {
        { "SLURM_NNODES", number_if(true, nodes, arena) },
        { "SLURM_NTASKS", task_count },
        { "SLURM_NPROCS", task_count },
        { "SLURM_TASKS_PER_NODE", layout },
        { "SLURM_CPUS_PER_TASK", number_if(cpus_per_task, cpus_per_task, arena) },
        { "SLURM_STEP_ID", id },
        { "SLURM_STEPID", id },
        { "SLURM_STEP_NODELIST", step ? nodes_of_step(allocation, step, arena) : NULL },
        { "SLURM_STEP_NUM_NODES", number_if(step, nodes, arena) },
        { "SLURM_STEP_NUM_TASKS", step ? task_count : NULL },
        { "SLURM_STEP_TASKS_PER_NODE", step ? layout : NULL },
    };
    add_all(list, variables, COUNT_OF(variables));
}

static void add_job(struct strings *list, const struct config *config, const struct job *job, const struct step *step)
{
    AUTO_ARENA struct arena arena = { 0 };
    add_identity(list, config, job, &arena);
    add_allocation(list, job, &arena);
    add_counts(list, job, step, &arena);
}

/* Each component's variables again, as NAME_HET_GROUP_N. */
static void add_components(struct strings *list, const struct cluster *cluster, const struct job *job)
{
    strings_add_take(list, job->het_id ? xasprintf("SLURM_HET_SIZE=%u", het_size(job)) : xstrdup("SLURM_HET_SIZE"));
    for (uint32_t offset = 0; job->het_id && offset < het_size(job); offset++) {
        AUTO_STRINGS struct strings own = { 0 };
        const struct job *component = het_component(cluster, job, offset);
        if (component->allocation)
            add_job(&own, cluster->config, component, NULL);
        for (size_t i = 0; i < own.count; i++) {
            const char *entry = own.items[i], *value = strchr(entry, '=');
            if (value)
                strings_add_take(list, xasprintf("%.*s_HET_GROUP_%u%s", (int)(value - entry), entry, offset, value));
        }
    }
}

/* As in Slurm, all tasks of a step in several components are told the same, as if they were in one job. */
static void add_whole_step(struct strings *list, const struct cluster *cluster, const struct job *job,
                           const struct step *step)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_TEXT struct text nodes = { 0 };
    AUTO_FREE uint64_t *counts = NULL;
    size_t count = 0;
    for (uint32_t first_rank = 0, before = 1; first_rank != before;) { /* --het-group may name them in any order */
        before = first_rank;
        for (uint32_t offset = 0; offset < het_size(job); offset++) {
            const struct allocation *allocation = het_component(cluster, job, offset)->allocation;
            const struct step *part = allocation ? step_find(allocation, step->id) : NULL;
            if (!part || part->seat.first_rank != first_rank)
                continue;
            text_add_item(&nodes, ",", nodes_of_step(allocation, part, &arena));
            for (size_t i = 0; i < allocation->share_count; first_rank += part->runs[i++].tasks)
                ARRAY_PUSH(counts, count, part->runs[i].tasks);
        }
    }
    const char *tasks = number_if(true, step->seat.tasks, &arena),
               *node_count = number_if(true, step->seat.nodes, &arena);
    const char *layout = fold_counts(counts, count, &arena);
    const struct variable variables[] = {
        { "SLURM_NTASKS", tasks },
        { "SLURM_NPROCS", tasks },
        { "SLURM_STEP_NUM_TASKS", tasks },
        { "SLURM_NNODES", node_count },
        { "SLURM_JOB_NUM_NODES", node_count },
        { "SLURM_STEP_NUM_NODES", node_count },
        { "SLURM_NODELIST", nodes.data },
        { "SLURM_JOB_NODELIST", nodes.data },
        { "SLURM_STEP_NODELIST", nodes.data },
        { "SLURM_TASKS_PER_NODE", layout },
        { "SLURM_STEP_TASKS_PER_NODE", layout },
    };
    add_all(list, variables, COUNT_OF(variables));
}

void variables_of_step(struct strings *list, const struct cluster *cluster, const struct job *job,
                       const struct step *step)
{
    add_job(list, cluster->config, job, step->id == STEP_BATCH ? NULL : step);
    add_components(list, cluster, job);
    if (step->seat.tasks)
        add_whole_step(list, cluster, job, step);
    if (het_follows(job)) {
        strings_add_take(list, xasprintf("SLURM_JOB_ID=%u", job->het_id));
        strings_add_take(list, xasprintf("SLURM_JOBID=%u", job->het_id));
    }
    if (step->id == STEP_BATCH)
        strings_add(list, "ENVIRONMENT=BATCH");
}

void variables_of_salloc(struct strings *list, const struct cluster *cluster, const struct job *job)
{
    add_job(list, cluster->config, job, NULL);
    add_components(list, cluster, job);
}

/* Those that the step asked for, or else all of the job's on that node. */
static const struct stock *gpus_of_step(const struct share *share, const struct step *step)
{
    const struct stock *own = step_run(step, share)->stock;
    const struct stock *stock = own ? own : share->stock;
    return stock && stock->gpu_count ? stock : NULL;
}

/* Those that the binding gives to a task; or for no binding, all. NULL for no stock. */
static const char *list_bound_gpus(const struct node *node, const struct stock *stock,
                                   const struct gpu_binding *binding, size_t task, struct arena *arena)
{
    if (!stock || !stock->gpu_count)
        return NULL;
    AUTO_TEXT struct text text = { 0 };
    AUTO_FREE uint32_t *numbers = xcalloc(stock->gpu_count, sizeof *numbers);
    size_t count = 0;
    for (size_t i = 0; i < stock->gpu_count; i++)
        if (!binding || gpu_binding_gives(binding, task, i, stock->gpu_count))
            numbers[count++] = node_gpu_number(node, stock->gpus[i].id);
    qsort(numbers, count, sizeof *numbers, compare_u32);
    for (size_t i = 0; i < count; i++)
        text_add_item(&text, ",", format_number(numbers[i]).text);
    return arena_strdup(arena, text.data);
}

static const char *list_gpus(const struct node *node, const struct stock *stock, struct arena *arena)
{
    return list_bound_gpus(node, stock, NULL, 0, arena);
}

/* In each variable by which the node's libraries choose their GPUs. */
static void add_visible(struct strings *list, const struct node *node, const char *gpus)
{
    const char *chosen = node->report ? node->report->hardware->gpu_variables : NULL;
    AUTO_STRINGS struct strings names = { 0 };
    strings_split(
        &names, chosen ? chosen : "CUDA_VISIBLE_DEVICES,ROCR_VISIBLE_DEVICES,GPU_DEVICE_ORDINAL,ZE_AFFINITY_MASK", ",");
    for (size_t i = 0; i < names.count; i++)
        add_all(list, &(struct variable){ names.items[i], gpus }, 1);
    /* Left to itself, CUDA numbers the fastest first, and the numbers here would name other GPUs. */
    if (gpus && strings_contain(names.items, names.count, "CUDA_VISIBLE_DEVICES"))
        strings_add(list, "CUDA_DEVICE_ORDER=PCI_BUS_ID");
}

static void add_gpus(struct strings *list, const struct share *share, const struct step *step)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct stock *stock = gpus_of_step(share, step);
    const char *gpus = list_gpus(share->node, stock, &arena);
    const struct variable variables[] = {
        { "SLURM_GPUS_ON_NODE", number_if(stock, stock ? stock->gpu_count : 0, &arena) },
        { "SLURM_JOB_GPUS", list_gpus(share->node, share->stock, &arena) },
        { "SLURM_STEP_GPUS", step->id == STEP_BATCH ? NULL : gpus },
    };
    add_all(list, variables, COUNT_OF(variables));
    if (gpus || share->node->equipment.stock.gpu_count)
        add_visible(list, share->node, gpus);
}

void variables_of_node(struct strings *list, const struct share *share, const struct step *step, const Launch *launch)
{
    AUTO_TEXT struct text ranks = { 0 };
    for (size_t i = 0; i < launch->n_tasks; i++)
        text_add_item(&ranks, ",", format_number(launch->tasks[i]).text);
    strings_add_take(list, xasprintf("SLURM_GTIDS=%s", text_get(&ranks)));
    strings_add_take(list, xasprintf("SLURM_NODEID=%u", launch->node_index));
    strings_add_take(list, xasprintf("SLURM_CPUS_ON_NODE=%" PRIu64, step_run(step, share)->size.cpus));
    add_gpus(list, share, step);
}

void variables_of_tasks(Launch *launch, const struct share *share, const struct step *step, struct arena *arena)
{
    const struct stock *stock = gpus_of_step(share, step);
    struct gpu_binding binding;
    gpu_binding_parse(step->gpu_binding, &binding, &(struct error){ 0 });
    if (binding.kind < GPU_BIND_NONE && step->gpus_per_task)
        binding = (struct gpu_binding){ GPU_BIND_PER_TASK, step->gpus_per_task };
    launch->n_task_variables = stock && binding.kind > GPU_BIND_NONE ? launch->n_tasks : 0;
    launch->task_variables = arena_alloc(arena, launch->n_task_variables, sizeof(Variables *));
    for (size_t task = 0; task < launch->n_task_variables; task++) {
        AUTO_STRINGS struct strings list = { 0 };
        Variables own = VARIABLES__INIT;
        add_visible(&list, share->node, list_bound_gpus(share->node, stock, &binding, task, arena));
        own.entries = list.items;
        own.n_entries = list.count;
        launch->task_variables[task] = message_copy(&own, arena);
    }
}

void variables_of_program(struct strings *list, const struct cluster *cluster, const struct job *job,
                          const struct share *share)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_STRINGS struct strings all = { 0 };
    const struct array *array = job->member ? job->member->array : NULL;
    struct brief queued = format_duration((job->start_ms - job->submit_ms) / 1000);
    struct brief ran = format_duration(timing_elapsed_ms(cluster, job) / 1000);
    struct brief exit = briefly("%u:%u", job->exit_code, job->exit_signal);
    const Setup *setup = message_unpack(&setup__descriptor, job_setup(job, &arena), &arena);
    const char *gpus = share ? list_gpus(share->node, share->stock, &arena) : NULL;
    const Exit *worst = job->allocation ? &job->allocation->worst_step : &(Exit){ 0 };
    bool has_ended = job_has_ended(job) || job->state == JOB_STATE__COMPLETING;
    const struct variable variables[] = {
        { "PATH", share ? NULL : SYSTEM_PATH },
        { "SLURM_CONF", share ? NULL : cluster->config->path },
        { "SLURM_UID", number_if(true, job->uid, &arena) },
        { "SLURM_HET_JOB_ID", number_if(job->het_id, job->het_id, &arena) },
        { "SLURM_HET_JOB_OFFSET", number_if(job->het_id, job->id - job->het_id, &arena) },
        { "SLURM_NODELIST", job->allocation ? job->allocation->node_list : NULL },
        { "SLURM_JOB_GPUS", gpus },
        { "SLURM_JOB_DERIVED_EC", number_if(has_ended, worst->code << 8 | worst->signal, &arena) },
        { "SLURM_JOB_STATE", job_state_name(job->state) },
        { "SLURM_JOB_WORK_DIR", setup ? setup->folder : NULL },
        { "SLURM_JOB_COMMENT", setup ? setup->comment : NULL },
        { "SLURM_JOB_RESTART_COUNT", number_if(true, job->attempt, &arena) },
        { "SLURM_JOB_QUEUED_TIME", job->start_ms ? queued.text : NULL },
        { "SLURM_JOB_RUN_TIME", ran.text },
        { "SLURM_JOB_EXIT_CODE", number_if(has_ended, job->exit_code << 8 | job->exit_signal, &arena) },
        { "SLURM_JOB_EXIT_CODE2", has_ended ? exit.text : NULL },
        { "SLURM_JOB_EXIT_CODE_MIN", number_if(has_ended && array, array ? array->lowest_code : 0, &arena) },
        { "SLURM_JOB_EXIT_CODE_MAX", number_if(has_ended, array ? array->highest_code : job->exit_code, &arena) },
    };
    add_identity(&all, cluster->config, job, &arena);
    if (gpus)
        add_visible(&all, share->node, gpus);
    add_all(&all, variables, COUNT_OF(variables));
    for (size_t i = 0; i < all.count; i++)
        if (strchr(all.items[i], '=') && strlen(all.items[i]) <= MAX_PROGRAM_VARIABLE_BYTES)
            strings_add(list, all.items[i]);
}
