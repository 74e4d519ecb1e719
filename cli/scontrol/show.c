/* show.c - `scontrol show` and `scontrol ping`. Each kind of record is a list of formats, a line each. */
#include "cli/choice.h"
#include "cli/listing/jobs.h"
#include "cli/listing/nodes.h"
#include "cli/listing/reservations.h"
#include "cli/listing/steps.h"
#include "cli/scontrol/scontrol.h"
#include "common/base/clock.h"
#include "common/base/hostlist.h"
#include "common/base/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct record_line {
    const char *format;
    const char *unless; /* the line is left out when its first field reads as this */
};

/* Scripts parse these, so the keys stand on the same lines and in the same order as in Slurm. */
static const struct record_line job_lines[] = {
    { "JobId=%A %{ArrayKeys}%{HetKeys}JobName=%j" },
    { "HetJobIdSet=%{HetJobIDSet}", "N/A" },
    { "UserId=%u(%U) GroupId=%g(%G)" },
    { "Priority=%Q Nice=%y Account=%a QOS=%q" },
    { "JobState=%T Reason=%r Dependency=%E" },
    { "Requeue=%{Requeue} Restarts=%{RestartCnt} BatchFlag=%{BatchFlag} ExitCode=%{exit_code}" },
    { "RunTime=%{RunTime} TimeLimit=%{TimeLimitLong} TimeMin=%{TimeMin}" },
    { "SubmitTime=%V EligibleTime=%{EligibleTime}" },
    { "StartTime=%{StartTimeLong} EndTime=%{EndTimeLong} Deadline=%{Deadline}" },
    { "SuspendTime=%{SuspendTime}", "None" },
    { "Partition=%P AllocNode:Sid=%{AllocNodes}:0" },
    { "ReqNodeList=%{ReqNodeList} ExcNodeList=%{ExcNodeList}" },
    { "NodeList=%N" },
    { "BatchHost=%B", "n/a" },
    { "NumNodes=%{NodeRange} NumCPUs=%C NumTasks=%{NumTasks} CPUs/Task=%{cpus-per-task}" },
    { "TRES=%{tres-alloc}" },
    { "MinCPUsNode=%c MinMemory%{MemoryPer}=%m MinTmpDiskNode=%d" },
    { "Features=%f" },
    { "Prefer=%{Prefer}", "(null)" },
    { "Reservation=%v", "(null)" },
    { "OverSubscribe=%h Licenses=%W" },
    { "Command=%o" },
    { "WorkDir=%Z" },
    { "AdminComment=%{admin_comment}", "(null)" },
    { "WCKey=%w", "(null)" },
    { "Comment=%k", "(null)" },
    { "StdErr=%{StdErr}", "N/A" },
    { "StdIn=%{StdIn}", "N/A" },
    { "StdOut=%{StdOut}", "N/A" },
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
    { "CPUAlloc=%{AllocCPUs} CPUEfctv=%{EffectiveCPUs} CPUTot=%c" },
    { "AvailableFeatures=%f" },
    { "ActiveFeatures=%b" },
    { "Zone=%{Zone}", "(null)" },
    { "Gres=%G" },
    { "GresUsed=%{GresUsed}", "(null)" },
    { "NodeAddr=%o NodeHostName=%n Port=%{Port} Version=%v" },
    { "RealMemory=%m AllocMem=%{AllocMem} Sockets=%X" },
    { "%{Reserved}", "" },
    { "SizeFrom=%{SizeFrom} Reported=%{Reported} ReportTime=%{ReportTime}" },
    { "State=%{StateComplete} ThreadsPerCore=%Z TmpDisk=%d Weight=%w" },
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
    { "DefaultTime=%{DefaultTimeLong} DisableRootJobs=%{DisableRootJobs} Hidden=NO" },
    { "MaxNodes=%{MaxNodes} MaxTime=%{MaxTime}" },
    { "Nodes=%{AllNodes}" },
    { "PriorityJobFactor=%I PriorityTier=%p RootOnly=%{RootOnly} ReqResv=%{ReqResv} OverSubscribe=%h "
      "AdmitInfeasible=%{AdmitInfeasible}" },
    { "State=%{PartitionState} TotalCPUs=%{TotalCPUs} TotalNodes=%{TotalNodes}" },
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
    { "Total=%t Used=%u Free=%f Reserved=0 Remote=no" },
    { 0 },
};

static struct format *parse_lines(const struct record_line *lines, const struct column *table, struct arena *arena)
{
    size_t count = 0;
    while (lines[count].format)
        count++;
    struct format *formats = arena_alloc(arena, count, sizeof *formats);
    for (size_t i = 0; i < count; i++)
        if (format_parse(&formats[i], table, lines[i].format, arena, &(struct error){ 0 }) < 0)
            abort();
    return formats;
}

static void print_record(const struct record_line *lines, const struct format *formats, const void *row, bool one_line)
{
    AUTO_TEXT struct text record = { 0 };
    for (size_t i = 0; lines[i].format; i++) {
        struct cell first = { 0 };
        if (lines[i].unless)
            column_render(formats[i].fields[1].column, row, &first);
        if (!same_string(lines[i].unless, text_get(&first.text))) {
            text_add(&record, !i ? "" : one_line ? " " : "\n   ");
            format_row(&formats[i], row, &record);
        }
        text_clear(&first.text);
    }
    printf("%s\n%s", record.data, one_line ? "" : "\n");
}

static int not_found(const char *kind, const char *name)
{
    AUTO_TEXT struct text printable = { 0 };
    text_add_printable(&printable, name);
    printf("%s %s not found\n", kind, printable.data);
    return EXIT_FAILURE;
}

static int show_jobs(struct invocation *invocation)
{
    struct error err;
    ListJobs request = LIST_JOBS__INIT;
    SET(&request, with_setup, true);
    SET(&request, with_why, true);
    request.filter = choice_filter(&(struct job_choice){ .ids = invocation->words[0] }, true, &invocation->arena, &err);
    const Reply *reply =
        request.filter ? client_call(invocation->client, REQUEST__BODY_LIST_JOBS, &request, &err) : NULL;
    if (!reply)
        return client_report("scontrol", &err, "slurm_load_jobs error");
    const struct format *formats = parse_lines(job_lines, job_columns, &invocation->arena);
    for (size_t i = 0; i < reply->n_jobs; i++)
        print_record(job_lines, formats, reply->jobs[i], invocation->one_line);
    if (!reply->n_jobs && request.filter->n_indexes)
        return not_found("Job", invocation->words[0]);
    if (!reply->n_jobs)
        puts("No jobs in the system");
    return EXIT_SUCCESS;
}

static int show_steps(struct invocation *invocation)
{
    struct error err;
    size_t count;
    const char *ids = invocation->words[0];
    void **rows = steps_fetch(invocation->client, (struct job_choice){ .ids = ids }, &count, &invocation->arena, &err);
    if (!rows)
        return client_report("scontrol", &err, NULL);
    const struct format *formats = parse_lines(step_lines, step_columns, &invocation->arena);
    for (size_t i = 0; i < count; i++)
        print_record(step_lines, formats, rows[i], invocation->one_line);
    if (!count && ids)
        return not_found("Job step", ids);
    if (!count)
        puts("No job steps in the system");
    return EXIT_SUCCESS;
}

static int show_nodes(struct invocation *invocation)
{
    struct error err;
    ListNodes request = LIST_NODES__INIT;
    request.names = invocation->words[0];
    const Reply *reply = client_call(invocation->client, REQUEST__BODY_LIST_NODES, &request, &err);
    if (!reply && err.code == ERR_NO_NODE && request.names) {
        client_report("scontrol", &err, NULL);
        return not_found("Node", request.names);
    }
    if (!reply)
        return client_report("scontrol", &err, "slurm_load_node error");
    const struct format *formats = parse_lines(node_lines, node_columns, &invocation->arena);
    for (size_t i = 0; i < reply->n_nodes; i++) {
        struct node_group alone = { 0 };
        node_group_add(&alone, reply->nodes[i]);
        print_record(node_lines, formats, &alone, invocation->one_line);
        strings_clear(&alone.names);
    }
    return EXIT_SUCCESS;
}

static int show_partitions(struct invocation *invocation)
{
    const char *name = invocation->words[0];
    struct error err;
    const Reply *reply = client_call(invocation->client, REQUEST__BODY_LIST_PARTITIONS, NULL, &err);
    if (!reply)
        return client_report("scontrol", &err, "slurm_load_partitions error");
    const struct format *formats = parse_lines(partition_lines, node_columns, &invocation->arena);
    bool is_found = false;
    for (size_t i = 0; i < reply->n_partitions; i++) {
        if (name && strcmp(name, reply->partitions[i]->name) != 0)
            continue;
        print_record(partition_lines, formats, &(struct node_group){ .partition = reply->partitions[i] },
                     invocation->one_line);
        is_found = true;
    }
    return name && !is_found ? not_found("Partition", name) : EXIT_SUCCESS;
}

static int show_licenses(struct invocation *invocation)
{
    const char *name = invocation->words[0];
    struct error err;
    const Reply *reply = client_call(invocation->client, REQUEST__BODY_LIST_LICENSES, NULL, &err);
    if (!reply)
        return client_report("scontrol", &err, "slurm_load_licenses error");
    const struct format *formats = parse_lines(license_lines, license_columns, &invocation->arena);
    bool is_found = false;
    for (size_t i = 0; i < reply->n_licenses; i++) {
        if (name && strcmp(name, reply->licenses[i]->name) != 0)
            continue;
        print_record(license_lines, formats, reply->licenses[i], invocation->one_line);
        is_found = true;
    }
    if (!name && !is_found)
        puts("No licenses configured in Slurm.");
    return name && !is_found ? not_found("License", name) : EXIT_SUCCESS;
}

static int show_reservations(struct invocation *invocation)
{
    const char *name = invocation->words[0];
    struct error err;
    const Reply *reply = client_call(invocation->client, REQUEST__BODY_LIST_RESERVATIONS, NULL, &err);
    if (!reply)
        return client_report("scontrol", &err, "slurm_load_reservations error");
    const struct format *formats = parse_lines(reservation_lines, reservation_columns, &invocation->arena);
    bool is_found = false;
    for (size_t i = 0; i < reply->n_reservations; i++) {
        if (name && strcmp(name, reply->reservations[i]->record->name) != 0)
            continue;
        print_record(reservation_lines, formats, reply->reservations[i], invocation->one_line);
        is_found = true;
    }
    if (!name && !is_found)
        puts("No reservations in the system");
    return name && !is_found ? not_found("Reservation", name) : EXIT_SUCCESS;
}

int scontrol_ping(struct invocation *invocation)
{
    struct error err;
    bool is_up = client_call_with(invocation->client, PATIENCE_NONE, REQUEST__BODY_PING, NULL, &err);
    printf("Slurmctld(primary) at %s is %s\n", client_config(invocation->client)->controller_host,
           is_up ? "UP" : "DOWN");
    return is_up ? EXIT_SUCCESS : client_report("scontrol", &err, NULL);
}

static int show_config(struct invocation *invocation)
{
    struct error err;
    const Reply *reply = client_call(invocation->client, REQUEST__BODY_LIST_SETTINGS, NULL, &err);
    if (!reply)
        return client_report("scontrol", &err, "slurm_load_ctl_conf error");
    printf("Configuration data as of %s\n", format_date(clock_wall_ms()).text);
    for (size_t i = 0; i < reply->n_settings; i++)
        printf("%-23s = %s\n", reply->settings[i]->key, reply->settings[i]->value);
    putchar('\n');
    return scontrol_ping(invocation);
}

static int expand_argument(const char *list, struct strings *names)
{
    struct error err;
    if (!list)
        error_set(&err, ERR_USAGE, "a list of hosts is missing");
    return !list || hostlist_expand(list, names, &err) < 0 ? client_report("scontrol", &err, NULL) : EXIT_SUCCESS;
}

static int show_hostnames(struct invocation *invocation)
{
    AUTO_STRINGS struct strings names = { 0 };
    if (expand_argument(invocation->count ? invocation->words[0] : getenv("SLURM_JOB_NODELIST"), &names) !=
        EXIT_SUCCESS)
        return EXIT_FAILURE;
    for (size_t i = 0; i < names.count; i++)
        puts(names.items[i]);
    return EXIT_SUCCESS;
}

static int fold_argument(const struct invocation *invocation, bool sorted)
{
    AUTO_STRINGS struct strings names = { 0 };
    if (expand_argument(invocation->words[0], &names) != EXIT_SUCCESS)
        return EXIT_FAILURE;
    if (sorted)
        hostlist_sort(&names);
    AUTO_FREE char *list = hostlist_fold(names.items, names.count);
    puts(list);
    return EXIT_SUCCESS;
}

static int show_hostlist(struct invocation *invocation)
{
    return fold_argument(invocation, false);
}

static int show_hostlist_sorted(struct invocation *invocation)
{
    return fold_argument(invocation, true);
}

int scontrol_show(struct invocation *invocation)
{
    static const struct subcommand entities[] = {
        { "jobs", 1, show_jobs, true },
        { "jobid", 4, show_jobs, true },
        { "steps", 1, show_steps, true },
        { "nodes", 1, show_nodes, true },
        { "nodename", 5, show_nodes, true },
        { "partitions", 1, show_partitions, true },
        { "partitionname", 10, show_partitions, true },
        { "licenses", 1, show_licenses, true },
        { "reservations", 1, show_reservations, true },
        { "reservationname", 12, show_reservations, true },
        { "config", 1, show_config, true },
        { "hostnames", 5, show_hostnames, false },
        { "hostlist", 5, show_hostlist, false },
        { "hostlistsorted", 9, show_hostlist_sorted, false },
        { 0 },
    };
    /* "show job=7" is "show job 7". */
    char *split[3] = { 0 };
    if (invocation->count == 1 && strchr(invocation->words[0], '=')) {
        split[1] = invocation->words[0];
        split[0] = strsep(&split[1], "=");
        invocation->words = arena_memdup(&invocation->arena, split, sizeof split);
        invocation->count = 2;
    }
    if (invocation->count > 2) {
        struct error err;
        error_set(&err, ERR_USAGE, "too many arguments for show; a list takes commas");
        return client_report("scontrol", &err, NULL);
    }
    return scontrol_dispatch(entities, "entity", invocation);
}
