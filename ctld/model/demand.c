/* demand.c - what -N, -n, -c, -w, --mem and the configured defaults mean together. */
#include "ctld/model/demand.h"

#include "common/base/hostlist.h"
#include "common/base/units.h"
#include "ctld/model/features.h"
#include "ctld/model/node.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_NAME_LIST_BYTES = 1 << 20, MAX_AMOUNT_BYTES = 40 };

static int expand_sorted(const char *option, const char *list, struct strings *names, struct error *err)
{
    if (list && strlen(list) > MAX_NAME_LIST_BYTES)
        return error_set(err, ERR_NO_NODE, "%s is longer than %d bytes", option, MAX_NAME_LIST_BYTES);
    if (list && hostlist_expand(list, names, err) < 0)
        return error_set(err, ERR_NO_NODE, "%s: %s", option, err->text);
    hostlist_sort(names);
    return 0;
}

static int check_amounts(const Resources *request, struct error *err)
{
    const uint32_t counts[] = { request->min_nodes, request->max_nodes, request->tasks, request->tasks_per_node,
                                request->cpus_per_task };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] > WIRE_MAX_COUNT)
            return error_set(err, ERR_INVALID, "counts of nodes, tasks and CPUs end at %d", WIRE_MAX_COUNT);
    if (request->memory_per_node_mib > MEMORY_MAX_MIB || request->memory_per_cpu_mib > MEMORY_MAX_MIB)
        return error_set(err, ERR_INVALID, "the memory size is too large");
    if (request->memory_as_typed && strlen(request->memory_as_typed) > MAX_AMOUNT_BYTES)
        return error_set(err, ERR_INVALID, "the memory size is longer than %d characters", MAX_AMOUNT_BYTES);
    if (request->has_memory_per_node_mib && request->has_memory_per_cpu_mib)
        return error_set(err, ERR_INVALID, "--mem and --mem-per-cpu exclude each other");
    if (request->base.n_unknown_fields)
        return error_set(err, ERR_PROTOCOL, "the job asks for something that this controller is too old to know");
    return 0;
}

static int check_node_count(const Resources *request, size_t named, struct error *err)
{
    uint32_t most = request->max_nodes, per_node = request->tasks_per_node;
    size_t least = MAX(request->min_nodes, named);
    if (most && request->min_nodes > most)
        return error_set(err, ERR_NODE_COUNT, "--nodes=%u-%u runs backwards", request->min_nodes, most);
    if (most && named > most)
        return error_set(err, ERR_NODE_COUNT, "--nodelist names %zu nodes, and --nodes allows %u", named, most);
    if (request->tasks && request->tasks < least)
        return error_set(err, ERR_NODE_COUNT, "--ntasks=%u is too few for %zu nodes", request->tasks, least);
    if (most && per_node && request->tasks > (uint64_t)most * per_node)
        return error_set(err, ERR_NODE_COUNT, "--ntasks=%u is more than --nodes=%u with --ntasks-per-node=%u",
                         request->tasks, most, per_node);
    return 0;
}

int demand_check(const Resources *request, struct error *err)
{
    AUTO_STRINGS struct strings required = { 0 }, excluded = { 0 };
    if (check_amounts(request, err) < 0 || (request->constraint && features_check(request->constraint, err) < 0) ||
        expand_sorted("--nodelist", request->required_nodes, &required, err) < 0 ||
        expand_sorted("--exclude", request->excluded_nodes, &excluded, err) < 0)
        return -1;
    for (size_t i = 0; i < required.count; i++)
        if (hostlist_contains(&excluded, required.items[i]))
            return error_set(err, ERR_NO_NODE, "%s is in both --nodelist and --exclude", required.items[i]);
    return check_node_count(request, required.count, err);
}

static void size_geometry(struct demand *demand)
{
    const Resources *request = demand->request;
    uint32_t per_node = request->tasks_per_node;
    demand->cpus_per_task = MAX(request->cpus_per_task, 1);
    demand->min_nodes = MAX(MAX(request->min_nodes, demand->named_count), 1);
    if (request->tasks && per_node)
        demand->min_nodes = MAX(demand->min_nodes, howmany(request->tasks, per_node));

    if (request->max_nodes)
        demand->max_nodes = request->tasks ? MIN(request->max_nodes, request->tasks) : request->max_nodes;
    else
        demand->max_nodes = request->tasks && !per_node ? request->tasks : demand->min_nodes;
    demand->wants_most_nodes = request->max_nodes > demand->min_nodes;

    if (request->tasks) {
        demand->tasks = request->tasks;
        demand->min_node_tasks = demand->max_nodes == 1 ? request->tasks : 1;
        demand->max_node_tasks = per_node ? per_node : request->tasks;
    } else {
        demand->min_node_tasks = demand->max_node_tasks = MAX(per_node, 1);
        demand->tasks = (uint64_t)demand->min_nodes * demand->min_node_tasks;
    }
}

/* As in Slurm, a job that names no size and has no default takes all of a node's memory. */
static void size_memory(struct demand *demand, const struct config *config)
{
    const Resources *request = demand->request;
    struct memory_default memory = { request->memory_per_cpu_mib, request->memory_per_node_mib };
    demand->memory_key = NULL;
    if (!request->has_memory_per_cpu_mib && !request->has_memory_per_node_mib) {
        if (demand->partition)
            memory = demand->partition->config->memory;
        if (!memory.per_cpu_mib && !memory.per_node_mib)
            memory = config->memory;
        demand->memory_key = memory.per_cpu_mib ? "DefMemPerCPU" : "DefMemPerNode";
    }
    demand->terms.memory_mib = memory.per_cpu_mib ? memory.per_cpu_mib : memory.per_node_mib;
    if (!demand->terms.memory_mib)
        demand->terms.memory_kind = MEMORY_ALL;
    else
        demand->terms.memory_kind = memory.per_cpu_mib ? MEMORY_PER_CPU : MEMORY_PER_NODE;
}

static uint32_t minutes_of(const struct demand *demand)
{
    if (demand->request->minutes)
        return demand->request->minutes;
    if (!demand->partition)
        return MINUTES_UNLIMITED;
    const struct partition_config *partition = demand->partition->config;
    return partition->default_minutes ? MIN(partition->default_minutes, partition->max_minutes)
                                      : partition->max_minutes;
}

void demand_resize(struct demand *demand, const struct config *config, const Resources *request)
{
    demand->request = request;
    demand->is_exclusive = request->exclusive || config->select_type == SELECT_LINEAR;
    demand->terms.minutes = minutes_of(demand);
    size_geometry(demand);
    size_memory(demand, config);
}

void demand_compile(struct demand *demand, const struct cluster *cluster, const Resources *request)
{
    AUTO_STRINGS struct strings required = { 0 }, excluded = { 0 };
    struct error checked_before;
    expand_sorted("", request->required_nodes, &required, &checked_before);
    expand_sorted("", request->excluded_nodes, &excluded, &checked_before);
    *demand = (struct demand){
        .partition = cluster_find_partition(cluster, request->partition),
        .named_count = (uint32_t)required.count,
    };
    for (size_t i = 0; i < required.count; i++) {
        struct node *node = cluster_find_node(cluster, required.items[i]);
        if (node)
            ARRAY_PUSH(demand->required, demand->required_count, node);
        else if (!demand->missing_node)
            demand->missing_node = xstrdup(required.items[i]);
    }
    for (size_t i = 0; i < excluded.count; i++) {
        struct node *node = cluster_find_node(cluster, excluded.items[i]);
        if (node)
            ARRAY_PUSH(demand->excluded, demand->excluded_count, node);
    }
    demand_resize(demand, cluster->config, request);
}

void demand_clear(struct demand *demand)
{
    free(demand->required);
    free(demand->excluded);
    free(demand->missing_node);
    *demand = (struct demand){ 0 };
}

static int compare_indexes(const void *left, const void *right)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    return (a->index > b->index) - (a->index < b->index);
}

static bool is_among(struct node *const *nodes, size_t count, const struct node *node)
{
    return count && bsearch(&node, nodes, count, sizeof(struct node *), compare_indexes);
}

bool demand_requires(const struct demand *demand, const struct node *node)
{
    return is_among(demand->required, demand->required_count, node);
}

bool demand_excludes(const struct demand *demand, const struct node *node)
{
    return is_among(demand->excluded, demand->excluded_count, node);
}

uint64_t demand_memory_mib(const struct demand *demand, uint64_t tasks, uint64_t nodes)
{
    uint64_t units =
        demand->terms.memory_kind == MEMORY_PER_CPU ? saturating_multiply(tasks, demand->cpus_per_task) : nodes;
    return saturating_multiply(demand->terms.memory_mib, units);
}
