/* oracle_request.c - reads the lists, and applies the rules on options that go together. */
#include "testsuite/unit/oracle_request.h"

#include "common/base/text.h"
#include "testsuite/unit/oracle_features.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* "n0,n2" or "n[0-1,3]", where every name is one digit behind the same letter. */
static bool read_names(const char *list, char letter, uint32_t count, unsigned *set)
{
    for (const char *at = list; at && *at; at++) {
        if (*at == letter || strchr("[],-", *at))
            continue;
        if (*at < '0' || *at > '9')
            return false;
        int first = at > list + 1 && at[-1] == '-' ? at[-2] - '0' : *at - '0';
        for (int digit = 0; digit <= 9; digit++)
            *set |= (unsigned)(digit >= first && digit <= *at - '0') << digit;
    }
    return *set < 1U << count;
}

/* Cuts the count off "NAME:N" or "N". Without one it is 1. */
static uint32_t cut_count(char *item)
{
    char *colon = strrchr(item, ':'), *last = colon ? colon + 1 : item;
    if (!isdigit(*last))
        return 1;
    uint32_t count = (uint32_t)strtoul(last, NULL, 10);
    *(colon ? colon : item) = '\0';
    return count;
}

/* Of repeated GPUs the largest count holds. Repeated licences would add up, and are not generated. */
static void read_counts(struct order *order, const char *list, const char *const *names, size_t known, uint32_t *counts)
{
    AUTO_STRINGS struct strings items = { 0 };
    strings_split(&items, list ? list : "", ",");
    for (size_t item = 0; item < items.count; item++) {
        uint32_t count = cut_count(items.items[item]);
        size_t i = 0;
        while (i < known && strcmp(names[i], items.items[item]) != 0)
            i++;
        if (i < known)
            counts[i] = MAX(counts[i], count);
        else
            order->wants_the_unknown = true;
    }
}

static void read_gres(struct order *order, const char *list)
{
    static const char *const names[] = { [UNTYPED] = "gpu", [A100] = "gpu:a100", [T4] = "gpu:t4", [GPU_TYPES] = "nic" };
    uint32_t counts[COUNT_OF(names)] = { 0 };
    read_counts(order, list, names, COUNT_OF(names), counts);
    memcpy(order->gpus_per_node, counts, sizeof order->gpus_per_node);
    order->nics = counts[GPU_TYPES];
}

/* GPUs without a type are those that another option gives one. */
static bool settle_gpu_types(struct order *order)
{
    uint32_t *const lists[] = { order->gpus_in_all, order->gpus_per_node, order->gpus_per_task };
    unsigned types = 0;
    bool needs_one_type = gpus_total(order->gpus_in_all);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (lists[i][UNTYPED] && lists[i][UNTYPED] < gpus_total(lists[i]))
            return false;
        needs_one_type |= lists[i][UNTYPED] > 0;
        for (int type = A100; type < GPU_TYPES; type++)
            types |= (unsigned)(lists[i][type] > 0) << type;
    }
    for (size_t i = 0; types && i < COUNT_OF(lists); i++) {
        lists[i][__builtin_ctz(types)] += lists[i][UNTYPED];
        lists[i][UNTYPED] = 0;
    }
    return !needs_one_type || __builtin_popcount(types) <= 1;
}

static void narrow_nodes(struct order *order, uint32_t least, uint32_t most)
{
    order->least_nodes = MAX(order->least_nodes, least);
    order->most_nodes = MIN(order->most_nodes, most);
}

/* With a count for each node or task, --gpus gives the number of those. */
static bool follow_gpus_in_all(struct order *order)
{
    const Resources *request = order->request;
    uint32_t in_all = gpus_total(order->gpus_in_all), per_node = gpus_total(order->gpus_per_node);
    uint32_t per_task = gpus_total(order->gpus_per_task);
    if (!in_all)
        return true;
    if (per_node) {
        narrow_nodes(order, howmany(in_all, per_node), in_all / per_node);
        return true;
    }
    narrow_nodes(order, 1, in_all);
    if (!per_task)
        return true;
    order->tasks = in_all / per_task;
    return in_all % per_task == 0 && (request->tasks ? order->tasks == request->tasks
                                                     : order->tasks >= request->min_nodes * request->tasks_per_node);
}

/* The tasks of a node take their GPUs from the node's. */
static bool follow_gpus_per_task(struct order *order)
{
    for (int type = 0; type < GPU_TYPES; type++) {
        if (!order->gpus_per_node[type] || !order->gpus_per_task[type])
            continue;
        uint32_t served = order->gpus_per_node[type] / order->gpus_per_task[type];
        if (!served || served < order->request->tasks_per_node)
            return false;
        if (!order->tasks_per_node || served < order->tasks_per_node)
            order->tasks_per_node = served;
    }
    return true;
}

static bool settle_counts(struct order *order)
{
    const Resources *request = order->request;
    order->tasks = request->tasks;
    order->tasks_per_node = request->tasks_per_node;
    order->least_nodes = MAX(request->min_nodes, oracle_features_least_nodes(request->constraint));
    order->most_nodes = request->max_nodes ? request->max_nodes : UINT32_MAX;
    narrow_nodes(order, (uint32_t)__builtin_popcount(order->required_nodes), UINT32_MAX);
    if (!follow_gpus_in_all(order) || !follow_gpus_per_task(order))
        return false;
    if (order->tasks)
        narrow_nodes(order, order->tasks_per_node ? howmany(order->tasks, order->tasks_per_node) : 1, order->tasks);
    /* Slurm spreads them over no more nodes than they fill, unless --nodes says so. */
    if (order->tasks && order->tasks_per_node && !request->max_nodes)
        narrow_nodes(order, 1, order->least_nodes);
    if (!order->tasks_per_node)
        order->tasks_per_node = MAX(order->tasks, 1);
    return order->least_nodes <= order->most_nodes;
}

bool oracle_read(const struct sketch *sketch, const Resources *request, struct order *order)
{
    const char *partitions = request->partition ? request->partition : "p0";
    *order = (struct order){ request };
    read_gres(order, request->gres);
    read_counts(order, request->gpus, sketch_gpu_types, GPU_TYPES, order->gpus_in_all);
    read_counts(order, request->gpus_per_node, sketch_gpu_types, GPU_TYPES, order->gpus_per_node);
    read_counts(order, request->gpus_per_task, sketch_gpu_types, GPU_TYPES, order->gpus_per_task);
    read_counts(order, request->licenses, sketch_licenses, SKETCH_LICENSES, order->licenses);
    bool has_gpus =
        gpus_total(order->gpus_in_all) || gpus_total(order->gpus_per_node) || gpus_total(order->gpus_per_task);
    if ((request->has_memory_per_gpu_mib && !has_gpus) || (request->cpus_per_gpu && request->cpus_per_task))
        return false;
    return read_names(partitions, 'p', sketch->partition_count, &order->partitions) &&
           read_names(request->required_nodes, 'n', sketch->node_count, &order->required_nodes) &&
           read_names(request->excluded_nodes, 'n', sketch->node_count, &order->excluded_nodes) &&
           !(order->required_nodes & order->excluded_nodes) && settle_gpu_types(order) && settle_counts(order);
}
