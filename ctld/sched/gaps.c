/* gaps.c - room only shrinks during a round, so a list that has grown stale is still an upper bound. */
#include "ctld/sched/gaps.h"

#include "ctld/model/class.h"
#include "ctld/model/node.h"
#include "ctld/model/plan.h"

#include <sys/param.h>

enum { MISSES_FOR_A_LIST = 3 };

struct gap {
    int64_t until_ms; /* when a plan takes all of the node */
    uint64_t cpus, memory_mib;
    size_t class;
};

bool gaps_may_hold(const struct gaps *gaps, const struct demand *way, const bool *fits, int64_t until_ms)
{
    if (!gaps->items)
        return true;
    uint64_t gpus = needs_gpus(&way->needs, way->min_node_tasks),
             each_cpus = demand_cpus(way, way->min_node_tasks, gpus, 1);
    uint64_t each_mib = way->uses_memory_up ? demand_memory_mib(way, way->min_node_tasks, gpus, 1) : 0;
    uint64_t all_cpus = demand_cpus(way, way->tasks, 0, way->min_nodes), cpus = 0, nodes = 0;
    for (const struct gap *gap = gaps->items; gap < gaps->items + gaps->count && gap->until_ms >= until_ms; gap++) {
        if (!fits[gap->class] || gap->cpus < each_cpus || gap->memory_mib < each_mib)
            continue;
        cpus += gap->cpus;
        if (++nodes >= way->min_nodes && cpus >= all_cpus)
            return true;
    }
    return false;
}

static int compare_gaps(const void *left, const void *right)
{
    const struct gap *a = left, *b = right;
    return (a->until_ms < b->until_ms) - (a->until_ms > b->until_ms);
}

static struct gap gap_on(const struct node *node, uint64_t round, int64_t now_ms)
{
    struct size size = node->sizing.size, used = node->load.used;
    struct gap gap = { NEVER_MS, size.cpus - used.cpus, size.memory_mib - MIN(used.memory_mib, size.memory_mib),
                       node->class->index };
    for (const struct booking *each = node->bookings; each; each = each->next)
        if (each->plan->round == round && each->share->size.cpus >= size.cpus && each->end_ms > now_ms)
            gap.until_ms = MIN(gap.until_ms, each->plan->start_ms);
    return gap;
}

void gaps_note_miss(struct gaps *gaps, const struct cluster *cluster, uint64_t round)
{
    /* Ever more rarely, where the list keeps failing to help. */
    if (++gaps->misses < MISSES_FOR_A_LIST || gaps->misses % MISSES_FOR_A_LIST ||
        __builtin_popcount(gaps->misses / MISSES_FOR_A_LIST) > 1)
        return;
    if (!gaps->items)
        gaps->items = arena_alloc(gaps->arena, cluster->config->node_count, sizeof *gaps->items);
    gaps->count = 0;
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        const struct node *node = cluster->nodes[i];
        if (node->in_service && node->load.used.cpus < node->sizing.size.cpus)
            gaps->items[gaps->count++] = gap_on(node, round, cluster->now.wall_ms);
    }
    qsort(gaps->items, gaps->count, sizeof *gaps->items, compare_gaps);
}
