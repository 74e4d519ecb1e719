/* zones.c - one walk over the nodes, which sorts them into their pools. */
#include "ctld/sched/zones.h"

#include "ctld/model/het.h"
#include "ctld/model/power.h"
#include "ctld/sched/verdict.h"

enum { MAX_POOLS_TOLD = 8 };

static bool is_of_use(const struct cluster *cluster, const struct job *job, const struct node *node)
{
    for (uint32_t i = 0; job && i < het_size(job); i++)
        if (verdict_shape_could_use(het_component(cluster, job, i)->shape, node))
            return true;
    return !job;
}

static int compare_nodes(const void *a, const void *b)
{
    return power_compare_pools(*(struct node *const *)a, *(struct node *const *)b);
}

static void count_in(ZoneRow *row, const struct cluster *cluster, const struct node *node)
{
    const SupplyRecord *record = &node->supply.record;
    row->up += record->power == POWER__POWERED_UP;
    row->starting += power_is_coming(node);
    row->stopping += record->power == POWER__POWERING_DOWN;
    row->off += record->power == POWER__POWERED_DOWN;
    if (!record->rebuff || record->refused_ms < row->refused_ms)
        return;
    row->state = (char *)power_rebuff_word(record->rebuff);
    row->words = record->words;
    SET(row, refused_ms, record->refused_ms);
    SET_UNLESS_0(row, next_try_ms, record->retry_ms > cluster->now.wall_ms ? record->retry_ms : 0);
}

ZoneRow **zones_list(const struct cluster *cluster, const struct job *job, size_t *count, struct arena *arena)
{
    const struct node **nodes = arena_alloc(arena, cluster->supplying.node_count, sizeof(struct node *));
    size_t node_count = 0;
    for (size_t i = 0; i < cluster->config->node_count; i++)
        if (node_is_cloud(cluster, cluster->nodes[i]) && is_of_use(cluster, job, cluster->nodes[i]))
            nodes[node_count++] = cluster->nodes[i];
    if (node_count)
        qsort(nodes, node_count, sizeof(struct node *), compare_nodes);
    ZoneRow **rows = arena_alloc(arena, node_count, sizeof(ZoneRow *));
    *count = 0;
    for (size_t i = 0; i < node_count; i++) {
        if (!i || power_compare_pools(nodes[i - 1], nodes[i]) != 0) {
            ZoneRow *row = rows[(*count)++] = message_new(&zone_row__descriptor, arena);
            row->zone = (char *)nodes[i]->config->zone;
            row->size = arena_take(arena, power_describe_size(nodes[i]));
            row->state = (char *)power_rebuff_word(REBUFF__NO_REBUFF);
        }
        count_in(rows[*count - 1], cluster, nodes[i]);
    }
    return rows;
}

bool zones_provide_for(const struct cluster *cluster, const struct job *job)
{
    return cluster->supplying.node_count && job->supply_round && job->supply_round == cluster->supplying.round;
}

struct standing zones_standing(const struct shape *shape, struct standing standing)
{
    bool is_limit = shape->dearth.is_early && shape->dearth.standing.wait != WAIT_BUSY;
    return standing.wait == WAIT_UNAVAILABLE && is_limit ? shape->dearth.standing : standing;
}

static void add_pool(const ZoneRow *row, struct text *lines)
{
    text_printf(lines, "%s%s%s (%s)", lines->length ? "\n" : "", row->zone ? "zone " : "the cloud",
                row->zone ? row->zone : "", row->size);
}

void zones_tell_coming(const struct cluster *cluster, const struct job *job, struct text *lines)
{
    AUTO_ARENA struct arena arena = { 0 };
    size_t count, told = 0;
    if (!het_leader(cluster, job)->place_in_queue.position) {
        text_add(lines, "cloud nodes would be started for it");
        return;
    }
    ZoneRow **rows = zones_list(cluster, job, &count, &arena);
    text_add(lines, "cloud nodes are being started for it");
    for (size_t i = 0; i < count && told < MAX_POOLS_TOLD; i++) {
        if (!rows[i]->starting)
            continue;
        add_pool(rows[i], lines);
        text_printf(lines, " has %u node%s on the way", rows[i]->starting, plural(rows[i]->starting));
        told++;
    }
    if (!told && power_roll_call_ends_ms(cluster))
        text_add(lines, ", unless one that was up before the controller's restart returns in a moment");
    else if (!told)
        text_printf(lines, ", as soon as ResumeRate=%u allows", cluster->config->resume_rate);
}

void zones_tell_refusals(const struct cluster *cluster, const struct job *job, struct text *lines)
{
    static const char *const phrases[][2] = { { "capacity", "has no capacity" },
                                              { "quota", "is over the provider's quota" },
                                              { "error", "has failed" } };
    AUTO_ARENA struct arena arena = { 0 };
    size_t count, told = 0;
    ZoneRow **rows = zones_list(cluster, job, &count, &arena);
    for (size_t i = 0; i < count && told < MAX_POOLS_TOLD; i++) {
        for (size_t each = 0; each < COUNT_OF(phrases); each++) {
            if (strcmp(rows[i]->state, phrases[each][0]) != 0)
                continue;
            add_pool(rows[i], lines);
            text_printf(lines, " %s%s%s", phrases[each][1], rows[i]->words ? ": " : "",
                        rows[i]->words ? rows[i]->words : "");
            told++;
        }
    }
    if (!told)
        text_add(lines,
                 "the cloud nodes that it needs are being stopped, and can be started again after SuspendTimeout");
}
