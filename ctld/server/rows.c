/* rows.c - fills in the rows of listings. */
#include "ctld/server/rows.h"

#include "common/base/hostlist.h"
#include "common/base/units.h"
#include "common/config/keys.h"
#include "ctld/model/depend.h"
#include "ctld/model/node.h"
#include "ctld/model/shape.h"
#include "ctld/model/timing.h"
#include "ctld/sched/reason.h"

#include <sys/param.h>

static Resources *effective_resources(const struct job *job, struct arena *arena)
{
    const struct demand *demand = shape_usual_way(job->shape);
    struct terms terms = job->allocation ? job->allocation->terms : demand->terms;
    Resources *resources = arena_memdup(arena, demand->request, sizeof *resources);
    resources->memory_as_typed = NULL;
    resources->partition = (char *)job_partition(job);
    SET(resources, minutes, terms.minutes);
    SET(resources, cpus_per_task, demand->cpus_per_task);
    resources->has_memory_per_cpu_mib = terms.memory_kind == MEMORY_PER_CPU;
    resources->has_memory_per_node_mib = terms.memory_kind != MEMORY_PER_CPU;
    resources->has_memory_per_gpu_mib = terms.memory_kind == MEMORY_PER_GPU;
    resources->memory_per_cpu_mib = resources->memory_per_gpu_mib = terms.memory_mib;
    resources->memory_per_node_mib = resources->has_memory_per_gpu_mib ? 0 : terms.memory_mib;
    return resources;
}

static void fill_amounts(JobRow *row, const struct job *job, struct arena *arena)
{
    const struct demand *demand = shape_usual_way(job->shape);
    const struct allocation *allocation = job->allocation;
    if (!allocation) {
        row->nodes = demand->min_nodes;
        row->tasks = demand->tasks;
        uint64_t gpus = MAX(demand_gpus(demand, demand->tasks, demand->min_nodes), demand->needs.total_gpus);
        row->cpus = demand_cpus(demand, demand->tasks, gpus);
        row->memory_mib = demand_memory_mib(demand, demand->tasks, gpus, demand->min_nodes);
        row->gres = gpus ? arena_strdup(arena, briefly(GRES_GPU ":%s", format_number(gpus).text).text) : NULL;
        return;
    }
    struct share total = allocation_total(allocation);
    row->nodes = (uint32_t)allocation->share_count;
    row->tasks = total.tasks;
    row->cpus = total.size.cpus;
    row->memory_mib = total.size.memory_mib;
    row->gres = arena_take(arena, allocation_describe_gres(allocation));
    row->has_suspend_ms = (row->suspend_ms = allocation->suspend_ms) != 0;
    row->has_suspended_for_ms = (row->suspended_for_ms = allocation->suspended_for_ms) != 0;
    row->node_list = allocation->node_list;
    row->batch_host = arena_take(arena, hostlist_first(allocation->node_list));
}

JobRow *rows_job(const struct cluster *cluster, const struct job *job, unsigned extras, struct arena *arena)
{
    JobRow *row = message_new(&job_row__descriptor, arena);
    row->id = job->id;
    row->name = job->name;
    row->uid = job->uid;
    row->gid = job->gid;
    row->state = job_shown_state(job);
    if (job->state == JOB_STATE__COMPLETING)
        SET(row, outcome, job->outcome);
    row->reason = (char *)reason_word(cluster, job);
    row->priority = job_priority(job);
    row->resources = effective_resources(job, arena);
    fill_amounts(row, job, arena);
    row->dependency = arena_take(arena, depend_describe(job));
    row->batch = job->is_batch;
    row->requeue = job->may_requeue;
    row->attempt = job->attempt;
    row->exit = message_new(&exit__descriptor, arena);
    row->exit->code = job->exit_code;
    row->exit->signal = job->exit_signal;
    row->submit_ms = job->submit_ms;
    row->eligible_ms = job->eligible_ms;
    row->start_ms = job->start_ms;
    row->end_ms = job->end_ms;
    row->elapsed_ms = timing_elapsed_ms(cluster, job);
    row->wishes = message_is_empty(job->wishes) ? NULL : (Wishes *)job->wishes;
    if (extras & ROW_WITH_SETUP)
        SET(row, setup, job->setup);
    if (extras & ROW_WITH_WHY)
        row->why = arena_take(arena, reason_sentences(cluster, job));
    return row;
}

ArrayPart *rows_array_part(const struct job *job, const struct indexes *shown, struct arena *arena)
{
    const struct array *array = job->member->array;
    ArrayPart *part = message_new(&array_part__descriptor, arena);
    part->id = array->id;
    part->throttle = array->throttle;
    part->indexes = arena_take(arena, indexes_format(shown));
    /* As in Slurm, what is left of the array as it was submitted stays in brackets, down to its last element. */
    bool is_whole = shown->count == job->member->indexes.count;
    part->is_folded = shown->count > 1 || (is_whole && job->id == array->id && !job->start_ms && !job->attempt);
    return part;
}

static char *used_gres(const struct node *node, struct arena *arena)
{
    AUTO_STOCK struct stock used = { 0 };
    for (size_t i = 0; i < node->equipment.stock.list.count; i++) {
        struct gres none = node->equipment.stock.list.items[i];
        stock_add_counts(&used, (struct gres_list){ &(struct gres){ none.name, none.type }, 1 });
    }
    for (const struct share *share = node->shares; share; share = share->next)
        if (share->stock)
            stock_add_counts(&used, share->stock->list);
    return arena_take(arena, gres_format_list(used.list));
}

static NodeState state_of(const struct node *node)
{
    if (node->down)
        return NODE_STATE__IS_DOWN;
    if (!node->report)
        return NODE_STATE__UNKNOWN;
    if (!node->used.cpus)
        return NODE_STATE__IDLE;
    return node->used.cpus >= node->sizing.size.cpus ? NODE_STATE__ALLOCATED : NODE_STATE__MIXED;
}

static Hardware *scheduled_hardware(const struct node *node, struct arena *arena)
{
    const struct node_config *line = node->config;
    Hardware *size = message_new(&hardware__descriptor, arena);
    if (node->report && node->sizing.size.cpus == node->report->hardware->cpus &&
        node->sizing.size.cpus != line->cpus) {
        *size = *node->report->hardware;
    } else {
        size->sockets = line->sockets;
        size->cores_per_socket = line->cores_per_socket;
        size->threads_per_core = line->threads_per_core;
    }
    size->cpus = (uint32_t)node->sizing.size.cpus;
    size->memory_mib = node->sizing.size.memory_mib;
    size->gres = arena_take(arena, gres_format_list(node->equipment.stock.list));
    return size;
}

NodeRow *rows_node(const struct cluster *cluster, const struct node *node, struct arena *arena)
{
    const struct node_config *line = node->config;
    NodeRow *row = message_new(&node_row__descriptor, arena);
    row->name = node->name;
    row->state = state_of(node);
    row->drained = node->is_drained || node_drains_itself(cluster, node);
    row->not_responding = node->report && !node->is_linked;
    row->size = scheduled_hardware(node, arena);
    row->size_from = (char *)node_size_source(node);
    row->configured_cpus = node->configured.cpus;
    row->configured_memory_mib = node->configured.memory_mib;
    row->used_cpus = node->used.cpus;
    row->used_memory_mib = node->used.memory_mib;
    row->used_gres = used_gres(node, arena);
    row->weight = line->weight;
    row->tmp_disk_mib = line->tmp_disk_mib;
    row->partitions = arena_take(arena, node_partition_names(node));
    row->features = (char *)line->features;
    row->reason = arena_take(arena, node_reason(cluster, node));
    if (node->reason) {
        SET(row, reason_uid, node->reason_uid);
        SET(row, reason_ms, node->reason_ms);
    } else if (row->reason && node->report) {
        SET(row, reason_uid, cluster->config->controller_uid);
        SET(row, reason_ms, node->report->at_ms);
    }
    row->report = node->report;
    row->hostname = (char *)line->hostname;
    row->address = (char *)line->address;
    if (!row->address && node->report && cluster->config->auth_type == AUTH_MUNGE)
        row->address = node->report->address;
    return row;
}

PartitionRow *rows_partition(const struct cluster *cluster, const struct partition *partition, struct arena *arena)
{
    const struct partition_config *config = partition->config;
    PartitionRow *row = message_new(&partition_row__descriptor, arena);
    AUTO_FREE char **names = xcalloc(config->member_count, sizeof *names);
    for (size_t i = 0; i < config->member_count; i++) {
        const struct node *node = cluster->nodes[config->members[i]];
        names[i] = node->name;
        row->cpus += node->sizing.size.cpus;
        row->memory_mib = saturating_add(row->memory_mib, node->sizing.size.memory_mib);
    }
    row->name = (char *)config->name;
    row->state = (char *)choice_word(partition_states, config->state);
    row->is_default = config->is_default;
    row->admit_infeasible = config->admit_infeasible;
    row->node_list = arena_take(arena, hostlist_fold(names, config->member_count));
    row->nodes = (uint32_t)config->member_count;
    row->max_minutes = config->max_minutes;
    if (config->default_minutes)
        SET(row, default_minutes, config->default_minutes);
    if (config->max_nodes)
        SET(row, max_nodes, config->max_nodes);
    if (config->memory.per_cpu_mib)
        SET(row, default_memory_per_cpu_mib, config->memory.per_cpu_mib);
    if (config->memory.per_node_mib)
        SET(row, default_memory_per_node_mib, config->memory.per_node_mib);
    return row;
}
