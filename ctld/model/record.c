/* record.c - writes nodes and jobs as protobuf records, and rebuilds them at start-up. */
#include "ctld/model/record.h"

#include "common/base/hostlist.h"
#include "ctld/model/depend.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/model/shape.h"

static ProtobufCBinaryData pack_node(const struct node *node)
{
    NodeRecord record = NODE_RECORD__INIT;
    record.name = node->name;
    record.configured_cpus = node->configured.cpus;
    record.configured_memory_mib = node->configured.memory_mib;
    record.report = node->report;
    record.size_is_stale = node->size_is_stale;
    record.awaited_since_ms = node->awaited_since_ms;
    if (!node->is_linked)
        SET(&record, silent_since_ms, node->silent_since_ms);
    record.down = node->down;
    record.drained = node->is_drained;
    record.reason = node->reason;
    record.reason_uid = node->reason_uid;
    record.reason_ms = node->reason_ms;
    return message_pack(&record);
}

int record_restore_node(struct cluster *cluster, ProtobufCBinaryData bytes, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const NodeRecord *record = message_unpack(&node_record__descriptor, bytes, &arena);
    if (!record)
        return error_set(err, ERR_STORAGE, "a node's record is damaged");
    struct node *node = cluster_find_node(cluster, record->name);
    if (!node) {
        strings_add(&cluster->changes.nodes, record->name);
        return 0;
    }
    node->configured = (struct size){ record->configured_cpus, record->configured_memory_mib };
    node->report = record->report ? message_copy(record->report, &node->report_memory) : NULL;
    node->size_is_stale = record->size_is_stale;
    node->awaited_since_ms = record->awaited_since_ms;
    if (record->has_silent_since_ms)
        node->silent_since_ms = record->silent_since_ms;
    node->down = record->down;
    node->is_drained = record->drained;
    xstrset(&node->reason, record->reason);
    node->reason_uid = record->reason_uid;
    node->reason_ms = record->reason_ms;
    node_note_line(cluster, node);
    node_sync(cluster, node);
    return 0;
}

static StepRecord *describe_step(struct step *step, size_t shares, struct arena *arena)
{
    StepRecord *record = message_new(&step_record__descriptor, arena);
    record->id = step->id;
    record->leads = step->leads;
    record->cpus_per_task = step->cpus_per_task;
    record->key = (ProtobufCBinaryData){ step->id == STEP_BATCH ? 0 : sizeof step->key, step->key };
    record->outcome = step->outcome;
    record->exit = &step->exit;
    record->tasks = arena_alloc(arena, record->n_tasks = shares, sizeof *record->tasks);
    record->live = arena_alloc(arena, record->n_live = shares, sizeof *record->live);
    for (size_t i = 0; i < shares; i++) {
        record->tasks[i] = step->runs[i].tasks;
        record->live[i] = step->runs[i].is_live;
    }
    return record;
}

static AllocationRecord *describe_allocation(const struct allocation *allocation, struct arena *arena)
{
    AllocationRecord *record = message_new(&allocation_record__descriptor, arena);
    size_t count = allocation->share_count, steps = 0;
    record->node_list = allocation->node_list;
    record->minutes = allocation->terms.minutes;
    record->asked_memory_mib = allocation->terms.memory_mib;
    record->asked_per_cpu = allocation->terms.memory_kind == MEMORY_PER_CPU;
    record->next_step = allocation->next_step;
    record->tasks = arena_alloc(arena, record->n_tasks = count, sizeof *record->tasks);
    record->cpus = arena_alloc(arena, record->n_cpus = count, sizeof *record->cpus);
    record->memory_mib = arena_alloc(arena, record->n_memory_mib = count, sizeof *record->memory_mib);
    record->held = arena_alloc(arena, record->n_held = count, sizeof *record->held);
    for (size_t i = 0; i < count; i++) {
        record->tasks[i] = allocation->shares[i].tasks;
        record->cpus[i] = allocation->shares[i].size.cpus;
        record->memory_mib[i] = allocation->shares[i].size.memory_mib;
        record->held[i] = allocation->shares[i].node != NULL;
    }
    for (const struct step *step = allocation->steps; step; step = step->next)
        steps++;
    record->steps = arena_alloc(arena, steps, sizeof(StepRecord *));
    for (struct step *step = allocation->steps; step; step = step->next)
        record->steps[record->n_steps++] = describe_step(step, count, arena);
    return record;
}

static ProtobufCBinaryData pack_job(const struct job *job)
{
    AUTO_ARENA struct arena arena = { 0 };
    Exit exit = EXIT__INIT;
    exit.code = job->exit_code;
    exit.signal = job->exit_signal;
    JobRecord record = JOB_RECORD__INIT;
    record.id = job->id;
    record.name = job->name;
    record.uid = job->uid;
    record.gid = job->gid;
    record.resources = job->shape->key;
    record.setup = job->setup;
    record.batch = job->is_batch;
    record.requeue = job->may_requeue;
    record.state = job->state;
    if (job->state == JOB_STATE__COMPLETING)
        SET(&record, outcome, job->outcome);
    record.hold = job->hold;
    record.attempt = job->attempt;
    record.losses = job->losses;
    record.has_fitted = job->has_fitted;
    record.infeasible_ms = job->infeasible_ms;
    if (job->infeasible_since_ms != NEVER_MS)
        SET(&record, infeasible_since_ms, job->infeasible_since_ms);
    record.submit_ms = job->submit_ms;
    record.eligible_ms = job->eligible_ms;
    record.start_ms = job->start_ms;
    record.end_ms = job->end_ms;
    record.exit = &exit;
    record.end_reason = job->end_reason;
    record.why = job->why;
    record.n_dependencies = job->dependency_count;
    record.dependencies = arena_alloc(&arena, job->dependency_count, sizeof(DependencyRecord *));
    for (uint32_t i = 0; i < job->dependency_count; i++) {
        record.dependencies[i] = message_new(&dependency_record__descriptor, &arena);
        record.dependencies[i]->condition = job->dependencies[i].condition;
        record.dependencies[i]->job = job->dependencies[i].job;
    }
    record.allocation = job->allocation ? describe_allocation(job->allocation, &arena) : NULL;
    return message_pack(&record);
}

static bool allocation_is_sound(const AllocationRecord *record, size_t nodes)
{
    for (size_t i = 0; i < record->n_steps; i++) {
        const StepRecord *step = record->steps[i];
        if (step->n_tasks != nodes || step->n_live != nodes || step->key.len > WIRE_KEY_BYTES)
            return false;
    }
    return nodes && record->n_tasks == nodes && record->n_cpus == nodes && record->n_memory_mib == nodes &&
           record->n_held == nodes;
}

/* Also expands the names of its nodes. */
static bool job_is_sound(const JobRecord *record, struct strings *nodes)
{
    struct error err;
    for (size_t i = 0; i < record->n_dependencies; i++)
        if (!enum_name(&condition__descriptor, record->dependencies[i]->condition))
            return false;
    if (!job_state_name(record->state) || !job_state_name(record->outcome) ||
        !enum_name(&end_reason__descriptor, record->end_reason))
        return false;
    if (!record->allocation)
        return record->state != JOB_STATE__RUNNING && record->state != JOB_STATE__COMPLETING;
    return hostlist_expand(record->allocation->node_list, nodes, &err) == 0 &&
           allocation_is_sound(record->allocation, nodes->count);
}

static void restore_step(struct allocation *allocation, const StepRecord *record)
{
    struct run *runs = xcalloc(allocation->share_count, sizeof *runs);
    for (size_t i = 0; i < allocation->share_count; i++)
        runs[i] = (struct run){ record->tasks[i], record->live[i] && allocation->shares[i].node };
    struct step *step = step_create(allocation, record->id, runs);
    step->leads = record->leads;
    step->cpus_per_task = record->cpus_per_task;
    if (record->key.len)
        memcpy(step->key, record->key.data, record->key.len);
    step->outcome = record->outcome;
    step->exit.code = record->exit->code;
    step->exit.signal = record->exit->signal;
    if (!step->live_count)
        step_destroy(allocation, step);
}

/* Returns the name of a node that the job held and the configuration no longer has, or NULL. */
static const char *restore_allocation(struct cluster *cluster, struct job *job, const AllocationRecord *record,
                                      const struct strings *nodes)
{
    const char *gone = NULL;
    struct share *shares = xcalloc(nodes->count, sizeof *shares);
    for (size_t i = 0; i < nodes->count; i++) {
        shares[i] = (struct share){ .tasks = record->tasks[i], .size = { record->cpus[i], record->memory_mib[i] } };
        if (record->held[i] && !(shares[i].node = cluster_find_node(cluster, nodes->items[i])))
            gone = nodes->items[i];
    }
    job->allocation = allocation_create(job, shares, nodes->count, record->node_list);
    enum memory_kind kind = record->asked_per_cpu ? MEMORY_PER_CPU : MEMORY_PER_NODE;
    job->allocation->terms =
        (struct terms){ record->asked_memory_mib ? kind : MEMORY_ALL, record->asked_memory_mib, record->minutes };
    job->allocation->next_step = record->next_step;
    for (size_t i = 0; i < record->n_steps; i++)
        restore_step(job->allocation, record->steps[i]);
    for (size_t i = 0; i < nodes->count; i++)
        if (shares[i].node && shares[i].node->down)
            node_sync(cluster, shares[i].node); /* it is missed again, now that it has a job */
    return gone;
}

static void restore_fields(const struct cluster *cluster, struct job *job, const JobRecord *record)
{
    job->name = xstrdup(record->name);
    job->uid = record->uid;
    job->gid = record->gid;
    job->setup = bytes_copy(record->setup);
    job->is_batch = record->batch;
    job->may_requeue = record->requeue;
    job->state = record->state;
    job->outcome = record->outcome;
    job->hold = record->hold;
    job->attempt = record->attempt;
    job->losses = record->losses;
    job->has_fitted = record->has_fitted;
    job->infeasible_ms = record->infeasible_ms;
    job->infeasible_since_ms = record->has_infeasible_since_ms ? record->infeasible_since_ms : NEVER_MS;
    job->orphan_since_ms = job->is_batch ? NEVER_MS : cluster->now.service_ms;
    job->ended_since_ms = job_has_ended(job) ? cluster->now.service_ms : NEVER_MS;
    job->submit_ms = record->submit_ms;
    job->eligible_ms = record->eligible_ms;
    job->start_ms = record->start_ms;
    job->end_ms = record->end_ms;
    job->exit_code = record->exit->code;
    job->exit_signal = record->exit->signal;
    job->end_reason = record->end_reason;
    job->why = xstrdup(record->why);
    for (size_t i = 0; i < record->n_dependencies; i++)
        ARRAY_PUSH(job->dependencies, job->dependency_count,
                   (struct dependency){ record->dependencies[i]->condition, record->dependencies[i]->job });
}

int record_restore_job(struct cluster *cluster, ProtobufCBinaryData bytes, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_STRINGS struct strings nodes = { 0 };
    const JobRecord *record = message_unpack(&job_record__descriptor, bytes, &arena);
    const Resources *request = record ? message_unpack(&resources__descriptor, record->resources, &arena) : NULL;
    if (!request || !job_is_sound(record, &nodes))
        return error_set(err, ERR_STORAGE, "a job's record is damaged");

    struct job *job = job_create(cluster, record->id, shape_acquire(cluster, request));
    restore_fields(cluster, job, record);
    const char *gone = record->allocation ? restore_allocation(cluster, job, record->allocation, &nodes) : NULL;
    job_sync(cluster, job);
    depend_attach(cluster, job);
    if (gone) {
        AUTO_FREE char *why = xasprintf("node %s was removed from the configuration", gone);
        job_stop(cluster, job, JOB_LOST_NODE, why);
    }
    return 0;
}

bool record_any_changed(const struct cluster *cluster)
{
    return cluster->changes.job_count || cluster->changes.nodes.count;
}

struct record *record_collect(struct cluster *cluster, size_t *count)
{
    struct changes *changes = &cluster->changes;
    struct record *records = xcalloc(*count = changes->job_count + changes->nodes.count, sizeof *records);
    struct record *record = records;
    for (size_t i = 0; i < changes->job_count; i++, record++) {
        struct job *job = job_find(cluster, record->job = changes->jobs[i]);
        if (job) {
            record->bytes = pack_job(job);
            job->is_changed = false;
        }
    }
    for (size_t i = 0; i < changes->nodes.count; i++, record++) {
        struct node *node = cluster_find_node(cluster, record->node = xstrdup(changes->nodes.items[i]));
        if (node) {
            record->bytes = pack_node(node);
            node->is_changed = false;
        }
    }
    changes->job_count = 0;
    strings_clear(&changes->nodes);
    return records;
}

void record_free_all(struct record *records, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(records[i].node);
        bytes_clear(&records[i].bytes);
    }
    free(records);
}

ClusterRecord record_of_cluster(const struct cluster *cluster)
{
    ClusterRecord record = CLUSTER_RECORD__INIT;
    record.epoch = cluster->epoch;
    record.next_job = cluster->next_job_id;
    record.service_ms = cluster->now.service_ms;
    return record;
}
