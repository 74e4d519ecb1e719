/* sacct.c - lists jobs and steps from the history. It prints each page before it asks for the next. */
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/sacct/query.h"
#include "cli/sacct/table.h"
#include "common/base/clock.h"
#include "common/base/units.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct settings {
    struct query query;
    struct text format;
    struct outlook outlook;
    const char *delimiter;
    enum parsability { FOR_PEOPLE, WITH_LAST_DELIMITER, WITHOUT_LAST_DELIMITER } parsability;
    bool no_heading, lists_fields, truncates;
};

static void settings_clear(struct settings *settings)
{
    query_clear(&settings->query);
    text_clear(&settings->format);
}

static int add_brief_format(void *field, const char *value, struct error *err)
{
    return query_add_to_list(field, "JobID,State,ExitCode", err);
}

static int add_long_format(void *field, const char *value, struct error *err)
{
    return query_add_to_list(
        field,
        "JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,"
        "AveRSS,MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,AllocCPUS,"
        "Elapsed,State,ExitCode,AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,ConsumedEnergy,MaxDiskRead,"
        "MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite,"
        "ReqTRES,AllocTRES,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,TRESUsageInMin,"
        "TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,"
        "TRESUsageOutAve,TRESUsageOutTot",
        err);
}

static int set_parsable(void *field, const char *value, struct error *err)
{
    *(enum parsability *)field = WITH_LAST_DELIMITER;
    return 0;
}

static int set_parsable2(void *field, const char *value, struct error *err)
{
    *(enum parsability *)field = WITHOUT_LAST_DELIMITER;
    return 0;
}

static int set_unit(void *field, const char *value, struct error *err)
{
    char unit = (char)toupper((unsigned char)*value);
    if (!unit || !strchr("KMGTP", unit) || value[1])
        return error_set(err, ERR_INVALID, "--units takes K, M, G, T or P, and not '%.80s'", value);
    *(char *)field = unit;
    return 0;
}

#define AT(field) .offset = offsetof(struct settings, field)
static const struct cli_option options[] = {
    { "format", 'o', "FIELDS", query_add_to_list, AT(format), NULL, "choose fields, as in JobID,JobName%30,State%-12" },
    { "fields", 0, "FIELDS", query_add_to_list, AT(format), NULL, "the same" },
    { "brief", 'b', NULL, add_brief_format, AT(format), NULL, "show the id, the state and the exit code" },
    { "long", 'l', NULL, add_long_format, AT(format), NULL, "show many fields" },
    { "helpformat", 'e', NULL, option_flag, AT(lists_fields), NULL, "list the fields" },
    { "noheader", 'n', NULL, option_flag, AT(no_heading), NULL, "print no heading" },
    { "parsable", 'p', NULL, set_parsable, AT(parsability), NULL, "print whole values, with | after each" },
    { "parsable2", 'P', NULL, set_parsable2, AT(parsability), NULL, "the same, with | only between them" },
    { "delimiter", 0, "TEXT", option_verbatim, AT(delimiter), NULL, "use this in place of |" },
    { "units", 0, "K|M|G|T|P", set_unit, AT(outlook.unit), NULL, "show memory in this unit" },
    { "noconvert", 0, NULL, option_flag, AT(outlook.keeps_units), NULL, "do not show 2048M as 2G" },
    { "truncate", 'T', NULL, option_flag, AT(truncates), NULL, "count only the time between -S and -E" },
    { 0 },
};

static const struct cli_syntax syntax = {
    .program = "sacct",
    .summary = "Lists past and present jobs and their steps, with what they used.",
    .epilogue = "SACCT_FORMAT replaces the default fields.",
    .version = SLURM_VERSION_LINE,
    .tables = { { query_option_rows, offsetof(struct settings, query) }, { options } },
};

static int list_fields(void)
{
    const size_t in_a_line = 4;
    for (size_t i = 0; sacct_fields[i].column.name; i++)
        printf("%-19s%c", sacct_fields[i].column.name,
               (i + 1) % in_a_line && sacct_fields[i + 1].column.name ? ' ' : '\n');
    return EXIT_SUCCESS;
}

static int prepare_table(const struct settings *settings, struct table *table, struct arena *arena, struct error *err)
{
    const char *format = settings->format.length ? settings->format.data : getenv("SACCT_FORMAT");
    *table = (struct table){
        .delimiter = settings->parsability == FOR_PEOPLE ? NULL : settings->delimiter,
        .ends_with_delimiter = settings->parsability == WITH_LAST_DELIMITER,
    };
    return table_choose_fields(
        table, format && *format ? format : "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode", arena, err);
}

static void print_page(const HistoryPage *page, const struct table *table, struct outlook outlook, bool with_heading)
{
    AUTO_TEXT struct text out = { 0 };
    outlook.now_ms = page->now_ms;
    if (with_heading)
        table_add_heading(table, &out);
    for (JobEntry **job = page->jobs; job && job < page->jobs + page->n_jobs; job++) {
        for (size_t i = (*job)->is_only_for_steps; i <= (*job)->n_steps; i++) {
            struct row row = fields_row(&outlook, *job, i ? (*job)->steps[i - 1] : NULL);
            table_add_row(table, &row, &out);
            fputs(text_get(&out), stdout);
            text_truncate(&out, 0);
        }
    }
    fputs(text_get(&out), stdout);
    for (size_t i = 0; i < page->n_damaged; i++)
        report_lines("sacct", "warning", briefly("a record of job %u is damaged", page->damaged[i]).text);
}

/* A page that is asked for again, as after a restart of the controller, goes on from the same place. */
static int print_all(struct client *client, ListHistory request, const struct table *table,
                     const struct settings *settings, struct error *err)
{
    HistoryPlace place;
    do {
        AUTO_ARENA struct arena arena = { 0 };
        const Reply *reply = client_call(client, REQUEST__BODY_LIST_HISTORY, &request, err);
        if (!reply)
            return -1;
        const HistoryPage *page = message_unpack(&history_page__descriptor, reply->history, &arena);
        if (!page)
            return error_set(err, ERR_PROTOCOL, "the controller's answer could not be decoded");
        client_forget_replies(client);
        print_page(page, table, settings->outlook, !request.from && !settings->no_heading);
        if (!page->next)
            break;
        place = *page->next;
        place.base = ((HistoryPlace)HISTORY_PLACE__INIT).base; /* all else in it is a number */
        request.from = &place;
    } while (!ferror(stdout));
    return 0;
}

int sacct_main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_CLIENT struct client *client = NULL;
    __attribute__((cleanup(settings_clear))) struct settings settings = { .delimiter = "|" };
    struct table table;
    struct error err;
    if (options_parse(&syntax, argc, argv, &settings, &err) < 0)
        return client_report("sacct", &err, NULL);
    if (settings.lists_fields)
        return list_fields();
    if (prepare_table(&settings, &table, &arena, &err) < 0 || !(client = client_open("sacct", NULL, &err)))
        return client_report("sacct", &err, NULL);

    settings.outlook.cluster = client_config(client)->cluster_name;
    const ListHistory *request = query_build(&settings.query, settings.outlook.cluster, clock_wall_ms(), &arena, &err);
    if (!request)
        return client_report("sacct", &err, NULL);
    settings.outlook.since_ms = settings.truncates ? request->since_ms : 0;
    settings.outlook.until_ms = settings.truncates && request->has_until_ms ? request->until_ms : INT64_MAX;
    if (print_all(client, *request, &table, &settings, &err) < 0)
        return client_report("sacct", &err, NULL);
    return EXIT_SUCCESS;
}
