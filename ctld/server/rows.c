/* rows.c - fills in the rows of listings. */
#include "ctld/server/rows.h"

#include "common/base/hostlist.h"
#include "common/base/units.h"
#include "common/config/keys.h"
#include "ctld/model/access.h"
#include "ctld/model/annals.h"
#include "ctld/model/class.h"
#include "ctld/model/depend.h"
#include "ctld/model/het.h"
#include "ctld/model/node.h"
#include "ctld/model/shape.h"
#include "ctld/model/timing.h"
#include "ctld/sched/reason.h"
#include "ctld/server/holdings.h"
#include "ctld/server/rule_rows.h"

#include <sys/param.h>

static Resources *effective_resources(const struct job *job, struct arena *arena)
{
    const struct demand *demand = shape_usual_way(job->shape);
    struct terms terms = job->allocation ? job->allocation->terms : demand->terms;
    Resources *resources = arena_memdup(arena, demand->request, sizeof *resources);
    resources->memory_as_typed = NULL;
    resources->partition = (char *)job_partition(job);
    SET(resources, minutes, terms.minutes);
    resources->has_exclusive = resources->exclusive = terms.is_exclusive;
    SET_UNLESS_0(resources, min_node_cpus, (uint32_t)MIN(demand->min_node_cpus, UINT32_MAX));
    SET(resources, cpus_per_task, demand->cpus_per_task);
    resources->has_memory_per_cpu_mib = terms.memory_kind == MEMORY_PER_CPU;
    resources->has_memory_per_node_mib = terms.memory_kind != MEMORY_PER_CPU;
    resources->has_memory_per_gpu_mib = terms.memory_kind == MEMORY_PER_GPU;
    resources->memory_per_cpu_mib = resources->memory_per_gpu_mib = terms.memory_mib;
    resources->memory_per_node_mib = resources->has_memory_per_gpu_mib ? 0 : terms.memory_mib;
    return resources;
}

static Allotment reckon_asked(const struct job *job, struct arena *arena)
{
    const struct demand *demand = shape_usual_way(job->shape);
    uint64_t gpus = demand_gpus(demand, demand->tasks, demand->min_nodes);
    Allotment asked = ALLOTMENT__INIT;
    asked.nodes = demand->min_nodes;
    SET(&asked, tasks, demand->tasks);
    asked.cpus = demand_cpus(demand, demand->tasks, gpus, demand->min_nodes);
    asked.memory_mib = demand_memory_mib(demand, demand->tasks, gpus, demand->min_nodes);
    asked.gres = gpus ? arena_strdup(arena, briefly(GRES_GPU ":%s", format_number(gpus).text).text) : NULL;
    return asked;
}

static void fill_amounts(JobRow *row, const struct job *job, struct arena *arena)
{
    const struct allocation *allocation = job->allocation;
    if (!allocation) {
        Allotment asked = reckon_asked(job, arena);
        row->nodes = asked.nodes;
        row->tasks = asked.tasks;
        row->cpus = asked.cpus;
        row->memory_mib = asked.memory_mib;
        row->gres = asked.gres;
        return;
    }
    if (allocation->worst_step.code || allocation->worst_step.signal)
        row->worst_step = (Exit *)&allocation->worst_step;
    struct share total = allocation_total(allocation);
    row->nodes = (uint32_t)allocation->share_count;
    row->tasks = total.tasks;
    row->cpus = total.size.cpus;
    row->memory_mib = total.size.memory_mib;
    row->gres = arena_take(arena, allocation_describe_gres(allocation));
    SET_UNLESS_0(row, suspend_ms, allocation->suspend_ms);
    SET_UNLESS_0(row, suspended_for_ms, allocation->suspended_for_ms);
    row->node_list = allocation->node_list;
    row->batch_host = arena_take(arena, hostlist_first(allocation->node_list));
}

static void fill_steps(JobRow *row, const struct cluster *cluster, const struct job *job, struct arena *arena)
{
    AUTO_FREE StepRow **rows = NULL;
    for (const struct step *step = job->allocation->steps; step; step = step->next) {
        if (step_is_script(step))
            continue;
        StepRow *entry = message_new(&step_row__descriptor, arena);
        entry->stint = annals_describe_step(job, step, arena);
        entry->elapsed_ms = MAX(cluster->now.wall_ms - step->start_ms, 0);
        entry->origin = step->origin;
        SET_UNLESS_0(entry, minutes, step->minutes);
        SET_UNLESS_0(entry, plane, step->plane);
        ARRAY_PUSH(rows, row->n_steps, entry);
    }
    row->steps = arena_memdup(arena, rows, row->n_steps * sizeof(StepRow *));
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
    row->het = het_describe(job, arena);
    if (extras & ROW_WITH_STEPS && job->allocation)
        fill_steps(row, cluster, job, arena);
    if (extras & ROW_WITH_SHARES && job->allocation) {
        Allotment asked = reckon_asked(job, arena);
        row->asked = arena_memdup(arena, &asked, sizeof asked);
        holdings_add_shares(row, job, arena);
    }
    if (extras & ROW_WITH_SETUP)
        SET(row, setup, job_setup(job, arena));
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

NodeState rows_node_state(const struct node *node)
{
    if (node->down)
        return NODE_STATE__IS_DOWN;
    if (!node->report && !node->supply.record.power)
        return NODE_STATE__UNKNOWN;
    if (!node->load.used.cpus)
        return NODE_STATE__IDLE;
    return node->load.used.cpus >= node->sizing.size.cpus ? NODE_STATE__ALLOCATED : NODE_STATE__MIXED;
}

static Hardware *scheduled_hardware(const struct node *node, struct arena *arena)
{
    const struct node_config *line = node->config;
    Hardware *size = message_new(&hardware__descriptor, arena);
    if (node->report && node->sizing.uses_reported_topology) {
        *size = *node->report->hardware;
    } else {
        size->sockets = line->sockets;
        size->cores_per_socket = line->cores_per_socket;
        size->threads_per_core = line->threads_per_core;
    }
    size->cpus = (uint32_t)node->sizing.total.cpus;
    size->memory_mib = node->sizing.total.memory_mib;
    size->gres = arena_take(arena, gres_format_list(node->equipment.stock.list));
    return size;
}

NodeRow *rows_node(const struct cluster *cluster, const struct node *node, struct arena *arena)
{
    const struct node_config *line = node->config;
    NodeRow *row = message_new(&node_row__descriptor, arena);
    row->name = node->name;
    row->state = rows_node_state(node);
    row->drained = node->is_drained || node_drains_itself(cluster, node);
    row->not_responding = node->report && !node->is_linked && !node->supply.record.power;
    if (node_is_cloud(cluster, node))
        SET(row, power, node->supply.record.power);
    SET_UNLESS_0(row, is_to_power_down,
                 node->supply.record.has_order && node->supply.record.order != NODE_ACTION__POWER_UP);
    SET_UNLESS_0(row, is_dynamic, line->dynamic_line != NULL);
    row->zone = (char *)line->zone;
    row->size = scheduled_hardware(node, arena);
    row->size_from = (char *)node_size_source(node);
    row->configured_cpus = node->configured.cpus;
    row->configured_memory_mib = node->configured.memory_mib;
    row->used_cpus = node->load.used.cpus;
    row->used_memory_mib = node->load.used.memory_mib;
    holdings_add_used_gres(row, cluster, node, arena);
    row->weight = line->weight;
    row->tmp_disk_mib = node->sizing.total.tmp_mib;
    SET_UNLESS_0(row, reserved_cpus, node->sizing.total.cpus - node->sizing.size.cpus);
    SET_UNLESS_0(row, reserved_memory_mib, line->reserved_memory_mib);
    SET_UNLESS_0(row, reserved_cores, (uint32_t)(row->reserved_cpus / node->sizing.grain.core));
    row->comment = (char *)line->comment;
    rule_rows_mark_node(cluster, node, row);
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

static void add_up_nodes(PartitionRow *row, const struct cluster *cluster, const struct partition *partition)
{
    for (size_t i = 0; i < cluster->class_count; i++) {
        const struct node *node = cluster->classes[i]->members;
        uint32_t count = cluster->classes[i]->count;
        if (!node_in_partition(node, partition) || node->left_ms)
            continue;
        row->nodes += count;
        row->cpus += count * node->sizing.total.cpus;
        row->memory_mib = saturating_add(row->memory_mib, saturating_multiply(count, node->sizing.total.memory_mib));
        SET(row, most_cpus, MAX(row->most_cpus, node->sizing.size.cpus));
        SET(row, most_memory_mib, MAX(row->most_memory_mib, node->sizing.size.memory_mib));
        SET(row, most_gpus, MAX(row->most_gpus, node->equipment.stock.gpu_count));
        if (node_open_aspects(node) & (ASPECT_SIZE | ASPECT_GRES) && !node->is_overdue)
            SET(row, has_unknown_nodes, true);
    }
}

static void fill_rules(PartitionRow *row, const struct cluster *cluster, const struct partition_config *config)
{
    row->allowed_groups = (char *)config->groups;
    row->allowed_accounts = (char *)config->accounts.allowed;
    row->denied_accounts = (char *)config->accounts.denied;
    row->allowed_qos = (char *)config->qos.allowed;
    row->denied_qos = (char *)config->qos.denied;
    SET(row, is_root_only, config->is_root_only);
    SET(row, bars_root, access_bar(cluster, config, (struct owner){ 0 }) == BAR_ROOT);
    SET(row, needs_reservation, config->needs_reservation);
    SET(row, is_exclusive, config->is_exclusive != 0);
}

PartitionRow *rows_partition(const struct cluster *cluster, const struct partition *partition, struct arena *arena)
{
    const struct partition_config *config = partition->config;
    PartitionRow *row = message_new(&partition_row__descriptor, arena);
    row->name = (char *)config->name;
    row->state = (char *)choice_word(partition_states, config->state);
    row->is_default = config->is_default;
    row->admit_infeasible = config->admit_infeasible;
    row->node_list = (char *)partition->node_list;
    row->max_minutes = config->max_minutes;
    SET_UNLESS_0(row, default_minutes, config->default_minutes);
    SET_UNLESS_0(row, max_nodes, config->max_nodes);
    SET_UNLESS_0(row, default_memory_per_cpu_mib, config->memory.per_cpu_mib);
    SET_UNLESS_0(row, default_memory_per_node_mib, config->memory.per_node_mib);
    SET_UNLESS_0(row, max_memory_per_cpu_mib, config->max_memory.per_cpu_mib);
    SET_UNLESS_0(row, max_memory_per_node_mib, config->max_memory.per_node_mib);
    SET_UNLESS_0(row, max_node_cpus, config->max_node_cpus);
    SET(row, priority_job_factor, config_job_factor(config));
    SET(row, priority_tier, config_tier(config));
    row->qos = (char *)config->own_qos;
    fill_rules(row, cluster, config);
    add_up_nodes(row, cluster, partition);
    return row;
}
