/* fit.c - the arithmetic of fitting. It divides and never multiplies, so that no request can wrap around. */
#include "ctld/sched/fit.h"

#include "ctld/model/features.h"
#include "ctld/model/node.h"

#include <stdlib.h>
#include <sys/param.h>

static uint64_t tasks_by_cpus(const struct demand *demand, struct capacity capacity)
{
    return demand->is_exclusive && capacity.cpus_in_use ? 0 : capacity.size.cpus / demand->cpus_per_task;
}

static uint64_t tasks_by_memory(const struct demand *demand, struct capacity capacity)
{
    uint64_t memory_mib = capacity.size.memory_mib;
    if (demand->terms.memory_kind == MEMORY_ALL)
        return capacity.memory_in_use ? 0 : UNBOUNDED;
    if (demand->terms.memory_kind == MEMORY_PER_NODE || memory_mib == UNBOUNDED)
        return memory_mib >= demand->terms.memory_mib ? UNBOUNDED : 0;
    return memory_mib / demand->terms.memory_mib / demand->cpus_per_task;
}

struct fit fit_in_any_partition(const struct demand *demand, struct capacity capacity)
{
    const char *constraint = demand->request->constraint;
    if (constraint && !features_match(constraint, capacity.node->config->features))
        return (struct fit){ 0, CLAUSE_FEATURES };

    const struct {
        enum clause clause;
        uint64_t tasks;
    } bounds[] = {
        { CLAUSE_CPUS, tasks_by_cpus(demand, capacity) },
        { CLAUSE_MEMORY, tasks_by_memory(demand, capacity) },
    };
    struct fit result = { demand->max_node_tasks, CLAUSE_NONE };
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        if (bounds[i].tasks < demand->min_node_tasks)
            return (struct fit){ 0, bounds[i].clause };
        if (bounds[i].tasks < result.tasks)
            result = (struct fit){ (uint32_t)bounds[i].tasks, bounds[i].clause };
    }
    return result;
}

struct fit fit(const struct demand *demand, struct capacity capacity)
{
    if (!node_in_partition(capacity.node, demand->partition))
        return (struct fit){ 0, CLAUSE_PARTITION };
    return fit_in_any_partition(demand, capacity);
}

bool fit_is_enough(const struct demand *demand, struct tally tally)
{
    return tally.nodes >= demand->min_nodes && tally.tasks >= demand->tasks;
}

static int compare_offers(const void *left, const void *right)
{
    const struct offer *a = left, *b = right;
    if (a->tasks != b->tasks)
        return a->tasks > b->tasks ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

struct tally fit_spread(const struct demand *demand, struct tally tally, struct offer *offers, size_t count,
                        uint32_t wanted_nodes, uint32_t most_nodes)
{
    if (count)
        qsort(offers, count, sizeof *offers, compare_offers);
    for (size_t i = 0; i < count && tally.nodes < most_nodes; i++) {
        uint64_t for_tasks = tally.tasks < demand->tasks ? howmany(demand->tasks - tally.tasks, offers[i].tasks) : 0;
        uint64_t for_nodes = tally.nodes < wanted_nodes ? wanted_nodes - tally.nodes : 0;
        uint64_t taken = MIN(MAX(for_tasks, for_nodes), MIN(offers[i].nodes, most_nodes - tally.nodes));
        tally.nodes += taken;
        tally.tasks += taken * offers[i].tasks;
    }
    return tally;
}
