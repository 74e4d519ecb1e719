/* place.c - the lowest weights that will do; among those, the fewest nodes; among those, the first by name. */
#include "ctld/sched/place.h"

#include "ctld/model/class.h"
#include "ctld/model/job.h"
#include "ctld/model/node.h"
#include "ctld/model/shape.h"
#include "ctld/sched/fit.h"

#include <sys/param.h>

struct search {
    const struct cluster *cluster;
    const struct demand *demand;
    const struct claims *claims;
    uint32_t wanted_nodes, most_nodes;
    struct offer *offers; /* the required nodes first */
    size_t count;
    struct tally required, all;
};

bool claims_cover(const struct claims *claims, const struct node *node)
{
    return claims->nodes[node->index] || claims->classes[node->class->index];
}

/* A job that took all CPUs or all memory has all of them, also if the node has grown since. */
static struct size used_of(const struct search *search, const struct node *node)
{
    struct size used = node->used;
    const struct job *first = node->shares ? node->shares->job : NULL; /* such a job is alone there */
    if (first && first->shape->demand.is_exclusive)
        used.cpus = UNBOUNDED;
    if (first && first->allocation->terms.memory_kind == MEMORY_ALL && used.memory_mib)
        used.memory_mib = UNBOUNDED;
    if (!search->cluster->config->memory_is_consumed)
        used.memory_mib = 0;
    return used;
}

/* Returns how many tasks the node can take now, and lists it if that is any. */
static uint32_t ask(struct search *search, struct node *node)
{
    struct size size = node->sizing.size, used = used_of(search, node);
    /* A node that has shrunk below what it holds has nothing free. */
    if (used.cpus >= size.cpus || used.memory_mib > size.memory_mib || !node->in_service ||
        claims_cover(search->claims, node))
        return 0;
    struct capacity spare = {
        node, { size.cpus - used.cpus, size.memory_mib - used.memory_mib }, used.cpus, used.memory_mib
    };
    uint32_t tasks = fit(search->demand, spare).tasks;
    if (tasks) {
        ARRAY_PUSH(search->offers, search->count, (struct offer){ tasks, 1, node, search->count });
        search->all.nodes++;
        search->all.tasks += tasks;
    }
    return tasks;
}

static struct tally choose(struct search *search)
{
    size_t fixed = search->required.nodes;
    return fit_spread(search->demand, search->required, search->count ? search->offers + fixed : NULL,
                      search->count - fixed, search->wanted_nodes, search->most_nodes);
}

static bool is_satisfied(struct search *search)
{
    return search->all.nodes >= search->wanted_nodes && fit_is_enough(search->demand, search->all) &&
           fit_is_enough(search->demand, choose(search));
}

/* Walks the partition only until enough nodes have turned up that each take their even part of what is missing. */
static void gather(struct search *search)
{
    const struct demand *demand = search->demand;
    const struct partition *partition = demand->partition;
    uint64_t missing_tasks = demand->tasks - MIN(demand->tasks, search->required.tasks);
    uint64_t missing_nodes = MAX(search->wanted_nodes - search->required.nodes, missing_tasks > 0);
    if (search->required.nodes == search->most_nodes)
        return;
    for (size_t i = 0, ample = 0; i < partition->node_count && ample < missing_nodes; i++) {
        struct node *node = partition->nodes[i];
        if (i && node->config->weight != partition->nodes[i - 1]->config->weight && is_satisfied(search))
            return;
        if (demand_requires(demand, node) || demand_excludes(demand, node))
            continue;
        uint32_t tasks = ask(search, node);
        ample += tasks && tasks * missing_nodes >= missing_tasks;
    }
}

static struct size size_of_share(const struct search *search, const struct node *node, uint32_t tasks)
{
    const struct demand *demand = search->demand;
    struct size whole = node->sizing.size;
    struct size size = { demand->is_exclusive ? whole.cpus : (uint64_t)tasks * demand->cpus_per_task,
                         whole.memory_mib };
    if (!search->cluster->config->memory_is_consumed)
        size.memory_mib = 0;
    else if (demand->terms.memory_kind == MEMORY_PER_NODE)
        size.memory_mib = demand->terms.memory_mib;
    else if (demand->terms.memory_kind == MEMORY_PER_CPU && size.cpus <= whole.memory_mib / demand->terms.memory_mib)
        size.memory_mib = size.cpus * demand->terms.memory_mib;
    return size;
}

static int compare_nodes(const void *left, const void *right)
{
    const struct offer *a = left, *b = right;
    return a->node->index < b->node->index ? -1 : 1;
}

/* As in Slurm's block layout, each node gets the least it must, and the rest fills the nodes in order. */
static struct share *deal(struct search *search, size_t count)
{
    const struct demand *demand = search->demand;
    struct share *shares = xcalloc(count, sizeof *shares);
    uint64_t left = demand->tasks - MIN(demand->tasks, count * demand->min_node_tasks);
    qsort(search->offers, count, sizeof *search->offers, compare_nodes);
    for (size_t i = 0; i < count; i++) {
        struct node *node = search->offers[i].node;
        uint32_t extra = (uint32_t)MIN(left, search->offers[i].tasks - demand->min_node_tasks);
        uint32_t tasks = demand->min_node_tasks + extra;
        left -= extra;
        shares[i] = (struct share){ .node = node, .tasks = tasks, .size = size_of_share(search, node, tasks) };
    }
    return shares;
}

static struct share *run_search(struct search *search, size_t *count)
{
    for (size_t i = 0; i < search->demand->required_count; i++)
        if (!ask(search, search->demand->required[i]))
            return NULL;
    search->required = search->all;
    gather(search);
    struct tally chosen = choose(search);
    if (!search->count || !fit_is_enough(search->demand, chosen))
        return NULL;
    return deal(search, *count = chosen.nodes);
}

struct share *place(const struct cluster *cluster, const struct demand *demand, const struct claims *claims,
                    size_t *count)
{
    uint32_t limit = demand->partition->config->max_nodes;
    struct search search = { .cluster = cluster, .demand = demand, .claims = claims };
    search.most_nodes = limit ? MIN(limit, demand->max_nodes) : demand->max_nodes;
    search.wanted_nodes = demand->wants_most_nodes ? search.most_nodes : demand->min_nodes;
    struct share *shares = run_search(&search, count);
    free(search.offers);
    return shares;
}
