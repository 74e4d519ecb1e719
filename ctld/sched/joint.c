/* joint.c - sorts nodes into lots for pack.h. A verdict and a placement on idle nodes arrive at the very same lots. */
#include "ctld/sched/joint.h"

#include "ctld/model/class.h"
#include "ctld/model/node.h"
#include "ctld/model/quota.h"
#include "ctld/sched/pack.h"

#include <sys/param.h>

enum { BUDGET = 2000000, COST_OF_WAYS = BUDGET / 128 };

struct worth {
    uint32_t tasks, gpus, groups;
};

struct bin {
    struct worth *worths; /* by component; the key */
    size_t key_bytes, users;
    uint32_t nodes;
    struct node **members; /* for placement, in order of weight */
    size_t member_count;
    UT_hash_handle hh;
};

/* With one way for each component. */
struct attempt {
    struct joint *joint;
    const struct demand **ways;
    size_t count;
    uint8_t *namers; /* by node: how many components name it */
    struct bin *bins;
    struct pack pack;
    struct arena arena;
};

static struct fit fit_on(const struct joint *joint, const struct demand *way, const struct node *node)
{
    bool is_away = !node->in_service && (joint->window || joint->outlook == OUTLOOK_IN_SERVICE);
    if (is_away || (joint->claims && claims_on(joint->claims, node)))
        return (struct fit){ 0 };
    return joint->window ? timeline_fit(way, node, joint->window) : verdict_fit(way, node, joint->outlook);
}

/* ---- Nodes that are named */

/* A node that others name too holds the component's even part; or its least, if it has to look further anyway. */
static struct offer offer_named(const struct attempt *attempt, const struct demand *way, struct node *node)
{
    struct offer offer = spread_offer(fit_on(attempt->joint, way, node), 1);
    offer.is_named = true;
    offer.taken = 1;
    offer.node = node;
    if (attempt->namers[node->index] > 1) {
        uint64_t part = verdict_needs_only_named(way) ? howmany(way->tasks, way->required_count) : 0;
        offer.tasks = (uint32_t)MIN(offer.tasks, MAX(part, way->min_node_tasks));
        offer.gpus = (uint32_t)MIN(offer.gpus, howmany(way->needs.total_gpus, way->required_count));
    }
    return offer;
}

static bool holds_all_namers(const struct attempt *attempt, struct node *node)
{
    static const struct window idle = { .is_idle = true };
    struct joint *joint = attempt->joint;
    const struct window *window = joint->window ? joint->window : &idle;
    struct share shares[WIRE_MAX_COMPONENTS];
    const struct share *each[WIRE_MAX_COMPONENTS];
    struct size crowd = { 0 };
    size_t count = 0;
    if (!joint->window && joint->outlook >= OUTLOOK_AWAITED && node_open_aspects(node) && !node->is_overdue)
        return true;
    for (size_t i = 0; i < attempt->count; i++) {
        if (!demand_requires(attempt->ways[i], node))
            continue;
        struct offer offer = offer_named(attempt, attempt->ways[i], node);
        shares[count] = place_share(attempt->ways[i], window, node, offer.tasks, offer.gpus);
        crowd = (struct size){ crowd.cpus + shares[count].size.cpus,
                               saturating_add(crowd.memory_mib, shares[count].size.memory_mib) };
        each[count] = &shares[count];
        count++;
    }
    bool holds = !count || place_has_room(each, count, window);
    while (count)
        stock_destroy(shares[--count].stock);
    joint->crowded = holds ? NULL : node;
    joint->crowd = crowd;
    return holds;
}

static bool seat_named(struct attempt *attempt)
{
    for (size_t i = 0; i < attempt->count; i++)
        for (size_t n = 0; n < attempt->ways[i]->required_count; n++)
            attempt->namers[attempt->ways[i]->required[n]->index]++;
    for (size_t i = 0; i < attempt->count; i++) {
        const struct demand *way = attempt->ways[i];
        struct claimant *claimant = &attempt->pack.claimants[i];
        *claimant = (struct claimant){ way, arena_alloc(&attempt->arena, way->required_count, sizeof(struct offer)),
                                       way->required_count };
        for (size_t n = 0; n < way->required_count; n++)
            if (!(claimant->named[n] = offer_named(attempt, way, way->required[n])).tasks)
                return false;
    }
    const struct cluster *cluster = attempt->joint->cluster;
    for (size_t i = 0; i < cluster->config->node_count; i++)
        if (attempt->namers[i] > 1 && !holds_all_namers(attempt, cluster->nodes[i]))
            return false;
    return true;
}

/* ---- The others */

/* `node` stands for so many. */
static void sort_in(struct attempt *attempt, struct node *node, uint32_t nodes)
{
    struct worth worths[WIRE_MAX_COMPONENTS];
    size_t users = 0, key_bytes = attempt->count * sizeof *worths;
    for (size_t i = 0; i < attempt->count; i++) {
        const struct demand *way = attempt->ways[i];
        bool has_use = way->required_count < demand_most_nodes(way) && !demand_excludes(way, node);
        struct fit held = has_use ? fit_on(attempt->joint, way, node) : (struct fit){ 0 };
        worths[i] = held.tasks ? (struct worth){ held.tasks, held.gpus, held.groups } : (struct worth){ 0 };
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

static int compare_weights(const void *left, const void *right)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    if (a->config->weight != b->config->weight)
        return a->config->weight < b->config->weight ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static void sort_nodes(struct attempt *attempt)
{
    const struct cluster *cluster = attempt->joint->cluster;
    for (size_t i = 0; i < cluster->config->node_count; i++)
        if (!attempt->namers[i])
            sort_in(attempt, cluster->nodes[i], 1);
    for (struct bin *bin = attempt->bins; bin; bin = bin->hh.next)
        qsort(bin->members, bin->member_count, sizeof(struct node *), compare_weights);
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
    AUTO_FREE struct share *shares = place_deal(claimant->way, joint->window, offers, count, &count);
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(joint->shares, joint->count, shares[i]);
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

static enum clause check_quotas(const struct attempt *attempt)
{
    struct joint *joint = attempt->joint;
    struct measures asked[WIRE_MAX_COMPONENTS];
    for (size_t i = 0; i < attempt->count; i++) {
        const struct demand *way = attempt->ways[i];
        asked[i] =
            quota_least(way, way->quota_count ? verdict_survey(joint->cluster, way, joint->outlook).tally.nodes : 0);
    }
    for (size_t i = 0; i < attempt->count; i++) {
        const struct demand *way = attempt->ways[i];
        for (joint->quota = way->quotas; joint->quota < way->quotas + way->quota_count; joint->quota++)
            if (joint->quota->meter && joint->quota->measure != MEASURE__SUBMITTED_JOBS &&
                (joint->asked = joint_sum(attempt->ways, asked, attempt->count, joint->quota)) > joint->quota->amount)
                return CLAUSE_QUOTA;
    }
    joint->quota = NULL;
    return CLAUSE_NONE;
}

static enum clause pack_ways(struct attempt *attempt)
{
    const struct window *window = attempt->joint->window;
    enum clause clause = check_quotas(attempt);
    if (clause || !seat_named(attempt))
        return clause ? clause : CLAUSE_PACKING;
    (window ? sort_nodes : sort_classes)(attempt);
    make_lots(attempt);
    clause = pack_solve(&attempt->pack);
    for (size_t i = 0; !clause && window && i < attempt->count; i++)
        deal_to(attempt, i);
    return clause;
}

static enum clause try_ways(struct joint *joint, const size_t *choice, int64_t *budget)
{
    size_t count = joint->party->count;
    struct attempt attempt = { joint, joint->ways, count, .pack = { .count = count, .budget = *budget } };
    attempt.namers = arena_alloc(&attempt.arena, joint->cluster->config->node_count, sizeof *attempt.namers);
    attempt.pack.claimants = arena_alloc(&attempt.arena, count, sizeof *attempt.pack.claimants);
    for (size_t i = 0; i < count; i++)
        joint->ways[i] = &joint->party->shapes[i]->ways[choice[i]];
    enum clause clause = pack_ways(&attempt);
    for (struct bin *bin = attempt.bins; bin; bin = bin->hh.next)
        free(bin->members);
    HASH_CLEAR(hh, attempt.bins);
    arena_clear(&attempt.arena);
    *budget = attempt.pack.budget - COST_OF_WAYS;
    return clause;
}

/* Moves on to the first way from there that may be used. Returns whether there is one. */
static bool find_way(const struct joint *joint, size_t component, size_t *way)
{
    while (*way < joint->party->shapes[component]->way_count && !joint->may_use(joint, component, *way))
        ++*way;
    return *way < joint->party->shapes[component]->way_count;
}

static bool next_choice(const struct joint *joint, size_t *choice)
{
    for (size_t i = joint->party->count; i--;) {
        choice[i]++;
        if (find_way(joint, i, &choice[i]))
            return true;
        choice[i] = 0;
        find_way(joint, i, &choice[i]);
    }
    return false;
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

enum clause joint_search(struct joint *joint)
{
    size_t choice[WIRE_MAX_COMPONENTS] = { 0 };
    int64_t budget = BUDGET;
    if (!has_licenses(joint))
        return CLAUSE_LICENSES;
    for (size_t i = 0; i < joint->party->count; i++)
        if (!find_way(joint, i, &choice[i]))
            return CLAUSE_PACKING;
    enum clause first = try_ways(joint, choice, &budget);
    while (first && next_choice(joint, choice)) {
        struct joint later = *joint;
        enum clause clause = budget > 0 ? try_ways(&later, choice, &budget) : CLAUSE_TOO_COMPLEX;
        if (!clause)
            *joint = later;
        if (!clause || clause == CLAUSE_TOO_COMPLEX)
            return clause;
    }
    return first;
}
