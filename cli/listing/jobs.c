/* jobs.c - one row for each thing that can be shown of a job. */
#include "cli/listing/jobs.h"

#include "cli/job_state.h"
#include "cli/listing/job_setup.h"
#include "common/base/clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

static void state_long(struct cell *cell, const void *field)
{
    const char *name = enum_name(&job_state__descriptor, *(const JobState *)field);
    text_add(&cell->text, name ? name : "?");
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

/* Or when it may, at the earliest; or 0. */
static int64_t start_ms_of(const JobRow *job)
{
    bool is_deferred = job->state == JOB_STATE__PENDING && !job->eligible_ms;
    return job->has_expected_start_ms ? job->expected_start_ms : is_deferred ? wishes_of(job)->begin_ms : job->start_ms;
}

static void start_time(struct cell *cell, const void *row)
{
    cell_date(cell, &(int64_t){ start_ms_of(row) });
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
    int64_t start_ms = start_ms_of(job), end_ms = job->end_ms;
    if (!end_ms && start_ms && job->resources->minutes != MINUTES_UNLIMITED)
        end_ms = start_ms + job->suspended_for_ms + job->resources->minutes * INT64_C(60000);
    cell_date(cell, &end_ms);
}

/* In a column, it sorts first while it is not known. */
static void end_or_none(struct cell *cell, const void *row)
{
    end_time(cell, row);
    if (!cell->text.length && ((const JobRow *)row)->start_ms)
        text_add(&cell->text, "NONE");
    else if (!cell->text.length)
        cell->rank = 0;
}

static void pending_seconds(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    int64_t until_ms = job->start_ms ? job->start_ms : job->end_ms ? job->end_ms : clock_wall_ms();
    cell_set_number(cell, (uint64_t)MAX(until_ms / 1000 - job->submit_ms / 1000, 0));
}

/* The scheduler has no rounds that look at every job. These are the two moments at which it is sure to. */
static void last_look(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    cell_date(cell, job->start_ms ? &job->start_ms : &job->submit_ms);
}

/* What it had run for when it was suspended. */
static void seconds_before_suspension(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    cell_set_number(cell, job->suspend_ms ? (uint64_t)job->elapsed_ms / 1000 : 0);
}

static void mebibytes(struct cell *cell, const void *field)
{
    uint64_t mib = *(const uint64_t *)field;
    cell_set(cell, manner_memory(&cell->manner, mib, 'M').text, mib);
}

static void memory_amount(struct cell *cell, const void *field)
{
    const Resources *resources = field;
    mebibytes(cell,
              resources->has_memory_per_cpu_mib ? &resources->memory_per_cpu_mib : &resources->memory_per_node_mib);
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

static void max_nodes(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    cell_set_number(cell, job->node_list ? job->nodes : MAX(job->nodes, job->resources->max_nodes));
}

static void topology(struct cell *cell, const void *field)
{
    const Resources *asked = field;
    const uint32_t levels[] = { asked->min_sockets, asked->min_socket_cores, asked->threads_per_core };
    cell_set(cell, "", (uint64_t)levels[0] << 40 | (uint64_t)levels[1] << 20 | levels[2]);
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        text_add_item(&cell->text, ":", levels[i] ? format_number(levels[i]).text : "*");
}

static void node_range(struct cell *cell, const void *field)
{
    const JobRow *job = field;
    cell_set_number(cell, job->nodes);
    if (job->state == JOB_STATE__PENDING && job->resources->max_nodes >= job->nodes)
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

/* As wait() gives it. */
static void wait_status(struct cell *cell, const void *field)
{
    const Exit *exit = field;
    cell_set_number(cell, exit->signal ? exit->signal : (uint64_t)exit->code << 8);
}

void job_cell_amounts(struct cell *cell, const void *allotment)
{
    const Allotment *amounts = allotment;
    text_printf(&cell->text, "cpu=%" PRIu64, amounts->cpus);
    if (amounts->memory_mib)
        text_printf(&cell->text, ",mem=%s", manner_memory(&(struct manner){ 0 }, amounts->memory_mib, 'M').text);
    text_printf(&cell->text, ",node=%u,billing=%" PRIu64, amounts->nodes, amounts->cpus);
    cell_add_tres(cell, amounts->gres);
}

void job_cell_tres(struct cell *cell, const void *row)
{
    const JobRow *job = row;
    job_cell_amounts(
        cell, &(Allotment){ .nodes = job->nodes, .cpus = job->cpus, .memory_mib = job->memory_mib, .gres = job->gres });
}

static void why(struct cell *cell, const void *field)
{
    AUTO_STRINGS struct strings lines = { 0 };
    const char *text = *(const char *const *)field;
    strings_split(&lines, text ? text : "", "\n");
    for (size_t i = 0; i < lines.count; i++)
        text_add_item(&cell->text, "; ", lines.items[i]);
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
    { 0, "PackJobID", "HET_JOB_ID", het_id, .fixed = "N/A" },
    { 0, "PackJobOffset", "HET_JOB_OFFSET", het_offset, .fixed = "N/A" },
    { 0, "PackJobIDSet", "HET_JOB_ID_SET", het_ids, .fixed = "N/A" },
    { 0, "Cluster", "CLUSTER", cell_cluster },
    { 'j', "Name", "NAME", cell_string, JOB(name), .traits = IS_FREE_TEXT },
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
    { 0, "MaxNodes", "MAX_NODES", max_nodes },
    { 0, "MaxCPUs", "MAX_CPUS", cell_u64, JOB(cpus) },
    { 0, "NTPerNode", "NTASKS_PER_NODE", cell_u32, ASKED(tasks_per_node) },
    { 'J', "Threads", "THREADS_PER_CORE", cell_u32_unless_0, ASKED(threads_per_core), "*" },
    { 'I', "Cores", "CORES_PER_SOCKET", cell_u32_unless_0, ASKED(min_socket_cores), "*" },
    { 'H', "Sockets", "SOCKETS_PER_NODE", cell_u32_unless_0, ASKED(min_sockets), "*" },
    { 'z', "SCT", "S:C:T", topology, VIA(JobRow, resources) },
    { 0, "NTPerCore", "NTASKS_PER_CORE", cell_u32_unless_0, ASKED(tasks_per_core), "*", ONLY_IN_BRACES },
    { 0, "NTPerCore", "NTASKS_PER_CORE", cell_u32_unless_0, ASKED(tasks_per_core), "N/A" },
    { 0, "NTPerSocket", "NTASKS_PER_SOCKET", cell_u32_unless_0, ASKED(tasks_per_socket), "*", ONLY_IN_BRACES },
    { 0, "NTPerSocket", "NTASKS_PER_SOCKET", cell_u32_unless_0, ASKED(tasks_per_socket), "N/A" },
    { 0, "NumTasks", "TASKS", cell_u64, JOB(tasks) },
    { 0, "cpus-per-task", "CPUS_PER_TASK", cell_u32, ASKED(cpus_per_task) },
    { 'c', "MinCpus", "MIN_CPUS", min_cpus, VIA(JobRow, resources) },
    { 'm', "MinMemory", "MIN_MEMORY", memory_amount, VIA(JobRow, resources) },
    { 0, "MemoryPer", "MEMORY_PER", memory_unit, VIA(JobRow, resources) },
    { 0, "tres-alloc", "TRES_ALLOC", job_cell_tres },
    { 0, "tres", "TRES_ALLOC", job_cell_tres },
    { 'f', "Feature", "FEATURES", cell_string, ASKED(constraint), "(null)" },
    { 0, "Prefer", "PREFER", cell_string, ASKED(prefer), "(null)" },
    { 'a', "Account", "ACCOUNT", cell_string, ASKED(account), "(null)", .traits = IS_FREE_TEXT },
    { 'q', "QOS", "QOS", cell_string, ASKED(qos), "(null)", .traits = IS_FREE_TEXT },
    { 'W', "Licenses", "LICENSES", cell_string, ASKED(licenses), "(null)", .traits = IS_FREE_TEXT },
    { 'b', "tres-per-node", "TRES_PER_NODE", gres_per_node, VIA(JobRow, resources), .fixed = "N/A" },
    { 0, "Gres", "TRES_PER_NODE", gres_per_node, VIA(JobRow, resources), .fixed = "N/A" },
    { 0, "JobGres", "JOB_GRES", cell_string, JOB(gres), "(null)" },
    { 0, "tres-per-job", "TRES_PER_JOB", gpu_list, ASKED(gpus), "N/A" },
    { 0, "tres-per-task", "TRES_PER_TASK", gpu_list, ASKED(gpus_per_task), "N/A" },
    { 0, "cpus-per-tres", "CPUS_PER_TRES", cpus_per_gpu, ASKED(cpus_per_gpu), "N/A" },
    { 0, "mem-per-tres", "MEM_PER_TRES", memory_per_gpu, ASKED(memory_per_gpu_mib), "N/A" },
    { 'n', "ReqNodes", "REQ_NODES", cell_string, ASKED(required_nodes) },
    { 'x', "ExcNodes", "EXC_NODES", cell_string, ASKED(excluded_nodes) },
    { 0, "ReqNodeList", "REQ_NODES", cell_string, ASKED(required_nodes), "(null)" },
    { 0, "ExcNodeList", "EXC_NODES", cell_string, ASKED(excluded_nodes), "(null)" },
    { 'h', "OverSubscribe", "OVER_SUBSCRIBE", sharing, VIA(JobRow, resources) },
    { 'M', "TimeUsed", "TIME", cell_elapsed_short, JOB(elapsed_ms), .traits = NEVER_CUT },
    { 0, "RunTime", "RUN_TIME", elapsed_long, JOB(elapsed_ms) },
    { 'l', "TimeLimit", "TIME_LIMIT", cell_limit_short, ASKED(minutes), .traits = NEVER_CUT },
    { 0, "TimeLimitLong", "TIME_LIMIT", cell_limit, ASKED(minutes) },
    { 'L', "TimeLeft", "TIME_LEFT", time_left, .traits = NEVER_CUT },
    { 'V', "SubmitTime", "SUBMIT_TIME", cell_date, JOB(submit_ms) },
    { 0, "EligibleTime", "ELIGIBLE_TIME", eligible_time, .fixed = "Unknown", .traits = ONLY_IN_BRACES },
    { 0, "EligibleTime", "ELIGIBLE_TIME", eligible_time, .fixed = "N/A" },
    { 0, "AccrueTime", "ACCRUE_TIME", cell_date, JOB(eligible_ms), "Unknown", ONLY_IN_BRACES },
    { 0, "AccrueTime", "ACCRUE_TIME", cell_date, JOB(eligible_ms), "N/A" },
    { 0, "PendingTime", "PENDING_TIME", pending_seconds },
    { 0, "LastSchedEval", "LAST_SCHED_EVAL", last_look },
    { 0, "SecsPreSuspend", "SECS_PRE_SUSPEND", seconds_before_suspension },
    { 0, "MinTime", "TIME_MIN", cell_limit_short, ASKED(min_minutes), .traits = NEVER_CUT },
    { 'S', "StartTime", "START_TIME", start_time, .fixed = "N/A", .traits = NEEDS_START },
    { 'Y', "SchedNodes", "SCHEDNODES", cell_string, JOB(expected_nodes), "(null)", .traits = NEEDS_START },
    { 0, "StartTimeLong", "START_TIME", start_time, .fixed = "Unknown" },
    { 'e', "EndTime", "END_TIME", end_or_none, .fixed = "N/A", .traits = NEEDS_START },
    { 0, "EndTimeLong", "END_TIME", end_time, .fixed = "Unknown" },
    { 0, "TimeMin", "TIME_MIN", cell_limit_unless_0, ASKED(min_minutes), "N/A" },
    { 0, "Deadline", "DEADLINE", deadline, .fixed = "N/A" },
    { 0, "SuspendTime", "SUSPEND_TIME", cell_date, JOB(suspend_ms), "None" },
    { 'y', "Nice", "NICE", niceness },
    { 0, "MailKeys", "MAIL_KEYS", job_cell_mail_keys, .traits = NEEDS_SETUP },
    { 0, "exit_code", "EXIT_CODE", exit_pair, VIA(JobRow, exit), .traits = ONLY_IN_BRACES },
    { 0, "exit_code", "EXIT_CODE", wait_status, VIA(JobRow, exit) },
    { 0, "DerivedExitCode", "DERIVED_EC", exit_pair, VIA(JobRow, worst_step), .fixed = "0:0" },
    { 0, "DerivedEC", "DERIVED_EC", wait_status, VIA(JobRow, worst_step), .fixed = "0" },
    { 0, "Requeue", "REQUEUE", cell_bit, JOB(requeue) },
    { 0, "RestartCnt", "RESTART_COUNT", cell_u32, JOB(attempt) },
    { 0, "BatchFlag", "BATCH_FLAG", cell_bit, JOB(batch) },
    { 'o', "Command", "COMMAND", job_cell_command, .fixed = "(null)", .traits = NEEDS_SETUP | IS_FREE_TEXT },
    { 'Z', "WorkDir", "WORK_DIR", job_cell_folder, .traits = NEEDS_SETUP | IS_FREE_TEXT },
    { 'k', "Comment", "COMMENT", job_cell_comment, .fixed = "(null)", .traits = NEEDS_SETUP | IS_FREE_TEXT },
    { 0, "AllocNodes", "ALLOC_NODES", job_cell_submit_host, .traits = NEEDS_SETUP | IS_FREE_TEXT },
    { 0, "StdIn", "STDIN", job_cell_input_file, .fixed = "N/A", .traits = NEEDS_SETUP | IS_FREE_TEXT },
    { 0, "StdOut", "STDOUT", job_cell_output_file, .fixed = "N/A", .traits = NEEDS_SETUP | IS_FREE_TEXT },
    { 0, "StdErr", "STDERR", job_cell_error_file, .fixed = "N/A", .traits = NEEDS_SETUP | IS_FREE_TEXT },
    { 'v', "Reservation", "RESERVATION", cell_string, ASKED(reservation), "(null)", .traits = IS_FREE_TEXT },
    { 0, "admin_comment", "ADMIN_COMMENT", job_cell_admin_comment, .fixed = "(null)",
      .traits = NEEDS_SETUP | IS_FREE_TEXT },
    { 'w', "WCKey", "WCKEY", job_cell_wckey, .fixed = "(null)", .traits = NEEDS_SETUP | IS_FREE_TEXT },
    { 'd', "MinTmpDisk", "MIN_TMP_DISK", mebibytes, ASKED(tmp_mib) },

    /* What Muster lacks reads as it does in Slurm while it is not in use. */
    { 0, "AllocSID", "ALLOC_SID", .fixed = "0" },
    { 0, "AssocID", "ASSOC_ID", .fixed = "0" },
    { 0, "BoardsPerNode", "BOARDS_PER_NODE", .fixed = "0" },
    { 0, "BurstBuffer", "BURST_BUFFER", .fixed = "(null)" },
    { 0, "BurstBufferState", "BURST_BUFFER_STATE", .fixed = "(null)" },
    { 0, "ClusterFeature", "CLUSTER_FEATURES", .fixed = "(null)" },
    { 0, "Container", "CONTAINER", .fixed = "(null)" },
    { 'O', "Contiguous", "CONTIGUOUS", .fixed = "0" },
    { 'X', "CoreSpec", "CORE_SPEC", .fixed = "N/A" },
    { 0, "DelayBoot", "DELAY_BOOT", .fixed = "0:00" },
    { 0, "MCSLabel", "MCSLABEL", .fixed = "(null)" },
    { 0, "Network", "NETWORK", .fixed = "(null)" },
    { 0, "NTPerBoard", "NTASKS_PER_BOARD", .fixed = "0" },
    { 0, "Origin", "ORIGIN", .fixed = "NA" },
    { 0, "OriginRaw", "ORIGIN_RAW", .fixed = "NA" },
    { 0, "PreemptTime", "PREEMPT_TIME", .fixed = "N/A" },
    { 0, "Profile", "PROFILE", .fixed = "NotSet" },
    { 0, "Reboot", "REBOOT", .fixed = "0" },
    { 0, "ReqSwitch", "REQ_SWITCH", .fixed = "0" },
    { 0, "ResizeTime", "RESIZE_TIME", .fixed = "N/A" },
    { 's', "SelectJobInfo", "", .fixed = "" },
    { 0, "SiblingsActive", "ACTIVE_SIBLINGS", .fixed = "NA" },
    { 0, "SiblingsActiveRaw", "ACTIVE_SIBLINGS_RAW", .fixed = "NA" },
    { 0, "SiblingsViable", "VIABLE_SIBLINGS", .fixed = "NA" },
    { 0, "SiblingsViableRaw", "VIALBLE_SIBLINGS_RAW", .fixed = "NA" }, /* Slurm's spelling */
    { 0, "SPerBoard", "SOCKETS_PER_BOARD", .fixed = "0" },
    { 0, "system_comment", "SYSTEM_COMMENT", .fixed = "(null)" },
    { 0, "tres-bind", "TRES_BIND", .fixed = "N/A" },
    { 0, "tres-freq", "TRES_FREQ", .fixed = "N/A" },
    { 0, "tres-per-socket", "TRES_PER_SOCKET", .fixed = "N/A" },
    { 0, "Wait4Switch", "WAIT4SWITCH", .fixed = "0:00" },
    { 0 },
};
