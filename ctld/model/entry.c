/* entry.c - reads a job's record of any format in the words of Slurm's accounting. */
#include "ctld/model/entry.h"

#include "ctld/model/attempts.h"

#include <sys/param.h>

/* Before format 5, a record has only the request as it was typed. */
static Allotment *reckon_asked(const Resources *request, struct arena *arena)
{
    Allotment *asked = message_new(&allotment__descriptor, arena);
    asked->nodes = MAX(request->min_nodes, 1);
    uint64_t tasks = request->tasks ? request->tasks : (uint64_t)asked->nodes * MAX(request->tasks_per_node, 1);
    asked->cpus = saturating_multiply(tasks, MAX(request->cpus_per_task, 1));
    asked->memory_mib = saturating_add(saturating_multiply(request->memory_per_node_mib, asked->nodes),
                                       saturating_multiply(request->memory_per_cpu_mib, asked->cpus));
    return asked;
}

static Allotment *sum_up_given(const AllocationRecord *allocation, struct arena *arena)
{
    AUTO_STOCK struct stock stock = { 0 };
    Allotment *given = message_new(&allotment__descriptor, arena);
    given->nodes = (uint32_t)allocation->n_cpus;
    for (size_t i = 0; i < allocation->n_cpus; i++)
        given->cpus += allocation->cpus[i];
    for (size_t i = 0; i < allocation->n_memory_mib; i++)
        given->memory_mib = saturating_add(given->memory_mib, allocation->memory_mib[i]);
    for (size_t i = 0; i < allocation->n_grants; i++) {
        struct gres_list list;
        struct error err;
        if (gres_parse(allocation->grants[i]->gres, NULL, &list, arena, &err) == 0)
            stock_add_counts(&stock, list);
    }
    given->gres = arena_take(arena, gres_format_list(stock.list));
    return given;
}

/* Clients take any other state for final. So a job shows its outcome only once nothing can change that. */
static Stint *describe_whole(const JobRecord *record, bool is_earlier, struct arena *arena)
{
    const AllocationRecord *allocation = record->allocation;
    JobState state = allocation && allocation->suspend_ms ? JOB_STATE__SUSPENDED : record->state;
    Stint *whole = message_new(&stint__descriptor, arena);
    whole->name = record->name;
    whole->state = (char *)(is_earlier ? attempts_state(record) : job_state_name(state));
    whole->start_ms = record->start_ms;
    whole->end_ms = is_earlier || state != JOB_STATE__COMPLETING ? record->end_ms : 0;
    /* As in Slurm, how the script took being stopped shows only in its step. */
    whole->exit = state == JOB_STATE__FAILED || state == JOB_STATE__OUT_OF_MEMORY
                      ? record->exit
                      : message_new(&exit__descriptor, arena);
    if (allocation) {
        whole->node_list = allocation->node_list;
        whole->given = sum_up_given(allocation, arena);
        whole->usage = allocation->usage;
    }
    return whole;
}

static const char *reason_of(const JobRecord *record)
{
    if (record->end_reason == END_REASON__BAD_CONSTRAINTS || record->has_infeasible_since_ms)
        return "BadConstraints";
    if (record->start_ms)
        return "None";
    if (record->hold)
        return record->hold == HOLD__BY_USER ? "JobHeldUser" : "JobHeldAdmin";
    if (record->end_reason == END_REASON__DEAD_DEPENDENCY)
        return "DependencyNeverSatisfied";
    if (record->n_dependencies)
        return "Dependency";
    return record->wishes && record->wishes->begin_ms && !record->eligible_ms ? "BeginTime" : "None";
}

/* The sentence is all that any format keeps of it. */
static void find_canceller(JobEntry *entry, const JobRecord *record)
{
    struct error err;
    if (record->state == JOB_STATE__CANCELLED && record->why && starts_with(record->why, JOB_CANCELLED_BY))
        entry->has_cancelled_by =
            parse_u32(record->why + strlen(JOB_CANCELLED_BY), 0, UINT32_MAX, &entry->cancelled_by, &err) == 0;
}

/* The account and the QOS that stand in are those that Slurm's database starts with. */
static void describe_request(JobEntry *entry, const JobRecord *record, const Resources *request, struct arena *arena)
{
    entry->asked = record->asked ? record->asked : reckon_asked(request, arena);
    entry->partition = request->partition;
    entry->account = request->account || record->uid ? request->account : "root";
    entry->qos = request->qos ? request->qos : "normal";
    entry->reservation = request->reservation;
    entry->constraint = request->constraint;
    SET_UNLESS_0(entry, minutes, record->has_minutes ? record->minutes : request->minutes);
}

static void describe_allocation(JobEntry *entry, const AllocationRecord *allocation, int64_t now_ms)
{
    if (allocation->partition)
        entry->partition = allocation->partition;
    SET(entry, minutes, allocation->minutes);
    entry->suspended_for_ms = allocation->suspended_for_ms;
    if (allocation->suspend_ms)
        entry->suspended_for_ms += MAX(now_ms - allocation->suspend_ms, 0);
    entry->worst_step = allocation->worst_step;
    if (!entry->asked->memory_mib) /* it asked for all there is */
        entry->asked->memory_mib = entry->whole->given->memory_mib;
}

JobEntry *entry_of_record(const JobRecord *record, bool is_earlier, int64_t now_ms, struct arena *arena)
{
    const Resources *request = message_unpack(&resources__descriptor, record->resources, arena);
    const Setup *setup = message_unpack(&setup__descriptor, record->setup, arena);
    if (!request || !setup || !job_state_name(record->state))
        return NULL;
    JobEntry *entry = message_new(&job_entry__descriptor, arena);
    entry->id = record->id;
    entry->uid = record->uid;
    entry->gid = record->gid;
    entry->attempt = record->attempt;
    entry->het = record->het;
    entry->whole = describe_whole(record, is_earlier, arena);
    entry->submit_ms = record->submit_ms;
    entry->eligible_ms = record->eligible_ms;
    entry->reason = (char *)reason_of(record);
    entry->has_priority = record->has_priority;
    entry->priority = record->hold && !record->start_ms ? 0 : record->priority;
    entry->folder = setup->folder;
    entry->comment = setup->comment;
    entry->admin_comment = setup->admin_comment;
    entry->wckey = setup->wckey;
    find_canceller(entry, record);
    describe_request(entry, record, request, arena);
    if (record->allocation)
        describe_allocation(entry, record->allocation, now_ms);
    return entry;
}

void entry_set_elements(JobEntry *entry, const JobRecord *record, const struct indexes *shown, bool are_all,
                        struct arena *arena)
{
    ArrayPart *part = entry->array = message_new(&array_part__descriptor, arena);
    part->id = record->array;
    part->indexes = arena_take(arena, indexes_format(shown));
    part->is_folded =
        shown->count > 1 || (are_all && record->id == record->array && !record->start_ms && !record->attempt);
}

void entry_close_step(const JobEntry *entry, Stint *step)
{
    if (step->end_ms || !entry->whole->end_ms)
        return;
    step->end_ms = MAX(entry->whole->end_ms, step->start_ms);
    step->state = (char *)job_state_name(JOB_STATE__NODE_FAIL);
}
