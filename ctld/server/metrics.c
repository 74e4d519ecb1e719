/* metrics.c - one row for each family of metrics. */
#include "ctld/server/metrics.h"

#include "ctld/model/harvest.h"
#include "ctld/model/power.h"
#include "ctld/sched/reason.h"
#include "ctld/sched/verdict.h"
#include "ctld/server/journal.h"
#include "ctld/server/rows.h"
#include "ctld/server/statistics.h"

#include <ctype.h>
#include <inttypes.h>

/* A histogram's bounds are 2^n microseconds: from 64 us to 17 s, each four times the last. */
enum { FIRST_BOUND = 6, LAST_BOUND = 24, BOUND_STEP = 2 };

struct page {
    const struct server *server;
    struct cluster *cluster;
    const char *family;
    struct text *out;
};

struct label {
    const char *name, *value; /* one with no name is left out */
};

/* One byte that is not UTF-8 would make Prometheus refuse the whole page. As %XX, two such values stay apart. */
static void add_label_value(struct text *out, const char *value)
{
    for (size_t length; *value; value += length ? length : 1) {
        length = utf8_length(value);
        if (!length || iscntrl((unsigned char)*value) || *value == '%')
            text_printf(out, "%%%02X", (unsigned char)*value);
        else
            text_printf(out, "%s%.*s", strchr("\"\\", *value) ? "\\" : "", (int)length, value);
    }
}

/* All of a sample's line but its value. */
static void begin_sample(const struct page *page, const char *suffix, struct label first, struct label second)
{
    const struct label labels[] = { first, second };
    size_t written = 0;
    text_printf(page->out, "%s%s", page->family, suffix);
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        if (!labels[i].name)
            continue;
        text_printf(page->out, "%s%s=\"", written++ ? "," : "{", labels[i].name);
        add_label_value(page->out, labels[i].value);
        text_add(page->out, "\"");
    }
    text_add(page->out, written ? "} " : " ");
}

static const struct label no_label;

static void add_sample(const struct page *page, struct label first, struct label second, uint64_t value)
{
    begin_sample(page, "", first, second);
    text_printf(page->out, "%" PRIu64 "\n", value);
}

static struct brief as_seconds(uint64_t us)
{
    return briefly("%" PRIu64 ".%06" PRIu64, us / 1000000, us % 1000000);
}

static void add_histogram(const struct page *page, struct label label, const struct series *series)
{
    uint64_t below = 0;
    for (size_t bound = FIRST_BOUND, bucket = 0; bound <= LAST_BOUND; bound += BOUND_STEP) {
        while (bucket <= bound)
            below += series->below[bucket++];
        begin_sample(page, "_bucket", label, (struct label){ "le", as_seconds(UINT64_C(1) << bound).text });
        text_printf(page->out, "%" PRIu64 "\n", below);
    }
    begin_sample(page, "_bucket", label, (struct label){ "le", "+Inf" });
    text_printf(page->out, "%" PRIu64 "\n", series->count);
    begin_sample(page, "_sum", label, no_label);
    text_printf(page->out, "%s\n", as_seconds(series->total_us).text);
    begin_sample(page, "_count", label, no_label);
    text_printf(page->out, "%" PRIu64 "\n", series->count);
}

static void write_info(const struct page *page)
{
    add_sample(page, (struct label){ "cluster", page->server->config->cluster_name },
               (struct label){ "version", PACKAGE_VERSION }, 1);
}

static void write_jobs(const struct page *page)
{
    for (int state = JOB_STATE__PENDING; state < JOB_STATE_LIMIT; state++) {
        struct brief word = briefly("%s", job_state_name((JobState)state));
        for (char *c = word.text; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        add_sample(page, (struct label){ "state", word.text }, no_label, page->cluster->headcount[state]);
    }
}

struct crowd {
    enum verdict verdict;
    const char *cause;
    uint64_t count;
};

static void write_pending_jobs(const struct page *page)
{
    AUTO_FREE struct crowd *crowds = NULL;
    size_t count = 0;
    for (struct shape *shape = page->cluster->shapes; shape; shape = shape->hh.next) {
        for (enum hitch hitch = 0; hitch < HITCH_COUNT; hitch++) {
            if (!shape->headcount[hitch])
                continue;
            const char *cause = reason_shared_cause(page->cluster, shape, hitch);
            size_t i = 0;
            while (i < count && (crowds[i].verdict != shape->verdict || strcmp(crowds[i].cause, cause) != 0))
                i++;
            if (i == count)
                ARRAY_PUSH(crowds, count, (struct crowd){ shape->verdict, cause });
            crowds[i].count += shape->headcount[hitch];
        }
    }
    for (size_t i = 0; i < count; i++)
        add_sample(page, (struct label){ "verdict", verdict_word(crowds[i].verdict) },
                   (struct label){ "cause", crowds[i].cause }, crowds[i].count);
}

/* A node counts under the first of these that holds. */
static const char *const node_words[] = {
    "draining",       "drained", "down",      "powered_down", "powering_down", "powering_up",
    "not_responding", "unknown", "allocated", "mixed",        "idle",
};

static size_t node_word_index(const struct cluster *cluster, const struct node *node)
{
    NodeState state = rows_node_state(node);
    Power power = node->supply.record.power;
    bool is_drained = node->is_drained || node_drains_itself(cluster, node);
    const bool holds[COUNT_OF(node_words)] = {
        is_drained && node->load.used.cpus,
        is_drained,
        state == NODE_STATE__IS_DOWN,
        power == POWER__POWERED_DOWN,
        power == POWER__POWERING_DOWN,
        power_is_coming(node),
        node->report && !node->is_linked,
        state == NODE_STATE__UNKNOWN,
        state == NODE_STATE__ALLOCATED,
        state == NODE_STATE__MIXED,
        true,
    };
    size_t index = 0;
    while (!holds[index])
        index++;
    return index;
}

static void write_nodes(const struct page *page)
{
    const struct cluster *cluster = page->cluster;
    uint64_t counts[COUNT_OF(node_words)] = { 0 };
    for (size_t i = 0; i < cluster->config->node_count; i++)
        counts[node_word_index(cluster, cluster->nodes[i])] += !cluster->nodes[i]->left_ms;
    for (size_t i = 0; i < COUNT_OF(node_words); i++)
        add_sample(page, (struct label){ "state", node_words[i] }, no_label, counts[i]);
}

static void write_undersized_nodes(const struct page *page)
{
    const struct cluster *cluster = page->cluster;
    uint64_t count = 0;
    for (size_t i = 0; i < cluster->config->node_count; i++)
        count += !cluster->nodes[i]->left_ms && power_falls_short(cluster->nodes[i]);
    add_sample(page, no_label, no_label, count);
}

static void write_storage(const struct page *page)
{
    add_sample(page, no_label, no_label, journal_failure(page->server->journal) != NULL);
}

static void write_commits(const struct page *page)
{
    add_histogram(page, no_label, &page->server->statistics->commits);
}

static void write_scheduling(const struct page *page)
{
    add_histogram(page, no_label, &page->server->statistics->scheduling);
}

static void write_requests(const struct page *page)
{
    for (const struct series *series = page->server->statistics->requests; series; series = series->hh.next)
        add_histogram(page, (struct label){ "request", statistics_request_name(series->id) }, series);
}

/* Every zone has its counters from the start, since Prometheus sees no increase in one that first appears as 1. */
static const struct harvest *all_harvests(struct cluster *cluster)
{
    for (size_t i = 0; cluster->supplying.node_count && i < cluster->zones.count; i++)
        harvest_of(cluster, cluster->zones.items[i]);
    return cluster->harvests;
}

static void write_attempts(const struct page *page)
{
    for (const struct harvest *harvest = all_harvests(page->cluster); harvest; harvest = harvest->hh.next)
        for (size_t kind = 0; kind < COUNT_OF(harvest->calls); kind++)
            add_sample(page, (struct label){ "zone", harvest->zone },
                       (struct label){ "result", power_result_word((Rebuff)kind) }, harvest->calls[kind]);
}

static void write_written_off(const struct page *page)
{
    for (const struct harvest *harvest = all_harvests(page->cluster); harvest; harvest = harvest->hh.next)
        add_sample(page, (struct label){ "zone", harvest->zone }, no_label, harvest->written_off);
}

static const struct {
    const char *name, *type;
    void (*write)(const struct page *page);
    const char *help;
} families[] = {
    { "muster_info", "gauge", write_info, "The cluster's name and the controller's release." },
    { "muster_jobs", "gauge", write_jobs, "Jobs in memory, by state. Each element of an array is one." },
    { "muster_pending_jobs", "gauge", write_pending_jobs, "Pending jobs, by verdict and by the cause of their wait." },
    { "muster_nodes", "gauge", write_nodes, "Nodes, by state." },
    { "muster_undersized_nodes", "gauge", write_undersized_nodes, "Nodes that report less than their lines promise." },
    { "muster_storage_failing", "gauge", write_storage, "1 while the state cannot be saved." },
    { "muster_commit_duration_seconds", "histogram", write_commits, "Time to store one batch of changes." },
    { "muster_scheduling_duration_seconds", "histogram", write_scheduling, "Time of one pass of the scheduler." },
    { "muster_request_duration_seconds", "histogram", write_requests,
      "Time to answer a request, without the wait for the commit." },
    { "muster_provisioning_attempts_total", "counter", write_attempts, "Calls of ResumeProgram that have ended." },
    { "muster_provisioning_failed_nodes_total", "counter", write_written_off,
      "Cloud nodes that did not come up in time, or came up too small." },
};

void metrics_write(const struct server *server, struct text *out)
{
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        text_printf(out, "# HELP %s %s\n# TYPE %s %s\n", families[i].name, families[i].help, families[i].name,
                    families[i].type);
        families[i].write(&(struct page){ server, server->cluster, families[i].name, out });
    }
}
