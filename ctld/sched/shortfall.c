/* shortfall.c - what is needed, the most that there is, and how that is known. */
#include "ctld/sched/shortfall.h"

#include "common/base/hostlist.h"
#include "ctld/model/class.h"
#include "ctld/model/node.h"

#include <inttypes.h>
#include <sys/param.h>

enum { ENOUGH_KINDS_BYTES = 300 };

static uint64_t gpus_on_node(const struct story *story)
{
    return needs_gpus(&story->demand->needs, story->demand->min_node_tasks);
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

void shortfall_tell_cpus(const struct story *story)
{
    const struct node *node = story->finding.node;
    const struct sizing *sizing = &node->sizing;
    AUTO_FREE char *options = story_cpu_options(story);
    uint64_t cpus = fit_cpus_needed(story->demand, node, story->demand->min_node_tasks, gpus_on_node(story));
    struct largest largest = { format_number(sizing->size.cpus), sizing->total.cpus, sizing->uses_report };
    /* Of a node of which nothing is known, the user would rather hear what they have asked for. */
    if (!*options && !sizing->total.cpus && !sizing->total.memory_mib && story->request->memory_as_typed &&
        story->demand->terms.memory_mib) {
        shortfall_tell_memory(story);
        return;
    }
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
    AUTO_FREE char *options = story_cpu_options(story);
    uint64_t gpus = gpus_on_node(story), memory_mib = demand_memory_mib(demand, demand->min_node_tasks, gpus, 1);
    story_add_memory_option(story, story->out);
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

void shortfall_tell_memory(const struct story *story)
{
    const struct node *node = story->finding.node;
    struct largest largest = { megabytes(node->sizing.size.memory_mib), node->sizing.total.memory_mib,
                               node->sizing.uses_report };
    if (node->config->reserved_memory_mib)
        largest.reserved = briefly("%" PRIu64 "M for MemSpecLimit", node->config->reserved_memory_mib);
    tell_memory_needed(story);
    tell_most(story, largest);
}

void shortfall_tell_max_memory(const struct story *story)
{
    tell_memory_needed(story);
    text_printf(story->out, ", which is over the limit in partition %s, ", story->demand->partition_name);
    story_add_limit(story, "MaxMemPerNode", format_number(story->demand->max_memory.per_node_mib));
}

void shortfall_tell_sockets(const struct story *story)
{
    const struct sizing *sizing = &story->finding.node->sizing;
    uint64_t sockets = size_sockets(sizing), cores = size_socket_cores(sizing);
    AUTO_TEXT struct text options = { 0 };
    if (story->request->tasks_per_socket)
        story_add_task_options(story, &options);
    story_add_option(&options, "ntasks-per-socket", story->request->tasks_per_socket);
    story_add_option(&options, "sockets-per-node", story->request->min_sockets);
    story_add_option(&options, "cores-per-socket", story->request->min_socket_cores);
    text_printf(story->out, "%s cannot be met on %s", text_get(&options), each_node(story));
    struct brief has =
        briefly("%" PRIu64 " socket%s of %" PRIu64 " core%s", sockets, plural(sockets), cores, plural(cores));
    tell_most(story, (struct largest){ has, sizing->size.cpus, sizing->uses_reported_topology });
}

void shortfall_tell_tmp(const struct story *story)
{
    const struct sizing *sizing = &story->finding.node->sizing;
    text_printf(story->out, "--tmp=%s needs %s of temporary disk on %s", format_memory(story->request->tmp_mib).text,
                format_memory_roughly(story->request->tmp_mib).text, each_node(story));
    tell_most(story, (struct largest){ megabytes(sizing->size.tmp_mib), sizing->size.tmp_mib || !sizing->tmp_open,
                                       sizing->uses_reported_tmp });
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

bool shortfall_is_unheard_of(const struct cluster *cluster, const struct need *need)
{
    AUTO_FREE char *kinds = kinds_there_are(cluster, need->name);
    bool is_promised = gres_mentions(cluster->config->gres_type_list, need->name);
    for (size_t i = 0; !kinds && !is_promised && i < cluster->config->node_count; i++)
        is_promised = gres_mentions(cluster->config->nodes[i].gres_list, need->name);
    return !kinds && !is_promised;
}

static void tell_unheard_of(const struct story *story, const struct need *need)
{
    AUTO_FREE char *kinds = kinds_there_are(story->cluster, NULL);
    text_printf(story->out, "; the cluster has no resource named %.80s", need->name);
    text_add(story->postscript, kinds ? kinds : "");
}

static void tell_none(const struct story *story, const struct need *need)
{
    const struct cluster *cluster = story->cluster;
    bool is_open = false, is_elsewhere = false; /* in the partition */
    for (size_t i = 0; i < cluster->class_count; i++) {
        const struct node *node = cluster->classes[i]->members;
        if (!node_in_partition(node, story->demand->partition))
            continue;
        is_open |= node_open_aspects(node) & ASPECT_GRES;
        is_elsewhere |= gres_count(node->equipment.stock.list, need->name, need->type) > 0;
    }
    const char *partition = story->demand->partition_name;
    if (story->finding.is_named)
        text_printf(story->out, "; %s %s any", story->finding.node->name,
                    is_open ? "is not known to have" : "does not have");
    else if (is_elsewhere)
        text_printf(story->out, "; partition %s has some, but on no node that meets the rest of the request",
                    partition);
    else
        text_printf(story->out, "; no node in partition %s %s any", partition, is_open ? "is known to have" : "has");
    AUTO_FREE char *kinds = is_elsewhere && !story->finding.is_named ? NULL : kinds_there_are(cluster, need->name);
    text_add(story->postscript, kinds ? kinds : "");
}

void shortfall_tell_gres(const struct story *story)
{
    const struct need *need = story->finding.need;
    const struct node *node = story->finding.node;
    uint64_t amount = need_amount(need, story->demand->min_node_tasks);
    uint64_t most = gres_count(node->equipment.stock.list, need->name, need->type);
    AUTO_TEXT struct text tasks = { 0 };
    if (!need->per_node)
        story_add_task_options(story, &tasks);
    text_printf(story->out, "%s%s%s needs %s%s %s on %s", need->options, tasks.length ? " with " : "", text_get(&tasks),
                need == story->demand->needs.spread ? "at least " : "", gres_format_count(amount).text,
                story_things(need, amount).text, each_node(story));
    if (most) {
        tell_most(story, (struct largest){ gres_format_count(most), true, node->equipment.uses_report });
        return;
    }
    if (shortfall_is_unheard_of(story->cluster, need))
        tell_unheard_of(story, need);
    else
        tell_none(story, need);
}
