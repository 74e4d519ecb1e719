/* explain.c - one sentence for each clause that can stop a request. */
#include "ctld/sched/explain.h"

#include "common/base/hostlist.h"
#include "common/base/units.h"
#include "ctld/model/class.h"
#include "ctld/model/features.h"
#include "ctld/model/node.h"
#include "ctld/sched/suggest.h"

#include <inttypes.h>

enum { MAX_NAMES_SHOWN = 64 };

struct story {
    const struct cluster *cluster;
    const struct demand *demand;
    const Resources *request;
    struct finding finding;
    struct text *out;
};

static void add_option(struct text *options, const char *name, uint32_t value)
{
    if (value)
        text_printf(options, "%s--%s=%u", options->length ? " " : "", name, value);
}

/* The options that make one node need more than one CPU. */
static char *cpu_options(const struct story *story)
{
    struct text options = { 0 };
    if (story->demand->min_node_tasks > 1 && story->request->tasks) {
        add_option(&options, "nodes", story->request->max_nodes);
        add_option(&options, "ntasks", story->request->tasks);
    } else if (story->demand->min_node_tasks > 1) {
        add_option(&options, "ntasks-per-node", story->request->tasks_per_node);
    }
    if (story->demand->cpus_per_task > 1)
        add_option(&options, "cpus-per-task", story->demand->cpus_per_task);
    return text_take(&options);
}

static void add_memory_option(const struct story *story, struct text *out)
{
    const struct demand *demand = story->demand;
    const char *typed = story->request->memory_as_typed;
    if (demand->memory_key)
        text_printf(out, "the default %s=%" PRIu64, demand->memory_key, demand->terms.memory_mib);
    else
        text_printf(out, "--mem%s=%s", demand->terms.memory_kind == MEMORY_PER_CPU ? "-per-cpu" : "",
                    typed ? typed : format_memory(demand->terms.memory_mib).text);
}

/* "; the largest in partition main has 15947M (n3, reported 08:31:02)" */
static void tell_most(const struct story *story, uint64_t amount, const char *unit)
{
    const struct node *node = story->finding.node;
    const char *partition = story->request->partition;
    if (!amount && story->finding.is_named) {
        text_printf(story->out, "; %s has not reported its size", node->name);
        return;
    }
    if (!amount) {
        text_printf(story->out, "; no node that it could use in partition %s has reported its size", partition);
        return;
    }
    if (story->finding.is_named)
        text_printf(story->out, "; %s has %" PRIu64 "%s (", node->name, amount, unit);
    else
        text_printf(story->out, "; the largest %sin partition %s has %" PRIu64 "%s (%s, ",
                    story->finding.is_narrowed ? "that it could use " : "", partition, amount, unit, node->name);
    if (node->sizing.uses_report)
        text_printf(story->out, "reported %s)",
                    format_date_near(node->report->at_ms, story->cluster->now.wall_ms).text);
    else
        text_add(story->out, "as configured)");
}

static const char *each_node(const struct story *story)
{
    return story->demand->min_nodes > 1 ? "each node" : "one node";
}

static void tell_cpus(const struct story *story)
{
    AUTO_FREE char *options = cpu_options(story);
    uint64_t cpus = (uint64_t)story->demand->min_node_tasks * story->demand->cpus_per_task;
    text_printf(story->out, "%s needs %" PRIu64 " CPU%s on %s", *options ? options : "the job", cpus, plural(cpus),
                each_node(story));
    tell_most(story, story->finding.node->sizing.size.cpus, "");
}

static void tell_memory(const struct story *story)
{
    const struct demand *demand = story->demand;
    AUTO_FREE char *options = cpu_options(story);
    uint64_t memory_mib = demand_memory_mib(demand, demand->min_node_tasks, 1);
    add_memory_option(story, story->out);
    if (*options && demand->terms.memory_kind == MEMORY_PER_CPU)
        text_printf(story->out, " with %s", options);
    text_printf(story->out, " needs %s%s on %s", memory_mib == UINT64_MAX ? "more than " : "",
                format_memory_roughly(memory_mib).text, each_node(story));
    tell_most(story, story->finding.node->sizing.size.memory_mib, "M");
}

static void tell_partition(const struct story *story)
{
    if (story->finding.is_named)
        text_printf(story->out, "--nodelist names %s, which is not in partition %s", story->finding.node->name,
                    story->request->partition);
    else
        text_printf(story->out, "partition %s has no nodes", story->request->partition);
}

/* A feature that the constraint names and no node of the cluster has, or NULL. */
static char *unknown_feature(const struct cluster *cluster, const char *constraint)
{
    AUTO_STRINGS struct strings names = { 0 };
    features_names(constraint, &names);
    for (size_t i = 0; i < names.count; i++) {
        bool is_known = false;
        for (size_t class = 0; !is_known && class < cluster->class_count; class ++)
            is_known = list_contains(cluster->classes[class]->members->config->features, names.items[i],
                                     strlen(names.items[i]));
        if (!is_known)
            return xstrdup(names.items[i]);
    }
    return NULL;
}

static void tell_features(const struct story *story)
{
    const struct node *node = story->finding.node;
    AUTO_FREE char *unknown = unknown_feature(story->cluster, story->request->constraint);
    text_printf(story->out, "--constraint=%.200s ", story->request->constraint);
    if (unknown)
        text_printf(story->out, "cannot be met: no node has the feature %.80s", unknown);
    else if (story->finding.is_named)
        text_printf(story->out, "is not met by %s, which has %.200s", node->name,
                    node->config->features ? node->config->features : "no features");
    else
        text_printf(story->out, "is met by no node in partition %s", story->request->partition);
}

static void tell_excluded(const struct story *story)
{
    text_printf(story->out, "--exclude=%.200s leaves no %snode in partition %s", story->request->excluded_nodes,
                story->finding.is_narrowed ? "suitable " : "", story->request->partition);
}

/* ", given --mem=8G --exclude=n1": whatever kept nodes from holding more. */
static void tell_given(const struct story *story)
{
    AUTO_FREE char *options = cpu_options(story);
    AUTO_TEXT struct text given = { 0 };
    if (story->finding.node_clause == CLAUSE_MEMORY)
        add_memory_option(story, &given);
    if (*options)
        text_add_item(&given, " ", options);
    if (story->request->constraint)
        text_printf(&given, "%s--constraint=%.200s", given.length ? " " : "", story->request->constraint);
    if (story->request->excluded_nodes)
        text_printf(&given, "%s--exclude=%.200s", given.length ? " " : "", story->request->excluded_nodes);
    if (given.length)
        text_printf(story->out, ", given %s", given.data);
}

static void tell_nodes_needed(const struct story *story, uint64_t nodes)
{
    AUTO_TEXT struct text options = { 0 };
    if (story->request->min_nodes == nodes) {
        add_option(&options, "nodes", story->request->min_nodes);
    } else if (story->demand->named_count == nodes) {
        text_add(&options, "--nodelist");
    } else {
        add_option(&options, "ntasks", story->request->tasks);
        add_option(&options, "ntasks-per-node", story->request->tasks_per_node);
    }
    text_printf(story->out, "%s needs %" PRIu64 " nodes", text_get(&options), nodes);
}

static void tell_node_count(const struct story *story)
{
    tell_nodes_needed(story, story->demand->min_nodes);
    text_printf(story->out, "; partition %s has %" PRIu64, story->request->partition, story->finding.tally.nodes);
    tell_given(story);
}

static void tell_task_count(const struct story *story)
{
    struct tally tally = story->finding.tally;
    text_printf(story->out,
                "--ntasks=%" PRIu64 " is too many; partition %s holds %" PRIu64 " task%s on %" PRIu64 " node%s",
                story->demand->tasks, story->request->partition, tally.tasks, plural(tally.tasks), tally.nodes,
                plural(tally.nodes));
    tell_given(story);
}

static void tell_no_partition(const struct story *story)
{
    text_printf(story->out, "partition %s is no longer in the configuration", story->request->partition);
}

static void tell_no_node(const struct story *story)
{
    text_printf(story->out, "--nodelist names %s, and there is no such node", story->demand->missing_node);
}

static void tell_max_time(const struct story *story)
{
    text_printf(story->out, "--time=%s is over the limit of partition %s, MaxTime=%s",
                format_limit(story->demand->terms.minutes).text, story->request->partition,
                format_limit(story->demand->partition->config->max_minutes).text);
}

static void tell_max_nodes(const struct story *story)
{
    tell_nodes_needed(story, story->finding.tally.nodes);
    if (story->finding.tally.nodes > story->demand->min_nodes)
        text_add(story->out, " of the sizes known");
    text_printf(story->out, ", which is over the limit of partition %s, MaxNodes=%u", story->request->partition,
                story->demand->partition->config->max_nodes);
}

static const struct {
    void (*tell)(const struct story *story);
    enum error_code code;
} clauses[CLAUSE_COUNT] = {
    [CLAUSE_PARTITION] = { tell_partition, ERR_HARDWARE },
    [CLAUSE_FEATURES] = { tell_features, ERR_HARDWARE },
    [CLAUSE_EXCLUDED] = { tell_excluded, ERR_HARDWARE },
    [CLAUSE_CPUS] = { tell_cpus, ERR_HARDWARE },
    [CLAUSE_MEMORY] = { tell_memory, ERR_HARDWARE },
    [CLAUSE_NODE_COUNT] = { tell_node_count, ERR_HARDWARE },
    [CLAUSE_TASK_COUNT] = { tell_task_count, ERR_HARDWARE },
    [CLAUSE_NO_PARTITION] = { tell_no_partition, ERR_NO_PARTITION },
    [CLAUSE_NO_NODE] = { tell_no_node, ERR_NO_NODE },
    [CLAUSE_MAX_TIME] = { tell_max_time, ERR_TIME_LIMIT },
    [CLAUSE_MAX_NODES] = { tell_max_nodes, ERR_NODE_COUNT },
};

/* "It has no CPUs as far as we know" is the last thing to say of a node whose known memory is too small as well. */
static struct finding most_telling(const struct cluster *cluster, const struct demand *demand, enum outlook outlook)
{
    struct finding finding = verdict_survey(cluster, demand, outlook);
    bool blames_gap = finding.clause == CLAUSE_CPUS && !finding.node->sizing.size.cpus;
    if (outlook != OUTLOOK_KNOWN && !blames_gap)
        return finding;
    struct finding as_written = verdict_survey(cluster, demand, OUTLOOK_AS_WRITTEN);
    return as_written.clause ? as_written : finding;
}

static struct finding tell(const struct cluster *cluster, const struct demand *demand, enum outlook outlook,
                           struct text *lines)
{
    struct story story = { cluster, demand, demand->request, most_telling(cluster, demand, outlook), lines };
    clauses[story.finding.clause].tell(&story);
    return story.finding;
}

typedef bool node_test(const struct demand *demand, const struct node *node);

/* The nodes that the demand could use and that pass the test, as a host list of bounded length. Returns their count. */
static size_t add_nodes(const struct demand *demand, node_test *test, struct text *out)
{
    AUTO_STRINGS struct strings names = { 0 };
    size_t count = 0;
    for (size_t i = 0; i < demand->partition->node_count; i++) {
        const struct node *node = demand->partition->nodes[i];
        if (test(demand, node) && verdict_could_use(demand, node) && count++ < MAX_NAMES_SHOWN)
            strings_add(&names, node->name);
    }
    hostlist_sort(&names);
    AUTO_FREE char *list = hostlist_fold(names.items, names.count);
    text_add(out, list);
    if (count > names.count)
        text_printf(out, " and %zu more", count - names.count);
    return count;
}

static bool is_awaited(const struct demand *demand, const struct node *node)
{
    return node_size_is_open(node) && !node->is_overdue;
}

static bool is_overdue(const struct demand *demand, const struct node *node)
{
    return node->is_overdue;
}

static bool is_away(const struct demand *demand, const struct node *node)
{
    return !node->in_service && verdict_tasks_on(demand, node);
}

enum error_code explain_never(const struct cluster *cluster, const struct demand *demand, struct text *lines)
{
    struct finding finding = tell(cluster, demand, OUTLOOK_AWAITED, lines);
    if (!verdict_survey(cluster, demand, OUTLOOK_OVERDUE).clause) {
        text_add(lines, "\n");
        add_nodes(demand, is_overdue, lines);
        text_printf(lines, " did not report within RegistrationTimeout=%u", cluster->config->registration_timeout_s);
    }
    AUTO_FREE char *option = suggest_smaller(cluster, demand, &finding);
    if (option)
        text_printf(lines, "\nit would fit with %s", option);
    AUTO_FREE char *unknown =
        finding.clause == CLAUSE_FEATURES ? unknown_feature(cluster, demand->request->constraint) : NULL;
    return unknown ? ERR_FEATURE : clauses[finding.clause].code;
}

void explain_undecided(const struct cluster *cluster, const struct demand *demand, struct text *lines)
{
    tell(cluster, demand, OUTLOOK_KNOWN, lines);
    text_add(lines, "\nthe job waits for ");
    size_t count = add_nodes(demand, is_awaited, lines);
    text_add(lines, " to report");
    if (!demand->partition->config->admit_infeasible)
        text_printf(lines, ", and fails if %s too small", count == 1 ? "that node is" : "they are");
}

void explain_unavailable(const struct demand *demand, struct text *lines)
{
    text_add(lines, "it needs nodes that are down, drained or not responding: ");
    add_nodes(demand, is_away, lines);
}
