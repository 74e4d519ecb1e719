/* fit.c - the arithmetic of fitting. It divides the room, or else saturates, so that no request can wrap around. */
#include "ctld/sched/fit.h"

#include "common/base/units.h"
#include "ctld/model/node.h"
#include "ctld/model/quota.h"

#include <string.h>
#include <sys/param.h>

/* The most tasks and GPUs that one resource allows. */
struct bound {
    enum clause clause;
    uint64_t tasks, gpus;
};

static uint64_t divided(uint64_t room, uint64_t each)
{
    return each && room != UNBOUNDED ? room / each : UNBOUNDED;
}

static uint64_t unit_cpus(const struct demand *demand, const struct node *node)
{
    if (demand->unit == UNIT_SOCKET)
        return node->sizing.grain.socket;
    return demand->unit == UNIT_CORE ? node->sizing.grain.core : 1;
}

static uint64_t cpus_of_one(const struct demand *demand, const struct node *node)
{
    uint64_t core = node->sizing.grain.core, cpus = demand->cpus_per_task, per_core = demand->request->tasks_per_core;
    if (demand->threads_per_core)
        return howmany(cpus, MIN(demand->threads_per_core, core)) * core;
    return per_core == 1 ? roundup(cpus, core) : MAX(cpus, per_core ? howmany(core, per_core) : 0);
}

static uint64_t task_cpus(const struct demand *demand, const struct node *node)
{
    return demand->request->overcommits ? 0 : cpus_of_one(demand, node);
}

static uint64_t least_cpus(const struct demand *demand, const struct node *node)
{
    uint64_t each_mib = demand->terms.memory_kind == MEMORY_ALL ? demand->max_memory.per_cpu_mib : 0;
    uint64_t shared = demand->request->overcommits ? cpus_of_one(demand, node) : 0;
    return MAX(MAX(demand->min_node_cpus, shared), each_mib ? howmany(node->sizing.size.memory_mib, each_mib) : 0);
}

uint64_t fit_cpus_needed(const struct demand *demand, const struct node *node, uint64_t tasks, uint64_t gpus)
{
    uint64_t cpus = MAX(saturating_multiply(tasks, task_cpus(demand, node)), demand_cpus(demand, tasks, gpus, 1));
    return MAX(cpus, least_cpus(demand, node));
}

uint64_t fit_cpus_given(const struct demand *demand, const struct node *node, uint64_t tasks, uint64_t gpus)
{
    uint64_t cpus = fit_cpus_needed(demand, node, tasks, gpus), unit = unit_cpus(demand, node);
    return saturating_add(cpus, (unit - cpus % unit) % unit);
}

static struct bound bound_by_cpus(const struct demand *demand, const struct node *node, enum clause clause,
                                  uint64_t cpus)
{
    if (cpus < least_cpus(demand, node))
        return (struct bound){ clause, 0, 0 };
    return (struct bound){ clause, divided(cpus, task_cpus(demand, node)), divided(cpus, demand->cpus_per_gpu) };
}

/* A node that may yet report more CPUs may have them in any arrangement. */
static struct bound bound_by_sockets(const struct demand *demand, struct capacity capacity)
{
    const Resources *request = demand->request;
    const struct sizing *sizing = &capacity.node->sizing;
    struct bound bound = { CLAUSE_SOCKETS, UNBOUNDED, UNBOUNDED };
    if (capacity.size.cpus == UNBOUNDED)
        return bound;
    if (size_sockets(sizing) < request->min_sockets || size_socket_cores(sizing) < request->min_socket_cores)
        bound.tasks = 0;
    else if (request->tasks_per_socket && !request->overcommits)
        bound.tasks = size_sockets(sizing) * request->tasks_per_socket;
    return bound;
}

/* An exclusive job gets the memory of all CPUs, of which a suspended job may still hold some. */
static bool lacks_memory_for_all_cpus(const struct demand *demand, struct capacity capacity)
{
    struct size whole = capacity.node->sizing.size;
    uint64_t most_mib =
        MIN(whole.memory_mib, demand->max_memory.per_node_mib ? demand->max_memory.per_node_mib : UNBOUNDED);
    return MIN(saturating_multiply(whole.cpus, demand->terms.memory_mib), most_mib) > capacity.size.memory_mib;
}

static struct bound bound_by_memory(const struct demand *demand, struct capacity capacity)
{
    uint64_t units = divided(capacity.size.memory_mib, demand->terms.memory_mib);
    switch (demand->terms.memory_kind) {
    case MEMORY_PER_CPU:
        if (demand->terms.is_exclusive && capacity.memory_in_use && lacks_memory_for_all_cpus(demand, capacity))
            return (struct bound){ CLAUSE_MEMORY, 0, 0 };
        /* Each CPU of a core that is given brings its memory. What is left of a node may be less than a whole one. */
        if (units < capacity.size.cpus)
            units -= units % unit_cpus(demand, capacity.node);
        return bound_by_cpus(demand, capacity.node, CLAUSE_MEMORY, units);
    case MEMORY_PER_GPU:
        return (struct bound){ CLAUSE_MEMORY, UNBOUNDED, units };
    case MEMORY_PER_NODE:
        return (struct bound){ CLAUSE_MEMORY, units ? UNBOUNDED : 0, UNBOUNDED };
    default:
        if (demand->max_memory.per_node_mib && demand->max_memory.per_node_mib < capacity.node->sizing.size.memory_mib)
            capacity.memory_in_use = capacity.size.memory_mib < demand->max_memory.per_node_mib;
        return (struct bound){ CLAUSE_MEMORY, capacity.memory_in_use ? 0 : UNBOUNDED, UNBOUNDED };
    }
}

/* As in Slurm, --mem=0 is refused on a larger node, while a job that names no size gets what it may. */
static struct bound bound_by_limit(const struct demand *demand, struct capacity capacity)
{
    uint64_t most_mib = demand->max_memory.per_node_mib;
    if (demand->terms.memory_kind == MEMORY_ALL) {
        bool is_over = !demand->memory_key && most_mib && capacity.node->sizing.size.memory_mib > most_mib;
        return (struct bound){ CLAUSE_MAX_MEMORY, is_over ? 0 : UNBOUNDED, UNBOUNDED };
    }
    capacity.size.memory_mib = most_mib ? most_mib : UNBOUNDED;
    struct bound bound = bound_by_memory(demand, capacity);
    bound.clause = CLAUSE_MAX_MEMORY;
    return bound;
}

const struct quota *fit_quota_for_whole(const struct demand *demand, const struct node *node, uint64_t *asked)
{
    struct measures whole = { 0 };
    uint64_t memory_mib = node->sizing.size.memory_mib, most_mib = demand->max_memory.per_node_mib;
    if (demand->terms.is_exclusive) {
        whole.of[MEASURE__CPUS] = node->sizing.size.cpus * demand->min_nodes;
        whole.of[MEASURE__GPUS] = gres_count(node->equipment.stock.list, GRES_GPU, NULL) * demand->min_nodes;
    }
    if (demand->terms.memory_kind == MEMORY_ALL && demand->uses_memory_up)
        whole.of[MEASURE__MEMORY_MIB] =
            saturating_multiply(most_mib ? MIN(most_mib, memory_mib) : memory_mib, demand->min_nodes);
    const struct quota *quota = quota_breach(demand, whole);
    *asked = quota ? whole.of[quota->measure] : 0;
    return quota;
}

static uint64_t tasks_within(uint64_t room, uint64_t for_node, uint64_t for_task)
{
    if (room == UNBOUNDED)
        return UNBOUNDED;
    return room < for_node ? 0 : divided(room - for_node, for_task);
}

static uint64_t available(const struct need *need, struct capacity capacity)
{
    const struct equipment *equipment = &capacity.node->equipment;
    bool is_open = capacity.gres_view && list_contains(equipment->open_names, need->name, strlen(need->name));
    bool is_gap = !gres_mentions(capacity.gres, need->name);
    if (capacity.gres_view == GRES_UNBOUNDED || (is_open && (is_gap || capacity.gres_view == GRES_GROWN)))
        return UNBOUNDED;
    uint64_t count = gres_count(capacity.gres, need->name, need->type);
    for (size_t i = 0; need->type && capacity.gres_view && equipment->has_open_types && i < capacity.gres.count; i++)
        if (gres_is(&capacity.gres.items[i], need->name, NULL) && !capacity.gres.items[i].type)
            count = saturating_add(count, capacity.gres.items[i].count);
    return count;
}

/* Returns whether any task is left. */
static bool narrow(const struct demand *demand, struct fit *result, struct bound bound, const struct need *need)
{
    result->gpus = (uint32_t)MIN(result->gpus, bound.gpus);
    if (bound.tasks < result->tasks) {
        result->tasks = bound.tasks < demand->min_node_tasks ? 0 : (uint32_t)bound.tasks;
        result->clause = bound.clause;
        result->need = need;
    }
    return result->tasks;
}

struct fit fit_in_any_partition(const struct demand *demand, struct capacity capacity)
{
    const struct needs *needs = &demand->needs;
    struct fit result = { demand->max_node_tasks, CLAUSE_NONE, .gpus = (uint32_t)needs->total_gpus };
    if (!features_match(&demand->features, capacity.node->config->features, &result.groups) ||
        (demand->zone && strcmp(demand->zone, node_zone(capacity.node)) != 0))
        return (struct fit){ 0, CLAUSE_FEATURES };

    uint64_t gpus_of_node = needs_gpus(needs, 0), gpus_of_task = needs_gpus(needs, 1) - gpus_of_node;
    for (size_t i = 0; i < needs->count; i++) {
        const struct need *need = &needs->items[i];
        uint64_t room = available(need, capacity), for_task = need->per_node ? 0 : need->per_task;
        struct bound bound = { CLAUSE_GRES, tasks_within(room, need->per_node, for_task),
                               need == needs->spread ? room : UNBOUNDED };
        /* A GPU whose type is still unknown may turn out to be of any one, but not of two. */
        if (capacity.gres_view && need->type && gres_is_gpu(need->name)) {
            uint64_t of_any_type = available(&(struct need){ need->name }, capacity);
            bound.tasks = MIN(bound.tasks, tasks_within(of_any_type, gpus_of_node, gpus_of_task));
        }
        if (!narrow(demand, &result, bound, need))
            return result;
    }

    bool is_shared = demand->terms.is_exclusive && capacity.cpus_in_use;
    struct bound bounds[] = {
        bound_by_cpus(demand, capacity.node, CLAUSE_CPUS, is_shared ? 0 : capacity.size.cpus),
        bound_by_sockets(demand, capacity),
        bound_by_memory(demand, capacity),
        { CLAUSE_TMP, demand->request->tmp_mib > capacity.size.tmp_mib ? 0 : UNBOUNDED, UNBOUNDED },
        bound_by_limit(demand, capacity),
        { CLAUSE_NODE_QUOTA,
          demand->quota_count && fit_quota_for_whole(demand, capacity.node, &(uint64_t){ 0 }) ? 0 : UNBOUNDED,
          UNBOUNDED },
    };
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        bounds[i].tasks = MIN(bounds[i].tasks, tasks_within(bounds[i].gpus, gpus_of_node, gpus_of_task));
        if (!narrow(demand, &result, bounds[i], NULL))
            break;
    }
    return result;
}

struct fit fit(const struct demand *demand, struct capacity capacity)
{
    if (!node_in_partition(capacity.node, demand->partition))
        return (struct fit){ 0, CLAUSE_PARTITION };
    return fit_in_any_partition(demand, capacity);
}
