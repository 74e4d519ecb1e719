/* terms.c - the user's word first, then the partition's, then the cluster's. */
#include "ctld/model/terms.h"

#include "common/base/units.h"

#include <sys/param.h>

/* As in Slurm, a job that names no size and has no default takes all of a node's memory. */
static void size_memory(struct demand *demand, const struct config *config)
{
    static const struct partition_config no_defaults;
    const struct partition_config *partition = demand->partition ? demand->partition->config : &no_defaults;
    const Resources *request = demand->request;
    bool has_gpus = needs_gpus(&demand->needs, 1);
    const struct {
        bool applies;
        enum memory_kind kind;
        uint64_t mib;
        const char *key;
    } sizes[] = {
        { request->has_memory_per_node_mib, MEMORY_PER_NODE, request->memory_per_node_mib },
        { request->has_memory_per_cpu_mib, MEMORY_PER_CPU, request->memory_per_cpu_mib },
        { request->has_memory_per_gpu_mib, MEMORY_PER_GPU, request->memory_per_gpu_mib },
        { has_gpus && partition->per_gpu.memory_mib, MEMORY_PER_GPU, partition->per_gpu.memory_mib, "DefMemPerGPU" },
        { partition->memory.per_cpu_mib, MEMORY_PER_CPU, partition->memory.per_cpu_mib, "DefMemPerCPU" },
        { partition->memory.per_node_mib, MEMORY_PER_NODE, partition->memory.per_node_mib, "DefMemPerNode" },
        { has_gpus && config->per_gpu.memory_mib, MEMORY_PER_GPU, config->per_gpu.memory_mib, "DefMemPerGPU" },
        { config->memory.per_cpu_mib, MEMORY_PER_CPU, config->memory.per_cpu_mib, "DefMemPerCPU" },
        { config->memory.per_node_mib, MEMORY_PER_NODE, config->memory.per_node_mib, "DefMemPerNode" },
        { true, MEMORY_PER_CPU, demand->max_memory.per_cpu_mib, "MaxMemPerCPU" },
    };
    size_t first = 0;
    while (!sizes[first].applies)
        first++;
    demand->terms.memory_kind = sizes[first].mib ? sizes[first].kind : MEMORY_ALL;
    demand->terms.memory_mib = sizes[first].mib;
    demand->memory_key = sizes[first].key;
}

static uint32_t cpus_per_gpu_of(const struct demand *demand, const struct config *config)
{
    const Resources *request = demand->request;
    if (!needs_gpus(&demand->needs, 1) || request->cpus_per_task)
        return 0;
    if (request->cpus_per_gpu)
        return request->cpus_per_gpu;
    uint32_t own = demand->partition ? demand->partition->config->per_gpu.cpus : 0;
    return own ? own : config->per_gpu.cpus;
}

static uint32_t minutes_of(const struct demand *demand)
{
    const Resources *request = demand->request;
    uint32_t most = demand->partition ? demand->partition->config->max_minutes : MINUTES_UNLIMITED;
    uint32_t usual = demand->partition ? demand->partition->config->default_minutes : 0;
    if (demand->caps[MEASURE__WALL_MINUTES])
        most = (uint32_t)MIN(most, MAX(demand->caps[MEASURE__WALL_MINUTES]->amount, 1));
    if (request->minutes && !request->min_minutes)
        return request->minutes;
    uint32_t wanted = request->minutes ? request->minutes : usual;
    return MAX(wanted ? MIN(wanted, most) : most, request->min_minutes);
}

static uint32_t times(uint32_t count, uint64_t factor)
{
    return (uint32_t)MIN(saturating_multiply(count, factor), UINT32_MAX);
}

/* A default is cut down to the limit. What the user asks for is kept, and as in Slurm paid for with more CPUs. */
static void limit_memory(struct demand *demand)
{
    struct terms *terms = &demand->terms;
    struct memory_rule most = demand->max_memory;
    uint64_t like = terms->memory_kind == MEMORY_PER_CPU ? most.per_cpu_mib : most.per_node_mib;
    if (demand->memory_key && like && terms->memory_kind != MEMORY_PER_GPU)
        terms->memory_mib = MIN(terms->memory_mib, like);
    uint64_t cpus = most.per_cpu_mib ? howmany(terms->memory_mib, most.per_cpu_mib) : 0;
    demand->has_cpus_for_memory = cpus > 1 || (most.per_cpu_mib && terms->memory_kind == MEMORY_ALL);
    if (cpus <= 1)
        return;
    if (terms->memory_kind == MEMORY_PER_NODE) {
        demand->min_node_cpus = MAX(demand->min_node_cpus, cpus);
    } else if (terms->memory_kind == MEMORY_PER_GPU) {
        demand->cpus_per_gpu = MAX(demand->cpus_per_gpu, times(1, cpus));
    } else {
        terms->memory_mib = howmany(terms->memory_mib, cpus);
        demand->cpus_per_task = times(demand->cpus_per_task, cpus);
        demand->cpus_per_gpu = times(demand->cpus_per_gpu, cpus);
        demand->min_node_cpus = saturating_multiply(demand->min_node_cpus, cpus);
    }
}

static void follow_partition(struct demand *demand, const struct partition_config *partition,
                             const struct config *config)
{
    bool has_own_limit = partition->max_memory.per_cpu_mib || partition->max_memory.per_node_mib;
    demand->max_memory = has_own_limit ? partition->max_memory : config->max_memory;
    bool has_own_unit = partition->unit && config->unit != UNIT_CPU;
    demand->unit = has_own_unit ? partition->unit & ~UNIT_WITH_MEMORY : config->unit;
    demand->uses_memory_up = has_own_unit ? partition->unit & UNIT_WITH_MEMORY : config->memory_is_consumed;
    demand->terms.is_exclusive |= partition->is_exclusive || config->select_type == SELECT_LINEAR;
    if (config->gives_tasks_whole_cores && !demand->threads_per_core)
        demand->threads_per_core = UINT32_MAX;
}

void terms_apply(struct demand *demand, const struct config *config)
{
    const Resources *request = demand->request;
    demand->cpus_per_task = (uint32_t)MAX(demand->cpus_per_task, howmany(request->min_cpus, demand->tasks));
    demand->cpus_per_gpu = cpus_per_gpu_of(demand, config);
    demand->has_default_cpus_per_gpu = demand->cpus_per_gpu && !request->cpus_per_gpu;
    demand->min_node_cpus = MAX(request->min_node_cpus, request->overcommits ? demand->cpus_per_task : 0);
    demand->threads_per_core = request->threads_per_core;
    demand->terms.is_exclusive = request->exclusive;
    demand->terms.minutes = minutes_of(demand);
    if (demand->partition)
        follow_partition(demand, demand->partition->config, config);
    size_memory(demand, config);
    limit_memory(demand);
}
