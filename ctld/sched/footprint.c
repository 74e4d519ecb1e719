/* footprint.c - the least that each node must have, and what they must have together beyond that. */
#include "ctld/sched/footprint.h"

#include "common/base/units.h"
#include "ctld/sched/explain.h"
#include "ctld/sched/verdict.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_NAMES_BYTES = 4096 };

static char *gres_of(const struct demand *way)
{
    struct text text = { 0 };
    for (const struct need *need = way->needs.items; need < way->needs.items + way->needs.count; need++)
        gres_format(&text, &(struct gres){ need->name, need->type, need_amount(need, way->min_node_tasks) });
    return text.data;
}

static char *words_for(const Footprint *needs)
{
    struct text text = { 0 };
    bool has_total = needs->has_total_cpus || needs->has_total_gpus;
    text_printf(&text, "%u%s node%s with %" PRIu64 " CPU%s", needs->nodes, has_total ? " or more" : "",
                plural(needs->nodes + has_total), needs->cpus, plural(needs->cpus));
    if (needs->has_memory_mib)
        text_printf(&text, ", %s of memory", format_memory_roughly(needs->memory_mib).text);
    if (needs->has_tmp_mib)
        text_printf(&text, ", %s of temporary disk", format_memory_roughly(needs->tmp_mib).text);
    if (needs->gres)
        text_printf(&text, ", Gres=%.200s", needs->gres);
    if (needs->features)
        text_printf(&text, ", features %.200s", needs->features);
    if (needs->nodes + has_total > 1)
        text_add(&text, " each");
    if (needs->has_total_cpus)
        text_printf(&text, "; %" PRIu64 " CPUs in all", needs->total_cpus);
    if (needs->has_total_gpus)
        text_printf(&text, "; %" PRIu64 " GPUs in all", needs->total_gpus);
    if (needs->names)
        text_printf(&text, "; named %.200s", needs->names);
    return text.data;
}

Footprint *footprint_of(const struct cluster *cluster, struct shape *shape, struct arena *arena)
{
    const struct demand *way = shape_usual_way(shape);
    if (same_string(explain_cause(cluster, shape), "policy") || verdict_missing_license(cluster, way))
        return NULL;
    Footprint *needs = message_new(&footprint__descriptor, arena);
    uint64_t all_gpus = demand_gpus(way, way->tasks, way->min_nodes);
    uint64_t all_cpus = demand_cpus(way, way->tasks, all_gpus, way->min_nodes);
    uint64_t gpus = needs_gpus(&way->needs, way->min_node_tasks);
    needs->nodes = way->min_nodes;
    needs->cpus = demand_cpus(way, way->min_node_tasks, gpus, 1);
    SET_UNLESS_0(needs, memory_mib, demand_memory_mib(way, way->min_node_tasks, gpus, 1));
    SET_UNLESS_0(needs, tmp_mib, way->request->tmp_mib);
    SET_UNLESS_0(needs, total_cpus, all_cpus > saturating_multiply(needs->cpus, needs->nodes) ? all_cpus : 0);
    SET_UNLESS_0(needs, total_gpus, all_gpus > saturating_multiply(gpus, needs->nodes) ? all_gpus : 0);
    needs->gres = arena_take(arena, gres_of(way));
    needs->features = way->request->constraint;
    if (way->request->required_nodes && strlen(way->request->required_nodes) <= MAX_NAMES_BYTES)
        needs->names = way->request->required_nodes;
    needs->text = arena_take(arena, words_for(needs));
    return needs;
}
