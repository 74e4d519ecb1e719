/* fields.c - one row for each of Slurm's fields, at its width. Those that Muster does not measure stay empty. */
#include "cli/sacct/fields.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

struct row fields_row(const struct outlook *outlook, const JobEntry *job, const Stint *step)
{
    if (step)
        return (struct row){ outlook, job, step, .step = step, .measured = step->usage };
    return (struct row){ outlook, job, job->whole, job, job->asked };
}

/* ---- Names and states */

static void add_step(struct cell *cell, const Stint *step)
{
    if (step)
        text_printf(&cell->text, ".%s", step->step == STEP_BATCH ? "batch" : format_number(step->step).text);
}

static void raw_id(struct cell *cell, const void *field)
{
    const struct row *row = field;
    cell_set_number(cell, row->job->id);
    add_step(cell, row->step);
}

static void job_id(struct cell *cell, const void *field)
{
    const struct row *row = field;
    const ArrayPart *array = row->job->array;
    const HetPart *het = row->job->het;
    if (het)
        text_printf(&cell->text, "%u+%u", het->id, row->job->id - het->id);
    else if (!array)
        cell_set_number(cell, row->job->id);
    else if (!array->is_folded)
        text_printf(&cell->text, "%u_%s", array->id, array->indexes);
    else if (array->throttle)
        text_printf(&cell->text, "%u_[%s%%%u]", array->id, array->indexes, array->throttle);
    else
        text_printf(&cell->text, "%u_[%s]", array->id, array->indexes);
    add_step(cell, row->step);
}

static void state(struct cell *cell, const void *field)
{
    const struct row *row = field;
    text_add(&cell->text, row->stint->state);
    if (row->own && row->own->has_cancelled_by)
        text_printf(&cell->text, " by %u", row->own->cancelled_by);
}

static void exit_code(struct cell *cell, const void *field)
{
    const Exit *exit = *(Exit *const *)field;
    text_printf(&cell->text, "%u:%u", exit ? exit->code : 0, exit ? exit->signal : 0);
}

static void priority(struct cell *cell, const void *field)
{
    const JobEntry *job = field;
    if (job->has_priority)
        cell_set_number(cell, job->priority);
}

/* ---- Times */

static int64_t in_window(const struct row *row, int64_t wall_ms)
{
    return wall_ms ? MAX(MIN(wall_ms, row->outlook->until_ms), row->outlook->since_ms) : 0;
}

/* As in Slurm, a job that has ended without running starts at its end. */
static int64_t end_of_wait(const Stint *stint)
{
    return stint->start_ms ? stint->start_ms : stint->end_ms;
}

static void start_time(struct cell *cell, const void *field)
{
    const struct row *row = field;
    cell_date(cell, &(int64_t){ in_window(row, end_of_wait(row->stint)) });
}

static void end_time(struct cell *cell, const void *field)
{
    const struct row *row = field;
    bool is_cut = !row->stint->end_ms && row->outlook->until_ms < row->outlook->now_ms;
    cell_date(cell, &(int64_t){ is_cut ? row->outlook->until_ms : in_window(row, row->stint->end_ms) });
}

static void submit_time(struct cell *cell, const void *field)
{
    const struct row *row = field;
    cell_date(cell, row->step ? &row->step->start_ms : &row->job->submit_ms);
}

static void eligible_time(struct cell *cell, const void *field)
{
    const struct row *row = field;
    cell_date(cell, row->step ? &row->step->start_ms : &row->job->eligible_ms);
}

/* As the two dates read. An end of 0 has yet to come. */
static int64_t seconds_between(const struct row *row, int64_t first_ms, int64_t last_ms)
{
    int64_t seconds = in_window(row, last_ms ? last_ms : row->outlook->now_ms) / 1000 - in_window(row, first_ms) / 1000;
    return first_ms ? MAX(seconds, 0) : 0;
}

static int64_t suspended_s(const struct row *row)
{
    return row->own ? row->own->suspended_for_ms / 1000 : 0;
}

static int64_t elapsed_s(const struct row *row)
{
    return MAX(seconds_between(row, row->stint->start_ms, row->stint->end_ms) - suspended_s(row), 0);
}

static int64_t waited_s(const struct row *row)
{
    return seconds_between(row, row->job->eligible_ms, end_of_wait(row->stint));
}

static int64_t cpu_seconds(int64_t seconds, const Allotment *allotment)
{
    return (int64_t)MIN(saturating_multiply((uint64_t)seconds, allotment ? allotment->cpus : 0), INT64_MAX);
}

static void elapsed(struct cell *cell, const void *row)
{
    text_add(&cell->text, format_duration(elapsed_s(row)).text);
}

static void elapsed_raw(struct cell *cell, const void *row)
{
    cell_set_number(cell, (uint64_t)elapsed_s(row));
}

static void suspended(struct cell *cell, const void *row)
{
    cell_set(cell, format_duration(suspended_s(row)).text, (uint64_t)suspended_s(row));
}

static void cpu_time(struct cell *cell, const void *field)
{
    const struct row *row = field;
    text_add(&cell->text, format_duration(cpu_seconds(elapsed_s(row), row->stint->given)).text);
}

static void cpu_time_raw(struct cell *cell, const void *field)
{
    const struct row *row = field;
    cell_set_number(cell, (uint64_t)cpu_seconds(elapsed_s(row), row->stint->given));
}

static void waited(struct cell *cell, const void *field)
{
    const struct row *row = field;
    if (row->own)
        text_add(&cell->text, format_duration(waited_s(row)).text);
}

static void waited_cpu(struct cell *cell, const void *field)
{
    const struct row *row = field;
    if (row->own)
        text_add(&cell->text, format_duration(cpu_seconds(waited_s(row), row->asked)).text);
}

static void waited_cpu_raw(struct cell *cell, const void *field)
{
    const struct row *row = field;
    if (row->own)
        cell_set_number(cell, (uint64_t)cpu_seconds(waited_s(row), row->asked));
}

static void time_limit(struct cell *cell, const void *field)
{
    const JobEntry *job = field;
    text_add(&cell->text, job->has_minutes ? format_limit(job->minutes).text : "Partition_Limit");
}

static void time_limit_raw(struct cell *cell, const void *field)
{
    const JobEntry *job = field;
    if (job->has_minutes && job->minutes != MINUTES_UNLIMITED)
        cell_set_number(cell, job->minutes);
    else
        time_limit(cell, job);
}

/* ---- What was asked for, and given */

static void add_memory(struct cell *cell, uint64_t amount, char unit)
{
    cell_set(cell, manner_memory(&cell->manner, amount, unit).text, amount);
}

static void add_tres(struct cell *cell, const struct row *row, const Allotment *allotment)
{
    if (!allotment)
        return;
    if (row->own)
        text_printf(&cell->text, "billing=%" PRIu64 ",", allotment->cpus);
    text_printf(&cell->text, "cpu=%" PRIu64, allotment->cpus);
    cell_add_tres(cell, allotment->gres);
    if (allotment->memory_mib) {
        text_add(&cell->text, ",mem=");
        add_memory(cell, allotment->memory_mib, 'M');
    }
    text_printf(&cell->text, ",node=%u", allotment->nodes);
}

static void given_tres(struct cell *cell, const void *field)
{
    const struct row *row = field;
    add_tres(cell, row, row->stint->given);
}

static void asked_tres(struct cell *cell, const void *field)
{
    const struct row *row = field;
    add_tres(cell, row, row->asked);
}

static void asked_memory(struct cell *cell, const void *field)
{
    const struct row *row = field;
    if (row->asked)
        add_memory(cell, row->asked->memory_mib, 'M');
}

/* A step asks for what it gets. */
static const Allotment *asked_by(const struct row *row)
{
    return row->asked || !row->stint->given ? row->job->asked : row->stint->given;
}

static const Allotment *given_or_asked(const struct row *row)
{
    return row->stint->given ? row->stint->given : row->job->asked;
}

static void asked_cpus(struct cell *cell, const void *row)
{
    cell_set_number(cell, asked_by(row)->cpus);
}

static void asked_nodes(struct cell *cell, const void *row)
{
    cell_set_number(cell, asked_by(row)->nodes);
}

static void cpus(struct cell *cell, const void *row)
{
    cell_set_number(cell, given_or_asked(row)->cpus);
}

static void nodes(struct cell *cell, const void *row)
{
    cell_set_number(cell, given_or_asked(row)->nodes);
}

static void given_nodes(struct cell *cell, const void *field)
{
    const Stint *stint = field;
    cell_set_number(cell, stint->given ? stint->given->nodes : 0);
}

static void tasks(struct cell *cell, const void *field)
{
    const Stint *step = field;
    if (step->given)
        cell_set_number(cell, step->given->tasks);
}

static void layout(struct cell *cell, const void *field)
{
    const Stint *step = field;
    text_add(&cell->text, !step->has_plane ? "Unknown" : step->plane > 1 ? "Plane" : step->plane ? "Cyclic" : "Block");
}

static void no_frequency(struct cell *cell, const void *field)
{
    const struct row *row = field;
    text_add(&cell->text, row->step && row->step->step == STEP_BATCH ? "0" : "Unknown");
}

static void zero(struct cell *cell, const void *field)
{
    cell_set_number(cell, 0);
}

/* ---- What was used */

/* As in Slurm, only a time below an hour has its milliseconds, and then no hours. */
static void add_cpu_time(struct cell *cell, uint64_t microseconds)
{
    uint64_t ms = microseconds / 1000, seconds = ms / 1000;
    if (!ms || seconds >= 3600)
        text_add(&cell->text, format_duration((int64_t)seconds).text);
    else
        text_printf(&cell->text, "%02u:%02u.%03u", (unsigned)seconds / 60, (unsigned)seconds % 60, (unsigned)ms % 1000);
}

static uint64_t total_us(const Usage *usage)
{
    return usage ? saturating_add(usage->user_us, usage->system_us) : 0;
}

static void total_cpu(struct cell *cell, const void *field)
{
    add_cpu_time(cell, total_us(((const Stint *)field)->usage));
}

static void user_cpu(struct cell *cell, const void *field)
{
    const Stint *stint = field;
    add_cpu_time(cell, stint->usage ? stint->usage->user_us : 0);
}

static void system_cpu(struct cell *cell, const void *field)
{
    const Stint *stint = field;
    add_cpu_time(cell, stint->usage ? stint->usage->system_us : 0);
}

static void mean_cpu(struct cell *cell, const void *field)
{
    const Usage *usage = field;
    text_add(&cell->text, format_duration((int64_t)(total_us(usage) / MAX(usage->tasks, 1) / 1000000)).text);
}

static void peak_memory(struct cell *cell, const void *field)
{
    const struct row *row = field;
    if (row->measured)
        add_memory(cell, row->measured->peak_kib, 'K');
}

static void mean_memory(struct cell *cell, const void *field)
{
    const struct row *row = field;
    if (row->measured)
        add_memory(cell, row->measured->peak_sum_kib / MAX(row->measured->tasks, 1), 'K');
}

static void add_usage(struct cell *cell, const Usage *usage, uint64_t divisor)
{
    text_printf(&cell->text, "cpu=%s,mem=", format_duration((int64_t)(total_us(usage) / divisor / 1000000)).text);
    add_memory(cell, usage->peak_sum_kib / divisor, 'K');
}

static void mean_usage(struct cell *cell, const void *field)
{
    add_usage(cell, field, MAX(((const Usage *)field)->tasks, 1));
}

static void total_usage(struct cell *cell, const void *field)
{
    add_usage(cell, field, 1);
}

static void peak_usage(struct cell *cell, const void *field)
{
    text_add(&cell->text, "mem=");
    add_memory(cell, ((const Usage *)field)->peak_kib, 'K');
}

static void peak_usage_node(struct cell *cell, const void *field)
{
    const Usage *usage = field;
    if (usage->peak_node)
        text_printf(&cell->text, "mem=%s", usage->peak_node);
}

static void peak_usage_task(struct cell *cell, const void *field)
{
    text_printf(&cell->text, "mem=%u", ((const Usage *)field)->peak_task);
}

/* A renderer gets the row, one of the row's parts, or a member of such a part. */
#define FIELD(title, usual_width, ...)                                                                                 \
    {                                                                                                                  \
        .name = (title), .heading = (title), .width = (usual_width), .render = __VA_ARGS__                             \
    }
#define EMPTY(heading, width) FIELD(heading, width, NULL)
#define OF(part) VIA(struct row, part)
#define IN(part, type, member) OF(part), .offset = offsetof(type, member)
#define OWN(member) IN(own, JobEntry, member)

const struct column sacct_columns[] = {
    FIELD("Account", 10, cell_string, IN(job, JobEntry, account), .traits = IS_FREE_TEXT),
    FIELD("AdminComment", 15, cell_string, OWN(admin_comment), .traits = IS_FREE_TEXT),
    FIELD("AllocCPUS", 10, cpus, .traits = NEVER_CUT),
    FIELD("AllocNodes", 10, given_nodes, OF(stint), .traits = NEVER_CUT),
    FIELD("AllocTRES", 10, given_tres),
    EMPTY("AssocID", 7),
    FIELD("AveCPU", 10, mean_cpu, OF(measured)),
    EMPTY("AveCPUFreq", 10),
    EMPTY("AveDiskRead", 14),
    EMPTY("AveDiskWrite", 14),
    EMPTY("AvePages", 10),
    FIELD("AveRSS", 10, mean_memory),
    EMPTY("AveVMSize", 10),
    EMPTY("BlockID", 16),
    FIELD("Cluster", 10, cell_cluster),
    FIELD("Comment", 14, cell_string, OWN(comment), .traits = IS_FREE_TEXT),
    FIELD("Constraints", 19, cell_string, OWN(constraint), .traits = IS_FREE_TEXT),
    FIELD("ConsumedEnergy", 14, zero),
    FIELD("ConsumedEnergyRaw", 17, zero),
    EMPTY("Container", 19),
    FIELD("CPUTime", 10, cpu_time, .traits = NEVER_CUT),
    FIELD("CPUTimeRAW", 10, cpu_time_raw, .traits = NEVER_CUT),
    EMPTY("DBIndex", 10),
    FIELD("DerivedExitCode", 15, exit_code, OWN(worst_step)),
    FIELD("Elapsed", 10, elapsed, .traits = NEVER_CUT),
    FIELD("ElapsedRaw", 10, elapsed_raw, .traits = NEVER_CUT),
    FIELD("Eligible", 19, eligible_time, .fixed = "Unknown", .traits = CUT_PLAINLY),
    FIELD("End", 19, end_time, .fixed = "Unknown", .traits = CUT_PLAINLY),
    FIELD("ExitCode", 8, exit_code, IN(stint, Stint, exit)),
    EMPTY("Flags", 19),
    FIELD("GID", 6, cell_u32, OWN(gid), .traits = NEVER_CUT),
    FIELD("Group", 9, cell_group, OWN(gid)),
    FIELD("JobID", -12, job_id),
    FIELD("JobIDRaw", -12, raw_id),
    FIELD("JobName", 10, cell_string, IN(stint, Stint, name), .traits = IS_FREE_TEXT),
    FIELD("Layout", 9, layout, OF(step)),
    EMPTY("MaxDiskRead", 12),
    EMPTY("MaxDiskReadNode", 15),
    EMPTY("MaxDiskReadTask", 15),
    EMPTY("MaxDiskWrite", 12),
    EMPTY("MaxDiskWriteNode", 16),
    EMPTY("MaxDiskWriteTask", 16),
    EMPTY("MaxPages", 8),
    EMPTY("MaxPagesNode", 12),
    EMPTY("MaxPagesTask", 14),
    FIELD("MaxRSS", 10, peak_memory),
    FIELD("MaxRSSNode", 10, cell_string, IN(measured, Usage, peak_node)),
    FIELD("MaxRSSTask", 10, cell_u32, IN(measured, Usage, peak_task), .traits = NEVER_CUT),
    EMPTY("MaxVMSize", 10),
    EMPTY("MaxVMSizeNode", 14),
    EMPTY("MaxVMSizeTask", 14),
    EMPTY("McsLabel", 12),
    EMPTY("MinCPU", 10),
    EMPTY("MinCPUNode", 10),
    EMPTY("MinCPUTask", 10),
    FIELD("NCPUS", 10, cpus, .traits = NEVER_CUT),
    FIELD("NNodes", 8, nodes, .traits = NEVER_CUT),
    FIELD("NodeList", 15, cell_string, IN(stint, Stint, node_list), .fixed = "None assigned"),
    FIELD("NTasks", 8, tasks, OF(step), .traits = NEVER_CUT),
    FIELD("Partition", 10, cell_string, OWN(partition)),
    FIELD("Priority", 10, priority, OF(own), .traits = NEVER_CUT),
    FIELD("QOS", 10, cell_string, OWN(qos), .traits = IS_FREE_TEXT),
    EMPTY("QOSRAW", 6),
    FIELD("Reason", 22, cell_string, OWN(reason)),
    FIELD("ReqCPUFreq", 10, no_frequency),
    FIELD("ReqCPUFreqGov", 13, no_frequency),
    FIELD("ReqCPUFreqMax", 13, no_frequency),
    FIELD("ReqCPUFreqMin", 13, no_frequency),
    FIELD("ReqCPUS", 8, asked_cpus, .traits = NEVER_CUT),
    FIELD("ReqMem", 10, asked_memory),
    FIELD("ReqNodes", 8, asked_nodes, .traits = NEVER_CUT),
    FIELD("ReqTRES", 10, asked_tres),
    FIELD("Reservation", 20, cell_string, OWN(reservation), .traits = IS_FREE_TEXT),
    EMPTY("ReservationId", 8),
    FIELD("Reserved", 10, waited, .traits = NEVER_CUT),
    FIELD("ResvCPU", 10, waited_cpu, .traits = NEVER_CUT),
    FIELD("ResvCPURAW", 10, waited_cpu_raw, .traits = NEVER_CUT),
    FIELD("Start", 19, start_time, .fixed = "Unknown", .traits = CUT_PLAINLY),
    FIELD("State", 10, state),
    FIELD("Submit", 19, submit_time, .traits = CUT_PLAINLY),
    EMPTY("SubmitLine", 20),
    FIELD("Suspended", 10, suspended, .traits = NEVER_CUT),
    EMPTY("SystemComment", 15),
    FIELD("SystemCPU", 10, system_cpu, OF(stint)),
    FIELD("Timelimit", 10, time_limit, OF(own)),
    FIELD("TimelimitRaw", 10, time_limit_raw, OF(own)),
    FIELD("TotalCPU", 10, total_cpu, OF(stint)),
    FIELD("TRESUsageInAve", 14, mean_usage, OF(measured)),
    FIELD("TRESUsageInMax", 14, peak_usage, OF(measured)),
    FIELD("TRESUsageInMaxNode", 18, peak_usage_node, OF(measured)),
    FIELD("TRESUsageInMaxTask", 18, peak_usage_task, OF(measured)),
    EMPTY("TRESUsageInMin", 14),
    EMPTY("TRESUsageInMinNode", 18),
    EMPTY("TRESUsageInMinTask", 18),
    FIELD("TRESUsageInTot", 14, total_usage, OF(measured)),
    EMPTY("TRESUsageOutAve", 15),
    EMPTY("TRESUsageOutMax", 15),
    EMPTY("TRESUsageOutMaxNode", 19),
    EMPTY("TRESUsageOutMaxTask", 19),
    EMPTY("TRESUsageOutMin", 15),
    EMPTY("TRESUsageOutMinNode", 19),
    EMPTY("TRESUsageOutMinTask", 19),
    EMPTY("TRESUsageOutTot", 15),
    FIELD("UID", 6, cell_u32, OWN(uid), .traits = NEVER_CUT),
    FIELD("User", 9, cell_user, OWN(uid)),
    FIELD("UserCPU", 10, user_cpu, OF(stint)),
    FIELD("WCKey", 10, cell_string, OWN(wckey), .traits = IS_FREE_TEXT),
    FIELD("WCKeyID", 10, zero, OF(own)),
    FIELD("WorkDir", 20, cell_string, OWN(folder), .traits = IS_FREE_TEXT),
    { 0 },
};

static const struct column *find_column(const char *name, void *context, struct error *err)
{
    const struct column *column = column_by_abbreviation(sacct_columns, name);
    if (!column)
        error_set(err, ERR_INVALID, "Invalid field requested: \"%.80s\"", name);
    return column;
}

/* The width of ALL is that of each field. */
static void spell_out(const char *list, struct text *whole)
{
    AUTO_STRINGS struct strings items = { 0 };
    strings_split(&items, list, ", \n");
    for (size_t i = 0; i < items.count; i++) {
        const char *item = items.items[i], *width = item + strcspn(item, "%");
        bool is_all = width == item + strlen("all") && strncasecmp(item, "all", strlen("all")) == 0;
        for (const struct column *column = sacct_columns; is_all && column->name; column++)
            text_printf(whole, ",%s%s", column->name, width);
        if (!is_all)
            text_add_item(whole, ",", item);
    }
}

int fields_choose(struct format *format, const char *list, struct arena *arena, struct error *err)
{
    AUTO_TEXT struct text whole = { 0 };
    spell_out(list, &whole);
    if (format_parse_sheet(format, text_get(&whole), find_column, NULL, arena, err) < 0)
        return -1;
    /* As in Slurm, a field that is named twice gets its later width in both places. */
    for (struct field *later = format->fields; later < format->fields + format->count; later++)
        for (struct field *field = format->fields; later->has_own_width && field < later; field++)
            if (field->column == later->column)
                *field = *later;
    return 0;
}
