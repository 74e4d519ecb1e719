/* sentence.c - one sentence for each clause that can stop a request. */
#include "ctld/sched/sentence.h"

#include "common/base/units.h"
#include "ctld/model/access.h"
#include "ctld/model/node.h"
#include "ctld/model/quota.h"
#include "ctld/sched/allowance.h"
#include "ctld/sched/names.h"
#include "ctld/sched/shortfall.h"

#include <inttypes.h>

static const char *feature_option(const struct demand *demand)
{
    return demand->is_preferred ? "prefer" : "constraint";
}

static void tell_partition(const struct story *story)
{
    if (story->finding.is_named)
        text_printf(story->out, "--nodelist names %s, which is not in partition %s", story->finding.node->name,
                    story->demand->partition_name);
    else
        text_printf(story->out, "partition %s has no nodes", story->demand->partition_name);
}

/* Returns whether there is one. */
static bool add_unknown_feature(const struct story *story, struct text *out)
{
    AUTO_FREE char *unknown = names_unknown_feature(story->cluster, story->demand->features.text);
    if (!unknown)
        return false;
    text_printf(out, "no node has the feature %.80s", unknown);
    names_add_feature_hint(story->cluster, unknown, out);
    return true;
}

static void tell_features(const struct story *story)
{
    const struct node *node = story->finding.node;
    const char *text = story->demand->features.text, *option = feature_option(story->demand);
    AUTO_TEXT struct text unknown = { 0 };
    AUTO_STRINGS struct strings terms = { 0 };
    features_split(text, &terms);
    if (add_unknown_feature(story, &unknown)) {
        text_printf(story->out, "--%s=%.200s cannot be met: %s", option, text, unknown.data);
    } else if (story->finding.is_named) {
        text_printf(story->out, "--%s=%.200s is not met by %s, which has %.200s", option, text, node->name,
                    node->config->features ? node->config->features : "no features");
    } else if (terms.count == 2 && story->knobs == KNOB_BIT(KNOB_CONSTRAINT)) { /* neither term could be left out */
        text_printf(story->out, "--%s asks for %.80s and %.80s; partition %s has each, but never on the same node",
                    option, terms.items[0], terms.items[1], story->demand->partition_name);
    } else {
        text_printf(story->out, "--%s=%.200s is met by no node in partition %s", option, text,
                    story->demand->partition_name);
    }
}

static void tell_excluded(const struct story *story)
{
    if (!story->request->excluded_nodes) {
        text_printf(story->out, "--reservation=%.80s has no %snode in partition %s", story->request->reservation,
                    story->finding.is_narrowed ? "suitable " : "", story->demand->partition_name);
        return;
    }
    text_printf(story->out, "--exclude=%.200s leaves no %snode in partition %s", story->request->excluded_nodes,
                story->finding.is_narrowed ? "suitable " : "", story->demand->partition_name);
}

static void tell_nodes_needed(const struct story *story, uint64_t nodes)
{
    AUTO_TEXT struct text options = { 0 };
    if (story->request->min_nodes == nodes) {
        story_add_option(&options, "nodes", story->request->min_nodes);
    } else if (story->demand->named_count == nodes) {
        text_add(&options, "--nodelist");
    } else if (story->demand->features.group_count) {
        text_printf(&options, "--%s=%.200s", feature_option(story->demand), story->demand->features.text);
    } else {
        if (story->request->gpus || story->request->gpus_per_task)
            story_add_gres_options(story, true, &options);
        story_add_option(&options, "ntasks", story->request->tasks);
        story_add_option(&options, "ntasks-per-node", story->request->tasks_per_node);
    }
    text_printf(story->out, "%s needs %" PRIu64 " nodes", text_get(&options), nodes);
}

static void tell_node_count(const struct story *story)
{
    const struct partition *partition = story->demand->partition;
    uint64_t nodes = story->finding.tally.nodes;
    if (story->request->min_nodes == story->demand->min_nodes)
        text_printf(story->out, "--nodes=%u is too many", story->request->min_nodes);
    else
        tell_nodes_needed(story, story->demand->min_nodes);
    text_printf(story->out, "; partition %s has %" PRIu64 " node%s", story->demand->partition_name, nodes,
                plural(nodes));
    if (nodes < partition->node_count) {
        text_add(story->out, " that will do");
        story_add_source(story);
    } else {
        text_printf(story->out, " (%.80s%s, as configured)", partition->node_list,
                    strlen(partition->node_list) > 80 ? "..." : "");
    }
}

static void tell_task_count(const struct story *story)
{
    bool is_typed = story->request->tasks;
    struct tally tally = story->finding.tally;
    text_printf(story->out, "%s%" PRIu64 "%s too many; partition %s holds %" PRIu64 " task%s on %" PRIu64 " node%s",
                is_typed ? "--ntasks=" : "", story->demand->tasks, is_typed ? " is" : " tasks are",
                story->demand->partition_name, tally.tasks, plural(tally.tasks), tally.nodes, plural(tally.nodes));
    story_add_source(story);
    if (story->demand->threads_per_core && !story->request->threads_per_core)
        text_add(story->out, " under CR_ONE_TASK_PER_CORE");
}

static void tell_gpu_count(const struct story *story)
{
    const struct need *need = story->demand->needs.spread;
    struct tally tally = story->finding.tally;
    text_printf(story->out, "%s is too many; partition %s holds %" PRIu64 " %s on %" PRIu64 " node%s", need->options,
                story->demand->partition_name, tally.gpus, story_things(need, tally.gpus).text, tally.nodes,
                plural(tally.nodes));
    story_add_source(story);
    if (tally.nodes == story->demand->max_nodes)
        text_printf(story->out, ", which is as many as --%s allows",
                    story->demand->counts.max_nodes ? "nodes" : "ntasks");
}

static void tell_feature_count(const struct story *story)
{
    const struct feature_rule *rule = &story->demand->features;
    uint32_t nodes = features_nodes_for(rule, story->finding.groups);
    AUTO_TEXT struct text terms = { 0 };
    for (unsigned i = 0; i < rule->group_count; i++)
        if (story->finding.groups & 1U << i)
            text_printf(&terms, "%s%.*s", terms.length ? " or " : "", rule->groups[i].length,
                        rule->text + rule->groups[i].start);
    text_printf(story->out, "--%s=%.200s needs %u node%s with %.200s; it could use %" PRIu64 " in partition %s",
                feature_option(story->demand), rule->text, nodes, plural(nodes), text_get(&terms),
                story->finding.tally.nodes, story->demand->partition_name);
    story_add_source(story);
    add_unknown_feature(story, story->postscript);
}

static void tell_packing(const struct story *story)
{
    const struct demand *demand = story->demand;
    text_printf(story->out,
                story->finding.clause == CLAUSE_PACKING
                    ? "partition %s has no set of"
                    : "the request is too complex: the search of partition %s was given up before it found a set of",
                demand->partition_name);
    text_printf(story->out, " at most %u node%s that holds %" PRIu64 " task%s and all else at once", demand->max_nodes,
                plural(demand->max_nodes), demand->tasks, plural(demand->tasks));
    story_add_source(story);
}

static void tell_licenses(const struct story *story)
{
    const struct config *config = story->cluster->config;
    const struct gres *asked = story->finding.license;
    text_printf(story->out, "--licenses=%.200s ", story->request->licenses);
    if (gres_mentions(config->license_list, asked->name))
        text_printf(story->out, "needs %" PRIu64 " of %s; the cluster has %" PRIu64 " (as configured)", asked->count,
                    asked->name, gres_count(config->license_list, asked->name, NULL));
    else
        text_printf(story->out, "names %s, and there is no such licence; the cluster has %.200s", asked->name,
                    config->licenses ? config->licenses : "none");
}

static void tell_no_partition(const struct story *story)
{
    text_printf(story->out, "partition %s is no longer in the configuration", story->demand->partition_name);
}

static void tell_zone(const struct story *story)
{
    text_printf(story->out,
                "a job stays within one zone, and no zone of partition %s has all of the %" PRIu64
                " nodes that it needs",
                story->demand->partition_name, story->finding.tally.nodes);
}

/* Returns whether the name is that of a node that has left, or is an address. */
static bool tell_known_stranger(const struct story *story, const char *name)
{
    bool is_current = false;
    const struct node *named = cluster_find_node(story->cluster, name);
    const struct node *node = named ? named : node_by_address(story->cluster, name, &is_current);
    if (!node)
        return false;
    text_printf(story->out, "--nodelist names %s, which ", name);
    if (!named)
        text_printf(story->out, "%s the address of node %s; a node is named, so write --nodelist=%s",
                    is_current ? "is" : "was", node->name, node->name);
    if (node->left_ms)
        text_printf(story->out, "%sleft the cluster at %s", named ? "" : "; that node ",
                    format_date(node->left_ms).text);
    return true;
}

static void tell_no_node(const struct story *story)
{
    if (tell_known_stranger(story, story->demand->missing_node))
        return;
    text_printf(story->out, "--nodelist names %s, and there is no such node", story->demand->missing_node);
    const char *nearest = names_nearest_node(story->cluster, story->demand->missing_node).name;
    if (nearest)
        text_printf(story->out, "; the nearest name is %s", nearest);
}

static void tell_max_time(const struct story *story)
{
    uint32_t minutes = story->demand->terms.minutes;
    text_printf(story->out, "--time%s=%s%s is over the limit of partition %s, ",
                story->request->min_minutes ? "-min" : "", format_limit(minutes).text,
                minutes == MINUTES_UNLIMITED ? " (which is what -t 0 means)" : "", story->demand->partition_name);
    story_add_limit(story, "MaxTime", format_limit(story->demand->partition->config->max_minutes));
}

static void tell_max_nodes(const struct story *story)
{
    tell_nodes_needed(story, story->finding.tally.nodes);
    if (story->finding.tally.nodes > story->demand->min_nodes)
        text_add(story->out, " of the sizes known");
    text_printf(story->out, ", which is over the limit of partition %s, ", story->demand->partition_name);
    story_add_limit(story, "MaxNodes", format_number(story->demand->partition->config->max_nodes));
}

static void tell_unreserved(const struct story *story)
{
    text_printf(story->out, "--nodelist names %s, and --reservation=%.80s has only %.200s",
                story->demand->unreserved_node->name, story->request->reservation,
                story->demand->reservation->record->reservation->nodes);
}

static void tell_quota(const struct story *story)
{
    const struct quota *quota = story->finding.quota;
    allowance_tell_breach(quota, quota_least(story->demand, story->finding.tally.nodes).of[quota->measure], story->out);
}

static void tell_node_quota(const struct story *story)
{
    uint64_t asked;
    const struct quota *quota = fit_quota_for_whole(story->demand, story->finding.node, &asked);
    text_printf(story->out, "as it takes all %s of a node such as %s, ",
                quota->measure == MEASURE__MEMORY_MIB ? "the memory" : "(--exclusive)", story->finding.node->name);
    allowance_tell_breach(quota, asked, story->out);
}

static const struct {
    void (*tell)(const struct story *story);
    enum error_code code;
} clauses[CLAUSE_COUNT] = {
    [CLAUSE_PARTITION] = { tell_partition, ERR_HARDWARE },
    [CLAUSE_FEATURES] = { tell_features, ERR_HARDWARE },
    [CLAUSE_EXCLUDED] = { tell_excluded, ERR_HARDWARE },
    [CLAUSE_GRES] = { shortfall_tell_gres, ERR_HARDWARE },
    [CLAUSE_CPUS] = { shortfall_tell_cpus, ERR_HARDWARE },
    [CLAUSE_SOCKETS] = { shortfall_tell_sockets, ERR_HARDWARE },
    [CLAUSE_MEMORY] = { shortfall_tell_memory, ERR_HARDWARE },
    [CLAUSE_TMP] = { shortfall_tell_tmp, ERR_HARDWARE },
    [CLAUSE_MAX_MEMORY] = { shortfall_tell_max_memory, ERR_MEMORY },
    [CLAUSE_NODE_QUOTA] = { tell_node_quota, ERR_POLICY },
    [CLAUSE_QUOTA] = { tell_quota, ERR_POLICY },
    [CLAUSE_UNRESERVED] = { tell_unreserved, ERR_HARDWARE },
    [CLAUSE_NODE_COUNT] = { tell_node_count, ERR_HARDWARE },
    [CLAUSE_TASK_COUNT] = { tell_task_count, ERR_HARDWARE },
    [CLAUSE_GPU_COUNT] = { tell_gpu_count, ERR_HARDWARE },
    [CLAUSE_FEATURE_COUNT] = { tell_feature_count, ERR_HARDWARE },
    [CLAUSE_ZONE] = { tell_zone, ERR_HARDWARE },
    [CLAUSE_PACKING] = { tell_packing, ERR_HARDWARE },
    [CLAUSE_TOO_COMPLEX] = { tell_packing, ERR_HARDWARE },
    [CLAUSE_NO_PARTITION] = { tell_no_partition, ERR_NO_PARTITION },
    [CLAUSE_NO_NODE] = { tell_no_node, ERR_NO_NODE },
    [CLAUSE_LICENSES] = { tell_licenses, ERR_LICENSE },
    [CLAUSE_MAX_TIME] = { tell_max_time, ERR_TIME_LIMIT },
    [CLAUSE_MAX_NODES] = { tell_max_nodes, ERR_NODE_COUNT },
};

static bool mentions(const char *sentence, const char *option)
{
    size_t length = strcspn(option, "=");
    for (const char *at = sentence; (at = memmem(at, strlen(at), option, length)); at += length)
        if (at[length] != '-')
            return true;
    return false;
}

/* ", given --mem=8G --exclude=n1": the rest of the conflict, which keeps nodes out or from holding more. */
static void tell_given(const struct story *story)
{
    AUTO_TEXT struct text given = { 0 };
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        AUTO_FREE char *option = story->knobs & KNOB_BIT(knob) ? knob_describe(story->demand, knob) : NULL;
        if (option && !mentions(story->out->data, option))
            text_add_item(&given, *option == '-' ? " " : " and ", option);
    }
    if (given.length)
        text_printf(story->out, ", given %s", given.data);
    if (given.length && story->finding.node_clause == CLAUSE_MAX_MEMORY && story->finding.clause != CLAUSE_MAX_MEMORY)
        text_printf(story->out, " under MaxMemPerNode=%" PRIu64, story->demand->max_memory.per_node_mib);
    if (given.length && story->demand->has_cpus_for_memory && !mentions(story->out->data, "MaxMemPerCPU"))
        text_printf(story->out, " under MaxMemPerCPU=%" PRIu64, story->demand->max_memory.per_cpu_mib);
}

enum error_code sentence_tell(const struct cluster *cluster, const struct conflict *conflict, struct text *lines)
{
    const struct demand *way = conflict->way;
    enum clause clause = conflict->finding.clause;
    if (clause == CLAUSE_ACCESS)
        return access_explain(way, lines);
    AUTO_TEXT struct text sentence = { 0 }, postscript = { 0 };
    struct story story = { cluster, way, way->request, conflict->finding, &sentence, &postscript, conflict->knobs };
    clauses[clause].tell(&story);
    tell_given(&story);
    text_printf(lines, "%s%s%s", sentence.data, postscript.length ? "\n" : "", text_get(&postscript));

    bool is_about_features = clause == CLAUSE_FEATURES || clause == CLAUSE_FEATURE_COUNT;
    AUTO_FREE char *unknown = is_about_features ? names_unknown_feature(cluster, way->features.text) : NULL;
    if (clause == CLAUSE_GRES && shortfall_is_unheard_of(cluster, conflict->finding.need))
        return ERR_GRES;
    return unknown ? ERR_FEATURE : clauses[clause].code;
}
