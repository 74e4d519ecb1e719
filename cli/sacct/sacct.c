/* sacct.c - lists jobs and steps from the history. It prints each page before it asks for the next. */
#include "cli/choice.h"
#include "cli/commands.h"
#include "cli/listing/style.h"
#include "cli/listing/table.h"
#include "cli/sacct/fields.h"
#include "cli/sacct/query.h"
#include "cli/sacct/schemas.h"
#include "cli/sacct/sieve.h"
#include "common/base/clock.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct settings {
    struct query query;
    struct sieve sieve;
    struct text format;
    struct sheet_style style;
    struct manner manner;
    const char *delimiter;
    bool lists_fields, truncates, is_json;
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
    { OPTION_GROUP("Output") },
    { "format", 'o', "FIELDS", query_add_to_list, AT(format), NULL, "choose fields, as in JobID,JobName%30,State%-12" },
    { "fields" },
    { "brief", 'b', NULL, add_brief_format, AT(format), NULL, "show the id, the state and the exit code" },
    { "long", 'l', NULL, add_long_format, AT(format), NULL, "show many fields" },
    { "helpformat", 'e', NULL, option_flag, AT(lists_fields), NULL, "list the fields" },
    { "delimiter", 0, "TEXT", option_verbatim, AT(delimiter), NULL, "with -p or -P: use this in place of |" },
    { "units", 0, "K|M|G|T|P", set_unit, AT(manner.unit), NULL, "show memory in this unit" },
    { "noconvert", 0, NULL, option_flag, AT(manner.keeps_units), NULL, "do not show 2048M as 2G" },
    { "truncate", 'T', NULL, option_flag, AT(truncates), NULL, "count only the time between -S and -E" },
    { "verbose", 'v', .help = "a listing has nothing more to tell", 6, OPTION_IDLE },
    { "batch-script", 'B', .help = "the history keeps no scripts", 6, OPTION_REFUSED },
    { "env-vars", .help = "the history keeps no environments", 6, OPTION_REFUSED },
    { "completion", 'c', .help = "there is no completion log; the history has all jobs", 6, OPTION_REFUSED },
    { "file", 'f', "FILE", .help = "there is no completion log; the history has all jobs", 6, OPTION_REFUSED },
    { 0 },
};

static void tabulate(struct text *page)
{
    columns_tabulate(sacct_columns, "field", page);
    choice_tabulate_states(page);
}

static const struct cli_syntax syntax = {
    .program = "sacct",
    .summary = "Lists past and present jobs and their steps, with what they used.",
    .epilogue = "SACCT_FORMAT replaces the default fields.",
    .version = SLURM_VERSION_LINE,
    .tabulate = tabulate,
    .tables = { { query_option_rows, offsetof(struct settings, query) },
                { sieve_option_rows, offsetof(struct settings, sieve) },
                { options },
                { sheet_option_rows, offsetof(struct settings, style) },
                { json_option_rows, offsetof(struct settings, is_json) } },
};

static int list_fields(void)
{
    const size_t in_a_line = 4;
    for (size_t i = 0; sacct_columns[i].name; i++)
        printf("%-19s%c", sacct_columns[i].name, (i + 1) % in_a_line && sacct_columns[i + 1].name ? ' ' : '\n');
    return EXIT_SUCCESS;
}

typedef void page_fn(void *context, const HistoryPage *page);

/* A page that is asked for again, as after a restart of the controller, goes on from the same place. */
static int visit_pages(struct client *client, ListHistory request, page_fn *visit, void *context, struct error *err)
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
        visit(context, page);
        if (!page->next)
            break;
        place = *page->next;
        place.base = ((HistoryPlace)HISTORY_PLACE__INIT).base; /* all else in it is a number */
        request.from = &place;
    } while (!ferror(stdout));
    return 0;
}

static void note_leaders(void *list, const HistoryPage *page)
{
    for (size_t i = 0; i < page->n_jobs; i++)
        if (page->jobs[i]->het)
            text_add_item(list, ",", format_number(page->jobs[i]->het->id).text);
}

/* With --whole-hetjob, a component stands for its leader, and that names all of them. */
static const ListHistory *build_request(struct client *client, struct settings *settings, struct arena *arena,
                                        struct error *err)
{
    const ListHistory *request = query_build(&settings->query, settings->manner.cluster, clock_wall_ms(), arena, err);
    if (!request || !request->n_targets || settings->sieve.het != HET_WHOLE)
        return request;
    if (visit_pages(client, *request, note_leaders, &settings->query.jobs, err) < 0)
        return NULL;
    return query_build(&settings->query, settings->manner.cluster, clock_wall_ms(), arena, err);
}

struct listing {
    const struct settings *settings;
    const ListHistory *request;
    struct outlook outlook;
    struct format format;
    bool needs_heading;

    struct document jobs, steps;
    json_t *open_job; /* the next page may have more of its steps */
    uint32_t open_id, open_attempt;
};

static void close_job(struct listing *listing)
{
    if (listing->open_job)
        document_add(&listing->jobs, TAKE(listing->open_job));
}

static void add_json(struct listing *listing, const JobEntry *job)
{
    struct row row = fields_row(&listing->outlook, job, NULL);
    if (!listing->open_job || !job->is_only_for_steps || job->id != listing->open_id ||
        job->attempt != listing->open_attempt) {
        close_job(listing);
        listing->open_job = document_describe(&listing->jobs, &row);
        listing->open_id = job->id;
        listing->open_attempt = job->attempt;
    }
    for (size_t i = 0; i < job->n_steps; i++) {
        row = fields_row(&listing->outlook, job, job->steps[i]);
        json_array_append_new(json_object_get(listing->open_job, "steps"), document_describe(&listing->steps, &row));
    }
}

static void print_rows(struct listing *listing, const JobEntry *job)
{
    for (size_t i = job->is_only_for_steps; i <= job->n_steps; i++) {
        struct row row = fields_row(&listing->outlook, job, i ? job->steps[i - 1] : NULL);
        table_print_row(&listing->format, &row);
    }
}

static void print_page(void *context, const HistoryPage *page)
{
    struct listing *listing = context;
    listing->outlook.now_ms = page->now_ms;
    if (listing->needs_heading)
        table_print_heading(&listing->format);
    listing->needs_heading = false;
    for (size_t i = 0; i < page->n_jobs; i++)
        if (sieve_admits(&listing->settings->sieve, listing->request, page->jobs[i]))
            (listing->settings->is_json ? add_json : print_rows)(listing, page->jobs[i]);
    for (size_t i = 0; i < page->n_damaged; i++)
        report("sacct", "warning", "a record of job %u is damaged", page->damaged[i]);
}

static int list(struct client *client, struct settings *settings, struct format format, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const ListHistory *request = build_request(client, settings, &arena, err);
    if (!request)
        return -1;
    struct listing listing = {
        settings,
        request,
        { .since_ms = settings->truncates ? request->since_ms : 0,
          .until_ms = settings->truncates && request->has_until_ms ? request->until_ms : INT64_MAX },
        format,
        !settings->style.no_heading && !settings->is_json,
        document_prepare(&history_job_schema, settings->manner.cluster, &arena),
        document_prepare(&history_step_schema, settings->manner.cluster, &arena),
    };
    int rc = visit_pages(client, *request, print_page, &listing, err);
    close_job(&listing);
    /* A document that lacks jobs stays open, so that no reader takes it for whole. */
    if (rc == 0 && settings->is_json)
        document_finish(&listing.jobs);
    return rc;
}

static const char *chosen_fields(const struct settings *settings)
{
    const char *fields = settings->format.length ? settings->format.data : getenv("SACCT_FORMAT");
    return fields && *fields ? fields : "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode";
}

int sacct_main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_CLIENT struct client *client = NULL;
    __attribute__((cleanup(settings_clear))) struct settings settings = { .delimiter = "|" };
    struct format format;
    struct error err;
    if (options_parse(&syntax, argc, argv, &settings, &err) < 0)
        return client_report("sacct", &err, NULL);
    if (settings.lists_fields)
        return list_fields();
    if (fields_choose(&format, chosen_fields(&settings), &arena, &err) < 0 ||
        !(client = client_open("sacct", NULL, &err)))
        return client_report("sacct", &err, NULL);
    settings.manner.cluster = client_config(client)->cluster_name;
    settings.manner.time_format = manner_time_format("sacct");
    format.manner = settings.manner;
    format_delimit(&format, settings.style.parsability, settings.delimiter);
    return list(client, &settings, format, &err) < 0 ? client_report("sacct", &err, NULL) : EXIT_SUCCESS;
}
