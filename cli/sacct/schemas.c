/* schemas.c - one row for each member, under the names of version 0.0.38 of the interface to Slurm's database. */
#include "cli/sacct/schemas.h"

#include "cli/sacct/fields.h"
#include "common/base/hostlist.h"
#include "common/config/gres.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Slurm's own numbers. Those of other kinds are given out by its database. */
enum { TRES_OTHER, TRES_CPU, TRES_MEMORY, TRES_NODE = 4, TRES_BILLING };

static void add_tres(json_t *list, const char *type, const char *name, int id, uint64_t count)
{
    json_array_append_new(
        list, json_pack("{s:s, s:o, s:o, s:I}", "type", type, "name", name ? json_of_text(name) : json_null(), "id",
                        id == TRES_OTHER ? json_null() : json_integer(id), "count", (json_int_t)MIN(count, INT64_MAX)));
}

static json_t *tres_of(const Allotment *allotment, bool with_billing)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct gres_list gres = { 0 };
    json_t *list = json_array();
    if (!allotment)
        return list;
    add_tres(list, "cpu", NULL, TRES_CPU, allotment->cpus);
    add_tres(list, "mem", NULL, TRES_MEMORY, allotment->memory_mib);
    add_tres(list, "node", NULL, TRES_NODE, allotment->nodes);
    if (with_billing)
        add_tres(list, "billing", NULL, TRES_BILLING, allotment->cpus);
    gres_parse(allotment->gres, NULL, &gres, &arena, &(struct error){ 0 });
    for (size_t i = 0; i < gres.count; i++)
        if (!gres_mentions((struct gres_list){ gres.items, i }, gres.items[i].name))
            add_tres(list, "gres", gres.items[i].name, TRES_OTHER, gres_count(gres, gres.items[i].name, NULL));
    return list;
}

static json_t *given_tres(const void *field)
{
    const struct row *row = field;
    return tres_of(row->stint->given, row->own);
}

static json_t *asked_tres(const void *row)
{
    return tres_of(((const struct row *)row)->asked, true);
}

/* In milliseconds and bytes, of all tasks or of the mean one. */
static json_t *usage_of(const Usage *usage, bool is_mean)
{
    json_t *list = json_array();
    if (!usage)
        return list;
    uint64_t divisor = is_mean ? MAX(usage->tasks, 1) : 1;
    add_tres(list, "cpu", NULL, TRES_CPU, saturating_add(usage->user_us, usage->system_us) / 1000 / divisor);
    add_tres(list, "mem", NULL, TRES_MEMORY, saturating_multiply(usage->peak_sum_kib / divisor, 1024));
    return list;
}

static json_t *total_usage(const void *row)
{
    return usage_of(((const struct row *)row)->measured, false);
}

static json_t *mean_usage(const void *row)
{
    return usage_of(((const struct row *)row)->measured, true);
}

static json_t *peak_usage(const void *row)
{
    const Usage *usage = ((const struct row *)row)->measured;
    json_t *list = json_array();
    if (!usage)
        return list;
    add_tres(list, "mem", NULL, TRES_MEMORY, saturating_multiply(usage->peak_kib, 1024));
    json_object_set_new(json_array_get(list, 0), "node", json_of_text(usage->peak_node ? usage->peak_node : ""));
    json_object_set_new(json_array_get(list, 0), "task", json_integer(usage->peak_task));
    return list;
}

static json_t *status_of(const Exit *exit)
{
    if (!exit || !exit->signal)
        return json_pack("{s:s, s:I}", "status", exit && exit->code ? "ERROR" : "SUCCESS", "return_code",
                         (json_int_t)(exit ? exit->code : 0));
    return json_pack("{s:s, s:n, s:{s:I, s:o}}", "status", "SIGNALED", "return_code", "signal", "signal_id",
                     (json_int_t)exit->signal, "name", json_of_text(strsignal((int)exit->signal)));
}

static json_t *exit_code(const void *row)
{
    return status_of(((const struct row *)row)->stint->exit);
}

static json_t *derived_exit_code(const void *row)
{
    return status_of(((const struct row *)row)->job->worst_step);
}

static json_t *cpu_time(const void *row, bool with_user, bool with_system)
{
    const Usage *usage = ((const struct row *)row)->stint->usage;
    uint64_t us = usage ? saturating_add(with_user ? usage->user_us : 0, with_system ? usage->system_us : 0) : 0;
    return json_pack("{s:I, s:I}", "seconds", (json_int_t)(us / 1000000), "microseconds", (json_int_t)(us % 1000000));
}

static json_t *user_time(const void *row)
{
    return cpu_time(row, true, false);
}

static json_t *system_time(const void *row)
{
    return cpu_time(row, false, true);
}

static json_t *total_time(const void *row)
{
    return cpu_time(row, true, true);
}

static json_t *node_names(const void *row)
{
    const char *folded = ((const struct row *)row)->stint->node_list;
    AUTO_STRINGS struct strings names = { 0 };
    json_t *list = json_array();
    if (folded)
        hostlist_expand(folded, &names, &(struct error){ 0 });
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(list, json_of_text(names.items[i]));
    return list;
}

static json_t *step_id(const void *row)
{
    uint32_t step = ((const struct row *)row)->step->step;
    return step == STEP_BATCH ? json_string("batch") : json_integer(step);
}

static void array_id(struct cell *cell, const void *field)
{
    const ArrayPart *part = ((const JobEntry *)field)->array;
    cell_set_number(cell, part ? part->id : 0);
}

static void array_index(struct cell *cell, const void *field)
{
    const ArrayPart *part = ((const JobEntry *)field)->array;
    if (part && !part->is_folded)
        cell_set_number(cell, strtoul(part->indexes, NULL, 10));
}

static void folded_indexes(struct cell *cell, const void *field)
{
    const ArrayPart *part = ((const JobEntry *)field)->array;
    text_add(&cell->text, part && part->is_folded ? part->indexes : "");
}

static void throttle(struct cell *cell, const void *field)
{
    const ArrayPart *part = ((const JobEntry *)field)->array;
    cell_set_number(cell, part ? part->throttle : 0);
}

static void het_id(struct cell *cell, const void *field)
{
    const HetPart *het = ((const JobEntry *)field)->het;
    cell_set_number(cell, het ? het->id : 0);
}

static void het_offset(struct cell *cell, const void *field)
{
    const JobEntry *job = field;
    if (job->het)
        cell_set_number(cell, job->id - job->het->id);
}

static void canceller(struct cell *cell, const void *field)
{
    const JobEntry *job = field;
    if (job->has_cancelled_by)
        cell_user(cell, &job->cancelled_by);
}

#define JOB(function)                                                                                                  \
    {                                                                                                                  \
        .render = (function), VIA(struct row, job)                                                                     \
    }
#define IN(part, type, member, function)                                                                               \
    {                                                                                                                  \
        .render = (function), VIA(struct row, part), .offset = offsetof(type, member)                                  \
    }

static const struct member job_members[] = {
    { "job_id", AS_NUMBER, FROM("JobIDRaw") },
    { "name", AS_TEXT, FROM("JobName") },
    { "cluster", AS_TEXT, FROM("Cluster") },
    { "user", AS_TEXT, FROM("User") },
    { "group", AS_TEXT, FROM("Group") },
    { "account", AS_TEXT, FROM("Account") },
    { "qos", AS_TEXT, FROM("QOS") },
    { "partition", AS_TEXT, FROM("Partition") },
    { "association.account", AS_TEXT, FROM("Account") },
    { "association.cluster", AS_TEXT, FROM("Cluster") },
    { "association.user", AS_TEXT, FROM("User") },
    { "reservation.name", AS_TEXT_OR_NULL, FROM("Reservation") },
    { "wckey.wckey", AS_TEXT, FROM("WCKey") },
    { "comment.job", AS_TEXT_OR_NULL, FROM("Comment") },
    { "comment.administrator", AS_TEXT_OR_NULL, FROM("AdminComment") },
    { "working_directory", AS_TEXT, FROM("WorkDir") },
    { "array.job_id", AS_NUMBER, JOB(array_id) },
    { "array.task_id", AS_NUMBER_OR_NULL, JOB(array_index) },
    { "array.task", AS_TEXT_OR_NULL, JOB(folded_indexes) },
    { "array.limits.max.running.tasks", AS_NUMBER, JOB(throttle) },
    { "het.job_id", AS_NUMBER, JOB(het_id) },
    { "het.job_offset", AS_NUMBER_OR_NULL, JOB(het_offset) },
    { "state.current", AS_TEXT, IN(stint, Stint, state, cell_string) },
    { "state.reason", AS_TEXT, FROM("Reason") },
    { "kill_request_user", AS_TEXT_OR_NULL, JOB(canceller) },
    { "exit_code", .make = exit_code },
    { "derived_exit_code", .make = derived_exit_code },
    { "priority", AS_NUMBER, FROM("Priority") },
    { "time.submission", AS_DATE, FROM("Submit") },
    { "time.eligible", AS_DATE, FROM("Eligible") },
    { "time.start", AS_DATE, FROM("Start") },
    { "time.end", AS_DATE, FROM("End") },
    { "time.elapsed", AS_NUMBER, FROM("ElapsedRaw") },
    { "time.suspended", AS_NUMBER, FROM("Suspended") },
    { "time.limit", AS_MINUTES, IN(job, JobEntry, minutes, cell_u32_unless_0) },
    { "time.user", .make = user_time },
    { "time.system", .make = system_time },
    { "time.total", .make = total_time },
    { "nodes",
      AS_TEXT,
      { .render = cell_string, VIA(struct row, stint), .offset = offsetof(Stint, node_list), "None assigned" } },
    { "allocation_nodes", AS_NUMBER, FROM("AllocNodes") },
    { "constraints", AS_TEXT, FROM("Constraints") },
    { "required.CPUs", AS_NUMBER, FROM("ReqCPUS") },
    { "required.memory", AS_NUMBER, FROM("ReqMem") },
    { "tres.allocated", .make = given_tres },
    { "tres.requested", .make = asked_tres },
    { "steps", AS_LIST },

    /* What Muster lacks. */
    { "association.partition", AS_TEXT_OR_NULL },
    { "comment.system", AS_TEXT_OR_NULL },
    { "container", AS_TEXT_OR_NULL },
    { "flags", AS_LIST },
    { "mcs.label", AS_TEXT },
    { "reservation.id", AS_NUMBER },
    { "wckey.flags", AS_LIST },
    { 0 },
};

const struct schema history_job_schema = { "jobs", sacct_columns, job_members, true };

static const struct member step_members[] = {
    { "step.job_id", AS_NUMBER, IN(job, JobEntry, id, cell_u32) },
    { "step.id", .make = step_id },
    { "step.name", AS_TEXT, FROM("JobName") },
    { "step.het.component", AS_NUMBER_OR_NULL, JOB(het_offset) },
    { "state", AS_TEXT, FROM("State") },
    { "exit_code", .make = exit_code },
    { "time.start", AS_DATE, FROM("Start") },
    { "time.end", AS_DATE, FROM("End") },
    { "time.elapsed", AS_NUMBER, FROM("ElapsedRaw") },
    { "time.suspended", AS_NUMBER, FROM("Suspended") },
    { "time.user", .make = user_time },
    { "time.system", .make = system_time },
    { "time.total", .make = total_time },
    { "nodes.range", AS_TEXT, FROM("NodeList") },
    { "nodes.count", AS_NUMBER, FROM("AllocNodes") },
    { "nodes.list", .make = node_names },
    { "tasks.count", AS_NUMBER, FROM("NTasks") },
    { "task.distribution", AS_TEXT, FROM("Layout") },
    { "tres.allocated", .make = given_tres },
    { "tres.requested.max", .make = peak_usage },
    { "tres.requested.average", .make = mean_usage },
    { "tres.requested.total", .make = total_usage },

    /* What Muster lacks. */
    { "CPU.governor", AS_LIST },
    { "CPU.requested_frequency.max", AS_NUMBER_OR_NULL },
    { "CPU.requested_frequency.min", AS_NUMBER_OR_NULL },
    { "kill_request_user", AS_TEXT_OR_NULL },
    { "pid", AS_TEXT_OR_NULL },
    { "statistics.CPU.actual_frequency", AS_NUMBER },
    { "statistics.energy.consumed", AS_NUMBER },
    { "tres.consumed.average", AS_LIST },
    { "tres.consumed.max", AS_LIST },
    { "tres.consumed.min", AS_LIST },
    { "tres.consumed.total", AS_LIST },
    { "tres.requested.min", AS_LIST },
    { 0 },
};

const struct schema history_step_schema = { "steps", sacct_columns, step_members, true };
