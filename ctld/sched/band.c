/* band.c - first each component takes what it would alone, in turn. Only if that fails are they packed together. */
#include "ctld/sched/band.h"

#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/model/quota.h"
#include "ctld/model/rules.h"
#include "ctld/sched/joint.h"
#include "ctld/sched/together.h"

#include <sys/param.h>

struct search {
    const struct line *line;
    struct party party;
    struct window window; /* of the longest way */
    const struct claims *claims;
};

size_t band_part(const struct share *shares, size_t count)
{
    size_t length = 1;
    while (length < count && shares[length].way == shares->way)
        length++;
    return length;
}

int64_t band_end(const struct share *shares, size_t count, int64_t start_ms)
{
    int64_t end_ms = 0;
    for (size_t i = 0; i < count; i += band_part(shares + i, count - i))
        end_ms = MAX(end_ms, timeline_end(shares[i].way, start_ms));
    return end_ms;
}

/* ---- Licences and limits, for all components at once */

static struct standing ask_for_all(const struct line *line, const struct party *party, const struct share *shares,
                                   size_t count)
{
    const struct demand *ways[WIRE_MAX_COMPONENTS];
    struct measures asked[WIRE_MAX_COMPONENTS];
    size_t parts = 0;
    for (size_t i = 0, length; i < count; i += length, parts++) {
        ways[parts] = shares[i].way;
        asked[parts] = quota_of_shares(shares + i, length = band_part(shares + i, count - i));
    }
    for (size_t i = 0; i < parts; i++) {
        for (struct quota *quota = ways[i]->quotas; quota < ways[i]->quotas + ways[i]->quota_count; quota++) {
            struct measures sum = { 0 };
            sum.of[quota->measure] = joint_sum(ways, asked, parts, quota);
            struct standing standing = line_ask(line, &(struct demand){ .quotas = quota, .quota_count = 1 }, sum);
            if (standing.wait != WAIT_BUSY)
                return standing;
        }
    }
    AUTO_STOCK struct stock licenses = { 0 };
    joint_licenses(party, &licenses);
    struct standing standing = line_ask(line, &(struct demand){ .licenses = licenses.list }, (struct measures){ 0 });
    while (standing.wait == WAIT_LICENSES && !party->shapes[standing.component]->ways->licenses.count)
        standing.component++;
    return standing;
}

static void hold_to_limits(const struct search *search, struct placement *placement)
{
    placement->refusal = ask_for_all(search->line, &search->party, placement->shares, placement->count);
    if (!placement->shares || placement->refusal.wait == WAIT_BUSY)
        return;
    placement->refused = placement->way;
    line_forget(placement);
}

/* ---- Nodes */

static bool is_open(const struct search *search, size_t component, size_t way)
{
    struct shape *shape = search->party.shapes[component];
    const ReservationRecord *own =
        shape->ways[way].reservation ? shape->ways[way].reservation->record->reservation : NULL;
    if (own && (search->window.from_ms < own->start_ms || search->window.from_ms >= own->end_ms))
        return false;
    return (search->window.is_now ? line_is_open : line_may_open)(search->line, shape, way);
}

static bool is_open_to_joint(const struct joint *joint, size_t component, size_t way)
{
    return is_open(joint->context, component, way);
}

static struct share *place_one(const struct search *search, size_t component, const struct claims *claims,
                               size_t *count)
{
    const struct shape *shape = search->party.shapes[component];
    struct share *shares = NULL;
    for (size_t way = 0; !shares && way < shape->way_count; way++) {
        if (!is_open(search, component, way))
            continue;
        const struct window window = timeline_window_for(&shape->ways[way], &search->window);
        shares = line_place(search->line, &shape->ways[way], claims, &window, count);
    }
    return shares;
}

/* Returns the first component that has found no room, or the number of them all. */
static size_t place_in_turn(const struct search *search, bool keeps_apart, struct placement *placement)
{
    const struct cluster *cluster = search->line->cluster;
    AUTO_ARENA struct arena arena = { 0 };
    struct claims taken = { arena_alloc(&arena, cluster->config->node_count, sizeof(uint32_t)),
                            search->claims ? search->claims->classes
                                           : arena_alloc(&arena, cluster->class_count, sizeof(uint32_t)) };
    if (search->claims)
        memcpy(taken.nodes, search->claims->nodes, cluster->config->node_count * sizeof(uint32_t));
    for (size_t component = 0, count; component < search->party.count; component++) {
        AUTO_FREE struct share *shares = place_one(search, component, &taken, &count);
        if (!shares) {
            line_forget(placement);
            return component;
        }
        for (size_t i = 0; i < count; i++) {
            taken.nodes[shares[i].node->index] |= keeps_apart;
            ARRAY_PUSH(placement->shares, placement->count, shares[i]);
        }
    }
    return search->party.count;
}

/* It lasts as long as the longest of them may. */
static int64_t latest_end(const struct search *search)
{
    int64_t end_ms = search->window.from_ms;
    for (size_t component = 0; component < search->party.count; component++) {
        const struct shape *shape = search->party.shapes[component];
        for (size_t way = 0; way < shape->way_count; way++)
            if (is_open(search, component, way))
                end_ms = MAX(end_ms, timeline_end(&shape->ways[way], search->window.from_ms));
    }
    return end_ms;
}

/* As the verdict has it. Another choice of ways may then do. */
static bool is_within_quotas(struct joint *joint, const struct placement *placement)
{
    for (size_t i = 0, component = 0; i < placement->count; i += band_part(placement->shares + i, placement->count - i))
        joint->ways[component++] = placement->shares[i].way;
    return joint_is_within_quotas(joint);
}

static struct placement place_all(const struct search *search)
{
    struct joint joint = { search->line->cluster, &search->party,  is_open_to_joint, search,
                           OUTLOOK_KNOWN,         &search->window, search->claims };
    struct placement placement = { 0 }, alone = { 0 };
    size_t stuck = place_in_turn(search, true, &placement), all = search->party.count;
    size_t stuck_alone = stuck && stuck < all ? place_in_turn(search, false, &alone) : stuck;
    line_forget(&alone);
    if (stuck_alone == all && (stuck < all || !is_within_quotas(&joint, &placement))) {
        line_forget(&placement);
        joint_search(&joint);
        placement = (struct placement){ .shares = joint.shares, .count = joint.count };
    }
    size_t blamed = stuck_alone < all ? stuck_alone : stuck;
    if (!placement.shares)
        return (struct placement){ .refusal.component = (uint8_t)(blamed < all ? blamed : 0) };
    placement.way = placement.shares->way;
    hold_to_limits(search, &placement);
    return placement;
}

struct placement band_place(const struct line *line, struct shape *shape, struct window window)
{
    struct search search = { line, .window = window };
    het_party(line->cluster, shape, &search.party);
    search.window.until_ms = latest_end(&search);
    return place_all(&search);
}

static bool are_all_open(const struct search *search, const struct plan *plan,
                         bool (*is_way_open)(const struct line *, struct shape *, size_t))
{
    for (size_t i = 0, component = 0; i < plan->count; i += band_part(plan->shares + i, plan->count - i)) {
        struct shape *shape = search->party.shapes[component++];
        if (!is_way_open(search->line, shape, (size_t)(plan->shares[i].way - shape->ways)))
            return false;
    }
    return true;
}

bool band_may_open(const struct line *line, const struct plan *plan, struct shape *shape)
{
    if (!shape->component)
        return line_may_open(line, shape, (size_t)(plan->way - shape->ways));
    struct search search = { line };
    het_party(line->cluster, shape, &search.party);
    return are_all_open(&search, plan, line_may_open);
}

static bool may_have_room(const struct search *search, size_t component)
{
    struct shape *shape = search->party.shapes[component];
    for (size_t way = 0; way < shape->way_count; way++)
        if (is_open(search, component, way) &&
            line_may_have_room(search->line, shape, way, search->claims,
                               timeline_end(&shape->ways[way], search->window.from_ms)))
            return true;
    return false;
}

struct placement band_try(struct line *line, struct shape *shape, const struct plan *plan, int64_t longest_ms)
{
    if (!shape->component)
        return line_try(line, shape, plan, longest_ms);
    struct search search = { line, .window = line_window(line, plan) };
    het_party(line->cluster, shape, &search.party);
    search.window.until_ms = latest_end(&search);
    search.claims = line_claims_to_heed(line, plan, &search.window);
    if (plan && are_all_open(&search, plan, line_is_open)) {
        struct placement placement = line_take_up(line, plan, search.window.until_ms);
        hold_to_limits(&search, &placement);
        if (placement.shares)
            return placement;
    }
    for (size_t component = 0; component < search.party.count; component++)
        if (!may_have_room(&search, component))
            return (struct placement){ .refusal.component = (uint8_t)component };
    struct placement placement = place_all(&search);
    if (!placement.shares)
        gaps_note_miss(&line->gaps, line->cluster, line->round);
    return placement;
}

void band_start(struct cluster *cluster, struct job *job, struct placement placement)
{
    if (!job->het_id) {
        job_start(cluster, job, placement.way, placement.shares, placement.count);
        return;
    }
    /* Those that share a node get their GPUs one after the other. */
    const struct window now = { cluster->now.wall_ms, cluster->now.wall_ms, .is_now = true, .round = UINT64_MAX };
    uint32_t attempt = 0;
    for (uint32_t i = 0; i < het_size(job); i++)
        attempt = MAX(attempt, het_component(cluster, job, i)->attempt);
    for (size_t i = 0, offset = 0, length; i < placement.count; i += length) {
        const struct share *shares = placement.shares + i;
        struct job *component = het_component(cluster, job, (uint32_t)offset++);
        component->attempt = attempt;
        length = band_part(shares, placement.count - i);
        job_start(cluster, component, shares->way, place_again(shares, length, &now), length);
    }
    line_forget(&placement);
}

/* ---- Waiting */

/* While one component waits for more than other jobs, the rest claim nothing. */
struct standing band_wait(struct line *line, const struct job *job, const struct placement *tried)
{
    if (!job->het_id)
        return line_wait(line, job, tried);
    struct party party;
    struct standing worst = tried->refusal;
    het_party(line->cluster, job->shape, &party);
    for (size_t i = 0; i < party.count; i++) {
        struct standing own = line_standing(line, party.shapes[i]);
        own.component = (uint8_t)i;
        worst = own.wait > worst.wait ? own : worst;
    }
    if (worst.wait < WAIT_UNAVAILABLE && together_standing(line->cluster, &party).wait != WAIT_BUSY)
        return together_standing(line->cluster, &party);
    for (uint32_t i = 0; i < party.count && worst.wait <= WAIT_LICENSES; i++) {
        const struct job *component = het_component(line->cluster, job, i);
        uint32_t ahead = worst.wait == WAIT_LICENSES ? 0 : line_claim_nodes(line, component->shape, job->id);
        if (ahead && ahead != job->id && worst.wait == WAIT_BUSY)
            worst = (struct standing){ WAIT_PRIORITY, ahead, .component = (uint8_t)i };
        line_claim_licenses(line, component);
    }
    return worst;
}

void band_close(struct line *line, const struct job *job)
{
    for (uint32_t i = 0; i < het_size(job); i++)
        line_close(line, het_component(line->cluster, job, i));
}

void band_promise(const struct line *line, const struct plan *plan)
{
    for (size_t i = 0, length; i < plan->count; i += length)
        line_promise(line, plan->shares + i, length = band_part(plan->shares + i, plan->count - i));
}
