/* record.c - writes nodes, arrays and jobs as protobuf records, and rebuilds them at start-up. */
#include "ctld/model/record.h"

#include "common/base/hostlist.h"
#include "ctld/model/access.h"
#include "ctld/model/allocation_record.h"
#include "ctld/model/annals.h"
#include "ctld/model/depend.h"
#include "ctld/model/het.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/model/partition.h"
#include "ctld/model/power.h"
#include "ctld/model/roster.h"
#include "ctld/model/rules.h"
#include "ctld/model/scripts.h"
#include "ctld/model/shape.h"

static ProtobufCBinaryData pack_node(const struct node *node)
{
    AUTO_ARENA struct arena arena = { 0 };
    NodeRecord record = NODE_RECORD__INIT;
    record.name = node->name;
    record.configured_cpus = node->configured.cpus;
    record.configured_memory_mib = node->configured.memory_mib;
    record.configured_gres = node->configured_gres ? node->configured_gres : "";
    SET(&record, configured_tmp_mib, node->configured.tmp_mib);
    SET(&record, configured_state, node->configured_state);
    SET(&record, is_out_by_line, node->is_out_by_line);
    record.overrides = overrides_describe(&node->overrides, &record.n_overrides, &arena);
    record.report = node->report;
    record.size_is_stale = node->size_is_stale;
    record.awaited_since_ms = node->awaited_since_ms;
    if (!node->is_linked)
        SET(&record, silent_since_ms, node->silent_since_ms);
    record.down = node->down;
    record.drained = node->is_drained;
    SET_UNLESS_0(&record, is_short, node->is_short);
    record.reason = node->reason;
    record.reason_uid = node->reason_uid;
    record.reason_ms = node->reason_ms;
    record.line = (char *)node->line->dynamic_line;
    SET_UNLESS_0(&record, left_ms, node->left_ms);
    record.former_addresses = node->former_addresses;
    record.supply = node->config->is_cloud ? (SupplyRecord *)&node->supply.record : NULL;
    return message_pack(&record);
}

void record_restore_line(struct cluster *cluster, ProtobufCBinaryData bytes)
{
    AUTO_ARENA struct arena arena = { 0 };
    const NodeRecord *record = message_unpack(&node_record__descriptor, bytes, &arena);
    if (record && record->line)
        roster_put(cluster, record->name, record->line);
}

static void restore_supply(struct node *node, const SupplyRecord *record)
{
    ProtobufCMessage base = node->supply.record.base;
    node->supply.record = record ? *record : (SupplyRecord){ 0 };
    node->supply.record.base = base;
    node->supply.record.words = xstrdup(node->supply.record.words);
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
    if (!overrides_restore(&node->overrides, node_keys, record->overrides, record->n_overrides))
        return error_set(err, ERR_STORAGE, "the record of node %s is damaged", node->name);
    node->configured.cpus = record->configured_cpus;
    node->configured.memory_mib = record->configured_memory_mib;
    /* Where an older format lacks one of these, the line is taken as unedited. */
    if (record->configured_gres)
        xstrset(&node->configured_gres, *record->configured_gres ? record->configured_gres : NULL);
    if (record->has_configured_state) {
        node->configured.tmp_mib = record->configured_tmp_mib;
        node->configured_state = record->configured_state;
    }
    node->is_out_by_line = record->is_out_by_line;
    node->report = record->report ? message_copy(record->report, &node->report_memory) : NULL;
    node->size_is_stale = record->size_is_stale;
    node->awaited_since_ms = record->awaited_since_ms;
    if (record->has_silent_since_ms)
        node->silent_since_ms = record->silent_since_ms;
    node->down = record->down;
    node->is_drained = record->drained;
    node->is_short = record->is_short;
    xstrset(&node->reason, record->reason);
    node->reason_uid = record->reason_uid;
    node->reason_ms = record->reason_ms;
    node->left_ms = node->line->dynamic_line ? record->left_ms : 0;
    xstrset(&node->former_addresses, record->former_addresses);
    restore_supply(node, record->supply);
    node_note_line(cluster, node);
    node_sync(cluster, node);
    return 0;
}

static ProtobufCBinaryData pack_partition(const struct partition *partition)
{
    AUTO_ARENA struct arena arena = { 0 };
    PartitionRecord record = PARTITION_RECORD__INIT;
    record.name = (char *)partition->line->name;
    record.overrides = overrides_describe(&partition->overrides, &record.n_overrides, &arena);
    return message_pack(&record);
}

int record_restore_partition(struct cluster *cluster, ProtobufCBinaryData bytes, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const PartitionRecord *record = message_unpack(&partition_record__descriptor, bytes, &arena);
    struct partition *partition = record ? (struct partition *)cluster_find_partition(cluster, record->name) : NULL;
    if (!record || (partition &&
                    !overrides_restore(&partition->overrides, partition_keys, record->overrides, record->n_overrides)))
        return error_set(err, ERR_STORAGE, "a partition's record is damaged");
    if (!partition)
        partition_changed(cluster, record->name);
    return 0;
}

static struct record record_of_membership(const struct membership *membership)
{
    MembershipRecord record = MEMBERSHIP_RECORD__INIT;
    record.uid = membership->owner.uid;
    record.gid = membership->owner.gid;
    record.groups = membership->groups;
    return (struct record){ RECORD_MEMBERSHIP, 0, xasprintf("%u:%u", record.uid, record.gid), message_pack(&record) };
}

int record_restore_membership(struct cluster *cluster, ProtobufCBinaryData bytes, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const MembershipRecord *record = message_unpack(&membership_record__descriptor, bytes, &arena);
    if (!record)
        return error_set(err, ERR_STORAGE, "the record of a user's groups is damaged");
    access_learn(cluster, (struct owner){ record->uid, record->gid }, record->groups);
    cluster->changes.owner_count = 0;
    return 0;
}

static struct record record_of_rule(const struct cluster *cluster, const char *key)
{
    const struct rule *rule = rules_find(cluster, key);
    return (struct record){ RECORD_RULE, 0, xstrdup(key),
                            rule ? message_pack(rule->record) : (ProtobufCBinaryData){ 0 } };
}

int record_restore_rule(struct cluster *cluster, ProtobufCBinaryData bytes, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const RuleRecord *record = message_unpack(&rule_record__descriptor, bytes, &arena);
    if (!record || !rules_are_sound(record))
        return error_set(err, ERR_STORAGE, "the record of an account, a QOS or a reservation is damaged");
    rules_restore(cluster, record);
    return 0;
}

struct cluster *record_copy_inventory(const struct cluster *cluster)
{
    struct cluster *copy = cluster_create(cluster->file, cluster->now, cluster->epoch);
    struct error sound;
    for (size_t i = 0; i < cluster->config->node_count; i++)
        if (cluster->nodes[i]->line->dynamic_line)
            roster_put(copy, cluster->nodes[i]->name, cluster->nodes[i]->line->dynamic_line);
    if (copy->needs_refresh)
        cluster_refresh(copy);
    for (size_t i = 0; i < cluster->config->partition_count; i++) {
        AUTO_BYTES ProtobufCBinaryData bytes = pack_partition(&cluster->partitions[i]);
        record_restore_partition(copy, bytes, &sound);
    }
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        AUTO_BYTES ProtobufCBinaryData bytes = pack_node(cluster->nodes[i]);
        record_restore_node(copy, bytes, &sound);
        copy->nodes[i]->is_linked = cluster->nodes[i]->is_linked;
    }
    for (const struct membership *each = cluster->memberships; each; each = each->hh.next)
        access_learn(copy, each->owner, each->groups);
    for (const struct rule *each = cluster->rules; each; each = each->hh.next)
        rules_restore(copy, each->record);
    cluster_refresh(copy);
    return copy;
}

enum { NUMBERS_PER_RANGE = sizeof(struct index_range) / sizeof(uint32_t) };

static uint32_t *describe_indexes(const struct indexes *set, size_t *count, struct arena *arena)
{
    *count = (size_t)set->range_count * NUMBERS_PER_RANGE;
    return arena_memdup(arena, set->ranges, *count * sizeof(uint32_t));
}

/* Returns whether they are sound. */
static bool restore_indexes(const uint32_t *numbers, size_t count, struct indexes *set)
{
    for (size_t i = 0; i + NUMBERS_PER_RANGE <= count; i += NUMBERS_PER_RANGE) {
        struct index_range range = { numbers[i], numbers[i + 1], numbers[i + 2] };
        if (!range.step || range.last < range.first || range.last >= INDEXES_LIMIT || range.step > INT32_MAX ||
            (range.last - range.first) % range.step || (i && range.first <= indexes_span(set).last))
            return false;
        indexes_append(set, range);
    }
    return count % NUMBERS_PER_RANGE == 0;
}

static ProtobufCBinaryData pack_array(const struct array *array)
{
    AUTO_ARENA struct arena arena = { 0 };
    ArrayRecord record = ARRAY_RECORD__INIT;
    record.id = array->id;
    record.indexes = describe_indexes(&array->all, &record.n_indexes, &arena);
    record.failed = describe_indexes(&array->failed, &record.n_failed, &arena);
    record.throttle = array->throttle;
    record.first_failure = array->first_failure;
    record.lowest_code = array->lowest_code;
    record.highest_code = array->highest_code;
    record.has_begun = array->has_begun;
    SET(&record, started_ms, array->started_ms);
    return message_pack(&record);
}

struct array *record_restore_array(struct cluster *cluster, ProtobufCBinaryData bytes, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_INDEXES struct indexes all = { 0 }, failed = { 0 };
    const ArrayRecord *record = message_unpack(&array_record__descriptor, bytes, &arena);
    if (!record || !restore_indexes(record->indexes, record->n_indexes, &all) || !all.count ||
        !restore_indexes(record->failed, record->n_failed, &failed)) {
        error_set(err, ERR_STORAGE, "an array's record is damaged");
        return NULL;
    }
    struct array *array = array_create(cluster, record->id, &all);
    array->failed = indexes_copy(&failed);
    array->throttle = record->throttle;
    array->first_failure = xstrdup(record->first_failure);
    array->lowest_code = record->lowest_code;
    array->highest_code = record->highest_code;
    array->has_begun = record->has_begun;
    array->started_ms = record->started_ms;
    return array;
}

static DependencyRecord *describe_dependency(const struct dependency *dependency, struct arena *arena)
{
    DependencyRecord *record = message_new(&dependency_record__descriptor, arena);
    record->condition = dependency->condition;
    record->job = dependency->job;
    record->has_is_array = record->is_array = dependency->is_array;
    record->has_is_dead = record->is_dead = dependency->is_dead;
    if (dependency->array) {
        record->element = message_new(&element__descriptor, arena);
        record->element->array = dependency->array;
        record->element->index = dependency->index;
    }
    if (dependency->delay_minutes) {
        SET(record, delay_minutes, dependency->delay_minutes);
        SET(record, due_ms, dependency->due_ms);
    }
    return record;
}

static struct dependency restore_dependency(const DependencyRecord *record)
{
    return (struct dependency){
        .condition = record->condition,
        .job = record->job,
        .array = record->element ? record->element->array : 0,
        .index = record->element ? record->element->index : 0,
        .delay_minutes = record->delay_minutes,
        .is_array = record->is_array,
        .is_dead = record->is_dead,
        .due_ms = record->due_ms,
    };
}

JobRecord *record_of_job(const struct job *job, struct arena *arena)
{
    JobRecord *record = message_new(&job_record__descriptor, arena);
    record->id = job->id;
    record->name = job->name;
    record->uid = job->uid;
    record->gid = job->gid;
    record->resources = job->shape->packed;
    record->setup = job_setup(job, arena);
    record->batch = job->is_batch;
    SET_UNLESS_0(record, keeper, job->keeper);
    record->het = het_describe(job, arena);
    record->requeue = job->may_requeue;
    record->state = job->state;
    if (job->state == JOB_STATE__COMPLETING)
        SET(record, outcome, job->outcome);
    record->hold = job->hold;
    record->attempt = job->attempt;
    record->losses = job->losses;
    record->has_fitted = job->has_fitted;
    record->infeasible_ms = job->infeasible_ms;
    if (job->infeasible_since_ms != NEVER_MS)
        SET(record, infeasible_since_ms, job->infeasible_since_ms);
    record->submit_ms = job->submit_ms;
    record->eligible_ms = job->eligible_ms;
    record->start_ms = job->start_ms;
    record->end_ms = job->end_ms;
    record->exit = message_new(&exit__descriptor, arena);
    record->exit->code = job->exit_code;
    record->exit->signal = job->exit_signal;
    if (job->attempts.len)
        SET(record, attempts, job->attempts);
    record->end_reason = job->end_reason;
    record->why = job->why;
    record->n_dependencies = job->dependency_count;
    record->dependencies = arena_alloc(arena, job->dependency_count, sizeof(DependencyRecord *));
    for (uint32_t i = 0; i < job->dependency_count; i++)
        record->dependencies[i] = describe_dependency(&job->dependencies[i], arena);
    record->has_needs_one_dependency = record->needs_one_dependency = job->needs_one_dependency;
    record->wishes = message_is_empty(job->wishes) ? NULL : (Wishes *)job->wishes;
    if (job->member) {
        SET(record, array, job->member->array->id);
        record->indexes = describe_indexes(&job->member->indexes, &record->n_indexes, arena);
    }
    record->allocation = job->allocation ? allocation_record_describe(job->allocation, arena) : NULL;
    annals_describe_request(job, record, arena);
    return record;
}

static void pack_job(const struct job *job, struct record *record)
{
    AUTO_ARENA struct arena arena = { 0 };
    record->bytes = message_pack(record_of_job(job, &arena));
    if (job->member && job_has_ended(job)) {
        record->array = job->member->array->id;
        record->element = job->member->indexes.count == 1 ? array_first_index(job) : RECORD_MANY_ELEMENTS;
    }
}

bool record_has_element(const JobRecord *record, uint32_t index)
{
    AUTO_INDEXES struct indexes indexes = { 0 };
    return restore_indexes(record->indexes, record->n_indexes, &indexes) && indexes_contain(&indexes, index);
}

struct indexes record_indexes(const JobRecord *record)
{
    struct indexes indexes = { 0 };
    uint32_t offset = record->het ? record->id - record->het->id : 0;
    if (record->het)
        indexes_append(&indexes, (struct index_range){ offset, offset, 1 });
    else
        restore_indexes(record->indexes, record->n_indexes, &indexes);
    return indexes;
}

struct brief record_label(const JobRecord *record)
{
    AUTO_INDEXES struct indexes indexes = { 0 };
    restore_indexes(record->indexes, record->n_indexes, &indexes);
    if (record->het)
        return briefly("%u+%u", record->het->id, record->id - record->het->id);
    return indexes.count ? array_label(record->array, &indexes) : format_number(record->id);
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
    if (record->het && (record->het->size > WIRE_MAX_COMPONENTS || record->id - record->het->id >= record->het->size))
        return false;
    if (!record->allocation)
        return record->state != JOB_STATE__RUNNING && record->state != JOB_STATE__COMPLETING;
    return hostlist_expand(record->allocation->node_list, nodes, &err) == 0 &&
           allocation_record_is_sound(record->allocation, nodes->count);
}

static void restore_fields(const struct cluster *cluster, struct job *job, const JobRecord *record)
{
    job->name = xstrdup(record->name);
    job->uid = record->uid;
    job->gid = record->gid;
    job_set_setup(job, record->setup);
    if (record->attempts.len)
        job->attempts = bytes_copy(record->attempts);
    job->is_batch = record->batch;
    job->keeper = record->keeper;
    job->may_requeue = record->requeue;
    job->state = record->state;
    job->outcome = record->outcome;
    job->hold = record->hold;
    job->attempt = record->attempt;
    job->losses = record->losses;
    job->has_fitted = record->has_fitted;
    job->infeasible_ms = record->infeasible_ms;
    job->infeasible_since_ms = record->has_infeasible_since_ms ? record->infeasible_since_ms : NEVER_MS;
    job->orphan_since_ms = job_has_keeper(job) ? cluster->now.service_ms : NEVER_MS;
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
        ARRAY_PUSH(job->dependencies, job->dependency_count, restore_dependency(record->dependencies[i]));
    if (job->end_reason == END_REASON__DEAD_DEPENDENCY && job->dependency_count == 1)
        job->dependencies->is_dead = true; /* format 1 kept only the dead one, unmarked */
    job->needs_one_dependency = record->needs_one_dependency;
    job_set_wishes(job, record->wishes);
}

int record_restore_job(struct cluster *cluster, ProtobufCBinaryData bytes, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_STRINGS struct strings nodes = { 0 };
    const JobRecord *record = message_unpack(&job_record__descriptor, bytes, &arena);
    AUTO_INDEXES struct indexes indexes = { 0 };
    struct array *array = record ? array_find(cluster, record->array) : NULL;
    struct shape *shape = NULL;
    if (!record || !job_is_sound(record, &nodes) || !restore_indexes(record->indexes, record->n_indexes, &indexes) ||
        (record->array && (!array || !indexes.count)) || !(shape = shape_acquire_packed(cluster, record->resources)))
        return error_set(err, ERR_STORAGE, "a job's record is damaged");

    struct job *job = job_create(cluster, record->id, shape);
    restore_fields(cluster, job, record);
    if (array)
        array_join(array, job, &indexes);
    if (record->het)
        het_join(cluster, job, record->het->id, record->het->size);
    const char *gone = record->allocation ? allocation_record_restore(cluster, job, record->allocation, &nodes) : NULL;
    if (gone && job->state == JOB_STATE__RUNNING)
        job->why = xasprintf("node %s was removed from the configuration", gone);
    (gone ? job_changed : job_sync)(cluster, job);
    return 0;
}

void record_restore_done(struct cluster *cluster)
{
    cluster_refresh(cluster); /* for the overrides, and for what bars each job */
    power_resume(cluster);
    for (const struct job *job = cluster->jobs; job; job = job->hh.next) {
        depend_enter(cluster, job);
        scripts_resume(cluster, job);
    }
    /* Only a node that has gone gives a running job a `why`, or leaves a completing one with no step to wait for. */
    for (struct job *job = cluster->jobs; job; job = job->hh.next) {
        AUTO_FREE char *why = job->state == JOB_STATE__RUNNING ? TAKE(job->why) : NULL;
        if (why || job->state == JOB_STATE__COMPLETING)
            job_stop(cluster, job, JOB_LOST_NODE, why);
    }
}

void record_distrust_jobs(struct cluster *cluster)
{
    size_t count = 0;
    for (struct job *job = cluster->jobs; job; job = job->hh.next)
        count += job_set_hold(cluster, job, HOLD__BY_ADMIN, true, &(struct error){ 0 }) == 0;
    for (struct job *job = cluster->jobs; job; job = job->hh.next)
        job_stop(cluster, job, JOB_LOST_NODE, "the controller's state was restored from a backup");
    cluster_log(
        cluster, LEVEL_WARNING,
        "this state is a backup, and its %zu unfinished job%s may have run since; all are held, and ids go on from %u",
        count, plural(count), cluster->next_job_id);
}

bool record_any_changed(const struct cluster *cluster)
{
    return cluster->changes.job_count || cluster->changes.array_count || cluster->changes.nodes.count ||
           cluster->changes.partitions.count || cluster->changes.owner_count || cluster->changes.rules.count;
}

struct record *record_collect(struct cluster *cluster, size_t *count)
{
    struct changes *changes = &cluster->changes;
    struct record *records = xcalloc(*count = changes->array_count + changes->job_count + changes->nodes.count +
                                              changes->partitions.count + changes->owner_count + changes->rules.count,
                                     sizeof *records);
    struct record *record = records;
    for (size_t i = 0; i < changes->array_count; i++, record++) {
        struct array *array = array_find(cluster, record->id = changes->arrays[i]);
        record->kind = RECORD_ARRAY;
        if (array) {
            record->bytes = pack_array(array);
            array->is_changed = false;
        }
    }
    for (size_t i = 0; i < changes->job_count; i++, record++) {
        struct job *job = job_find(cluster, record->id = changes->jobs[i]);
        if (job) {
            pack_job(job, record);
            job->is_changed = false;
        }
    }
    for (size_t i = 0; i < changes->nodes.count; i++, record++) {
        struct node *node = cluster_find_node(cluster, record->name = xstrdup(changes->nodes.items[i]));
        record->kind = RECORD_NODE;
        if (node) {
            record->bytes = pack_node(node);
            node->is_changed = false;
        }
    }
    for (size_t i = 0; i < changes->partitions.count; i++, record++) {
        const struct partition *partition = cluster_find_partition(cluster, changes->partitions.items[i]);
        *record = (struct record){ RECORD_PARTITION, .name = xstrdup(changes->partitions.items[i]) };
        if (partition && partition->overrides.count)
            record->bytes = pack_partition(partition);
    }
    for (size_t i = 0; i < changes->owner_count; i++)
        *record++ = record_of_membership(access_find(cluster, changes->owners[i]));
    for (size_t i = 0; i < changes->rules.count; i++)
        *record++ = record_of_rule(cluster, changes->rules.items[i]);
    rules_forget_changes(cluster);
    strings_clear(&changes->partitions);
    changes->job_count = changes->array_count = changes->owner_count = 0;
    strings_clear(&changes->nodes);
    return annals_collect(cluster, records, count);
}

void record_free_all(struct record *records, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(records[i].name);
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
