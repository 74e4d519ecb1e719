/* suggest.c - turns one amount down until the real verdict says `fits`. */
#include "ctld/sched/suggest.h"

#include "common/base/units.h"

#include <inttypes.h>
#include <sys/param.h>

enum knob {
    KNOB_NONE,
    KNOB_MEMORY,
    KNOB_CPUS_PER_TASK,
    KNOB_TASKS,
    KNOB_TASKS_PER_NODE,
    KNOB_NODES,
    KNOB_MINUTES,
    KNOB_GRES,
    KNOB_CPUS_PER_GPU,
    KNOB_NODE_CPUS,
    KNOB_TMP,
};

/* What to try for each clause, in turn. */
static const enum knob knobs[CLAUSE_COUNT][6] = {
    [CLAUSE_MEMORY] = { KNOB_MEMORY },
    [CLAUSE_MAX_MEMORY] = { KNOB_MEMORY },
    [CLAUSE_TMP] = { KNOB_TMP },
    [CLAUSE_GRES] = { KNOB_GRES, KNOB_TASKS, KNOB_TASKS_PER_NODE },
    [CLAUSE_CPUS] = { KNOB_CPUS_PER_TASK, KNOB_CPUS_PER_GPU, KNOB_TASKS, KNOB_TASKS_PER_NODE, KNOB_NODE_CPUS,
                      KNOB_MEMORY },
    [CLAUSE_GPU_COUNT] = { KNOB_GRES },
    [CLAUSE_PACKING] = { KNOB_TASKS, KNOB_GRES },
    [CLAUSE_NODE_COUNT] = { KNOB_NODES, KNOB_TASKS },
    [CLAUSE_TASK_COUNT] = { KNOB_TASKS, KNOB_GRES },
    [CLAUSE_MAX_NODES] = { KNOB_NODES, KNOB_TASKS },
    [CLAUSE_MAX_TIME] = { KNOB_MINUTES },
};

/* Where it stands now: 0 if the request does not have that option. */
static uint64_t setting(const struct demand *demand, const struct need *need, enum knob knob)
{
    const uint64_t settings[] = {
        [KNOB_MEMORY] = MAX(demand->terms.memory_mib, demand->request->memory_per_cpu_mib),
        [KNOB_NODE_CPUS] = demand->request->min_node_cpus,
        [KNOB_TMP] = demand->request->tmp_mib,
        [KNOB_CPUS_PER_TASK] = demand->request->cpus_per_task,
        [KNOB_TASKS] = demand->request->tasks,
        [KNOB_TASKS_PER_NODE] = demand->request->tasks_per_node,
        [KNOB_NODES] = demand->request->min_nodes,
        [KNOB_MINUTES] = demand->terms.minutes,
        [KNOB_GRES] = need ? need->typed_count : 0,
        [KNOB_CPUS_PER_GPU] = demand->cpus_per_gpu,
    };
    return settings[knob];
}

/* Changes the request as the option would, and returns the option. */
static char *turn(Resources *request, const struct demand *demand, enum knob knob, uint64_t value)
{
    uint32_t count = (uint32_t)value;
    switch (knob) {
    case KNOB_MEMORY:
        if (demand->terms.memory_kind == MEMORY_PER_GPU)
            return xasprintf("--mem-per-gpu=%" PRIu64 "M", SET(request, memory_per_gpu_mib, value));
        if (demand->terms.memory_kind == MEMORY_PER_CPU)
            return xasprintf("--mem-per-cpu=%" PRIu64 "M", SET(request, memory_per_cpu_mib, value));
        return xasprintf("--mem=%" PRIu64 "M", SET(request, memory_per_node_mib, value));
    case KNOB_TMP:
        return xasprintf("--tmp=%" PRIu64 "M", SET(request, tmp_mib, value));
    case KNOB_NODE_CPUS:
        return xasprintf("--mincpus=%u", SET(request, min_node_cpus, count));
    case KNOB_CPUS_PER_GPU:
        return xasprintf("--cpus-per-gpu=%u", SET(request, cpus_per_gpu, count));
    case KNOB_CPUS_PER_TASK:
        return xasprintf("--cpus-per-task=%u", SET(request, cpus_per_task, count));
    case KNOB_TASKS:
        return xasprintf("--ntasks=%u", SET(request, tasks, count));
    case KNOB_TASKS_PER_NODE:
        return xasprintf("--ntasks-per-node=%u", SET(request, tasks_per_node, count));
    case KNOB_NODES:
        return xasprintf("--nodes=%u", request->min_nodes = request->max_nodes = count);
    default:
        return xasprintf("--time=%s", format_limit(SET(request, minutes, count)).text);
    }
}

static char *largest_that_fits(const struct cluster *cluster, const struct demand *demand, const struct need *need,
                               enum knob knob)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_FREE char *best = NULL;
    Resources best_request = *demand->request;
    struct error err;
    for (uint64_t low = 1, high = setting(demand, need, knob); low < high;) {
        uint64_t value = low + (high - low) / 2;
        Resources request = *demand->request;
        struct demand trial = *demand;
        AUTO_FREE char *option =
            knob == KNOB_GRES ? need_retype(need, value, &request, &arena) : turn(&request, demand, knob, value);
        if (demand_resize(&trial, cluster->config, &request, &arena, &err) < 0) {
            low = value + 1; /* too little for the other options */
        } else if (verdict_survey(cluster, &trial, OUTLOOK_KNOWN).clause) {
            high = value;
        } else {
            xstrset(&best, option);
            best_request = request;
            low = value + 1;
        }
    }
    return best && demand_check(&best_request, &err) == 0 ? TAKE(best) : NULL;
}

char *suggest_smaller(const struct cluster *cluster, const struct demand *demand, const struct finding *finding)
{
    const struct need *need =
        finding->clause == CLAUSE_GRES || !demand->needs.spread ? finding->need : demand->needs.spread;
    if (finding->clause != CLAUSE_GRES && !demand->request->gpus)
        need = NULL;
    char *option = NULL;
    for (size_t i = 0; !option && i < COUNT_OF(knobs[0]); i++)
        option = largest_that_fits(cluster, demand, need, knobs[finding->clause][i]);
    return option;
}
