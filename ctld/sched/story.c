/* story.c - names the options, and the defaults, that are behind an amount. */
#include "ctld/sched/story.h"

#include <inttypes.h>
#include <string.h>

void story_add_option(struct text *options, const char *name, uint32_t value)
{
    if (value)
        text_printf(options, "%s--%s=%u", options->length ? " " : "", name, value);
}

/* The options that put more than one task on a node. */
void story_add_task_options(const struct story *story, struct text *options)
{
    if (story->demand->min_node_tasks > 1 && story->demand->counts.tasks) {
        story_add_option(options, "nodes", story->request->max_nodes);
        story_add_option(options, "ntasks", story->demand->counts.tasks);
    } else if (story->demand->min_node_tasks > 1) {
        story_add_option(options, "ntasks-per-node", story->demand->counts.tasks_per_node);
    }
}

/* Each once, as one option may name several needs. */
void story_add_gres_options(const struct story *story, bool only_gpus, struct text *options)
{
    for (size_t i = 0; i < story->demand->needs.count; i++) {
        const struct need *need = &story->demand->needs.items[i];
        if ((!only_gpus || gres_is_gpu(need->name)) && !strstr(text_get(options), need->options))
            text_add_item(options, " ", need->options);
    }
}

void story_add_memory_option(const struct story *story, struct text *out)
{
    const struct demand *demand = story->demand;
    static const char *const names[] = {
        [MEMORY_ALL] = "mem",
        [MEMORY_PER_NODE] = "mem",
        [MEMORY_PER_CPU] = "mem-per-cpu",
        [MEMORY_PER_GPU] = "mem-per-gpu",
    };
    const char *typed = story->request->memory_as_typed;
    if (demand->memory_key)
        text_printf(out, "the default %s=%" PRIu64, demand->memory_key, demand->terms.memory_mib);
    else
        text_printf(out, "--%s=%s", names[demand->terms.memory_kind],
                    typed ? typed : format_memory(demand->terms.memory_mib).text);
}

/* The options that make one node need more than one CPU. */
char *story_cpu_options(const struct story *story)
{
    const struct demand *demand = story->demand;
    const Resources *request = story->request;
    struct text options = { 0 };
    story_add_task_options(story, &options);
    if (request->cpus_per_task > 1)
        story_add_option(&options, "cpus-per-task", request->cpus_per_task);
    story_add_option(&options, "mincpus", request->min_node_cpus);
    story_add_option(&options, "threads-per-core", request->threads_per_core);
    if (request->min_cpus)
        text_printf(&options, "%sNumCPUs=%u", options.length ? " " : "", request->min_cpus);
    if (demand->cpus_per_gpu)
        story_add_gres_options(story, true, &options);
    if (demand->cpus_per_gpu && (request->cpus_per_gpu || !demand->has_cpus_for_memory))
        text_printf(&options, request->cpus_per_gpu ? " --cpus-per-gpu=%u" : " and the default DefCpuPerGPU=%u",
                    request->cpus_per_gpu ? request->cpus_per_gpu : demand->cpus_per_gpu);
    if (demand->has_cpus_for_memory && story->finding.clause != CLAUSE_MEMORY) {
        text_add(&options, options.length ? " " : "");
        story_add_memory_option(story, &options);
        text_printf(&options, " under MaxMemPerCPU=%" PRIu64, demand->max_memory.per_cpu_mib);
    }
    if (options.length && demand->threads_per_core && !request->threads_per_core)
        text_add(&options, " under CR_ONE_TASK_PER_CORE");
    return text_take(&options);
}

struct brief story_things(const struct need *need, uint64_t count)
{
    bool is_gpu = gres_is_gpu(need->name);
    return briefly("%s%s%s%s", need->type ? need->type : "", need->type ? " " : "", is_gpu ? "GPU" : need->name,
                   is_gpu ? plural(count) : "");
}
