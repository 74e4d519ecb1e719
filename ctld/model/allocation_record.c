/* allocation_record.c - writes an allocation and its steps into a job's record, and rebuilds them. */
#include "ctld/model/allocation_record.h"

#include "ctld/model/annals.h"
#include "ctld/model/node.h"
#include "ctld/model/shape.h"

static GrantRecord *describe_stock(const struct stock *stock, struct arena *arena)
{
    GrantRecord *record = message_new(&grant_record__descriptor, arena);
    if (stock) {
        record->gres = stock_describe(stock, &record->gpus, arena);
        record->n_gpus = stock->gpu_count;
    }
    return record;
}

static struct stock *restore_stock(GrantRecord *const *records, size_t count, size_t share)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct gres_list list;
    if (share >= count || !records[share]->gres ||
        gres_parse(records[share]->gres, NULL, &list, &arena, &(struct error){ 0 }) < 0)
        return NULL;
    struct stock *stock = xcalloc(1, sizeof *stock);
    stock_add_list(stock, list, records[share]->gpus, records[share]->n_gpus);
    return stock;
}

static StepRecord *describe_step(struct step *step, size_t shares, struct arena *arena)
{
    StepRecord *record = message_new(&step_record__descriptor, arena);
    record->id = step->id;
    record->leads = step->leads;
    record->cpus_per_task = step->cpus_per_task;
    record->key = (ProtobufCBinaryData){ step->id >= STEP_PROLOG ? 0 : sizeof step->key, step->key };
    record->outcome = step->outcome;
    record->exit = &step->exit;
    record->tasks = arena_alloc(arena, record->n_tasks = shares, sizeof *record->tasks);
    record->live = arena_alloc(arena, record->n_live = shares, sizeof *record->live);
    record->cpus = arena_alloc(arena, record->n_cpus = shares, sizeof *record->cpus);
    record->memory_mib = arena_alloc(arena, record->n_memory_mib = shares, sizeof *record->memory_mib);
    for (size_t i = 0; i < shares; i++) {
        record->tasks[i] = step->runs[i].tasks;
        record->cpus[i] = step->runs[i].size.cpus;
        record->memory_mib[i] = step->runs[i].size.memory_mib;
        record->live[i] = step->runs[i].is_live;
        record->n_order += step->order ? step->runs[i].tasks : 0;
        record->n_grants = step->runs[i].stock ? shares : record->n_grants;
    }
    record->grants = arena_alloc(arena, record->n_grants, sizeof(GrantRecord *));
    for (size_t i = 0; i < record->n_grants; i++)
        record->grants[i] = describe_stock(step->runs[i].stock, arena);
    SET(record, gpus_per_task, step->gpus_per_task);
    record->name = step->name;
    SET(record, start_ms, step->start_ms);
    SET_UNLESS_0(record, end_ms, step->end_ms);
    record->usage = step->usage.tasks ? &step->usage : NULL;
    SET_UNLESS_0(record, holds, step->holds);
    SET_UNLESS_0(record, is_cancelled, step->is_cancelled);
    SET_UNLESS_0(record, is_out_of_memory, step->is_out_of_memory);
    SET_UNLESS_0(record, plane, step->plane);
    SET_UNLESS_0(record, minutes, step->minutes);
    if (step->within != NO_STEP)
        SET(record, within, step->within);
    record->origin = step->origin;
    record->order = step->order;
    record->gpu_binding = step->gpu_binding;
    record->seat = step->seat.tasks ? &step->seat : NULL;
    return record;
}

AllocationRecord *allocation_record_describe(const struct allocation *allocation, struct arena *arena)
{
    AllocationRecord *record = message_new(&allocation_record__descriptor, arena);
    size_t count = allocation->share_count, steps = 0;
    record->node_list = allocation->node_list;
    record->minutes = allocation->terms.minutes;
    record->asked_memory_mib = allocation->terms.memory_mib;
    record->asked_per_cpu = allocation->terms.memory_kind == MEMORY_PER_CPU;
    SET(record, asked_per_gpu, allocation->terms.memory_kind == MEMORY_PER_GPU);
    SET(record, suspend_ms, allocation->suspend_ms);
    SET(record, suspended_for_ms, allocation->suspended_for_ms);
    SET(record, warnings_given, allocation->warnings_given);
    SET(record, is_exclusive, allocation->terms.is_exclusive);
    SET_UNLESS_0(record, is_preparing, allocation->is_preparing);
    SET_UNLESS_0(record, script, allocation->script);
    if (allocation->job->state == JOB_STATE__COMPLETING || allocation->is_preparing)
        SET(record, waits_since_ms, allocation->waits_since_ms);
    record->partition = allocation->partition;
    record->next_step = allocation->next_step;
    record->usage = allocation->usage.tasks ? (Usage *)&allocation->usage : NULL;
    record->worst_step = exit_status(&allocation->worst_step) ? (Exit *)&allocation->worst_step : NULL;
    record->tasks = arena_alloc(arena, record->n_tasks = count, sizeof *record->tasks);
    record->cpus = arena_alloc(arena, record->n_cpus = count, sizeof *record->cpus);
    record->memory_mib = arena_alloc(arena, record->n_memory_mib = count, sizeof *record->memory_mib);
    record->held = arena_alloc(arena, record->n_held = count, sizeof *record->held);
    for (size_t i = 0; i < count; i++) {
        record->tasks[i] = allocation->shares[i].tasks;
        record->cpus[i] = allocation->shares[i].size.cpus;
        record->memory_mib[i] = allocation->shares[i].size.memory_mib;
        record->held[i] = allocation->shares[i].node != NULL;
        record->n_grants = allocation->shares[i].stock ? count : record->n_grants;
    }
    record->grants = arena_alloc(arena, record->n_grants, sizeof(GrantRecord *));
    for (size_t i = 0; i < record->n_grants; i++)
        record->grants[i] = describe_stock(allocation->shares[i].stock, arena);
    for (const struct step *step = allocation->steps; step; step = step->next)
        steps++;
    record->steps = arena_alloc(arena, steps, sizeof(StepRecord *));
    for (struct step *step = allocation->steps; step; step = step->next)
        record->steps[record->n_steps++] = describe_step(step, count, arena);
    return record;
}

static bool is_order_sound(const StepRecord *step)
{
    AUTO_FREE uint32_t *tasks = xcalloc(step->n_tasks, sizeof *tasks);
    for (size_t rank = 0; rank < step->n_order; rank++) {
        if (step->order[rank] >= step->n_tasks)
            return false;
        tasks[step->order[rank]]++;
    }
    return memcmp(tasks, step->tasks, step->n_tasks * sizeof *tasks) == 0;
}

bool allocation_record_is_sound(const AllocationRecord *record, size_t nodes)
{
    for (size_t i = 0; i < record->n_steps; i++) {
        const StepRecord *step = record->steps[i];
        if (step->n_tasks != nodes || step->n_live != nodes || step->key.len > WIRE_KEY_BYTES ||
            step->n_cpus != step->n_memory_mib || (step->n_cpus && step->n_cpus != nodes) ||
            (step->n_order && !is_order_sound(step)))
            return false;
    }
    return nodes && record->n_tasks == nodes && record->n_cpus == nodes && record->n_memory_mib == nodes &&
           record->n_held == nodes;
}

/* Before format 6, a step had all of the job's CPUs on its nodes, unless it said how many a task needs. */
static struct size restore_run_size(const StepRecord *record, const struct share *shares, size_t share)
{
    if (record->n_cpus)
        return (struct size){ record->cpus[share], record->memory_mib[share] };
    uint64_t own = record->leads ? 0 : (uint64_t)record->tasks[share] * record->cpus_per_task;
    return (struct size){ own ? own : shares[share].size.cpus };
}

static void restore_step(struct allocation *allocation, const StepRecord *record)
{
    struct run *runs = xcalloc(allocation->share_count, sizeof *runs);
    for (size_t i = 0; i < allocation->share_count; i++)
        runs[i] = (struct run){ record->tasks[i], record->live[i] && allocation->shares[i].node,
                                restore_stock(record->grants, record->n_grants, i),
                                restore_run_size(record, allocation->shares, i) };
    struct step *step = step_create(allocation, record->id, runs);
    step->leads = record->leads;
    step->holds = record->holds;
    step->is_cancelled = record->is_cancelled;
    step->is_out_of_memory = record->is_out_of_memory;
    step->plane = record->plane;
    step->minutes = record->minutes;
    step->within = record->has_within ? record->within : NO_STEP;
    step->origin = xstrdup(record->origin);
    step->gpu_binding = xstrdup(record->gpu_binding);
    if (record->n_order)
        step->order =
            memcpy(xcalloc(record->n_order, sizeof *step->order), record->order, record->n_order * sizeof *step->order);
    if (record->seat)
        step->seat = (Seat){ step->seat.base, record->seat->first_rank, record->seat->first_node, record->seat->tasks,
                             record->seat->nodes };
    step->cpus_per_task = record->cpus_per_task;
    step->gpus_per_task = record->gpus_per_task;
    if (record->key.len)
        memcpy(step->key, record->key.data, record->key.len);
    step->outcome = record->outcome;
    step->exit.code = record->exit->code;
    step->exit.signal = record->exit->signal;
    step->name = xstrdup(record->name);
    step->start_ms = record->has_start_ms ? record->start_ms : allocation->job->start_ms;
    step->end_ms = record->end_ms;
    annals_add_usage(&step->usage, record->usage);
    if (!step->live_count)
        step_destroy(allocation, step);
}

const char *allocation_record_restore(struct cluster *cluster, struct job *job, const AllocationRecord *record,
                                      const struct strings *nodes)
{
    const char *gone = NULL;
    struct share *shares = xcalloc(nodes->count, sizeof *shares);
    for (size_t i = 0; i < nodes->count; i++) {
        shares[i] = (struct share){ .tasks = record->tasks[i], .size = { record->cpus[i], record->memory_mib[i] } };
        shares[i].stock = restore_stock(record->grants, record->n_grants, i);
        if (record->held[i] && !(shares[i].node = cluster_find_node(cluster, nodes->items[i])))
            gone = nodes->items[i];
    }
    struct terms terms = { MEMORY_ALL, record->asked_memory_mib, record->minutes,
                           record->has_is_exclusive ? record->is_exclusive : job->shape->ways->terms.is_exclusive };
    if (terms.memory_mib)
        terms.memory_kind = record->asked_per_cpu ? MEMORY_PER_CPU : MEMORY_PER_NODE;
    if (record->asked_per_gpu)
        terms.memory_kind = MEMORY_PER_GPU;
    job->allocation = allocation_create(job, shares, nodes->count, record->node_list, terms);
    allocation_set_suspended(cluster, job->allocation, record->suspend_ms);
    job->allocation->suspended_for_ms = record->suspended_for_ms;
    job->allocation->warnings_given = record->warnings_given;
    job->allocation->partition = xstrdup(record->partition);
    job->allocation->is_preparing = record->is_preparing;
    job->allocation->script = record->script;
    job->allocation->waits_since_ms = record->has_waits_since_ms ? record->waits_since_ms : cluster->now.service_ms;
    job->allocation->next_step = record->next_step;
    annals_add_usage(&job->allocation->usage, record->usage);
    if (record->worst_step)
        exit_keep_worst(&job->allocation->worst_step, record->worst_step);
    for (size_t i = 0; i < record->n_steps; i++)
        restore_step(job->allocation, record->steps[i]);
    for (size_t i = 0; i < nodes->count; i++)
        if (shares[i].node && shares[i].node->down)
            node_sync(cluster, shares[i].node); /* it is missed again, now that it has a job */
    return gone;
}
