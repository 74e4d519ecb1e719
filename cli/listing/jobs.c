/* jobs.c - one row for each thing that can be shown of a job. */
#include "cli/listing/jobs.h"

#include "cli/wishes.h"
#include "common/base/files.h"
#include "common/base/pattern.h"
#include "common/base/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

static const char *const state_codes[] = {
    [JOB_STATE__PENDING] = "PD",   [JOB_STATE__RUNNING] = "R",         [JOB_STATE__COMPLETING] = "CG",
    [JOB_STATE__COMPLETED] = "CD", [JOB_STATE__FAILED] = "F",          [JOB_STATE__CANCELLED] = "CA",
    [JOB_STATE__TIMEOUT] = "TO",   [JOB_STATE__NODE_FAIL] = "NF",      [JOB_STATE__SUSPENDED] = "S",
    [JOB_STATE__DEADLINE] = "DL",  [JOB_STATE__OUT_OF_MEMORY] = "OOM",
};

static void state_long(struct cell *cell, const void *field)
{
    const char *name = enum_name(&job_state__descriptor, *(const JobState *)field);
    text_add(&cell->text, name ? name : "?");
}

const char *job_state_code(JobState state)
{
    return (size_t)state < COUNT_OF(state_codes) ? state_codes[state] : NULL;
}

static void state_short(struct cell *cell, const void *field)
{
    const char *code = job_state_code(*(const JobState *)field);
    text_add(&cell->text, code ? code : "?");
}

static void array_indexes(struct cell *cell, const ArrayPart *part)
{
    text_add(&cell->text, part->indexes);
    if (part->is_folded && part->throttle)
        text_printf(&cell->text, "%%%u", part->throttle);
}

/* Sorts as the array's id, and then as its first index. */
void job_cell_id(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    const ArrayPart *part = job->array;
    uint64_t id = part ? part->id : job->id;
    cell_set(cell, format_number(id).text, id << 32 | (part ? strtoul(part->indexes, NULL, 10) : 0));
    if (job->het) {
        text_truncate(&cell->text, 0);
        text_printf(&cell->text, "%u+%u", job->het->id, job->id - job->het->id);
    }
    if (!part)
        return;
    text_add(&cell->text, part->is_folded ? "_[" : "_");
    array_indexes(cell, part);
    text_add(&cell->text, part->is_folded ? "]" : "");
}

static void array_id(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    cell_set_number(cell, job->array ? job->array->id : job->id);
}

static void task_id(struct cell *cell, const void *row)
{
    const ArrayPart *part = ((const JobRow *)row)->array;
    cell_set(cell, "", part ? strtoul(part->indexes, NULL, 10) : UINT64_MAX);
    if (part)
        array_indexes(cell, part);
}

static void array_keys(struct cell *cell, const void *row)
{
    const ArrayPart *part = ((const JobRow *)row)->array;
    if (!part)
        return;
    text_printf(&cell->text, "ArrayJobId=%u ArrayTaskId=", part->id);
    array_indexes(cell, part);
    if (part->throttle)
        text_printf(&cell->text, " ArrayTaskThrottle=%u", part->throttle);
    text_add(&cell->text, " ");
}

static void het_id(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    if (job->het)
        cell_set_number(cell, job->het->id);
}

static void het_offset(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    if (job->het)
        cell_set_number(cell, job->id - job->het->id);
}

static void het_ids(struct cell *cell, const void *row)
{
    const HetPart *het = ((const JobRow *)row)->het;
    if (het)
        text_printf(&cell->text, "%u-%u", het->id, het->id + het->size - 1);
}

static void het_keys(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    if (job->het)
        text_printf(&cell->text, "HetJobId=%u HetJobOffset=%u ", job->het->id, job->id - job->het->id);
}

static void nodes_or_reason(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    bool has_failed = job->state == JOB_STATE__FAILED || job->state == JOB_STATE__TIMEOUT;
    if (job->node_list && !has_failed) {
        text_add(&cell->text, job->node_list);
        return;
    }
    text_add(&cell->text, "(");
    text_add(&cell->text, job->reason);
    text_add(&cell->text, ")");
}

static void elapsed_short(struct cell *cell, const void *field)
{
    int64_t elapsed_ms = *(const int64_t *)field;
    cell_set(cell, format_duration_short(elapsed_ms / 1000).text, (uint64_t)elapsed_ms);
}

static void elapsed_long(struct cell *cell, const void *field)
{
    text_add(&cell->text, format_duration(*(const int64_t *)field / 1000).text);
}

static void time_left(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    int64_t seconds = MAX(job->resources->minutes * INT64_C(60) - job->elapsed_ms / 1000, 0);
    cell_set(cell, job->resources->minutes == MINUTES_UNLIMITED ? "UNLIMITED" : format_duration_short(seconds).text,
             (uint64_t)seconds);
}

static const Wishes *wishes_of(const JobRow *job)
{
    static const Wishes none = WISHES__INIT;
    return job->wishes ? job->wishes : &none;
}

/* Or when it may, at the earliest. */
static void start_time(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    bool is_deferred = job->state == JOB_STATE__PENDING && !job->eligible_ms;
    cell_date(cell, job->has_expected_start_ms ? &job->expected_start_ms
                    : is_deferred              ? &wishes_of(job)->begin_ms
                                               : &job->start_ms);
}

static void eligible_time(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    cell_date(cell, job->eligible_ms ? &job->eligible_ms : &wishes_of(job)->begin_ms);
}

static void deadline(struct cell *cell, const void *row)
{
    cell_date(cell, &wishes_of(row)->deadline_ms);
}

static void niceness(struct cell *cell, const void *row)
{
    int32_t amount = wishes_of(row)->nice;
    cell_set(cell, "", (uint64_t)((int64_t)amount - INT32_MIN));
    text_printf(&cell->text, "%d", amount);
}

static void least_time(struct cell *cell, const void *field)
{
    if (*(const uint32_t *)field)
        cell_limit(cell, field);
}

/* Slurm writes each item of such a list as "gres:gpu:2". */
static void add_gres(struct cell *cell, const char *list, const char *prefix)
{
    AUTO_STRINGS struct strings items = { 0 };
    strings_split(&items, list && strcasecmp(list, "none") != 0 ? list : "", ",");
    for (size_t i = 0; i < items.count; i++)
        text_printf(&cell->text, "%s%s%s", cell->text.length ? "," : "",
                    starts_with(items.items[i], "gres") ? "" : prefix, items.items[i]);
}

static void gpu_list(struct cell *cell, const void *field)
{
    add_gres(cell, *(const char *const *)field, "gres:gpu:");
}

static void gres_per_node(struct cell *cell, const void *field)
{
    const Resources *resources = field;
    gpu_list(cell, &resources->gpus_per_node);
    add_gres(cell, resources->gres, "gres:");
}

static void cpus_per_gpu(struct cell *cell, const void *field)
{
    if (*(const uint32_t *)field)
        text_printf(&cell->text, "gres:gpu:%u", *(const uint32_t *)field);
}

static void memory_per_gpu(struct cell *cell, const void *field)
{
    if (*(const uint64_t *)field)
        text_printf(&cell->text, "gres:gpu:%" PRIu64, *(const uint64_t *)field);
}

/* Or when it will end, at the latest. */
static void end_time(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    int64_t end_ms = job->end_ms;
    if (!end_ms && job->start_ms && job->resources->minutes != MINUTES_UNLIMITED)
        end_ms = job->start_ms + job->suspended_for_ms + job->resources->minutes * INT64_C(60000);
    cell_date(cell, &end_ms);
}

static void memory_amount(struct cell *cell, const void *field)
{
    const Resources *resources = field;
    uint64_t mib = resources->has_memory_per_cpu_mib ? resources->memory_per_cpu_mib : resources->memory_per_node_mib;
    cell_set(cell, mib ? format_memory(mib).text : "0", mib);
}

static void memory_unit(struct cell *cell, const void *field)
{
    text_add(&cell->text, ((const Resources *)field)->has_memory_per_cpu_mib ? "CPU" : "Node");
}

static void min_cpus(struct cell *cell, const void *field)
{
    const Resources *resources = field;
    cell_set_number(
        cell, MAX((uint64_t)resources->cpus_per_task * MAX(resources->tasks_per_node, 1), resources->min_node_cpus));
}

static void tmp_amount(struct cell *cell, const void *field)
{
    uint64_t mib = *(const uint64_t *)field;
    cell_set(cell, mib ? format_memory(mib).text : "0", mib);
}

static void node_range(struct cell *cell, const void *field)
{
    const JobRow *job = field;
    cell_set_number(cell, job->nodes);
    if (job->state == JOB_STATE__PENDING && job->resources->max_nodes > job->nodes)
        text_printf(&cell->text, "-%u", job->resources->max_nodes);
}

static void sharing(struct cell *cell, const void *field)
{
    text_add(&cell->text, ((const Resources *)field)->exclusive ? "NO" : "OK");
}

static void priority_share(struct cell *cell, const void *field)
{
    uint32_t priority = *(const uint32_t *)field;
    cell_set(cell, "", priority);
    text_printf(&cell->text, "%.14f", priority / (double)UINT32_MAX);
}

static void exit_pair(struct cell *cell, const void *field)
{
    const Exit *exit = field;
    text_printf(&cell->text, "%u:%u", exit->code, exit->signal);
}

static void tres(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    text_printf(&cell->text, "cpu=%" PRIu64, job->cpus);
    if (job->memory_mib)
        text_printf(&cell->text, ",mem=%s", format_memory(job->memory_mib).text);
    text_printf(&cell->text, ",node=%u,billing=%" PRIu64, job->nodes, job->cpus);
    cell_add_tres(cell, job->gres);
}

static void why(struct cell *cell, const void *field)
{
    AUTO_STRINGS struct strings lines = { 0 };
    const char *text = *(const char *const *)field;
    strings_split(&lines, text ? text : "", "\n");
    for (size_t i = 0; i < lines.count; i++)
        text_printf(&cell->text, "%s%s", i ? "; " : "", lines.items[i]);
}

static const Setup *setup_of(const JobRow *job, struct arena *arena)
{
    const Setup *setup = message_unpack(&setup__descriptor, job->setup, arena);
    return setup ? setup : message_new(&setup__descriptor, arena);
}

#define SETUP_STRING(function, member)                                                                                 \
    static void function(struct cell *cell, const void *row)                                                           \
    {                                                                                                                  \
        AUTO_ARENA struct arena arena = { 0 };                                                                         \
        cell_string(cell, &setup_of(row, &arena)->member);                                                             \
    }
SETUP_STRING(folder, folder)
SETUP_STRING(comment, comment)
SETUP_STRING(admin_comment, admin_comment)
SETUP_STRING(wckey, wckey)
SETUP_STRING(submit_host, submit_host)

static void mail_keys(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_TEXT struct text events = { 0 };
    wishes_describe_mail(wishes_of(job)->mail, &events);
    if (!events.length)
        return;
    const char *address = setup_of(job, &arena)->mail_user;
    text_printf(&cell->text, "MailUser=%s", address ? address : "");
    if (!address)
        cell_user(cell, &job->uid);
    text_printf(&cell->text, " MailType=%s", events.data);
}

static void command(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    AUTO_ARENA struct arena arena = { 0 };
    const Setup *setup = setup_of(job, &arena);
    if (!setup->n_arguments)
        return;
    bool is_script = job->batch && setup->submit_folder;
    text_add(&cell->text, is_script ? arena_take(&arena, path_join(setup->submit_folder, setup->arguments[0]))
                                    : setup->arguments[0]);
}

static void stream_file(struct cell *cell, const JobRow *job, int stream)
{
    AUTO_ARENA struct arena arena = { 0 };
    const Setup *setup = setup_of(job, &arena);
    if (!job->batch || !setup->folder)
        return;
    struct cell user = { 0 };
    cell_user(&user, &job->uid);
    const struct pattern_facts facts = {
        .job = job->id,
        .array = job->array ? job->array->id : 0,
        .index =
            job->array && !job->array->is_folded ? (uint32_t)strtoul(job->array->indexes, NULL, 10) : PATTERN_NO_INDEX,
        .step = "batch",
        .job_name = job->name,
        .user = arena_take(&arena, text_take(&user.text)),
        .node = job->batch_host,
    };
    const char *output = setup->output ? setup->output : pattern_default_output(&facts);
    const char *patterns[] = { setup->input ? setup->input : "/dev/null", output,
                               setup->errors ? setup->errors : output };
    text_add(&cell->text, arena_take(&arena, pattern_expand(patterns[stream], setup->folder, &facts)));
}

static void input_file(struct cell *cell, const void *row)
{
    stream_file(cell, row, STDIN_FILENO);
}

static void output_file(struct cell *cell, const void *row)
{
    stream_file(cell, row, STDOUT_FILENO);
}

static void error_file(struct cell *cell, const void *row)
{
    stream_file(cell, row, STDERR_FILENO);
}

#define JOB(member) .offset = offsetof(JobRow, member)
#define ASKED(member) VIA(JobRow, resources), .offset = offsetof(Resources, member)

const struct column job_columns[] = {
    { 'i', "JobArrayID", "JOBID", job_cell_id },
    { 'A', "JobID", "JOBID", cell_u32, JOB(id) },
    { 'F', "ArrayJobID", "ARRAY_JOB_ID", array_id },
    { 'K', "ArrayTaskID", "ARRAY_TASK_ID", task_id, .fixed = "N/A" },
    { 0, "ArrayKeys", "ARRAY_KEYS", array_keys },
    { 0, "HetJobID", "HET_JOB_ID", het_id, .fixed = "N/A" },
    { 0, "HetJobOffset", "HET_JOB_OFFSET", het_offset, .fixed = "N/A" },
    { 0, "HetJobIDSet", "HET_JOB_ID_SET", het_ids, .fixed = "N/A" },
    { 0, "HetKeys", "HET_KEYS", het_keys },
    { 'j', "Name", "NAME", cell_string, JOB(name) },
    { 'u', "UserName", "USER", cell_user, JOB(uid) },
    { 'U', "UserID", "UID", cell_u32, JOB(uid) },
    { 'g', "GroupName", "GROUP", cell_group, JOB(gid) },
    { 'G', "GroupID", "GROUP", cell_u32, JOB(gid) },
    { 'T', "State", "STATE", state_long, JOB(state) },
    { 't', "StateCompact", "ST", state_short, JOB(state) },
    { 'r', "Reason", "REASON", cell_string, JOB(reason) },
    { 'R', "ReasonList", "NODELIST(REASON)", nodes_or_reason },
    { 0, "Why", "WHY", why, JOB(why), .traits = NEEDS_WHY },
    { 'E', "Dependency", "DEPENDENCY", cell_string, JOB(dependency), "(null)" },
    { 'Q', "PriorityLong", "PRIORITY", cell_u32, JOB(priority) },
    { 'p', "Priority", "PRIORITY", priority_share, JOB(priority) },
    { 'P', "Partition", "PARTITION", cell_string, ASKED(partition) },
    { 'N', "NodeList", "NODELIST", cell_string, JOB(node_list), .traits = IS_HOST_LIST },
    { 'B', "BatchHost", "EXEC_HOST", cell_string, JOB(batch_host), "n/a" },
    { 'D', "NumNodes", "NODES", cell_u32, JOB(nodes) },
    { 0, "NodeRange", "NODES", node_range },
    { 'C', "NumCPUs", "CPUS", cell_u64, JOB(cpus) },
    { 0, "NumTasks", "TASKS", cell_u64, JOB(tasks) },
    { 0, "cpus-per-task", "CPUS_PER_TASK", cell_u32, ASKED(cpus_per_task) },
    { 'c', "MinCpus", "MIN_CPUS", min_cpus, VIA(JobRow, resources) },
    { 'm', "MinMemory", "MIN_MEMORY", memory_amount, VIA(JobRow, resources) },
    { 0, "MemoryPer", "MEMORY_PER", memory_unit, VIA(JobRow, resources) },
    { 0, "tres-alloc", "TRES_ALLOC", tres },
    { 'f', "Feature", "FEATURES", cell_string, ASKED(constraint), "(null)" },
    { 0, "Prefer", "PREFER", cell_string, ASKED(prefer), "(null)" },
    { 'a', "Account", "ACCOUNT", cell_string, ASKED(account), "(null)" },
    { 'q', "QOS", "QOS", cell_string, ASKED(qos), "(null)" },
    { 'W', "Licenses", "LICENSES", cell_string, ASKED(licenses), "(null)" },
    { 'b', "tres-per-node", "TRES_PER_NODE", gres_per_node, VIA(JobRow, resources), .fixed = "N/A" },
    { 0, "tres-per-job", "TRES_PER_JOB", gpu_list, ASKED(gpus), "N/A" },
    { 0, "tres-per-task", "TRES_PER_TASK", gpu_list, ASKED(gpus_per_task), "N/A" },
    { 0, "cpus-per-tres", "CPUS_PER_TRES", cpus_per_gpu, ASKED(cpus_per_gpu), "N/A" },
    { 0, "mem-per-tres", "MEM_PER_TRES", memory_per_gpu, ASKED(memory_per_gpu_mib), "N/A" },
    { 'n', "ReqNodes", "REQ_NODES", cell_string, ASKED(required_nodes) },
    { 'x', "ExcNodes", "EXC_NODES", cell_string, ASKED(excluded_nodes) },
    { 0, "ReqNodeList", "REQ_NODES", cell_string, ASKED(required_nodes), "(null)" },
    { 0, "ExcNodeList", "EXC_NODES", cell_string, ASKED(excluded_nodes), "(null)" },
    { 'h', "OverSubscribe", "OVER_SUBSCRIBE", sharing, VIA(JobRow, resources) },
    { 'M', "TimeUsed", "TIME", elapsed_short, JOB(elapsed_ms), .traits = NEVER_CUT },
    { 0, "RunTime", "RUN_TIME", elapsed_long, JOB(elapsed_ms) },
    { 'l', "TimeLimit", "TIME_LIMIT", cell_limit_short, ASKED(minutes), .traits = NEVER_CUT },
    { 0, "TimeLimitLong", "TIME_LIMIT", cell_limit, ASKED(minutes) },
    { 'L', "TimeLeft", "TIME_LEFT", time_left, .traits = NEVER_CUT },
    { 'V', "SubmitTime", "SUBMIT_TIME", cell_date, JOB(submit_ms) },
    { 0, "EligibleTime", "ELIGIBLE_TIME", eligible_time, .fixed = "Unknown" },
    { 'S', "StartTime", "START_TIME", start_time, .fixed = "N/A", .traits = NEEDS_START },
    { 'Y', "SchedNodes", "SCHEDNODES", cell_string, JOB(expected_nodes), "(null)", .traits = NEEDS_START },
    { 0, "StartTimeLong", "START_TIME", start_time, .fixed = "Unknown" },
    { 'e', "EndTime", "END_TIME", end_time, .fixed = "N/A" },
    { 0, "EndTimeLong", "END_TIME", end_time, .fixed = "Unknown" },
    { 0, "TimeMin", "TIME_MIN", least_time, ASKED(min_minutes), "N/A" },
    { 0, "Deadline", "DEADLINE", deadline, .fixed = "N/A" },
    { 0, "SuspendTime", "SUSPEND_TIME", cell_date, JOB(suspend_ms), "None" },
    { 'y', "Nice", "NICE", niceness },
    { 0, "MailKeys", "MAIL_KEYS", mail_keys, .traits = NEEDS_SETUP },
    { 0, "exit_code", "EXIT_CODE", exit_pair, VIA(JobRow, exit) },
    { 0, "Requeue", "REQUEUE", cell_bit, JOB(requeue) },
    { 0, "RestartCnt", "RESTART_COUNT", cell_u32, JOB(attempt) },
    { 0, "BatchFlag", "BATCH_FLAG", cell_bit, JOB(batch) },
    { 'o', "Command", "COMMAND", command, .fixed = "(null)", .traits = NEEDS_SETUP },
    { 'Z', "WorkDir", "WORK_DIR", folder, .traits = NEEDS_SETUP },
    { 'k', "Comment", "COMMENT", comment, .fixed = "(null)", .traits = NEEDS_SETUP },
    { 0, "AllocNodes", "ALLOC_NODES", submit_host, .traits = NEEDS_SETUP },
    { 0, "StdIn", "STDIN", input_file, .fixed = "N/A", .traits = NEEDS_SETUP },
    { 0, "StdOut", "STDOUT", output_file, .fixed = "N/A", .traits = NEEDS_SETUP },
    { 0, "StdErr", "STDERR", error_file, .fixed = "N/A", .traits = NEEDS_SETUP },
    { 'v', "Reservation", "RESERVATION", cell_string, ASKED(reservation), "(null)" },
    { 0, "admin_comment", "ADMIN_COMMENT", admin_comment, .fixed = "(null)", .traits = NEEDS_SETUP },
    { 'w', "WCKey", "WCKEY", wckey, .fixed = "(null)", .traits = NEEDS_SETUP },
    { 'd', "MinTmpDisk", "MIN_TMP_DISK", tmp_amount, ASKED(tmp_mib) },
    { 0 },
};
