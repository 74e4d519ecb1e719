/* demand.c - checks a request, fills in the configured defaults, and lists the ways to meet it. */
#include "ctld/model/demand.h"

#include "common/base/hostlist.h"
#include "common/base/units.h"
#include "ctld/model/geometry.h"
#include "ctld/model/node.h"
#include "ctld/model/policy.h"
#include "ctld/model/quota.h"
#include "ctld/model/terms.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_NAME_LIST_BYTES = 1 << 20, MAX_AMOUNT_BYTES = 40, MAX_WORD_BYTES = 1024 };
enum { SEARCH_BUDGET = 2000000 }; /* for all ways of a request together */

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
    const uint32_t counts[] = { request->min_nodes,      request->max_nodes,        request->tasks,
                                request->tasks_per_node, request->cpus_per_task,    request->cpus_per_gpu,
                                request->min_cpus,       request->min_node_cpus,    request->threads_per_core,
                                request->min_sockets,    request->min_socket_cores, request->tasks_per_socket,
                                request->tasks_per_core, request->tasks_per_gpu };
    const char *const words[] = { request->account, request->qos, request->reservation };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] > WIRE_MAX_COUNT)
            return error_set(err, ERR_INVALID, "counts of nodes, tasks and CPUs end at %d", WIRE_MAX_COUNT);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i] && strlen(words[i]) > MAX_WORD_BYTES)
            return error_set(err, ERR_INVALID, "the name %.40s... is longer than %d bytes", words[i], MAX_WORD_BYTES);
    if ((request->memory_per_node_mib | request->memory_per_cpu_mib | request->memory_per_gpu_mib | request->tmp_mib) >
        MEMORY_MAX_MIB)
        return error_set(err, ERR_INVALID, "the memory size is too large");
    if (request->memory_as_typed && strlen(request->memory_as_typed) > MAX_AMOUNT_BYTES)
        return error_set(err, ERR_INVALID, "the memory size is longer than %d characters", MAX_AMOUNT_BYTES);
    if (request->has_memory_per_node_mib + request->has_memory_per_cpu_mib + request->has_memory_per_gpu_mib > 1)
        return error_set(err, ERR_INVALID, "--mem, --mem-per-cpu and --mem-per-gpu exclude each other");
    if (request->cpus_per_gpu && request->cpus_per_task)
        return error_set(err, ERR_GRES, "--cpus-per-gpu and --cpus-per-task exclude each other");
    if (request->minutes && request->min_minutes > request->minutes)
        return error_set(err, ERR_TIME_MIN, "--time-min=%s is more than --time=%s",
                         format_limit(request->min_minutes).text, format_limit(request->minutes).text);
    if (request->base.n_unknown_fields)
        return error_set(err, ERR_PROTOCOL, "the job asks for something that this controller is too old to know");
    return 0;
}

/* Adds a demand for each alternative of --prefer, or of --constraint, in each partition. */
static int add_ways(struct demand way, const struct strings *partitions, struct demand **ways, size_t *count,
                    struct error *err)
{
    const char *text = way.is_preferred ? way.request->prefer : way.request->constraint;
    for (size_t i = 0; i < MAX(partitions->count, 1); i++) {
        way.partition_name = partitions->count ? partitions->items[i] : NULL;
        for (uint32_t alternative = 0; !alternative || alternative < way.features.alternative_count; alternative++) {
            if (features_read(text, alternative, &way.features, err) < 0)
                return error_set(err, way.is_preferred ? ERR_PREFER : ERR_FEATURE, "--%s=%.200s: %s",
                                 way.is_preferred ? "prefer" : "constraint", text, err->text);
            if (*count == DEMAND_MAX_WAYS)
                return error_set(err, ERR_INVALID, "its partitions and features make more than %d ways to run it",
                                 DEMAND_MAX_WAYS);
            ARRAY_PUSH(*ways, *count, way);
        }
    }
    return 0;
}

/* They borrow the names of their partitions from `partitions`. */
static int list_ways(struct demand way, struct strings *partitions, struct demand **ways, size_t *count,
                     struct error *err)
{
    strings_split(partitions, way.request->partition ? way.request->partition : "", ",");
    way.is_preferred = way.request->prefer;
    if (way.is_preferred && add_ways(way, partitions, ways, count, err) < 0)
        return -1;
    way.is_preferred = false;
    return add_ways(way, partitions, ways, count, err);
}

static int read_amounts(struct demand *demand, struct arena *arena, struct error *err)
{
    const Resources *request = demand->request;
    if (needs_read(request, &demand->needs, arena, err) < 0 || geometry_derive(demand, err) < 0)
        return -1;
    if (request->has_memory_per_gpu_mib && !needs_gpus(&demand->needs, 1))
        return error_set(err, ERR_GRES, "--mem-per-gpu is given, and the job asks for no GPU");
    return 0;
}

int demand_check(const Resources *request, struct error *err)
{
    AUTO_STRINGS struct strings required = { 0 }, excluded = { 0 }, partitions = { 0 };
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_FREE struct demand *ways = NULL;
    struct demand way = { .request = request };
    size_t count = 0;
    if (check_amounts(request, err) < 0 || expand_sorted("--nodelist", request->required_nodes, &required, err) < 0 ||
        expand_sorted("--exclude", request->excluded_nodes, &excluded, err) < 0)
        return -1;
    for (size_t i = 0; i < required.count; i++)
        if (hostlist_contains(&excluded, required.items[i]))
            return error_set(err, ERR_NO_NODE, "%s is in both --nodelist and --exclude", required.items[i]);
    if (gres_parse_licenses(request->licenses, &way.licenses, &arena, err) < 0)
        return error_set(err, ERR_LICENSE, "--licenses: %s", err->text);
    way.named_count = (uint32_t)required.count;
    int rc = list_ways(way, &partitions, &ways, &count, err);
    for (size_t i = 0; rc == 0 && i < count; i++)
        rc = read_amounts(&ways[i], &arena, err);
    return rc;
}

static struct demand look_up_names(const struct cluster *cluster, const Resources *request, struct arena *arena)
{
    AUTO_STRINGS struct strings required = { 0 }, excluded = { 0 };
    struct error checked_before;
    expand_sorted("", request->required_nodes, &required, &checked_before);
    expand_sorted("", request->excluded_nodes, &excluded, &checked_before);
    struct demand demand = {
        .request = request,
        .required = arena_alloc(arena, required.count, sizeof(struct node *)),
        .excluded = arena_alloc(arena, excluded.count, sizeof(struct node *)),
        .named_count = (uint32_t)required.count,
    };
    for (size_t i = 0; i < required.count; i++) {
        struct node *node = cluster_find_node(cluster, required.items[i]);
        if (node && !node->left_ms)
            demand.required[demand.required_count++] = node;
        else if (!demand.missing_node)
            demand.missing_node = arena_strdup(arena, required.items[i]);
    }
    for (size_t i = 0; i < excluded.count; i++) {
        struct node *node = cluster_find_node(cluster, excluded.items[i]);
        if (node)
            demand.excluded[demand.excluded_count++] = node;
    }
    gres_parse_licenses(request->licenses, &demand.licenses, arena, &checked_before);
    return demand;
}

static struct demand *compile(const struct cluster *cluster, const Resources *request, uint32_t uid, bool is_step,
                              size_t *count, struct arena *arena)
{
    AUTO_STRINGS struct strings partitions = { 0 };
    AUTO_FREE struct demand *ways = NULL;
    struct error checked_before;
    *count = 0;
    list_ways(look_up_names(cluster, request, arena), &partitions, &ways, count, &checked_before);
    for (size_t i = 0; i < *count; i++) {
        ways[i].partition_name = arena_strdup(arena, ways[i].partition_name);
        ways[i].search_budget = SEARCH_BUDGET / (int64_t)*count;
        ways[i].partition = is_step ? NULL : cluster_find_partition(cluster, ways[i].partition_name);
        ways[i].uid = uid;
        if (!is_step)
            policy_attach(cluster, &ways[i], arena);
        if (read_amounts(&ways[i], arena, &checked_before) == 0)
            terms_apply(&ways[i], cluster->config);
    }
    return arena_memdup(arena, ways, *count * sizeof *ways);
}

struct demand *demand_compile(const struct cluster *cluster, const Resources *request, uint32_t uid, size_t *count,
                              struct arena *arena)
{
    return compile(cluster, request, uid, false, count, arena);
}

struct demand *demand_compile_step(const struct cluster *cluster, const Resources *request, size_t *count,
                                   struct arena *arena)
{
    return compile(cluster, request, NO_USER, true, count, arena);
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

uint32_t demand_most_nodes(const struct demand *demand)
{
    uint32_t limit = demand->partition->config->max_nodes;
    return MIN(limit ? MIN(limit, demand->max_nodes) : demand->max_nodes, quota_most_nodes(demand));
}

uint64_t demand_gpus(const struct demand *demand, uint64_t tasks, uint64_t nodes)
{
    uint64_t of_node = needs_gpus(&demand->needs, 0), of_task = needs_gpus(&demand->needs, 1) - of_node;
    uint64_t gpus = saturating_add(saturating_multiply(of_node, nodes), saturating_multiply(of_task, tasks));
    return MAX(gpus, demand->needs.total_gpus);
}

uint32_t demand_task_cpus(const struct demand *demand)
{
    return demand->request->overcommits ? 0 : demand->cpus_per_task;
}

uint64_t demand_cpus(const struct demand *demand, uint64_t tasks, uint64_t gpus, uint64_t nodes)
{
    uint64_t cpus =
        MAX(saturating_multiply(tasks, demand_task_cpus(demand)), saturating_multiply(gpus, demand->cpus_per_gpu));
    return MAX(cpus, saturating_multiply(nodes, demand->min_node_cpus));
}

uint64_t demand_memory_mib(const struct demand *demand, uint64_t tasks, uint64_t gpus, uint64_t nodes)
{
    const uint64_t units[] = {
        [MEMORY_PER_NODE] = nodes,
        [MEMORY_PER_CPU] = demand_cpus(demand, tasks, gpus, nodes),
        [MEMORY_PER_GPU] = gpus,
    };
    return saturating_multiply(demand->terms.memory_mib, units[demand->terms.memory_kind]);
}
