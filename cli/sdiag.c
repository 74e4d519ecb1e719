/* sdiag.c - what the controller has been doing. Lines that Slurm has too are spelled as there, for scripts that read
 * them. */
#include "cli/choice.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "common/base/options.h"
#include "common/base/units.h"
#include "common/base/users.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum order { BY_COUNT, BY_ID, BY_TOTAL, BY_MEAN };

struct settings {
    const char *clusters;
    enum order order;
    bool resets, as_json;
};

static int sort_by_id(void *order, const char *value, struct error *err)
{
    *(enum order *)order = BY_ID;
    return 0;
}

static int sort_by_total(void *order, const char *value, struct error *err)
{
    *(enum order *)order = BY_TOTAL;
    return 0;
}

static int sort_by_mean(void *order, const char *value, struct error *err)
{
    *(enum order *)order = BY_MEAN;
    return 0;
}

#define AT(field) .offset = offsetof(struct settings, field)
static const struct cli_option options[] = {
    { "all", 'a', .help = "show everything, as by default" },
    { "reset", 'r', NULL, option_flag, AT(resets), NULL, "start counting afresh; for administrators" },
    { "sort-by-id", 'i', NULL, sort_by_id, AT(order), NULL, "order requests by kind and users by uid, not by count" },
    { "sort-by-time", 't', NULL, sort_by_total, AT(order), NULL, "order them by their total time" },
    { "sort-by-time2", 'T', NULL, sort_by_mean, AT(order), NULL, "order them by their mean time" },
    { "json", 0, NULL, option_flag, AT(as_json), NULL, "print JSON" },
    { "cluster", 'M', "NAME", option_string, AT(clusters), "CLUSTERS", "this cluster's name" },
    { 0 },
};

static const struct cli_syntax syntax = {
    .program = "sdiag",
    .summary = "Shows the controller's requests, queue, scheduling and commits, in counts and times.",
    .version = SLURM_VERSION_LINE,
    .tables = { { options } },
};

static uint64_t mean_us(const Timing *timing)
{
    return timing->count ? timing->total_us / timing->count : 0;
}

static int compare_timings(const void *left, const void *right, void *order)
{
    const Timing *a = *(Timing *const *)left, *b = *(Timing *const *)right;
    const uint64_t keys[][2] = { [BY_COUNT] = { b->count, a->count },
                                 [BY_ID] = { a->id, b->id },
                                 [BY_TOTAL] = { b->total_us, a->total_us },
                                 [BY_MEAN] = { mean_us(b), mean_us(a) } };
    const uint64_t *key = keys[*(enum order *)order];
    return key[0] == key[1] ? compare_u32(&a->id, &b->id) : key[0] < key[1] ? -1 : 1;
}

static void print_moment(const char *label, int64_t wall_ms)
{
    time_t seconds = wall_ms / 1000;
    char date[64] = "";
    struct tm fields;
    if (localtime_r(&seconds, &fields))
        strftime(date, sizeof date, "%a %b %d %H:%M:%S %Y", &fields);
    printf("%-16s%s (%" PRId64 ")\n", label, date, wall_ms / 1000);
}

static void print_count(const char *label, uint64_t count)
{
    printf("%-15s %" PRIu64 "\n", label, count);
}

static void print_jobs(const Statistics *statistics)
{
    const JobCounts *jobs = statistics->jobs;
    print_count("Jobs submitted:", jobs->submitted);
    print_count("Jobs started:", jobs->started);
    print_count("Jobs completed:", jobs->completed);
    print_count("Jobs canceled:", jobs->cancelled);
    print_count("Jobs failed:", jobs->failed);
    putchar('\n');
    print_moment("Job states ts:", statistics->now_ms);
    print_count("Jobs pending:", jobs->pending);
    print_count("Jobs running:", jobs->running);
}

static void print_series(const char *heading, const char *one, const Timing *timing)
{
    printf("\n%s statistics (microseconds):\n", heading);
    printf("\tLast %s:   %" PRIu64 "\n\tMax %s:    %" PRIu64 "\n", one, timing->last_us, one, timing->max_us);
    printf("\tTotal %ss: %" PRIu64 "\n\tMean %s:   %" PRIu64 "\n", one, timing->count, one, mean_us(timing));
    printf("\t99th percentile: %" PRIu64 "\n", timing->p99_us);
}

static void print_requests(const char *by, Timing **timings, size_t count, enum order order)
{
    printf("\nRemote Procedure Call statistics by %s\n", by);
    if (count)
        qsort_r(timings, count, sizeof(Timing *), compare_timings, &order);
    for (size_t i = 0; i < count; i++) {
        const Timing *timing = timings[i];
        AUTO_FREE char *name = timing->name ? xasprintf("REQUEST_%s", timing->name) : user_name(timing->id);
        for (char *c = name; timing->name && *c; c++)
            *c = (char)toupper((unsigned char)*c);
        printf("\t%-*s(%*u) count:%-6" PRIu64 " ave_time:%-6" PRIu64 " total_time:%-9" PRIu64 " p99_time:%-6" PRIu64
               " max_time:%" PRIu64 "\n",
               timing->name ? 40 : 16, name, timing->name ? 5 : 8, timing->id, timing->count, mean_us(timing),
               timing->total_us, timing->p99_us, timing->max_us);
    }
}

static void print_all(Statistics *statistics, enum order order)
{
    static const char rule[] = "*******************************************************";
    puts(rule);
    print_moment("sdiag output at", statistics->now_ms);
    print_moment("Data since", statistics->since_ms);
    puts(rule);
    print_count("Connections:", statistics->connections);
    print_count("Nodes linked:", statistics->agents);
    print_count("Throttled:", statistics->throttled);
    putchar('\n');
    print_jobs(statistics);
    print_series("Main schedule", "cycle", statistics->scheduling);
    printf("\tLast queue length: %" PRIu64 "\n\tKinds of job in it: %" PRIu64 "\n", statistics->jobs->in_line,
           statistics->queued_shapes);
    print_series("Commit", "commit", statistics->commits);
    printf("\tRecords written: %" PRIu64 "\n", statistics->committed_records);
    print_requests("message type", statistics->requests, statistics->n_requests, order);
    print_requests("user", statistics->users, statistics->n_users, order);
}

int sdiag_main(int argc, char **argv)
{
    AUTO_CLIENT struct client *client = NULL;
    struct settings settings = { 0 };
    struct error err;
    if (options_from_environment(&syntax, "SLURM", &settings, &err) < 0 ||
        options_parse(&syntax, argc, argv, &settings, &err) < 0 || !(client = client_open("sdiag", NULL, &err)) ||
        choice_check_clusters(settings.clusters, client_config(client)->cluster_name, &err) < 0)
        return client_report("sdiag", &err, NULL);
    const Reply *reply = client_call(
        client, settings.resets ? REQUEST__BODY_RESET_STATISTICS : REQUEST__BODY_READ_STATISTICS, NULL, &err);
    if (!reply)
        return client_report("sdiag", &err, settings.resets ? "slurm_reset_statistics" : "slurm_get_statistics");
    if (settings.resets)
        puts("Reset scheduling statistics");
    else if (settings.as_json)
        json_print(json_of_message(reply->statistics));
    else
        print_all(reply->statistics, settings.order);
    return EXIT_SUCCESS;
}
