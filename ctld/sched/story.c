/* story.c - names the options, and the defaults, that are behind an amount. */
#include "ctld/sched/story.h"

#include "ctld/model/class.h"
#include "ctld/model/node.h"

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
    story_add_option(&options, "ntasks-per-core", request->tasks_per_core);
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

void story_add_source(const struct story *story)
{
    enum clause clause = story->finding.node_clause;
    bool is_reported = false, is_configured = false;
    const char *reserve = NULL;
    for (size_t i = 0; i < story->cluster->class_count; i++) {
        const struct node *node = story->cluster->classes[i]->members;
        if (!node_in_partition(node, story->demand->partition))
            continue;
        bool is_about_gres = clause == CLAUSE_GRES || story->finding.clause == CLAUSE_GPU_COUNT;
        bool uses_report =
            is_about_gres ? node->equipment.uses_report : clause >= CLAUSE_CPUS && node->sizing.uses_report;
        *(uses_report ? &is_reported : &is_configured) = true;
        if (clause == CLAUSE_CPUS && node->sizing.total.cpus > node->sizing.size.cpus)
            reserve = node->config->reserved_cores ? "CoreSpecCount" : "CpuSpecList";
        if (clause == CLAUSE_MEMORY && node->config->reserved_memory_mib)
            reserve = "MemSpecLimit";
    }
    text_printf(story->out, " (as %s%s%s%s%s)", is_reported ? "reported" : "",
                is_reported && is_configured ? " or " : "", is_configured ? "configured" : "", reserve ? ", less " : "",
                reserve ? reserve : "");
}

void story_add_limit(const struct story *story, const char *key, struct brief value)
{
    const struct overrides *overrides = &story->demand->partition->overrides;
    text_printf(story->out, "%s=%s", key, value.text);
    for (size_t i = 0; i < overrides->count; i++)
        if (strcmp(overrides->items[i].key->name, key) == 0)
            text_add(story->out, " (set by `scontrol update`)");
}
