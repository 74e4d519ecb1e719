/* records.c - each kind of record is a list of formats, a line each. */
#include "cli/scontrol/records.h"

#include "cli/listing/schemas.h"
#include "cli/listing/table.h"
#include "common/wire/message.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct record_line {
    const char *format;
    const char *unless; /* the line is left out when its first field reads as this */
    enum { ALWAYS, WITH_DETAILS, WITHOUT_DETAILS } when;
    const void *(*part)(const void *row, size_t index); /* the line is for each of these, until one is NULL */
    const struct column *columns;                       /* of the parts */
};

struct record_kind {
    const struct record_line *lines;
    const struct schema *schema;
    const char *more_keys; /* those that its cells write */
    bool is_dense;         /* no empty line follows it */
};

static const void *share_of(const void *row, size_t index)
{
    const JobRow *job = row;
    return index < job->n_shares ? job->shares[index] : NULL;
}

static void cpu_range(struct cell *cell, const void *row)
{
    const ShareRow *share = row;
    cell_set_number(cell, share->first_cpu);
    if (share->cpus > 1)
        text_printf(&cell->text, "-%" PRIu64, share->first_cpu + share->cpus - 1);
}

static const struct column share_columns[] = {
    { 'N', "Node", "NODE", cell_string, .offset = offsetof(ShareRow, node) },
    { 'c', "CPUs", "CPUS", cpu_range },
    { 'm', "Memory", "MEMORY", cell_u64, .offset = offsetof(ShareRow, memory_mib) },
    { 'G', "Gres", "GRES", cell_string, .offset = offsetof(ShareRow, gres) },
    { 0 },
};

/* Scripts parse these, so the keys stand on the same lines and in the same order as in Slurm. */
static const struct record_line job_lines[] = {
    { "JobId=%A %{ArrayKeys}%{HetKeys}JobName=%j" },
    { "HetJobIdSet=%{HetJobIDSet}", "N/A" },
    { "UserId=%u(%U) GroupId=%g(%G) MCS_label=N/A" },
    { "Priority=%Q Nice=%y Account=%a QOS=%q" },
    { "JobState=%T Reason=%r Dependency=%E" },
    { "Requeue=%{Requeue} Restarts=%{RestartCnt} BatchFlag=%{BatchFlag} Reboot=0 ExitCode=%{exit_code}" },
    { "DerivedExitCode=%{DerivedExitCode}", .when = WITH_DETAILS },
    { "RunTime=%{RunTime} TimeLimit=%{TimeLimitLong} TimeMin=%{TimeMin}" },
    { "SubmitTime=%V EligibleTime=%{EligibleTime}" },
    { "AccrueTime=%{AccrueTime}" },
    { "StartTime=%{StartTimeLong} EndTime=%{EndTimeLong} Deadline=%{Deadline}" },
    { "SuspendTime=%{SuspendTime} SecsPreSuspend=%{SecsPreSuspend} LastSchedEval=%{LastSchedEval} Scheduler=Main" },
    { "Partition=%P AllocNode:Sid=%{AllocNodes}:0" },
    { "ReqNodeList=%{ReqNodeList} ExcNodeList=%{ExcNodeList}" },
    { "NodeList=%N" },
    { "BatchHost=%B", "n/a" },
    { "NumNodes=%{NodeRange} NumCPUs=%C NumTasks=%{NumTasks} CPUs/Task=%{cpus-per-task} ReqB:S:C:T=0:0:%I:%J" },
    { "TRES=%{tres-alloc}" },
    { "Socks/Node=%H NtasksPerN:B:S:C=%{NTPerNode}:0:%{NTPerSocket}:%{NTPerCore} CoreSpec=*" },
    { "JOB_GRES=%{JobGres}", .when = WITH_DETAILS },
    { "  Nodes=%N CPU_IDs=%c Mem=%m GRES=%G", .when = WITH_DETAILS, share_of, share_columns },
    { "MinCPUsNode=%c MinMemory%{MemoryPer}=%m MinTmpDiskNode=%d" },
    { "Features=%f DelayBoot=00:00:00" },
    { "Prefer=%{Prefer}", "(null)" },
    { "Reservation=%v", "(null)" },
    { "OverSubscribe=%h Contiguous=0 Licenses=%W Network=(null)" },
    { "Command=%o" },
    { "WorkDir=%Z" },
    { "AdminComment=%{admin_comment}", "(null)" },
    { "WCKey=%w", "(null)" },
    { "Comment=%k", "(null)" },
    { "StdErr=%{StdErr}", "N/A" },
    { "StdIn=%{StdIn}", "N/A" },
    { "StdOut=%{StdOut}", "N/A" },
    { "Power=" },
    { "CpusPerTres=%{cpus-per-tres}", "N/A" },
    { "MemPerTres=%{mem-per-tres}", "N/A" },
    { "TresPerJob=%{tres-per-job}", "N/A" },
    { "TresPerNode=%b", "N/A" },
    { "TresPerTask=%{tres-per-task}", "N/A" },
    { "%{MailKeys}", "" },
    { "Why=%{Why}", "" },
    { 0 },
};

static const struct record_line step_lines[] = {
    { "StepId=%i UserId=%U StartTime=%S TimeLimit=%{TimeLimitLong}" },
    { "State=%{StepState} Partition=%P NodeList=%N" },
    { "Nodes=%{NumNodes} CPUs=%{NumCPUs} Tasks=%A Name=%j Network=(null)" },
    { "TRES=%{tres-alloc}" },
    { "ResvPorts=(null)" },
    { "CPUFreqReq=Default Dist=%{Dist}" },
    { "SrunHost:Pid=%{SrunHost}" },
    { 0 },
};

static const struct record_line node_lines[] = {
    { "NodeName=%N CoresPerSocket=%Y" },
    { "CPUAlloc=%{AllocCPUs} CPUEfctv=%{EffectiveCPUs} CPUTot=%c CPULoad=%O" },
    { "AvailableFeatures=%f" },
    { "ActiveFeatures=%b" },
    { "Zone=%{Zone}", "(null)" },
    { "Gres=%G" },
    { "GresUsed=%{GresUsed}", "(null)", WITHOUT_DETAILS },
    { "GresDrain=N/A", .when = WITH_DETAILS },
    { "GresUsed=%{GresUsedIds}", .when = WITH_DETAILS },
    { "NodeAddr=%o NodeHostName=%n Port=%{Port} Version=%v" },
    { "RealMemory=%m AllocMem=%{AllocMem} FreeMem=%e Sockets=%X Boards=1" },
    { "%{Reserved}", "" },
    { "SizeFrom=%{SizeFrom} Reported=%{Reported} ReportTime=%{ReportTime}" },
    { "State=%{StateComplete} ThreadsPerCore=%Z TmpDisk=%d Weight=%w Owner=N/A MCS_label=N/A" },
    { "Partitions=%{Partitions}" },
    { "SlurmdStartTime=%{SlurmdStartTime}" },
    { "CfgTRES=%{CfgTRES}" },
    { "AllocTRES=%{AllocTRES}" },
    { "Reason=%E [%u@%H]", "none" },
    { "Comment=%{Comment}", "(null)" },
    { 0 },
};

static const struct record_line partition_lines[] = {
    { "PartitionName=%R" },
    { "%{AccessRules}" },
    { "AllocNodes=ALL Default=%{Default} QoS=%{QOS}" },
    { "DefaultTime=%{DefaultTimeLong} DisableRootJobs=%{DisableRootJobs} ExclusiveUser=NO GraceTime=0 Hidden=NO" },
    { "MaxNodes=%{MaxNodes} MaxTime=%{MaxTime} MinNodes=0 LLN=NO MaxCPUsPerNode=%B" },
    { "Nodes=%{AllNodes}" },
    { "PriorityJobFactor=%I PriorityTier=%p RootOnly=%{RootOnly} ReqResv=%{ReqResv} OverSubscribe=%h "
      "AdmitInfeasible=%{AdmitInfeasible}" },
    { "OverTimeLimit=NONE PreemptMode=%M" },
    { "State=%{PartitionState} TotalCPUs=%{TotalCPUs} TotalNodes=%{TotalNodes} SelectTypeParameters=NONE" },
    { "JobDefaults=(null)" },
    { "%{DefaultMemory} %{MaxMemory}" },
    { "TRES=%{TRES}" },
    { 0 },
};

static const struct record_line reservation_lines[] = {
    { "ReservationName=%n StartTime=%S EndTime=%e Duration=%l" },
    { "Nodes=%N NodeCnt=%D CoreCnt=%{Cores} Features=(null) PartitionName=%P Flags=%{Flags}" },
    { "TRES=cpu=%C" },
    { "Users=%u Groups=(null) Accounts=%a Licenses=(null) State=%T" },
    { 0 },
};

static void free_licenses(struct cell *cell, const void *row)
{
    const LicenseRow *license = row;
    cell_set_number(cell, license->total - MIN(license->used, license->total));
}

static const struct column license_columns[] = {
    { 'n', "Name", "NAME", cell_string, .offset = offsetof(LicenseRow, name) },
    { 't', "Total", "TOTAL", cell_u64, .offset = offsetof(LicenseRow, total) },
    { 'u', "Used", "USED", cell_u64, .offset = offsetof(LicenseRow, used) },
    { 'f', "Free", "FREE", free_licenses },
    { 0 },
};

static const struct record_line license_lines[] = {
    { "LicenseName=%n" },
    { " Total=%t Used=%u Free=%f Reserved=0 Remote=no" },
    { 0 },
};

static const struct member license_members[] = {
    { "LicenseName", AS_TEXT, FROM("Name") },
    { "Total", AS_NUMBER, FROM("Total") },
    { "Used", AS_NUMBER, FROM("Used") },
    { "Free", AS_NUMBER, FROM("Free") },
    { "Reserved", AS_NUMBER },
    { "Remote", AS_FLAG },
    { 0 },
};

static const struct schema license_schema = { "licenses", license_columns, license_members };

const struct record_kind job_records = {
    job_lines, &job_schema,
    " ArrayJobId= ArrayTaskId= ArrayTaskThrottle= HetJobId= HetJobOffset= JobName= MinMemoryCPU= MinMemoryNode="
    " MailUser= MailType="
};
const struct record_kind step_records = { step_lines, &step_schema, "" };
const struct record_kind node_records = { node_lines, &node_schema, " CoreSpecCount= MemSpecLimit=" };
const struct record_kind partition_records = { partition_lines, &partition_schema, "" };
const struct record_kind reservation_records = { reservation_lines, &reservation_schema, "" };
const struct record_kind license_records = { license_lines, &license_schema, "", .is_dense = true };

static struct format *parse_lines(const struct record_kind *kind, bool one_line, struct manner manner,
                                  struct arena *arena)
{
    struct text keys = { 0 };
    size_t count = 0;
    for (text_add(&keys, kind->more_keys); kind->lines[count].format; count++)
        text_printf(&keys, " %s", kind->lines[count].format);
    const char *all_keys = arena_take(arena, text_take(&keys));
    struct format *formats = arena_alloc(arena, count, sizeof *formats);
    for (size_t i = 0; i < count; i++) {
        const struct record_line *line = &kind->lines[i];
        const char *text = line->format + (one_line ? strspn(line->format, " ") : 0);
        if (format_parse(&formats[i], line->columns ? line->columns : kind->schema->columns, text, arena,
                         &(struct error){ 0 }) < 0)
            abort();
        formats[i].keys = all_keys;
        formats[i].manner = manner;
    }
    return formats;
}

static bool is_shown(const struct record_line *line, const struct format *format, bool with_details, const void *row)
{
    struct cell first = { 0 };
    if (line->when == (with_details ? WITHOUT_DETAILS : WITH_DETAILS))
        return false;
    if (line->unless)
        column_render(format->fields[1].column, row, &first);
    bool is_left_out = same_string(line->unless, text_get(&first.text));
    text_clear(&first.text);
    return !is_left_out;
}

static void add_line(const struct format *format, const void *row, bool one_line, struct text *record)
{
    text_add(record, !record->length ? "" : one_line ? " " : "\n   ");
    table_add_row(format, row, record);
}

static void print_record(const struct record_kind *kind, const struct format *format, struct record_style style,
                         const void *row)
{
    AUTO_TEXT struct text record = { 0 };
    for (const struct record_line *line = kind->lines; line->format; line++, format++) {
        if (!is_shown(line, format, style.with_details, row))
            continue;
        if (!line->part)
            add_line(format, row, style.one_line, &record);
        for (size_t i = 0; line->part && line->part(row, i); i++)
            add_line(format, line->part(row, i), style.one_line, &record);
    }
    printf("%s\n%s", text_get(&record), style.one_line || kind->is_dense ? "" : "\n");
}

void records_print(const struct record_kind *kind, struct record_style style, const char *cluster, void *const *rows,
                   size_t count)
{
    AUTO_ARENA struct arena arena = { 0 };
    if (style.is_json) {
        document_print(kind->schema, cluster, rows, count);
        return;
    }
    const struct format *formats =
        parse_lines(kind, style.one_line, (struct manner){ cluster, manner_time_format("scontrol") }, &arena);
    for (size_t i = 0; i < count && !ferror(stdout); i++)
        print_record(kind, formats, style, rows[i]);
}
