/* squeue.c - lists jobs. */
#include "cli/choice.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/listing/jobs.h"
#include "cli/listing/steps.h"
#include "cli/listing/style.h"
#include "common/base/indexes.h"
#include "common/base/units.h"

#include <stdlib.h>

struct settings {
    struct job_choice choice;
    struct style style;
    const char *steps; /* NULL to list jobs */
    bool all, unfolds, shows_starts;
};

static int set_steps(void *field, const char *value, struct error *err)
{
    return option_verbatim(field, value ? value : "", err);
}

#define AT(field) .offset = offsetof(struct settings, field)
static const struct cli_option options[] = {
    { "jobs", 'j', "IDS", option_string, AT(choice.ids), NULL, "only these jobs" },
    { "user", 'u', "USERS", option_string, AT(choice.users), "USERS", "only jobs of these users" },
    { "me", 0, NULL, option_flag, AT(choice.mine), NULL, "only your own jobs" },
    { "states", 't', "STATES", option_string, AT(choice.states), "STATES", "only jobs in these states, or all" },
    { "name", 'n', "NAMES", option_string, AT(choice.names), "NAMES", "only jobs with these names" },
    { "partition", 'p', "NAMES", option_string, AT(choice.partitions), "PARTITION", "only jobs in these partitions" },
    { "nodelist", 'w', "NODES", option_string, AT(choice.nodes), NULL, "only jobs on these nodes" },
    { "account", 'A', "NAMES", option_string, AT(choice.accounts), "ACCOUNT", "only jobs of these accounts", 1 },
    { "qos", 'q', "NAMES", option_string, AT(choice.qos), "QOS", "only jobs with these qualities of service", 1 },
    { "reservation", 'R', "NAMES", option_string, AT(choice.reservations), NULL, "only jobs in these reservations", 3 },
    { "array", 'r', NULL, option_flag, AT(unfolds), "ARRAY", "give each element of an array a row", 1 },
    { "start", 0, NULL, option_flag, AT(shows_starts), NULL, "list waiting jobs with their expected starts", 2 },
    { "steps", 's', "[=IDS]", set_steps, AT(steps), NULL, "list the steps that are running, or only these", 4 },
    { "all", 'a', NULL, option_flag, AT(all), NULL, "no effect: no partition is hidden" },
    { 0 },
};

static const struct cli_syntax syntax = {
    .program = "squeue",
    .summary = "Lists the jobs that wait or run. `muster why` says why they wait.",
    .operands = "[IDS]",
    .version = SLURM_VERSION_LINE,
    .tables = { { options }, { style_option_rows, offsetof(struct settings, style) } },
};

static int read_settings(int argc, char **argv, struct settings *settings, struct arena *arena, struct error *err)
{
    int operand = options_from_environment(&syntax, "SQUEUE", settings, err) < 0
                      ? -1
                      : options_parse(&syntax, argc, argv, settings, err);
    if (operand < 0)
        return -1;
    for (struct job_choice *choice = &settings->choice; operand < argc; operand++)
        choice->ids = arena_take(arena, xasprintf("%s,%s", choice->ids ? choice->ids : "", argv[operand]));
    return 0;
}

static int list_steps(struct settings *settings, struct arena *arena)
{
    struct job_choice choice = settings->choice;
    struct format format;
    struct error err;
    size_t count;
    AUTO_CLIENT struct client *client = client_open("squeue", NULL, &err);
    choice.ids = *settings->steps ? settings->steps : choice.ids;
    if (!client ||
        style_format(&settings->style, step_columns, "%.15i %.8j %.9P %.8u %.9M %N", &format, arena, &err) < 0)
        return client_report("squeue", &err, NULL);
    void **rows = steps_fetch(client, choice, &count, arena, &err);
    if (!rows || style_print(&settings->style, step_columns, "P,i", &format, rows, count, &err) < 0)
        return client_report("squeue", &err, NULL);
    return EXIT_SUCCESS;
}

static int prepare(struct settings *settings, struct format *format, ListJobs *request, struct arena *arena,
                   struct error *err)
{
    const char *usual = settings->style.is_long ? "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
                                                : "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
    if (settings->shows_starts) {
        usual = "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
        settings->choice.states = settings->choice.states ? settings->choice.states : "PD";
    }
    if (style_format(&settings->style, job_columns, usual, format, arena, err) < 0 ||
        !(request->filter = choice_filter(&settings->choice, false, arena, err)))
        return -1;
    SET(request, with_setup, format_has_trait(format, NEEDS_SETUP));
    SET(request, with_why, format_has_trait(format, NEEDS_WHY));
    SET(request, with_start, settings->shows_starts || format_has_trait(format, NEEDS_START));
    return 0;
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

int squeue_main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_CLIENT struct client *client = NULL;
    struct settings settings = { 0 };
    struct format format;
    ListJobs request = LIST_JOBS__INIT;
    struct error err;
    if (read_settings(argc, argv, &settings, &arena, &err) < 0)
        return client_report("squeue", &err, NULL);
    if (settings.steps)
        return list_steps(&settings, &arena);
    if (prepare(&settings, &format, &request, &arena, &err) < 0 || !(client = client_open("squeue", NULL, &err)))
        return client_report("squeue", &err, NULL);
    Reply *reply = client_call(client, REQUEST__BODY_LIST_JOBS, &request, &err);
    if (!reply)
        return client_report("squeue", &err, "slurm_load_jobs error");
    if (settings.unfolds)
        unfold(reply, &arena);
    if (style_print(&settings.style, job_columns, settings.shows_starts ? "S,i" : "P,t,-Q,i", &format,
                    (void **)reply->jobs, reply->n_jobs, &err) < 0)
        return client_report("squeue", &err, NULL);
    return EXIT_SUCCESS;
}
