/* geometry.c - first the counts that the GPU options imply, then the checks, then the bounds. */
#include "ctld/model/geometry.h"

#include <inttypes.h>
#include <sys/param.h>

static int divide(const struct need *need, uint64_t whole, uint64_t part, uint32_t *count, struct error *err)
{
    if (whole % part)
        return error_set(err, ERR_GRES, "%s: %" PRIu64 " GPUs cannot be dealt out %" PRIu64 " at a time", need->options,
                         whole, part);
    *count = (uint32_t)(whole / part);
    return 0;
}

/* With a count for each task or each node, --gpus only says how many of those there are. */
static int imply_from_total(struct needs *needs, struct counts *counts, struct error *err)
{
    const struct need *need = needs->spread;
    uint32_t implied = 0;
    if (!need || (!need->per_task && !need->per_node))
        return 0;
    if (divide(need, needs->total_gpus, need->per_node ? need->per_node : need->per_task, &implied, err) < 0)
        return -1;
    if (need->per_node && (implied < counts->min_nodes || (counts->max_nodes && implied > counts->max_nodes)))
        return error_set(err, ERR_GRES, "%s means --nodes=%u", need->options, implied);
    if (!need->per_node && counts->tasks && counts->tasks != implied)
        return error_set(err, ERR_GRES, "%s means --ntasks=%u, not %u", need->options, implied, counts->tasks);
    if (!need->per_node && !counts->tasks && implied < (uint64_t)counts->min_nodes * counts->tasks_per_node)
        return error_set(err, ERR_GRES, "%s means --ntasks=%u, too few for --nodes=%u with --ntasks-per-node=%u",
                         need->options, implied, counts->min_nodes, counts->tasks_per_node);
    if (need->per_node)
        counts->min_nodes = counts->max_nodes = implied;
    else
        counts->tasks = implied;
    needs->spread = NULL;
    needs->total_gpus = 0;
    return 0;
}

static int imply_tasks_per_node(const struct needs *needs, struct counts *counts, struct error *err)
{
    uint32_t typed = counts->tasks_per_node;
    for (size_t i = 0; i < needs->count; i++) {
        const struct need *need = &needs->items[i];
        if (!need->per_node || !need->per_task)
            continue;
        uint32_t most = (uint32_t)(need->per_node / need->per_task);
        if (most < MAX(typed, 1))
            return error_set(err, ERR_GRES, "%s leaves room for %u task%s on a node", need->options, most,
                             plural(most));
        counts->tasks_per_node = counts->tasks_per_node ? MIN(counts->tasks_per_node, most) : most;
    }
    return 0;
}

static int check_node_count(const struct demand *demand, uint32_t counted, struct error *err)
{
    const struct counts *counts = &demand->counts;
    uint32_t most = counts->max_nodes, per_node = counts->tasks_per_node;
    uint32_t least = MAX(MAX(counts->min_nodes, demand->named_count), counted);
    if (most && counts->min_nodes > most)
        return error_set(err, ERR_NODE_COUNT, "--nodes=%u-%u runs backwards", counts->min_nodes, most);
    if (most && demand->named_count > most)
        return error_set(err, ERR_NODE_COUNT, "--nodelist names %u nodes, and --nodes allows %u", demand->named_count,
                         most);
    if (most && counted > most)
        return error_set(err, ERR_NODE_COUNT, "%.200s counts %u nodes, and --nodes allows %u", demand->features.text,
                         counted, most);
    if (counts->tasks && counts->tasks < least)
        return error_set(err, ERR_NODE_COUNT, "--ntasks=%u is too few for %u nodes", counts->tasks, least);
    if (most && per_node && counts->tasks > (uint64_t)most * per_node)
        return error_set(err, ERR_NODE_COUNT, "--ntasks=%u is more than --nodes=%u with --ntasks-per-node=%u",
                         counts->tasks, most, per_node);
    if (demand->request->overcommits &&
        (per_node > DEMAND_MAX_CROWD || (most && counts->tasks > (uint64_t)most * DEMAND_MAX_CROWD)))
        return error_set(err, ERR_TASK_COUNT, "--overcommit puts at most %d tasks on a node", DEMAND_MAX_CROWD);
    return 0;
}

static void bound_nodes(struct demand *demand, uint32_t counted)
{
    const struct counts *counts = &demand->counts;
    uint32_t per_node = counts->tasks_per_node, gpus = (uint32_t)demand->needs.total_gpus;
    demand->min_nodes = MAX(MAX(MAX(counts->min_nodes, demand->named_count), counted), 1);
    if (counts->tasks && per_node)
        demand->min_nodes = MAX(demand->min_nodes, howmany(counts->tasks, per_node));

    if (demand->request->overcommits)
        demand->min_nodes = MAX(demand->min_nodes, howmany(counts->tasks, DEMAND_MAX_CROWD));

    /* Groups that may share nodes, with each other or with --nodelist, need not be able to. */
    uint32_t if_unshared = demand->named_count;
    for (unsigned i = 0; i < demand->features.group_count; i++)
        if_unshared += demand->features.groups[i].count;
    if (counts->max_nodes)
        demand->max_nodes = counts->tasks ? MIN(counts->max_nodes, counts->tasks) : counts->max_nodes;
    else if (counts->tasks)
        demand->max_nodes = per_node ? demand->min_nodes : counts->tasks;
    else
        demand->max_nodes = MAX(MAX(demand->min_nodes, gpus), if_unshared);
    if (gpus)
        demand->max_nodes = MIN(demand->max_nodes, gpus);
    demand->wants_most_nodes = counts->max_nodes > demand->min_nodes && !demand->request->wants_fewest_nodes;
}

static void bound_tasks(struct demand *demand)
{
    const struct counts *counts = &demand->counts;
    if (counts->tasks) {
        demand->tasks = counts->tasks;
        demand->min_node_tasks = demand->max_nodes == 1 ? counts->tasks : 1;
        demand->max_node_tasks = counts->tasks_per_node ? counts->tasks_per_node : counts->tasks;
        if (demand->request->overcommits) /* or else the first node would have room for all but a few */
            demand->max_node_tasks = MIN(demand->max_node_tasks, howmany(counts->tasks, demand->min_nodes));
    } else {
        demand->min_node_tasks = demand->max_node_tasks = MAX(counts->tasks_per_node, 1);
        demand->tasks = (uint64_t)demand->min_nodes * demand->min_node_tasks;
    }
}

/* As in Slurm, each node has at least one of the job's GPUs. */
static int bound_gpus(struct demand *demand, struct error *err)
{
    struct needs *needs = &demand->needs;
    if (!needs->spread)
        return 0;
    if (needs->total_gpus < demand->min_nodes)
        return error_set(err, ERR_GRES, "%s is too few for %u nodes", needs->spread->options, demand->min_nodes);
    needs->spread->per_node = demand->max_nodes == 1 ? needs->total_gpus : 1;
    if (demand->max_nodes == 1 || needs->total_gpus == demand->min_nodes) {
        needs->spread = NULL;
        needs->total_gpus = 0;
    }
    return 0;
}

int geometry_derive(struct demand *demand, struct error *err)
{
    const Resources *request = demand->request;
    uint32_t counted = features_nodes_for(&demand->features, ~0U);
    demand->counts = (struct counts){ request->min_nodes, request->max_nodes, request->tasks, request->tasks_per_node };
    demand->cpus_per_task = MAX(request->cpus_per_task, 1);
    if (imply_from_total(&demand->needs, &demand->counts, err) < 0 ||
        imply_tasks_per_node(&demand->needs, &demand->counts, err) < 0 || check_node_count(demand, counted, err) < 0)
        return -1;
    bound_nodes(demand, counted);
    bound_tasks(demand);
    return bound_gpus(demand, err);
}
