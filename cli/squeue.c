/* squeue.c - lists jobs, or their steps. */
#include "cli/choice.h"
#include "cli/commands.h"
#include "cli/listing/jobs.h"
#include "cli/listing/lines.h"
#include "cli/listing/schemas.h"
#include "cli/listing/steps.h"
#include "cli/listing/style.h"
#include "common/base/indexes.h"
#include "common/base/users.h"
#include "common/config/gres.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct settings {
    struct job_choice choice;
    struct style style;
    const char *steps; /* NULL to list jobs */
    const char *licenses;
    bool unfolds, shows_starts, by_partition;
    bool matches_nothing; /* a filter is empty, or names only users who do not exist */
};

/* For an option whose list may also follow as an operand. */
static int set_list(void *field, const char *value, struct error *err)
{
    return option_verbatim(field, value ? value : "", err);
}

#define AT(field) .offset = offsetof(struct settings, field)
static const struct cli_option options[] = {
    { OPTION_GROUP("Choosing jobs") },
    { "jobs", 'j', "[=IDS]", set_list, AT(choice.ids), NULL, "only these jobs" },
    { "user", 'u', "USERS", option_verbatim, AT(choice.users), "USERS", "only jobs of these users" },
    { "users", 'U', .generation = 6 },
    { "me", 0, NULL, option_flag, AT(choice.mine), NULL, "only your own jobs" },
    { "states", 't', "STATES", option_verbatim, AT(choice.states), "STATES", "only jobs in these states, or all" },
    { "name", 'n', "NAMES", option_verbatim, AT(choice.names), "NAMES", "only jobs with these names" },
    { "partition", 'p', "NAMES", option_verbatim, AT(choice.partitions), "PARTITION", "only jobs in these partitions" },
    { "partitions", .generation = 6 },
    { "nodelist", 'w', "NODES", option_verbatim, AT(choice.nodes), NULL, "only jobs on these nodes" },
    { "nodes", .generation = 6 },
    { "account", 'A', "NAMES", option_verbatim, AT(choice.accounts), "ACCOUNT", "only jobs of these accounts", 1 },
    { "accounts", .generation = 6 },
    { "qos", 'q', "NAMES", option_verbatim, AT(choice.qos), "QOS", "only jobs with these qualities of service", 1 },
    { "reservation", 'R', "NAMES", option_verbatim, AT(choice.reservations), NULL, "only jobs in these reservations",
      3 },
    { "licenses", 'L', "NAMES", option_verbatim, AT(licenses), "LICENSES", "only jobs that ask for one of these", 6 },
    { "all", 'a', .help = "no effect: no partition is hidden" },
    { "hide", .help = "the same", 6 },
    { OPTION_GROUP("Views") },
    { "array", 'r', NULL, option_flag, AT(unfolds), "ARRAY", "give each element of an array a row", 1 },
    { "array-unique", .help = "no effect: elements that differ have rows of their own", 6 },
    { "priority", 'P', NULL, option_flag, AT(by_partition), "PRIORITY", "list a waiting job once for each partition",
      6 },
    { "start", 0, NULL, option_flag, AT(shows_starts), NULL, "list waiting jobs with their expected starts", 2 },
    { "steps", 's', "[=IDS]", set_list, AT(steps), NULL, "list the steps that are running, or only these", 4 },
    { "only-job-state", .help = "no effect: a listing asks only for what its format needs", 6 },
    { OPTION_GROUP("Clusters") },
    { "sibling", .help = "no effect: no job has siblings", 6 },
    { 0 },
};

static void tabulate(struct text *page)
{
    columns_tabulate(job_columns, "field", page);
    columns_tabulate(step_columns, "step-field", page);
    choice_tabulate_states(page);
}

static const struct cli_syntax syntax = {
    .program = "squeue",
    .summary = "Lists the jobs that wait or run. `muster why` says why they wait.",
    .operands = "[IDS]",
    .version = SLURM_VERSION_LINE,
    .tabulate = tabulate,
    .tables = { { options },
                { style_option_rows, offsetof(struct settings, style) },
                { watch_option_rows, offsetof(struct settings, style) },
                { json_option_rows, offsetof(struct settings, style.is_json) },
                { cluster_option_rows, offsetof(struct settings, style.clusters) } },
};

/* As in Slurm, a user who has left does not end a script that lists the jobs of a whole group. */
static void drop_unknown_users(struct settings *settings, struct arena *arena)
{
    AUTO_STRINGS struct strings names = { 0 };
    AUTO_TEXT struct text known = { 0 };
    strings_split(&names, settings->choice.users && !settings->choice.mine ? settings->choice.users : "", ",");
    for (size_t i = 0; i < names.count; i++) {
        if (user_find(names.items[i], &(uid_t){ 0 }, &(struct error){ 0 }) == 0)
            text_add_item(&known, ",", names.items[i]);
        else
            report("squeue", "error", "Invalid user: %.80s", names.items[i]);
    }
    if (names.count)
        settings->choice.users = arena_strdup(arena, known.data);
    settings->matches_nothing |= names.count && !known.length;
}

/* An empty filter must not pass for "any": `scancel $(squeue -h -o %i -n "$UNSET")` would cancel everything. */
static void drop_empty_filters(struct settings *settings)
{
    struct job_choice *choice = &settings->choice;
    const char **const lists[] = { &choice->users,      &choice->states,       &choice->names,
                                   &choice->partitions, &choice->nodes,        &choice->accounts,
                                   &choice->qos,        &choice->reservations, &settings->licenses };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (same_string(*lists[i], "")) {
            *lists[i] = NULL;
            settings->matches_nothing |= lists[i] != &choice->users || !choice->mine;
        }
    }
}

static int read_settings(int argc, char **argv, struct settings *settings, struct arena *arena, struct error *err)
{
    struct job_choice *choice = &settings->choice;
    int operand = style_read(&syntax, "SQUEUE", argc, argv, settings, &settings->style, err);
    if (operand < 0)
        return -1;
    bool has_operands = operand < argc;
    for (; operand < argc; operand++)
        if (*argv[operand] || !choice->ids)
            choice->ids = arena_take(arena, xasprintf("%s,%s", choice->ids ? choice->ids : "", argv[operand]));
    if (choice->ids && !*choice->ids) {
        choice->ids = NULL;
        settings->matches_nothing = has_operands; /* -j '', as against a bare -j */
    }
    drop_empty_filters(settings);
    drop_unknown_users(settings, arena);
    if (same_string(choice->nodes, "localhost"))
        choice->nodes = arena_take(arena, host_short_name());
    /* Slurm's JSON has the jobs that have ended too, and its readers look for them there. */
    if (!choice->states)
        choice->states = settings->shows_starts ? "PD" : settings->style.is_json ? "all" : NULL;
    return 0;
}

/* JupyterHub takes a job for gone unless what squeue prints during an outage begins with Slurm's line. */
static int report_failure(const struct error *err, const char *ending)
{
    if (err->code != ERR_UNREACHABLE)
        return client_report("squeue", err, ending);
    fprintf(stderr, "slurm_load_jobs error: %s\n", error_phrase(err->code));
    return client_report("squeue", err, NULL);
}

static int present(const struct style *style, const struct view *view, const struct schema *schema,
                   struct format *format, void **rows, size_t count)
{
    struct error err;
    if (style_sort(style, view, rows, count, &err) < 0)
        return report_failure(&err, NULL);
    if (style->is_json)
        document_print(schema, style->manner.cluster, rows, count);
    else
        style_print(style, format, rows, count);
    return EXIT_SUCCESS;
}

static int list_steps(struct client *client, const void *context)
{
    static const struct view view = { step_columns, "%.15i %.8j %.9P %.8u %.9M %N", "P,i" };
    const struct settings *settings = context;
    AUTO_ARENA struct arena arena = { 0 };
    struct job_choice choice = settings->choice;
    struct format format;
    struct error err;
    size_t count;
    void **rows;
    choice.ids = *settings->steps ? settings->steps : choice.ids;
    if (style_format(&settings->style, &view, &format, &arena, &err) < 0 ||
        !(rows = steps_fetch(client, choice, &count, &arena, &err)))
        return report_failure(&err, NULL);
    return present(&settings->style, &view, &step_schema, &format, rows, settings->matches_nothing ? 0 : count);
}

static void unfold(Reply *reply, struct arena *arena)
{
    AUTO_FREE JobRow **rows = NULL;
    size_t count = 0;
    for (JobRow **job = reply->jobs; job < reply->jobs + reply->n_jobs; job++) {
        AUTO_INDEXES struct indexes set = { 0 };
        if (!(*job)->array || indexes_parse((*job)->array->indexes, INDEXES_LIMIT, &set, &(struct error){ 0 }) < 0)
            ARRAY_PUSH(rows, count, *job);
        for (const struct index_range *range = set.ranges; range && range < set.ranges + set.range_count; range++) {
            for (uint32_t index = range->first; index <= range->last; index += range->step) {
                JobRow *row = arena_memdup(arena, *job, sizeof *row);
                row->array = arena_memdup(arena, row->array, sizeof *row->array);
                row->array->indexes = arena_strdup(arena, format_number(index).text);
                row->array->is_folded = false;
                ARRAY_PUSH(rows, count, row);
            }
        }
    }
    reply->jobs = arena_memdup(arena, rows, (reply->n_jobs = count) * sizeof(JobRow *));
}

/* `only` is NULL, or lists the partitions that are wanted. */
static void split_by_partition(Reply *reply, const char *only, struct arena *arena)
{
    AUTO_FREE JobRow **rows = NULL;
    size_t count = 0;
    for (JobRow **job = reply->jobs; job < reply->jobs + reply->n_jobs; job++) {
        AUTO_STRINGS struct strings names = { 0 };
        strings_split(&names, (*job)->resources->partition, ",");
        for (size_t i = 0; i < names.count; i++) {
            if (only && !list_contains(only, names.items[i], strlen(names.items[i])))
                continue;
            JobRow *row = arena_memdup(arena, *job, sizeof *row);
            row->resources = arena_memdup(arena, row->resources, sizeof *row->resources);
            row->resources->partition = arena_strdup(arena, names.items[i]);
            ARRAY_PUSH(rows, count, row);
        }
    }
    reply->jobs = arena_memdup(arena, rows, (reply->n_jobs = count) * sizeof(JobRow *));
}

static bool asks_for_any(const JobRow *job, const char *licenses)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct gres_list asked = { 0 };
    gres_parse_licenses(job->resources->licenses, &asked, &arena, &(struct error){ 0 });
    for (size_t i = 0; i < asked.count; i++)
        if (list_contains_any_case(licenses, asked.items[i].name))
            return true;
    return false;
}

static void keep_licensed(Reply *reply, const char *licenses)
{
    size_t kept = 0;
    for (size_t i = 0; i < reply->n_jobs; i++)
        if (asks_for_any(reply->jobs[i], licenses))
            reply->jobs[kept++] = reply->jobs[i];
    reply->n_jobs = kept;
}

static struct view view_of(const struct settings *settings)
{
    if (settings->style.is_json && !settings->shows_starts)
        return (struct view){ job_columns, "", "A" };
    if (settings->shows_starts)
        return (struct view){ job_columns, "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R", "S,i" };
    if (settings->style.is_long)
        return (struct view){ job_columns, "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R", "P,t,-Q,i" };
    return (struct view){ job_columns, "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R", "P,t,-Q,i", .takes_preset = true };
}

/* What the controller does not do. */
static void refine(Reply *reply, const struct settings *settings, struct arena *arena)
{
    if (settings->matches_nothing)
        reply->n_jobs = 0;
    if (settings->licenses)
        keep_licensed(reply, settings->licenses);
    if (settings->by_partition)
        split_by_partition(reply, settings->choice.partitions, arena);
    if (settings->unfolds)
        unfold(reply, arena);
}

struct intake {
    const struct settings *settings;
    struct lines *lines;
};

static int take_part(void *context, const Reply *part, bool is_first, struct error *err)
{
    const struct intake *intake = context;
    AUTO_ARENA struct arena arena = { 0 };
    Reply refined = *part;
    if (is_first)
        lines_clear(intake->lines);
    refine(&refined, intake->settings, &arena);
    for (size_t i = 0; i < refined.n_jobs; i++)
        lines_add(intake->lines, refined.jobs[i]);
    return 0;
}

/* A row takes several times the memory of its line. */
static int list_by_lines(struct client *client, ListJobs *request, const struct settings *settings,
                         const struct view *view, struct format *format)
{
    AUTO_LINES struct lines lines = { format };
    struct intake intake = { settings, &lines };
    struct error err;
    if (sorting_parse(&lines.sorter.sorting, view->columns, style_sort_keys(&settings->style, view), &err) < 0)
        return report_failure(&err, NULL);
    if (client_call_in_parts(client, REQUEST__BODY_LIST_JOBS, request, take_part, &intake, &err) < 0)
        return report_failure(&err, "slurm_load_jobs error");
    style_print(&settings->style, format, NULL, 0);
    lines_print(&lines);
    return EXIT_SUCCESS;
}

static int list_jobs(struct client *client, const void *context)
{
    const struct settings *settings = context;
    const struct style *style = &settings->style;
    const struct view view = view_of(settings);
    AUTO_ARENA struct arena arena = { 0 };
    ListJobs request = LIST_JOBS__INIT;
    struct format format;
    struct error err;
    if (style_format(style, &view, &format, &arena, &err) < 0 ||
        !(request.filter = choice_filter(&settings->choice, false, &arena, &err)))
        return report_failure(&err, NULL);
    unsigned needs = (style->is_json ? NEEDS_SETUP : format_traits(&format)) |
                     rows_sort_traits(job_columns, style_sort_keys(style, &view));
    SET(&request, with_setup, (needs & NEEDS_SETUP) != 0);
    SET(&request, with_why, (needs & NEEDS_WHY) != 0);
    SET(&request, with_start, settings->shows_starts || needs & NEEDS_START);
    SET(&request, with_shares, style->is_json);
    if (!style->is_json && !format_follows_content(&format))
        return list_by_lines(client, &request, settings, &view, &format);
    Reply *reply = client_call(client, REQUEST__BODY_LIST_JOBS, &request, &err);
    if (!reply)
        return report_failure(&err, "slurm_load_jobs error");
    refine(reply, settings, &arena);
    return present(style, &view, &job_schema, &format, (void **)reply->jobs, reply->n_jobs);
}

int squeue_main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_CLIENT struct client *client = NULL;
    struct settings settings = { 0 };
    struct error err;
    if (read_settings(argc, argv, &settings, &arena, &err) < 0 ||
        !(client = style_connect(&settings.style, "squeue", &err)))
        return report_failure(&err, NULL);
    if (!isatty(STDERR_FILENO))
        client_hush(client); /* see report_failure() */
    return style_repeat(&settings.style, client, settings.steps ? list_steps : list_jobs, &settings);
}
