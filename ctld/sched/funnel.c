/* funnel.c - each node drops out at the clause that fit() names for it. */
#include "ctld/sched/funnel.h"

#include "ctld/model/node.h"
#include "ctld/sched/knob.h"
#include "ctld/sched/timeline.h"
#include "ctld/sched/verdict.h"

enum stage {
    STAGE_PARTITION,
    STAGE_NAMED,
    STAGE_FEATURES,
    STAGE_EXCLUDED,
    STAGE_GRES,
    STAGE_CPUS,
    STAGE_SOCKETS,
    STAGE_MEMORY,
    STAGE_TMP,
    STAGE_MAX_MEMORY,
    STAGE_QUOTA,
    STAGE_KNOWN,
    STAGE_IN_SERVICE,
    STAGE_UNRESERVED,
    STAGE_FREE,
    STAGE_COUNT,
};

#define KNOBS_OF_GRES                                                                                                  \
    (KNOB_BIT(KNOB_GRES) | KNOB_BIT(KNOB_GPUS) | KNOB_BIT(KNOB_GPUS_PER_NODE) | KNOB_BIT(KNOB_GPUS_PER_TASK))

static const struct {
    const char *words;
    unsigned knobs;
} stages[STAGE_COUNT] = {
    [STAGE_PARTITION] = { "in partition" },
    [STAGE_NAMED] = { "in --nodelist" },
    [STAGE_FEATURES] = { "with the features", KNOB_BIT(KNOB_CONSTRAINT) },
    [STAGE_EXCLUDED] = { "not in --exclude", KNOB_BIT(KNOB_EXCLUDE) },
    [STAGE_GRES] = { "with", KNOBS_OF_GRES },
    [STAGE_CPUS] = { "with enough CPUs", KNOB_BIT(KNOB_CPUS_PER_TASK) | KNOB_BIT(KNOB_NODE_CPUS) },
    [STAGE_SOCKETS] = { "with such sockets", KNOB_BIT(KNOB_SOCKETS) | KNOB_BIT(KNOB_SOCKET_CORES) },
    [STAGE_MEMORY] = { "with enough memory", KNOBS_OF_MEMORY },
    [STAGE_TMP] = { "with enough temporary disk", KNOB_BIT(KNOB_TMP) },
    [STAGE_MAX_MEMORY] = { "within MaxMemPerNode" },
    [STAGE_QUOTA] = { "within its limits" },
    [STAGE_UNRESERVED] = { "not reserved for others" },
    [STAGE_KNOWN] = { "known to be large enough" },
    [STAGE_IN_SERVICE] = { "in service" },
    [STAGE_FREE] = { "with room now" },
};

/* STAGE_COUNT if it passes all. */
static enum stage where_it_drops(const struct demand *way, bool is_pinned, const struct node *node, int64_t now_ms)
{
    static const enum stage of_clause[CLAUSE_COUNT] = {
        [CLAUSE_NODE_QUOTA] = STAGE_QUOTA,      [CLAUSE_GRES] = STAGE_GRES,     [CLAUSE_CPUS] = STAGE_CPUS,
        [CLAUSE_SOCKETS] = STAGE_SOCKETS,       [CLAUSE_MEMORY] = STAGE_MEMORY, [CLAUSE_TMP] = STAGE_TMP,
        [CLAUSE_MAX_MEMORY] = STAGE_MAX_MEMORY,
    };
    if (is_pinned && !demand_requires(way, node))
        return STAGE_NAMED;
    struct fit held = verdict_fit(way, node, OUTLOOK_AWAITED);
    if (held.clause == CLAUSE_FEATURES)
        return STAGE_FEATURES;
    if (demand_excludes(way, node))
        return STAGE_EXCLUDED;
    if (!held.tasks)
        return of_clause[held.clause];
    if (!verdict_tasks_on(way, node))
        return STAGE_KNOWN;
    if (!node->in_service)
        return STAGE_IN_SERVICE;
    if (!timeline_fit(way, node, &(struct window){ now_ms, timeline_end(way, now_ms), .is_idle = true }).tasks)
        return STAGE_UNRESERVED;
    return timeline_fit_now(way, node).tasks ? STAGE_COUNT : STAGE_FREE;
}

static char *words_for(const struct demand *way, enum stage stage)
{
    struct text words = { 0 };
    text_add(&words,
             stage == STAGE_EXCLUDED && way->reservation ? "open to it in the reservation" : stages[stage].words);
    if (stage == STAGE_PARTITION)
        text_add_item(&words, " ", way->partition_name);
    for (enum knob knob = 0; stage == STAGE_GRES && knob < KNOB_COUNT; knob++) {
        AUTO_FREE char *option =
            KNOB_BIT(knob) & KNOBS_OF_GRES & knobs_given(way->request) ? knob_describe(way, knob) : NULL;
        if (option)
            text_add_item(&words, " ", option);
    }
    return words.data;
}

Stage **funnel_count(const struct cluster *cluster, const struct demand *way, size_t *count, struct arena *arena)
{
    Stage **list = arena_alloc(arena, STAGE_COUNT, sizeof(Stage *));
    uint32_t dropped[STAGE_COUNT + 1] = { 0 }, left = way->partition ? (uint32_t)way->partition->node_count : 0;
    bool is_pinned = way->named_count && (way->named_count == way->max_nodes || verdict_needs_only_named(way));
    for (size_t i = 0; i < left; i++)
        dropped[where_it_drops(way, is_pinned, way->partition->nodes[i], cluster->now.wall_ms)]++;
    *count = 0;
    for (enum stage stage = 0; stage < STAGE_COUNT && left; stage++) {
        /* A node that is still awaited passes each size, and is not to be counted as having it. */
        bool is_asked = stages[stage].knobs & knobs_given(way->request) && !dropped[STAGE_KNOWN];
        bool is_usual =
            stage == STAGE_PARTITION || (stage == STAGE_FREE && way->partition->config->state == PARTITION_UP);
        if (!is_usual && !is_asked && !dropped[stage])
            continue;
        Stage *message = list[(*count)++] = message_new(&stage__descriptor, arena);
        message->clause = arena_take(arena, words_for(way, stage));
        message->nodes = left -= dropped[stage];
    }
    return list;
}
