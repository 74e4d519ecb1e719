/* joint.c - sorts nodes into lots for pack.h. A verdict and a placement on idle nodes arrive at the very same lots. */
#include "ctld/sched/joint.h"

#include "ctld/model/class.h"
#include "ctld/model/node.h"
#include "ctld/model/partition.h"
#include "ctld/model/quota.h"
#include "ctld/model/rules.h"
#include "ctld/sched/pack.h"

#include <sys/param.h>

enum { BUDGET = 2000000, COST_OF_WAYS = BUDGET / 512 };

struct worth {
    uint32_t tasks, gpus, groups, zone;
};

struct bin {
    struct worth *worths; /* by component; the key */
    size_t key_bytes, users;
    uint32_t nodes;
    struct node **members; /* for placement, in order of weight */
    size_t member_count;
    UT_hash_handle hh;
};

/* With one way for each component, or for only some of them. */
struct attempt {
    struct joint *joint;
    const struct demand **ways;
    size_t count;
    uint8_t *namers; /* by node: how many components name it */
    struct bin *bins;
    struct pack pack;
    size_t straddler; /* the first whose nodes have come out in several zones, or `count` */
    struct arena arena;
};

static struct fit fit_on(const struct joint *joint, const struct demand *way, const struct node *node)
{
    bool is_away = !node->in_service && (joint->window ? !joint->window->nodes : joint->outlook == OUTLOOK_IN_SERVICE);
    if (is_away || (joint->claims && claims_on(joint->claims, node)))
        return (struct fit){ 0 };
    if (!joint->window)
        return verdict_fit(way, node, joint->outlook);
    const struct window window = timeline_window_for(way, joint->window);
    return timeline_fit(way, node, &window);
}

/* ---- Nodes that are named */

/* The components that name one node. */
struct crowd {
    struct joint *joint;
    struct node *node;
    const struct demand *ways[WIRE_MAX_COMPONENTS];
    struct offer *offers[WIRE_MAX_COMPONENTS];
    size_t count;
};

static bool has_room(const struct crowd *crowd)
{
    static const struct window idle = { .is_idle = true };
    const struct window *window = crowd->joint->window ? crowd->joint->window : &idle;
    struct share shares[WIRE_MAX_COMPONENTS];
    const struct share *each[WIRE_MAX_COMPONENTS];
    struct size sum = { 0 };
    for (size_t i = 0; i < crowd->count; i++) {
        shares[i] = place_share(crowd->ways[i], window, crowd->node, crowd->offers[i]->tasks, crowd->offers[i]->gpus);
        sum =
            (struct size){ sum.cpus + shares[i].size.cpus, saturating_add(sum.memory_mib, shares[i].size.memory_mib) };
        each[i] = &shares[i];
    }
    bool has_room = !crowd->count || place_has_room(each, crowd->count, window);
    for (size_t i = 0; i < crowd->count; i++)
        stock_destroy(shares[i].stock);
    crowd->joint->crowd = sum;
    return has_room;
}

static void raise_toward(const struct crowd *crowd, struct offer *offer, uint32_t most)
{
    uint32_t good = offer->tasks;
    for (uint32_t bad = most + 1; good + 1 < bad;) {
        offer->tasks = good + (bad - good) / 2;
        *(has_room(crowd) ? &good : &bad) = offer->tasks;
    }
    offer->tasks = good;
}

/* What its other named nodes cannot hold, if it has no others. */
static uint32_t least_on(const struct claimant *claimant, const struct offer *offer, bool has_only_named)
{
    uint64_t left = has_only_named ? claimant->way->tasks : 0;
    for (size_t i = 0; left && i < claimant->named_count; i++)
        left -= &claimant->named[i] == offer ? 0 : MIN(left, claimant->named[i].tasks);
    return (uint32_t)MIN(offer->tasks, MAX(left, claimant->way->min_node_tasks));
}

/* Each gets the least that it must have there, then its even part, and then what is left, as far as there is room. */
static bool divide_node(const struct attempt *attempt, struct node *node, const bool *has_only_named, size_t *next)
{
    struct crowd crowd = { attempt->joint, node };
    uint32_t most[WIRE_MAX_COMPONENTS], even[WIRE_MAX_COMPONENTS];
    for (size_t i = 0; i < attempt->count; i++) {
        const struct claimant *claimant = &attempt->pack.claimants[i];
        const struct demand *way = claimant->way;
        if (!demand_requires(way, node))
            continue;
        while (claimant->named[next[i]].node != node)
            next[i]++;
        struct offer *offer = crowd.offers[crowd.count] = &claimant->named[next[i]];
        most[crowd.count] = offer->tasks;
        even[crowd.count] =
            has_only_named[i] ? (uint32_t)MIN(offer->tasks, howmany(way->tasks, way->required_count)) : 0;
        crowd.ways[crowd.count++] = way;
        offer->tasks = least_on(claimant, offer, has_only_named[i]);
        offer->gpus = (uint32_t)MIN(offer->gpus, howmany(way->needs.total_gpus, way->required_count));
    }
    if (!has_room(&crowd)) {
        attempt->joint->crowded = node;
        return false;
    }
    for (size_t i = 0; i < crowd.count; i++)
        raise_toward(&crowd, crowd.offers[i], even[i]);
    for (size_t i = 0; i < crowd.count; i++)
        raise_toward(&crowd, crowd.offers[i], most[i]);
    return true;
}

static bool may_grow(const struct joint *joint, const struct node *node)
{
    return !joint->window && joint->outlook >= OUTLOOK_AWAITED && node_open_aspects(node) && !node->is_overdue;
}

static bool seat_named(struct attempt *attempt)
{
    const struct cluster *cluster = attempt->joint->cluster;
    bool has_only_named[WIRE_MAX_COMPONENTS], is_any_shared = false;
    size_t next[WIRE_MAX_COMPONENTS] = { 0 };
    for (size_t i = 0; i < attempt->count; i++) {
        const struct demand *way = attempt->ways[i];
        struct offer *named = arena_alloc(&attempt->arena, way->required_count, sizeof *named);
        attempt->pack.claimants[i] = (struct claimant){ way, named, way->required_count };
        has_only_named[i] = verdict_needs_only_named(way);
        for (size_t n = 0; n < way->required_count; n++) {
            struct fit held = fit_on(attempt->joint, way, way->required[n]);
            named[n] = (struct offer){ held.tasks, held.gpus, held.groups, 1, true, way->required[n], .taken = 1 };
            is_any_shared |= attempt->namers[way->required[n]->index]++ > 0;
            if (!held.tasks)
                return false;
        }
    }
    for (size_t i = 0; is_any_shared && i < cluster->config->node_count; i++)
        if (attempt->namers[i] > 1 && !may_grow(attempt->joint, cluster->nodes[i]) &&
            !divide_node(attempt, cluster->nodes[i], has_only_named, next))
            return false;
    return true;
}

/* ---- The others */

static uint32_t zone_number(const struct cluster *cluster, const struct node *node)
{
    uint32_t number = 0;
    while (number + 1 < cluster->zones.count && strcmp(cluster->zones.items[number], node_zone(node)) != 0)
        number++;
    return number;
}

/* `node` stands for so many. */
static void sort_in(struct attempt *attempt, struct node *node, uint32_t nodes)
{
    struct worth worths[WIRE_MAX_COMPONENTS];
    size_t users = 0, key_bytes = attempt->count * sizeof *worths;
    uint32_t zone = zone_number(attempt->joint->cluster, node);
    for (size_t i = 0; i < attempt->count; i++) {
        const struct demand *way = attempt->ways[i];
        bool has_use = way->required_count < demand_most_nodes(way) && !demand_excludes(way, node);
        struct fit held = has_use ? fit_on(attempt->joint, way, node) : (struct fit){ 0 };
        worths[i] = held.tasks ? (struct worth){ held.tasks, held.gpus, held.groups, zone } : (struct worth){ 0 };
        users += held.tasks > 0;
    }
    if (!users)
        return;
    struct bin *bin;
    HASH_FIND(hh, attempt->bins, worths, key_bytes, bin);
    if (!bin) {
        bin = arena_alloc(&attempt->arena, 1, sizeof *bin);
        *bin = (struct bin){ arena_memdup(&attempt->arena, worths, key_bytes), key_bytes, users };
        HASH_ADD_KEYPTR(hh, attempt->bins, bin->worths, key_bytes, bin);
    }
    bin->nodes += nodes;
    ARRAY_PUSH(bin->members, bin->member_count, node);
}

static void sort_nodes(struct attempt *attempt)
{
    const struct cluster *cluster = attempt->joint->cluster;
    for (size_t i = 0; i < cluster->config->node_count; i++)
        if (!attempt->namers[i])
            sort_in(attempt, cluster->nodes[i], 1);
    for (struct bin *bin = attempt->bins; bin; bin = bin->hh.next)
        qsort(bin->members, bin->member_count, sizeof(struct node *), partition_compare_nodes);
}

/* A class counts as a whole, but for the nodes that --nodelist and --exclude single out. */
static void sort_classes(struct attempt *attempt)
{
    const struct cluster *cluster = attempt->joint->cluster;
    bool needs_service = attempt->joint->outlook == OUTLOOK_IN_SERVICE;
    bool *is_single = arena_alloc(&attempt->arena, cluster->config->node_count, sizeof *is_single);
    uint32_t *singles = arena_alloc(&attempt->arena, cluster->class_count, sizeof *singles);
    for (size_t i = 0; i < attempt->count; i++) {
        const struct demand *way = attempt->ways[i];
        for (size_t n = 0; n < way->required_count + way->excluded_count; n++) {
            struct node *node = n < way->required_count ? way->required[n] : way->excluded[n - way->required_count];
            if (is_single[node->index])
                continue;
            is_single[node->index] = true;
            singles[node->class->index] += node->in_service || !needs_service;
            if (!attempt->namers[node->index])
                sort_in(attempt, node, 1);
        }
    }
    for (size_t i = 0; i < cluster->class_count; i++) {
        const struct node_class *class = cluster->classes[i];
        uint32_t nodes = (needs_service ? class->in_service_count : class->count) - singles[i];
        struct node *node = class->members;
        while (nodes && (is_single[node->index] || (needs_service && !node->in_service)))
            node = node->next;
        if (nodes)
            sort_in(attempt, node, nodes);
    }
}

/* Those that few can use come first, as taking them harms the fewest. */
static int compare_bins(const struct bin *a, const struct bin *b)
{
    if (a->users != b->users)
        return a->users < b->users ? -1 : 1;
    return memcmp(b->worths, a->worths, a->key_bytes);
}

static void make_lots(struct attempt *attempt)
{
    HASH_SORT(attempt->bins, compare_bins);
    attempt->pack.lots = arena_alloc(&attempt->arena, HASH_COUNT(attempt->bins), sizeof(struct lot));
    for (const struct bin *bin = attempt->bins; bin; bin = bin->hh.next) {
        struct offer *offers = arena_alloc(&attempt->arena, attempt->count, sizeof *offers);
        for (size_t i = 0; i < attempt->count; i++)
            offers[i] = (struct offer){ bin->worths[i].tasks, bin->worths[i].gpus, bin->worths[i].groups };
        attempt->pack.lots[attempt->pack.lot_count++] = (struct lot){ bin->nodes, offers };
    }
}

/* ---- What follows from a packing */

static bool crosses_zones(const struct attempt *attempt, size_t component)
{
    const struct claimant *claimant = &attempt->pack.claimants[component];
    const char *zone = claimant->named_count ? node_zone(claimant->named->node) : NULL;
    for (size_t i = 1; i < claimant->named_count; i++)
        if (!same_string(zone, node_zone(claimant->named[i].node)))
            return true;
    const struct lot *lot = attempt->pack.lots;
    for (const struct bin *bin = attempt->bins; bin; bin = bin->hh.next, lot++) {
        if (!lot->offers[component].taken)
            continue;
        if (zone && !same_string(zone, node_zone(bin->members[0])))
            return true;
        zone = node_zone(bin->members[0]);
    }
    return false;
}

static void deal_to(struct attempt *attempt, size_t component)
{
    struct joint *joint = attempt->joint;
    const struct claimant *claimant = &attempt->pack.claimants[component];
    AUTO_FREE struct offer *offers = NULL;
    size_t count = 0;
    for (size_t i = 0; i < claimant->named_count; i++)
        ARRAY_PUSH(offers, count, claimant->named[i]);
    const struct lot *lot = attempt->pack.lots;
    for (struct bin *bin = attempt->bins; bin; bin = bin->hh.next, lot++) {
        struct offer offer = lot->offers[component];
        for (uint32_t i = 0; i < offer.taken; i++) {
            offer.node = bin->members[bin->member_count - bin->nodes--];
            ARRAY_PUSH(offers, count, offer);
        }
    }
    const struct window window = timeline_window_for(claimant->way, joint->window);
    AUTO_FREE struct share *shares = place_deal(claimant->way, &window, offers, count, &count);
    for (size_t i = 0; i < count; i++) {
        shares[i].way = joint->ways[component]; /* and not a copy that is held to a zone */
        ARRAY_PUSH(joint->shares, joint->count, shares[i]);
    }
}

uint64_t joint_sum(const struct demand *const *ways, const struct measures *asked, size_t count,
                   const struct quota *quota)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t meter = 0; meter < ways[i]->meter_count; meter++)
            if (ways[i]->meters[meter] == quota->meter)
                sum = saturating_add(sum, asked[i].of[quota->measure]);
    return sum;
}

static bool are_within_quotas(struct joint *joint, const struct demand *const *ways, size_t count)
{
    struct measures asked[WIRE_MAX_COMPONENTS];
    for (size_t i = 0; i < count; i++)
        asked[i] = quota_least(
            ways[i], ways[i]->quota_count ? verdict_survey(joint->cluster, ways[i], joint->outlook).tally.nodes : 0);
    for (size_t i = 0; i < count; i++)
        for (joint->quota = ways[i]->quotas; joint->quota < ways[i]->quotas + ways[i]->quota_count; joint->quota++)
            if (joint->quota->meter && joint->quota->measure != MEASURE__SUBMITTED_JOBS &&
                (joint->asked = joint_sum(ways, asked, count, joint->quota)) > joint->quota->amount)
                return false;
    joint->quota = NULL;
    return true;
}

bool joint_is_within_quotas(struct joint *joint)
{
    return are_within_quotas(joint, joint->ways, joint->party->count);
}

static enum clause pack_ways(struct attempt *attempt)
{
    struct joint *joint = attempt->joint;
    if (!are_within_quotas(joint, attempt->ways, attempt->count))
        return CLAUSE_QUOTA;
    if (!seat_named(attempt))
        return CLAUSE_PACKING;
    (joint->window ? sort_nodes : sort_classes)(attempt);
    make_lots(attempt);
    enum clause clause = pack_solve(&attempt->pack);
    while (!clause && attempt->straddler < attempt->count && !crosses_zones(attempt, attempt->straddler))
        attempt->straddler++;
    for (size_t i = 0; joint->window && attempt->straddler == joint->party->count && i < attempt->count; i++)
        deal_to(attempt, i);
    return clause;
}

/* A component that comes out across zones is held to each of them in turn. */
static enum clause try_zones(struct joint *joint, const struct demand **ways, size_t count, int64_t *budget)
{
    struct attempt attempt = { joint, ways, count, .pack = { .count = count, .budget = *budget } };
    attempt.namers = arena_alloc(&attempt.arena, joint->cluster->config->node_count, sizeof *attempt.namers);
    attempt.pack.claimants = arena_alloc(&attempt.arena, count, sizeof *attempt.pack.claimants);
    enum clause clause = *budget > 0 ? pack_ways(&attempt) : CLAUSE_TOO_COMPLEX;
    for (struct bin *bin = attempt.bins; bin; bin = bin->hh.next)
        free(bin->members);
    HASH_CLEAR(hh, attempt.bins);
    arena_clear(&attempt.arena);
    *budget = attempt.pack.budget - COST_OF_WAYS;
    if (clause || attempt.straddler == count)
        return clause;

    const struct demand *anywhere = ways[attempt.straddler];
    struct demand within = *anywhere;
    ways[attempt.straddler] = &within;
    clause = CLAUSE_PACKING;
    for (size_t i = 0; clause && clause != CLAUSE_TOO_COMPLEX && i < joint->cluster->zones.count; i++) {
        within.zone = joint->cluster->zones.items[i];
        clause = try_zones(joint, ways, count, budget);
    }
    ways[attempt.straddler] = anywhere;
    return !clause || clause == CLAUSE_TOO_COMPLEX ? clause : CLAUSE_PACKING;
}

/* Of the components that have a way so far. */
static enum clause try_ways(struct joint *joint, int64_t *budget)
{
    const struct demand *ways[WIRE_MAX_COMPONENTS];
    size_t count = 0;
    for (size_t i = 0; i < joint->party->count; i++)
        if (joint->ways[i])
            ways[count++] = joint->ways[i];
    return try_zones(joint, ways, count, budget);
}

/* ---- The choice of ways */

/* The first that may be used after that one, or of all for NULL. */
static const struct demand *next_way(const struct joint *joint, size_t component, const struct demand *after)
{
    const struct shape *shape = joint->party->shapes[component];
    for (size_t way = after ? (size_t)(after - shape->ways) + 1 : 0; way < shape->way_count; way++)
        if (joint->may_use(joint, component, way))
            return &shape->ways[way];
    return NULL;
}

/* Gives the next component that has none a way with which those so far fit, and goes on from there. */
static enum clause choose_ways(struct joint *joint, int64_t *budget)
{
    size_t component = 0;
    while (component < joint->party->count && joint->ways[component])
        component++;
    if (component == joint->party->count)
        return CLAUSE_NONE;
    while ((joint->ways[component] = next_way(joint, component, joint->ways[component]))) {
        enum clause clause = try_ways(joint, budget);
        clause = clause ? clause : choose_ways(joint, budget);
        if (!clause || clause == CLAUSE_TOO_COMPLEX)
            return clause;
    }
    return CLAUSE_PACKING;
}

void joint_licenses(const struct party *party, struct stock *sum)
{
    for (size_t i = 0; i < party->count; i++)
        stock_add_counts(sum, party->shapes[i]->ways->licenses);
}

static bool has_licenses(struct joint *joint)
{
    AUTO_STOCK struct stock sum = { 0 };
    joint_licenses(joint->party, &sum);
    const struct gres_list *all = &joint->cluster->config->license_list;
    for (const struct gres *item = all->items; sum.list.count && item < all->items + all->count; item++) {
        if ((joint->asked = gres_count(sum.list, item->name, NULL)) > item->count) {
            joint->license = item->name;
            return false;
        }
    }
    return true;
}

static bool reservations_meet(const struct party *party)
{
    int64_t from_ms = 0, until_ms = NEVER_MS;
    for (size_t i = 0; i < party->count; i++) {
        const struct rule *own = party->shapes[i]->ways->reservation;
        from_ms = own ? MAX(from_ms, own->record->reservation->start_ms) : from_ms;
        until_ms = own ? MIN(until_ms, own->record->reservation->end_ms) : until_ms;
    }
    return from_ms < until_ms;
}

enum clause joint_search(struct joint *joint)
{
    int64_t budget = BUDGET;
    if (!has_licenses(joint))
        return CLAUSE_LICENSES;
    if (!reservations_meet(joint->party))
        return CLAUSE_UNRESERVED;
    for (size_t i = 0; i < joint->party->count; i++)
        if (!(joint->ways[i] = next_way(joint, i, NULL)))
            return CLAUSE_PACKING;
    struct joint other = *joint;
    bool has_choice = false;
    enum clause first = try_ways(joint, &budget);
    for (size_t i = 0; first && i < joint->party->count; i++) {
        if (next_way(joint, i, joint->ways[i])) {
            other.ways[i] = NULL;
            has_choice = true;
        }
    }
    enum clause clause = has_choice ? choose_ways(&other, &budget) : first;
    if (has_choice && !clause)
        *joint = other;
    return !clause || clause == CLAUSE_TOO_COMPLEX ? clause : first;
}
