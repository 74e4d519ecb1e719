/* sprio.c - lists what the priorities of waiting jobs are made of. */
#include "cli/choice.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/listing/style.h"
#include "cli/listing/table.h"
#include "common/base/clock.h"
#include "common/base/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct settings {
    struct job_choice choice;
    struct style style;
    bool normalizes, shows_weights;
};

#define AT(field) .offset = offsetof(struct settings, field)
static const struct cli_option options[] = {
    { OPTION_GROUP("Choosing jobs") },
    { "jobs", 'j', "IDS", option_string, AT(choice.ids), NULL, "only these jobs" },
    { "users", 'u', "USERS", option_string, AT(choice.users), NULL, "only jobs of these users" },
    { "partition", 'p', "NAMES", option_string, AT(choice.partitions), NULL, "only jobs in these partitions" },
    { OPTION_GROUP("Output") },
    { "norm", 'n', NULL, option_flag, AT(normalizes), NULL, "show each factor from 0 to 1, without its weight" },
    { "weights", 'w', NULL, option_flag, AT(shows_weights), NULL, "show the weights instead" },
    { 0 },
};

static tabulate_fn tabulate;

static const struct cli_syntax syntax = {
    .program = "sprio",
    .summary = "Lists what the priorities of waiting jobs are made of.",
    .version = SLURM_VERSION_LINE,
    .tabulate = tabulate,
    .tables = { { options },
                { style_option_rows, offsetof(struct settings, style) },
                { cluster_option_rows, offsetof(struct settings, style.clusters) } },
};

static const struct {
    const char *key;
    char letter, plain_letter; /* with its weight, and without */
} factors[FACTOR_COUNT] = {
    [FACTOR_AGE] = { "PriorityWeightAge", 'A', 'a' },
    [FACTOR_FAIR_SHARE] = { "PriorityWeightFairshare", 'F', 'f' },
    [FACTOR_SIZE] = { "PriorityWeightJobSize", 'J', 'j' },
    [FACTOR_PARTITION] = { "PriorityWeightPartition", 'P', 'p' },
    [FACTOR_QOS] = { "PriorityWeightQOS", 'Q', 'q' },
};

struct weighing {
    const JobRow *job; /* NULL in the row of the weights */
    double plain[FACTOR_COUNT], weighted[FACTOR_COUNT];
};

static void whole(struct cell *cell, const void *field)
{
    double value = *(const double *)field;
    cell_set(cell, briefly("%.0f", value).text, (uint64_t)value);
}

static void add_fraction(struct cell *cell, double value, int decimals)
{
    cell_set(cell, briefly("%.*f", decimals, value).text, (uint64_t)(value * UINT32_MAX));
}

static void fraction(struct cell *cell, const void *field)
{
    add_fraction(cell, *(const double *)field, 7);
}

static void plain_priority(struct cell *cell, const void *job)
{
    add_fraction(cell, (double)((const JobRow *)job)->priority / UINT32_MAX, 8);
}

static void partition(struct cell *cell, const void *job)
{
    cell_string(cell, &((const JobRow *)job)->resources->partition);
}

static void account(struct cell *cell, const void *job)
{
    cell_string(cell, &((const JobRow *)job)->resources->account);
}

static void qos_name(struct cell *cell, const void *job)
{
    cell_string(cell, &((const JobRow *)job)->resources->qos);
}

static void nice_value(struct cell *cell, const void *job)
{
    const Wishes *wishes = ((const JobRow *)job)->wishes;
    int64_t nice = wishes ? wishes->nice : 0;
    cell_set(cell, briefly("%d", (int)nice).text, (uint64_t)(nice - INT32_MIN));
}

#define JOB VIA(struct weighing, job)
#define JOB_HAS(member) JOB, .offset = offsetof(JobRow, member)
#define WEIGHTED(factor) whole, .offset = offsetof(struct weighing, weighted[factor])
#define PLAIN(factor) fraction, .offset = offsetof(struct weighing, plain[factor])

static const struct column columns[] = {
    { 'i', "JobID", "JOBID", cell_u32, JOB_HAS(id), "Weights" },
    { 'r', "PartitionName", "PARTITION", partition, JOB },
    { 'u', "User", "USER", cell_user, JOB_HAS(uid) },
    { 'o', "Account", "ACCOUNT", account, JOB, .traits = IS_FREE_TEXT },
    { 'n', "QOSName", "QOSNAME", qos_name, JOB, .traits = IS_FREE_TEXT },
    { 'c', "Cluster", "CLUSTER", cell_cluster },
    { 'Y', "Priority", "PRIORITY", cell_u32, JOB_HAS(priority) },
    { 'y', "NormPriority", "PRIORITY", plain_priority, JOB },
    { 'N', "Nice", "NICE", nice_value, JOB },
    { 'A', "Age", "AGE", WEIGHTED(FACTOR_AGE) },
    { 'a', "NormAge", "AGE", PLAIN(FACTOR_AGE) },
    { 'F', "FairShare", "FAIRSHARE", WEIGHTED(FACTOR_FAIR_SHARE) },
    { 'f', "NormFairShare", "FAIRSHARE", PLAIN(FACTOR_FAIR_SHARE) },
    { 'J', "JobSize", "JOBSIZE", WEIGHTED(FACTOR_SIZE) },
    { 'j', "NormJobSize", "JOBSIZE", PLAIN(FACTOR_SIZE) },
    { 'P', "Partition", "PARTITION", WEIGHTED(FACTOR_PARTITION) },
    { 'p', "NormPartition", "PARTITION", PLAIN(FACTOR_PARTITION) },
    { 'Q', "QOS", "QOS", WEIGHTED(FACTOR_QOS) },
    { 'q', "NormQOS", "QOS", PLAIN(FACTOR_QOS) },
    /* Muster has no such factors. The columns keep the others where scripts look for them. */
    { 'S', "Site", "SITE", .fixed = "0" },
    { 'B', "Assoc", "ASSOC", .fixed = "0" },
    { 'b', "NormAssoc", "ASSOC", .fixed = "0.0000000" },
    { 'T', "TRES", "TRES" },
    { 't', "NormTRES", "TRES" },
    { 0 },
};

static void tabulate(struct text *page)
{
    columns_tabulate(columns, "field", page);
}

/* Without -l, a factor that weighs nothing is left out. */
static char *usual_format(const struct settings *settings, const struct weighing *weights)
{
    AUTO_TEXT struct text format = { 0 };
    bool is_long = settings->style.is_long, is_plain = settings->normalizes && !settings->shows_weights;
    text_printf(&format, "%%.15i %%9r%s %s", is_long || settings->choice.users ? " %.8u" : "",
                is_plain ? "%10y" : "%.10Y %.10S");
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++) {
        if (is_long || weights->weighted[factor] > 0)
            text_printf(&format, " %%%s10%c", is_plain ? "" : ".",
                        is_plain ? factors[factor].plain_letter : factors[factor].letter);
        if (is_long && factor == FACTOR_AGE)
            text_add(&format, is_plain ? " %10b" : " %.10B");
    }
    if (is_long)
        text_add(&format, is_plain ? " %20t" : " %.11N %.20T");
    return text_take(&format);
}

static const char *setting_of(const Reply *reply, const char *key)
{
    for (size_t i = 0; i < reply->n_settings; i++)
        if (strcasecmp(reply->settings[i]->key, key) == 0)
            return reply->settings[i]->value;
    return "";
}

static int fetch_weights(struct client *client, struct weighing *weights, struct error *err)
{
    const Reply *reply = client_call(client, REQUEST__BODY_LIST_SETTINGS, NULL, err);
    if (!reply)
        return -1;
    if (strcmp(setting_of(reply, "PriorityType"), "priority/multifactor") != 0)
        return error_set(err, ERR_NOT_SUPPORTED,
                         "You are not running a supported priority plugin\n(priority/basic).\n"
                         "Only 'priority/multifactor' is supported.");
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++) {
        weights->plain[factor] = 1;
        weights->weighted[factor] = strtod(setting_of(reply, factors[factor].key), NULL);
    }
    return 0;
}

/* A job that is held, or that waits for another or for its time, is not in line yet. */
static bool is_in_line(const JobRow *job, int64_t now_ms)
{
    return job->n_factors >= FACTOR_COUNT && job->priority && !job->dependency &&
           (!job->wishes || job->wishes->begin_ms <= now_ms);
}

static void **fetch_jobs(struct client *client, struct job_choice choice, const struct weighing *weights, size_t *count,
                         struct arena *arena, struct error *err)
{
    static const Reply none = REPLY__INIT;
    ListJobs request = LIST_JOBS__INIT;
    int64_t now_ms = clock_wall_ms();
    choice.states = "PD";
    SET(&request, with_factors, true);
    if (!(request.filter = choice_filter(&choice, false, arena, err)))
        return NULL;
    const Reply *reply = client_call(client, REQUEST__BODY_LIST_JOBS, &request, err);
    if (!reply && err->code != ERR_NO_JOB)
        return NULL;
    reply = reply ? reply : &none;
    void **rows = arena_alloc(arena, reply->n_jobs, sizeof *rows);
    *count = 0;
    for (size_t i = 0; i < reply->n_jobs; i++) {
        if (!is_in_line(reply->jobs[i], now_ms))
            continue;
        struct weighing *row = rows[(*count)++] = arena_alloc(arena, 1, sizeof *row);
        row->job = reply->jobs[i];
        for (enum factor factor = 0; factor < FACTOR_COUNT; factor++) {
            row->plain[factor] = row->job->factors[factor];
            row->weighted[factor] = row->plain[factor] * weights->weighted[factor];
        }
    }
    return rows;
}

static int list(struct client *client, const struct settings *settings, struct weighing *weights, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_FREE char *usual = usual_format(settings, weights);
    const struct view view = { columns, usual, "i", !settings->style.is_long };
    struct format format;
    void **rows = (void *[]){ weights };
    size_t count = 1;
    if (style_format(&settings->style, &view, &format, &arena, err) < 0 ||
        (!settings->shows_weights && !(rows = fetch_jobs(client, settings->choice, weights, &count, &arena, err))) ||
        style_sort(&settings->style, &view, rows, count, err) < 0)
        return -1;
    if (!count && (settings->choice.ids || settings->choice.users))
        fputs("Unable to find jobs matching user/id(s) specified\n", stderr);
    else
        table_print(&format, rows, count, !settings->style.no_heading);
    return 0;
}

int sprio_main(int argc, char **argv)
{
    AUTO_CLIENT struct client *client = NULL;
    struct settings settings = { 0 };
    struct weighing weights = { 0 };
    struct error err;
    if (style_read(&syntax, "SPRIO", argc, argv, &settings, &settings.style, &err) >= 0 &&
        (client = style_connect(&settings.style, "sprio", &err)) && fetch_weights(client, &weights, &err) == 0 &&
        list(client, &settings, &weights, &err) == 0)
        return EXIT_SUCCESS;
    if (err.code != ERR_NOT_SUPPORTED)
        return client_report("sprio", &err, NULL);
    fprintf(stderr, "%s\n", err.text);
    return EXIT_FAILURE;
}
