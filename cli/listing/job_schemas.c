/* job_schemas.c - one row for each member of a job's JSON, and of a step's. */
#include "cli/listing/jobs.h"
#include "cli/listing/schemas.h"
#include "cli/listing/steps.h"

#include <stdlib.h>

static void array_index(struct cell *cell, const void *field)
{
    const ArrayPart *part = field;
    if (!part->is_folded)
        cell_set_number(cell, strtoul(part->indexes, NULL, 10));
}

static void folded_indexes(struct cell *cell, const void *field)
{
    const ArrayPart *part = field;
    if (part->is_folded)
        text_add(&cell->text, part->indexes);
    if (part->is_folded && part->throttle)
        text_printf(&cell->text, "%%%u", part->throttle);
}

static void billing(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    if (job->node_list)
        cell_set_number(cell, job->cpus);
}

static void memory_per_node(struct cell *cell, const void *field)
{
    const Resources *resources = field;
    if (resources->has_memory_per_node_mib && !resources->has_memory_per_gpu_mib)
        cell_set_number(cell, resources->memory_per_node_mib);
}

static void memory_per_cpu(struct cell *cell, const void *field)
{
    const Resources *resources = field;
    if (resources->has_memory_per_cpu_mib)
        cell_set_number(cell, resources->memory_per_cpu_mib);
}

static void sharing(struct cell *cell, const void *field)
{
    text_add(&cell->text, ((const Resources *)field)->exclusive ? "none" : "");
}

static void asked_tres(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    if (job->asked)
        job_cell_amounts(cell, job->asked);
    else
        job_cell_tres(cell, job);
}

static void given_tres(struct cell *cell, const void *row)
{
    if (((const JobRow *)row)->node_list)
        job_cell_tres(cell, row);
}

static json_t *niceness(const void *row)
{
    const Wishes *wishes = ((const JobRow *)row)->wishes;
    return json_integer(wishes ? wishes->nice : 0);
}

static json_t *gres_by_node(const void *row)
{
    const JobRow *job = row;
    json_t *list = json_array();
    for (size_t i = 0; i < job->n_shares; i++)
        if (job->shares[i]->gres)
            json_array_append_new(list, json_of_text(job->shares[i]->gres));
    return list;
}

static json_t *holdings(const void *row)
{
    const JobRow *job = row;
    if (!job->node_list)
        return NULL;
    json_t *nodes = json_array();
    for (ShareRow *const *share = job->shares; share && share < job->shares + job->n_shares; share++)
        json_array_append_new(nodes,
                              json_pack("{s:o, s:I, s:I, s:I, s:{}}", "nodename",
                                        json_of_text((*share)->node ? (*share)->node : ""), "cpus_used",
                                        (json_int_t)(*share)->cpus, "memory_used", (json_int_t)(*share)->memory_mib,
                                        "memory_allocated", (json_int_t)(*share)->memory_mib, "sockets"));
    return json_pack("{s:o, s:I, s:I, s:o}", "nodes", json_of_text(job->node_list), "allocated_cpus",
                     (json_int_t)job->cpus, "allocated_hosts", (json_int_t)job->nodes, "allocated_nodes", nodes);
}

#define OF(part, function)                                                                                             \
    {                                                                                                                  \
        .render = (function), VIA(JobRow, part)                                                                        \
    }
#define IN(part, type, member, function)                                                                               \
    {                                                                                                                  \
        .render = (function), VIA(JobRow, part), .offset = offsetof(type, member)                                      \
    }

static const struct member job_members[] = {
    { "job_id", AS_NUMBER, FROM("JobID") },
    { "name", AS_TEXT, FROM("Name") },
    { "cluster", AS_TEXT, FROM("Cluster") },
    { "user_id", AS_NUMBER, FROM("UserID") },
    { "user_name", AS_TEXT, FROM("UserName") },
    { "group_id", AS_NUMBER, FROM("GroupID") },
    { "group_name", AS_TEXT, FROM("GroupName") },
    { "account", AS_TEXT, FROM("Account") },
    { "qos", AS_TEXT, FROM("QOS") },
    { "partition", AS_TEXT, FROM("Partition") },
    { "resv_name", AS_TEXT, FROM("Reservation") },
    { "wckey", AS_TEXT, FROM("WCKey") },
    { "job_state", AS_TEXT, FROM("State") },
    { "state_reason", AS_TEXT, FROM("Reason") },
    { "state_description", AS_TEXT, FROM("Why") }, /* only if the row has it */
    { "dependency", AS_TEXT, FROM("Dependency") },
    { "priority", AS_NUMBER, FROM("PriorityLong") },
    { "nice", .make = niceness },
    { "exit_code", AS_NUMBER, FROM("exit_code") },
    { "derived_exit_code", AS_NUMBER, FROM("DerivedEC") },
    { "requeue", AS_FLAG, FROM("Requeue") },
    { "restart_cnt", AS_NUMBER, FROM("RestartCnt") },
    { "batch_flag", AS_FLAG, FROM("BatchFlag") },
    { "array_job_id", AS_NUMBER, IN(array, ArrayPart, id, cell_u32) },
    { "array_task_id", AS_NUMBER_OR_NULL, OF(array, array_index) },
    { "array_task_string", AS_TEXT, OF(array, folded_indexes) },
    { "array_max_tasks", AS_NUMBER, IN(array, ArrayPart, throttle, cell_u32) },
    { "het_job_id", AS_NUMBER, FROM("HetJobID") },
    { "het_job_id_set", AS_TEXT, FROM("HetJobIDSet") },
    { "het_job_offset", AS_NUMBER, FROM("HetJobOffset") },
    { "submit_time", AS_DATE, FROM("SubmitTime") },
    { "eligible_time", AS_DATE, FROM("EligibleTime") },
    { "accrue_time", AS_DATE, FROM("AccrueTime") },
    { "start_time", AS_DATE, FROM("StartTime") },
    { "end_time", AS_DATE, FROM("EndTimeLong") },
    { "deadline", AS_DATE, FROM("Deadline") },
    { "suspend_time", AS_DATE, FROM("SuspendTime") },
    { "pre_sus_time", AS_NUMBER, FROM("SecsPreSuspend") },
    { "last_sched_evaluation", AS_DATE, FROM("LastSchedEval") },
    { "time_limit", AS_MINUTES, FROM("TimeLimit") },
    { "time_minimum", AS_NUMBER, FROM("MinTime") },
    { "nodes", AS_TEXT, FROM("NodeList") },
    { "batch_host", AS_TEXT, FROM("BatchHost") },
    { "node_count", AS_NUMBER, FROM("NumNodes") },
    { "max_nodes", AS_NUMBER, IN(resources, Resources, max_nodes, cell_u32) },
    { "cpus", AS_NUMBER, FROM("NumCPUs") },
    { "tasks", AS_NUMBER, FROM("NumTasks") },
    { "tasks_per_node", AS_NUMBER, FROM("NTPerNode") },
    { "cpus_per_task", AS_NUMBER, FROM("cpus-per-task") },
    { "sockets_per_node", AS_NUMBER_OR_NULL, FROM("Sockets") },
    { "cores_per_socket", AS_NUMBER_OR_NULL, FROM("Cores") },
    { "tasks_per_socket", AS_NUMBER_OR_NULL, FROM("NTPerSocket") },
    { "tasks_per_core", AS_NUMBER_OR_NULL, FROM("NTPerCore") },
    { "threads_per_core", AS_NUMBER_OR_NULL, FROM("Threads") },
    { "minimum_cpus_per_node", AS_NUMBER, FROM("MinCpus") },
    { "memory_per_node", AS_NUMBER_OR_NULL, OF(resources, memory_per_node) },
    { "memory_per_cpu", AS_NUMBER_OR_NULL, OF(resources, memory_per_cpu) },
    { "minimum_tmp_disk_per_node", AS_NUMBER, FROM("MinTmpDisk") },
    { "shared", AS_TEXT_OR_NULL, OF(resources, sharing) },
    { "features", AS_TEXT, FROM("Feature") },
    { "prefer", AS_TEXT, FROM("Prefer") },
    { "required_nodes", AS_TEXT, FROM("ReqNodes") },
    { "excluded_nodes", AS_TEXT, FROM("ExcNodes") },
    { "licenses", AS_TEXT, FROM("Licenses") },
    { "cpus_per_tres", AS_TEXT, FROM("cpus-per-tres") },
    { "memory_per_tres", AS_TEXT, FROM("mem-per-tres") },
    { "tres_per_job", AS_TEXT, FROM("tres-per-job") },
    { "tres_per_node", AS_TEXT, FROM("tres-per-node") },
    { "tres_per_task", AS_TEXT, FROM("tres-per-task") },
    { "tres_req_str", AS_TEXT, { .render = asked_tres } },
    { "tres_alloc_str", AS_TEXT, { .render = given_tres } },
    { "billable_tres", AS_NUMBER_OR_NULL, { .render = billing } },
    { "gres_detail", .make = gres_by_node },
    { "job_resources", .make = holdings },
    { "command", AS_TEXT, FROM("Command") },
    { "current_working_directory", AS_TEXT, FROM("WorkDir") },
    { "standard_input", AS_TEXT, FROM("StdIn") },
    { "standard_output", AS_TEXT, FROM("StdOut") },
    { "standard_error", AS_TEXT, FROM("StdErr") },
    { "comment", AS_TEXT, FROM("Comment") },
    { "admin_comment", AS_TEXT, FROM("admin_comment") },

    /* What Muster lacks. */
    { "association_id", AS_NUMBER },
    { "batch_features", AS_TEXT },
    { "burst_buffer", AS_TEXT },
    { "burst_buffer_state", AS_TEXT },
    { "cluster_features", AS_TEXT },
    { "container", AS_TEXT },
    { "contiguous", AS_FLAG },
    { "core_spec", AS_NUMBER_OR_NULL },
    { "cpu_frequency_governor", AS_NUMBER_OR_NULL },
    { "cpu_frequency_maximum", AS_NUMBER_OR_NULL },
    { "cpu_frequency_minimum", AS_NUMBER_OR_NULL },
    { "delay_boot", AS_NUMBER },
    { "federation_origin", AS_TEXT },
    { "federation_siblings_active", AS_TEXT },
    { "federation_siblings_viable", AS_TEXT },
    { "flags", AS_LIST },
    { "max_cpus", AS_NUMBER },
    { "mcs_label", AS_TEXT },
    { "preempt_time", AS_NUMBER },
    { "profile", AS_NUMBER_OR_NULL },
    { "reboot", AS_FLAG },
    { "resize_time", AS_NUMBER },
    { "show_flags", AS_LIST },
    { "sockets_per_board", AS_NUMBER },
    { "system_comment", AS_TEXT },
    { "tasks_per_board", AS_NUMBER },
    { "thread_spec", AS_NUMBER_OR_NULL },
    { "tres_bind", AS_TEXT },
    { "tres_freq", AS_TEXT },
    { "tres_per_socket", AS_TEXT },
    { 0 },
};

const struct schema job_schema = { "jobs", job_columns, job_members };

/* That version has no running steps. These follow the jobs where they can. */
static const struct member step_members[] = {
    { "id", AS_TEXT, FROM("StepID") },
    { "job_id", AS_NUMBER, FROM("JobID") },
    { "array_job_id", AS_NUMBER, FROM("ArrayJobID") },
    { "array_task_id", AS_NUMBER_OR_NULL, FROM("ArrayTaskID") },
    { "name", AS_TEXT, FROM("StepName") },
    { "cluster", AS_TEXT, FROM("Cluster") },
    { "user_id", AS_NUMBER, FROM("UserID") },
    { "user_name", AS_TEXT, FROM("UserName") },
    { "partition", AS_TEXT, FROM("Partition") },
    { "state", AS_TEXT, FROM("StepState") },
    { "start_time", AS_DATE, FROM("StartTime") },
    { "time_limit", AS_MINUTES, FROM("TimeLimit") },
    { "nodes", AS_TEXT, FROM("Nodes") },
    { "node_count", AS_NUMBER, FROM("NumNodes") },
    { "cpus", AS_NUMBER, FROM("NumCPUs") },
    { "tasks", AS_NUMBER, FROM("NumTasks") },
    { "task_distribution", AS_TEXT, FROM("Dist") },
    { "tres_alloc_str", AS_TEXT, FROM("tres-alloc") },
    { "srun_host", AS_TEXT, FROM("SrunHost") },
    { 0 },
};

const struct schema step_schema = { "steps", step_columns, step_members };
