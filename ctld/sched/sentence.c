/* sentence.c - one sentence for each clause that can stop a request. */
#include "ctld/sched/sentence.h"

#include "common/base/hostlist.h"
#include "common/base/units.h"
#include "ctld/model/access.h"
#include "ctld/model/class.h"
#include "ctld/model/node.h"

#include <inttypes.h>
#include <sys/param.h>

enum { ENOUGH_KINDS_BYTES = 300 };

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

static const char *feature_option(const struct demand *demand)
{
    return demand->is_preferred ? "prefer" : "constraint";
}

/* The options that put more than one task on a node. */
static void add_task_options(const struct story *story, struct text *options)
{
    if (story->demand->min_node_tasks > 1 && story->demand->counts.tasks) {
        add_option(options, "nodes", story->request->max_nodes);
        add_option(options, "ntasks", story->demand->counts.tasks);
    } else if (story->demand->min_node_tasks > 1) {
        add_option(options, "ntasks-per-node", story->demand->counts.tasks_per_node);
    }
}

static uint64_t gpus_on_node(const struct story *story)
{
    return needs_gpus(&story->demand->needs, story->demand->min_node_tasks);
}

/* Each once, as one option may name several needs. */
static void add_gres_options(const struct story *story, bool only_gpus, struct text *options)
{
    for (size_t i = 0; i < story->demand->needs.count; i++) {
        const struct need *need = &story->demand->needs.items[i];
        if ((!only_gpus || gres_is_gpu(need->name)) && !strstr(text_get(options), need->options))
            text_add_item(options, " ", need->options);
    }
}

static void add_memory_option(const struct story *story, struct text *out)
{
    const struct demand *demand = story->demand;
    static const char *const names[] = {
        [MEMORY_ALL] = "mem",
        [MEMORY_PER_NODE] = "mem",
        [MEMORY_PER_CPU] = "mem-per-cpu",
        [MEMORY_PER_GPU] = "mem-per-gpu",
    };
    const char *typed = story->request->memory_as_typed;
    if (demand->memory_key)
        text_printf(out, "the default %s=%" PRIu64, demand->memory_key, demand->terms.memory_mib);
    else
        text_printf(out, "--%s=%s", names[demand->terms.memory_kind],
                    typed ? typed : format_memory(demand->terms.memory_mib).text);
}

/* The options that make one node need more than one CPU. */
static char *cpu_options(const struct story *story)
{
    const struct demand *demand = story->demand;
    const Resources *request = story->request;
    struct text options = { 0 };
    add_task_options(story, &options);
    if (request->cpus_per_task > 1)
        add_option(&options, "cpus-per-task", request->cpus_per_task);
    add_option(&options, "mincpus", request->min_node_cpus);
    add_option(&options, "threads-per-core", request->threads_per_core);
    if (request->min_cpus)
        text_printf(&options, "%sNumCPUs=%u", options.length ? " " : "", request->min_cpus);
    if (demand->cpus_per_gpu)
        add_gres_options(story, true, &options);
    if (demand->cpus_per_gpu && (request->cpus_per_gpu || !demand->has_cpus_for_memory))
        text_printf(&options, request->cpus_per_gpu ? " --cpus-per-gpu=%u" : " and the default DefCpuPerGPU=%u",
                    request->cpus_per_gpu ? request->cpus_per_gpu : demand->cpus_per_gpu);
    if (demand->has_cpus_for_memory && story->finding.clause != CLAUSE_MEMORY) {
        text_add(&options, options.length ? " " : "");
        add_memory_option(story, &options);
        text_printf(&options, " under MaxMemPerCPU=%" PRIu64, demand->max_memory.per_cpu_mib);
    }
    if (options.length && demand->threads_per_core && !request->threads_per_core)
        text_add(&options, " under CR_ONE_TASK_PER_CORE");
    return text_take(&options);
}

struct largest {
    struct brief amount;
    bool is_known, is_reported;
    struct brief reserved; /* that the amount leaves out, or nothing */
};

/* "; the largest in partition main has 15947M (n3, reported 08:31:02)" */
static void tell_most(const struct story *story, struct largest largest)
{
    const struct node *node = story->finding.node;
    const char *partition = story->demand->partition_name;
    if (!largest.is_known && story->finding.is_named) {
        text_printf(story->out, "; %s has not reported its size", node->name);
        return;
    }
    if (!largest.is_known) {
        text_printf(story->out, "; no node that it could use in partition %s has reported its size", partition);
        return;
    }
    if (story->finding.is_named)
        text_printf(story->out, "; %s has %s (", node->name, largest.amount.text);
    else
        text_printf(story->out, "; the largest %sin partition %s has %s (%s, ",
                    story->finding.is_narrowed ? "that it could use " : "", partition, largest.amount.text, node->name);
    if (largest.is_reported)
        text_printf(story->out, "reported %s", format_date_near(node->report->at_ms, story->cluster->now.wall_ms).text);
    else
        text_add(story->out, "as configured");
    text_printf(story->out, "%s%s)", *largest.reserved.text ? ", less " : "", largest.reserved.text);
}

static struct brief megabytes(uint64_t mib)
{
    return briefly("%" PRIu64 "M", mib);
}

static const char *each_node(const struct story *story)
{
    return story->demand->min_nodes > 1 ? "each node" : "one node";
}

static void tell_cpus(const struct story *story)
{
    const struct node *node = story->finding.node;
    const struct sizing *sizing = &node->sizing;
    AUTO_FREE char *options = cpu_options(story);
    uint64_t cpus = fit_cpus_needed(story->demand, node, story->demand->min_node_tasks, gpus_on_node(story));
    struct largest largest = { format_number(sizing->size.cpus), sizing->total.cpus, sizing->uses_report };
    if (sizing->total.cpus > sizing->size.cpus)
        largest.reserved = briefly("%" PRIu64 " for %s", sizing->total.cpus - sizing->size.cpus,
                                   node->config->reserved_cores ? "CoreSpecCount" : "CpuSpecList");
    text_printf(story->out, "%s needs %" PRIu64 " CPU%s on %s", *options ? options : "the job", cpus, plural(cpus),
                each_node(story));
    tell_most(story, largest);
}

static void tell_memory_needed(const struct story *story)
{
    const struct demand *demand = story->demand;
    const struct node *node = story->finding.node;
    AUTO_FREE char *options = cpu_options(story);
    uint64_t gpus = gpus_on_node(story), memory_mib = demand_memory_mib(demand, demand->min_node_tasks, gpus, 1);
    add_memory_option(story, story->out);
    if (demand->terms.memory_kind == MEMORY_PER_CPU) {
        uint64_t needed = fit_cpus_needed(demand, node, demand->min_node_tasks, gpus);
        uint64_t given =
            MIN(fit_cpus_given(demand, node, demand->min_node_tasks, gpus), MAX(node->sizing.size.cpus, needed));
        memory_mib = saturating_multiply(given, demand->terms.memory_mib);
        text_printf(story->out, "%s%s", *options ? " with " : "", options);
        if (given > needed)
            text_printf(story->out, ", for the %" PRIu64 " CPUs of whole %s,", given,
                        demand->unit == UNIT_CORE ? "cores" : "sockets");
    }
    if (demand->terms.memory_kind == MEMORY_PER_GPU)
        text_printf(story->out, " with %" PRIu64 " GPU%s", gpus, plural(gpus));
    memory_mib = memory_mib ? memory_mib : node->sizing.size.memory_mib;
    text_printf(story->out, " needs %s%s on %s", memory_mib == UINT64_MAX ? "more than " : "",
                format_memory_roughly(memory_mib).text, each_node(story));
}

static void tell_memory(const struct story *story)
{
    const struct node *node = story->finding.node;
    struct largest largest = { megabytes(node->sizing.size.memory_mib), node->sizing.total.memory_mib,
                               node->sizing.uses_report };
    if (node->config->reserved_memory_mib)
        largest.reserved = briefly("%" PRIu64 "M for MemSpecLimit", node->config->reserved_memory_mib);
    tell_memory_needed(story);
    tell_most(story, largest);
}

static void tell_max_memory(const struct story *story)
{
    tell_memory_needed(story);
    text_printf(story->out, ", which is over the limit in partition %s, MaxMemPerNode=%" PRIu64,
                story->demand->partition_name, story->demand->max_memory.per_node_mib);
}

static void tell_tmp(const struct story *story)
{
    const struct sizing *sizing = &story->finding.node->sizing;
    text_printf(story->out, "--tmp needs %s of temporary disk on %s",
                format_memory_roughly(story->request->tmp_mib).text, each_node(story));
    tell_most(story, (struct largest){ megabytes(sizing->size.tmp_mib), sizing->size.tmp_mib || !sizing->tmp_open,
                                       sizing->uses_reported_tmp });
}

struct brief sentence_things(const struct need *need, uint64_t count)
{
    bool is_gpu = gres_is_gpu(need->name);
    return briefly("%s%s%s%s", need->type ? need->type : "", need->type ? " " : "", is_gpu ? "GPU" : need->name,
                   is_gpu ? plural(count) : "");
}

/* Adds "gpu:t4" and the like, for what a node has under that name, or under any if it is NULL. */
static void add_kinds(const struct node *node, const char *name, struct strings *kinds)
{
    const struct gres_list *list = &node->equipment.stock.list;
    for (const struct gres *item = list->items; item && item < list->items + list->count; item++)
        if (item->count && (!name || gres_is(item, name, NULL)))
            strings_add_take(kinds,
                             xasprintf("%s%s%s", item->name, item->type ? ":" : "", item->type ? item->type : ""));
}

/* "partition gpu has gpu:a100, gpu:t4; partition old has gpu:k80", or NULL if none has any. */
static char *kinds_there_are(const struct cluster *cluster, const char *name)
{
    struct text text = { 0 };
    for (size_t i = 0; i < cluster->config->partition_count && text.length < ENOUGH_KINDS_BYTES; i++) {
        AUTO_STRINGS struct strings kinds = { 0 };
        for (size_t class = 0; class < cluster->class_count; class ++)
            if (node_in_partition(cluster->classes[class]->members, &cluster->partitions[i]))
                add_kinds(cluster->classes[class]->members, name, &kinds);
        hostlist_sort(&kinds);
        if (kinds.count)
            text_printf(&text, "%spartition %s has %s", text.length ? "; " : "", cluster->config->partitions[i].name,
                        kinds.items[0]);
        for (size_t kind = 1; kind < kinds.count && text.length < ENOUGH_KINDS_BYTES; kind++)
            text_printf(&text, ", %s", kinds.items[kind]);
    }
    return text.data;
}

static bool is_unheard_of(const struct cluster *cluster, const struct need *need)
{
    AUTO_FREE char *kinds = kinds_there_are(cluster, need->name);
    bool is_promised = gres_mentions(cluster->config->gres_type_list, need->name);
    for (size_t i = 0; !kinds && !is_promised && i < cluster->config->node_count; i++)
        is_promised = gres_mentions(cluster->config->nodes[i].gres_list, need->name);
    return !kinds && !is_promised;
}

static void tell_gres(const struct story *story)
{
    const struct need *need = story->finding.need;
    const struct node *node = story->finding.node;
    uint64_t amount = need_amount(need, story->demand->min_node_tasks);
    uint64_t most = gres_count(node->equipment.stock.list, need->name, need->type);
    AUTO_TEXT struct text tasks = { 0 };
    if (!need->per_node)
        add_task_options(story, &tasks);
    text_printf(story->out, "%s%s%s needs %s%s %s on %s", need->options, tasks.length ? " with " : "", text_get(&tasks),
                need == story->demand->needs.spread ? "at least " : "", gres_format_count(amount).text,
                sentence_things(need, amount).text, each_node(story));
    if (most) {
        tell_most(story, (struct largest){ gres_format_count(most), true, node->equipment.uses_report });
        return;
    }
    if (story->finding.is_named)
        text_printf(story->out, "; %s is not known to have any", node->name);
    else
        text_printf(story->out, "; no node %sin partition %s is known to have any",
                    story->finding.is_narrowed ? "that it could use " : "", story->demand->partition_name);
    AUTO_FREE char *kinds = kinds_there_are(story->cluster, is_unheard_of(story->cluster, need) ? NULL : need->name);
    if (kinds)
        text_printf(story->out, "\n%s", kinds);
}

static void tell_partition(const struct story *story)
{
    if (story->finding.is_named)
        text_printf(story->out, "--nodelist names %s, which is not in partition %s", story->finding.node->name,
                    story->demand->partition_name);
    else
        text_printf(story->out, "partition %s has no nodes", story->demand->partition_name);
}

char *sentence_unknown_feature(const struct cluster *cluster, const char *constraint)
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
    AUTO_FREE char *unknown = sentence_unknown_feature(story->cluster, story->demand->features.text);
    text_printf(story->out, "--%s=%.200s ", feature_option(story->demand), story->demand->features.text);
    if (unknown)
        text_printf(story->out, "cannot be met: no node has the feature %.80s", unknown);
    else if (story->finding.is_named)
        text_printf(story->out, "is not met by %s, which has %.200s", node->name,
                    node->config->features ? node->config->features : "no features");
    else
        text_printf(story->out, "is met by no node in partition %s", story->demand->partition_name);
}

static void tell_excluded(const struct story *story)
{
    text_printf(story->out, "--exclude=%.200s leaves no %snode in partition %s", story->request->excluded_nodes,
                story->finding.is_narrowed ? "suitable " : "", story->demand->partition_name);
}

/* ", given --mem=8G --exclude=n1": whatever kept nodes from holding more. */
static void tell_given(const struct story *story)
{
    AUTO_FREE char *options = cpu_options(story);
    AUTO_TEXT struct text given = { 0 };
    enum clause clause = story->finding.node_clause;
    if (!story->demand->has_cpus_for_memory &&
        (clause == CLAUSE_MEMORY || clause == CLAUSE_MAX_MEMORY || story->demand->terms.memory_kind == MEMORY_PER_GPU))
        add_memory_option(story, &given);
    if (clause == CLAUSE_MAX_MEMORY)
        text_printf(&given, " under MaxMemPerNode=%" PRIu64, story->demand->max_memory.per_node_mib);
    if (story->request->tmp_mib)
        text_printf(&given, "%s--tmp=%s", given.length ? " " : "", format_memory(story->request->tmp_mib).text);
    if (*options)
        text_add_item(&given, " ", options);
    if (story->finding.clause != CLAUSE_GPU_COUNT)
        add_gres_options(story, false, &given);
    if (story->demand->features.text && story->finding.clause != CLAUSE_FEATURE_COUNT)
        text_printf(&given, "%s--%s=%.200s", given.length ? " " : "", feature_option(story->demand),
                    story->demand->features.text);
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
    } else if (story->demand->features.group_count) {
        text_printf(&options, "--%s=%.200s", feature_option(story->demand), story->demand->features.text);
    } else {
        if (story->request->gpus || story->request->gpus_per_task)
            add_gres_options(story, true, &options);
        add_option(&options, "ntasks", story->request->tasks);
        add_option(&options, "ntasks-per-node", story->request->tasks_per_node);
    }
    text_printf(story->out, "%s needs %" PRIu64 " nodes", text_get(&options), nodes);
}

static void tell_node_count(const struct story *story)
{
    tell_nodes_needed(story, story->demand->min_nodes);
    text_printf(story->out, "; partition %s has %" PRIu64, story->demand->partition_name, story->finding.tally.nodes);
    tell_given(story);
}

static void tell_task_count(const struct story *story)
{
    bool is_typed = story->request->tasks;
    struct tally tally = story->finding.tally;
    text_printf(story->out, "%s%" PRIu64 "%s too many; partition %s holds %" PRIu64 " task%s on %" PRIu64 " node%s",
                is_typed ? "--ntasks=" : "", story->demand->tasks, is_typed ? " is" : " tasks are",
                story->demand->partition_name, tally.tasks, plural(tally.tasks), tally.nodes, plural(tally.nodes));
    tell_given(story);
}

static void tell_gpu_count(const struct story *story)
{
    const struct need *need = story->demand->needs.spread;
    struct tally tally = story->finding.tally;
    text_printf(story->out, "%s is too many; partition %s holds %" PRIu64 " %s on %" PRIu64 " node%s", need->options,
                story->demand->partition_name, tally.gpus, sentence_things(need, tally.gpus).text, tally.nodes,
                plural(tally.nodes));
    if (tally.nodes == story->demand->max_nodes)
        text_printf(story->out, ", which is as many as --%s allows",
                    story->demand->counts.max_nodes ? "nodes" : "ntasks");
    tell_given(story);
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
    tell_given(story);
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
    tell_given(story);
}

static void tell_licenses(const struct story *story)
{
    const struct config *config = story->cluster->config;
    const struct gres *asked = story->finding.license;
    text_printf(story->out, "--licenses=%.200s ", story->request->licenses);
    if (gres_mentions(config->license_list, asked->name))
        text_printf(story->out, "needs %" PRIu64 " of %s; the cluster has %" PRIu64, asked->count, asked->name,
                    gres_count(config->license_list, asked->name, NULL));
    else
        text_printf(story->out, "names %s, and there is no such licence; the cluster has %.200s", asked->name,
                    config->licenses ? config->licenses : "none");
}

static void tell_no_partition(const struct story *story)
{
    text_printf(story->out, "partition %s is no longer in the configuration", story->demand->partition_name);
}

static void tell_no_node(const struct story *story)
{
    text_printf(story->out, "--nodelist names %s, and there is no such node", story->demand->missing_node);
}

static void tell_max_time(const struct story *story)
{
    text_printf(story->out, "--time%s=%s is over the limit of partition %s, MaxTime=%s",
                story->request->min_minutes ? "-min" : "", format_limit(story->demand->terms.minutes).text,
                story->demand->partition_name, format_limit(story->demand->partition->config->max_minutes).text);
}

static void tell_max_nodes(const struct story *story)
{
    tell_nodes_needed(story, story->finding.tally.nodes);
    if (story->finding.tally.nodes > story->demand->min_nodes)
        text_add(story->out, " of the sizes known");
    text_printf(story->out, ", which is over the limit of partition %s, MaxNodes=%u", story->demand->partition_name,
                story->demand->partition->config->max_nodes);
}

static const struct {
    void (*tell)(const struct story *story);
    enum error_code code;
} clauses[CLAUSE_COUNT] = {
    [CLAUSE_PARTITION] = { tell_partition, ERR_HARDWARE },
    [CLAUSE_FEATURES] = { tell_features, ERR_HARDWARE },
    [CLAUSE_EXCLUDED] = { tell_excluded, ERR_HARDWARE },
    [CLAUSE_GRES] = { tell_gres, ERR_HARDWARE },
    [CLAUSE_CPUS] = { tell_cpus, ERR_HARDWARE },
    [CLAUSE_MEMORY] = { tell_memory, ERR_HARDWARE },
    [CLAUSE_TMP] = { tell_tmp, ERR_HARDWARE },
    [CLAUSE_MAX_MEMORY] = { tell_max_memory, ERR_MEMORY },
    [CLAUSE_NODE_COUNT] = { tell_node_count, ERR_HARDWARE },
    [CLAUSE_TASK_COUNT] = { tell_task_count, ERR_HARDWARE },
    [CLAUSE_GPU_COUNT] = { tell_gpu_count, ERR_HARDWARE },
    [CLAUSE_FEATURE_COUNT] = { tell_feature_count, ERR_HARDWARE },
    [CLAUSE_PACKING] = { tell_packing, ERR_HARDWARE },
    [CLAUSE_TOO_COMPLEX] = { tell_packing, ERR_HARDWARE },
    [CLAUSE_NO_PARTITION] = { tell_no_partition, ERR_NO_PARTITION },
    [CLAUSE_NO_NODE] = { tell_no_node, ERR_NO_NODE },
    [CLAUSE_LICENSES] = { tell_licenses, ERR_LICENSE },
    [CLAUSE_MAX_TIME] = { tell_max_time, ERR_TIME_LIMIT },
    [CLAUSE_MAX_NODES] = { tell_max_nodes, ERR_NODE_COUNT },
};

enum error_code sentence_tell(const struct cluster *cluster, const struct demand *demand, const struct finding *finding,
                              struct text *lines)
{
    if (finding->clause == CLAUSE_ACCESS)
        return access_explain(demand, lines);
    clauses[finding->clause].tell(&(struct story){ cluster, demand, demand->request, *finding, lines });
    bool is_about_features = finding->clause == CLAUSE_FEATURES || finding->clause == CLAUSE_FEATURE_COUNT;
    AUTO_FREE char *unknown = is_about_features ? sentence_unknown_feature(cluster, demand->features.text) : NULL;
    if (finding->clause == CLAUSE_GRES && is_unheard_of(cluster, finding->need))
        return ERR_GRES;
    return unknown ? ERR_FEATURE : clauses[finding->clause].code;
}
