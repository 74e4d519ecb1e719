/*
 * pack.c - a search in depth: component by component and lot by lot, it decides how many nodes to take, the most first.
 *
 * Two bounds cut it short. Each component needs at least as many nodes as it would with all that is left to itself, and
 * a flow from the lots to the components must bring those. And the tasks must fit even if each node went to the
 * component that gets the most out of it. Where components only count nodes, the flow is exact and no step is undone.
 */
#include "ctld/sched/pack.h"

#include <string.h>
#include <sys/param.h>

enum { COST_OF_A_CHOICE = 10 };

struct search {
    struct pack *pack;
    size_t claimant, lot;  /* what is decided next; all before it is */
    uint32_t *left;        /* by lot */
    struct offer *offers;  /* room for those of any one claimant */
    struct tally *has;     /* by claimant */
    uint64_t *needs;       /* by claimant: the fewest further nodes */
    uint32_t *flow, *idle; /* by claimant and lot; by lot */
    bool *is_seen;         /* by claimant */
    bool has_given_up;
};

static struct offer *offer_of(const struct search *search, size_t claimant, size_t lot)
{
    return &search->pack->lots[lot].offers[claimant];
}

static bool is_open(const struct search *search, size_t claimant, size_t lot)
{
    return offer_of(search, claimant, lot)->tasks && (claimant > search->claimant || lot >= search->lot);
}

/* Returns whether it could be met with all that is left. */
static bool measure(struct search *search, size_t place)
{
    const struct claimant *claimant = &search->pack->claimants[place];
    struct tally *has = &search->has[place];
    size_t count = 0;
    for (; count < claimant->named_count; count++)
        search->offers[count] = claimant->named[count];
    for (size_t lot = 0; lot < search->pack->lot_count; lot++) {
        struct offer offer = *offer_of(search, place, lot);
        offer.is_named = !is_open(search, place, lot);
        if ((offer.nodes = offer.is_named ? offer.taken : search->left[lot]))
            search->offers[count++] = offer;
    }
    *has = (struct tally){ 0 };
    for (struct offer *offer = search->offers; offer < search->offers + count; offer++) {
        uint64_t nodes = offer->is_named ? offer->nodes : 0;
        *has = (struct tally){ has->nodes + nodes, has->tasks + nodes * offer->tasks, has->gpus + nodes * offer->gpus };
        offer->node = NULL;
    }

    int64_t spent = 0;
    struct demand way = *claimant->way;
    way.search_budget = MIN(way.search_budget, MAX(search->pack->budget, 0));
    way.search_spent = &spent;
    struct spread spread = spread_choose(&way, search->offers, count, way.min_nodes, demand_most_nodes(&way));
    search->pack->budget -= spent + COST_OF_A_CHOICE + (int64_t)(claimant->named_count + search->pack->lot_count);
    search->has_given_up |= spread.clause == CLAUSE_TOO_COMPLEX;
    search->needs[place] = spread.tally.nodes - has->nodes;
    return !spread.clause && spread.tally.nodes <= demand_most_nodes(&way);
}

/* Finds up to `most` more nodes for it, if need be by moving others. */
static uint64_t augment(struct search *search, size_t claimant, uint64_t most)
{
    size_t lots = search->pack->lot_count;
    search->is_seen[claimant] = true;
    search->pack->budget -= (int64_t)lots;
    for (size_t lot = 0; lot < lots; lot++) {
        uint32_t got = is_open(search, claimant, lot) ? (uint32_t)MIN(most, search->idle[lot]) : 0;
        search->idle[lot] -= got;
        search->flow[claimant * lots + lot] += got;
        if (got)
            return got;
    }
    for (size_t other = search->claimant; other < search->pack->count; other++) {
        for (size_t lot = 0; lot < lots && !search->is_seen[other]; lot++) {
            uint32_t *theirs = &search->flow[other * lots + lot];
            uint32_t got =
                *theirs && is_open(search, claimant, lot) ? (uint32_t)augment(search, other, MIN(most, *theirs)) : 0;
            *theirs -= got;
            search->flow[claimant * lots + lot] += got;
            if (got)
                return got;
        }
    }
    return 0;
}

static bool nodes_suffice(struct search *search)
{
    const struct pack *pack = search->pack;
    memset(search->flow, 0, pack->count * pack->lot_count * sizeof *search->flow);
    memcpy(search->idle, search->left, pack->lot_count * sizeof *search->idle);
    for (size_t claimant = search->claimant; claimant < pack->count; claimant++) {
        for (uint64_t missing = search->needs[claimant], got; missing; missing -= got) {
            memset(search->is_seen, 0, pack->count * sizeof *search->is_seen);
            if (!(got = augment(search, claimant, missing)))
                return false;
        }
    }
    return true;
}

/* Tasks count by their CPUs, which makes those of different components comparable. */
static bool tasks_suffice(const struct search *search)
{
    const struct pack *pack = search->pack;
    double spare = 0;
    for (size_t lot = 0; lot < pack->lot_count; lot++) {
        double best = 0;
        for (size_t i = search->claimant; i < pack->count; i++)
            if (is_open(search, i, lot))
                best = MAX(best, (double)offer_of(search, i, lot)->tasks * demand_task_cpus(pack->claimants[i].way));
        spare += best * search->left[lot];
    }
    for (size_t i = search->claimant; i < pack->count; i++) {
        const struct demand *way = pack->claimants[i].way;
        spare -= (double)(way->tasks - MIN(way->tasks, search->has[i].tasks)) * demand_task_cpus(way);
    }
    return spare >= 0;
}

static bool is_promising(struct search *search)
{
    for (size_t i = search->claimant; i < search->pack->count; i++)
        if (!measure(search, i))
            return false;
    return tasks_suffice(search) && nodes_suffice(search);
}

/* Of the lot at hand, more would add nothing that the claimant lacks. */
static uint32_t most_useful(const struct search *search)
{
    const struct demand *way = search->pack->claimants[search->claimant].way;
    const struct offer *offer = offer_of(search, search->claimant, search->lot);
    struct tally has = search->has[search->claimant];
    uint64_t useful = way->min_nodes - (offer->groups ? 0 : MIN(way->min_nodes, has.nodes));
    useful = MAX(useful, howmany(way->tasks - MIN(way->tasks, has.tasks), offer->tasks));
    if (offer->gpus)
        useful = MAX(useful, howmany(way->needs.total_gpus - MIN(way->needs.total_gpus, has.gpus), offer->gpus));
    return (uint32_t)MIN(MIN(useful, demand_most_nodes(way) - has.nodes), search->left[search->lot]);
}

static bool descend(struct search *search, size_t claimant, size_t lot)
{
    const struct pack *pack = search->pack;
    search->claimant = claimant;
    search->lot = lot;
    if ((search->has_given_up |= pack->budget <= 0) || !is_promising(search))
        return false;
    for (; claimant < pack->count && !search->needs[claimant]; lot = 0)
        claimant++;
    if (claimant == pack->count)
        return true;
    while (!offer_of(search, claimant, lot)->tasks || !search->left[lot])
        lot++;
    search->claimant = claimant;
    search->lot = lot;
    struct offer *offer = offer_of(search, claimant, lot);
    for (offer->taken = most_useful(search);; offer->taken--) {
        search->left[lot] -= offer->taken;
        if (descend(search, claimant, lot + 1))
            return true;
        search->left[lot] += offer->taken;
        if (!offer->taken || search->has_given_up)
            return false;
    }
}

enum clause pack_solve(struct pack *pack)
{
    AUTO_ARENA struct arena arena = { 0 };
    size_t most_named = 0;
    for (size_t i = 0; i < pack->count; i++)
        most_named = MAX(most_named, pack->claimants[i].named_count);
    struct search search = {
        .pack = pack,
        .left = arena_alloc(&arena, pack->lot_count, sizeof *search.left),
        .offers = arena_alloc(&arena, most_named + pack->lot_count, sizeof *search.offers),
        .has = arena_alloc(&arena, pack->count, sizeof *search.has),
        .needs = arena_alloc(&arena, pack->count, sizeof *search.needs),
        .flow = arena_alloc(&arena, pack->count * pack->lot_count, sizeof *search.flow),
        .idle = arena_alloc(&arena, pack->lot_count, sizeof *search.idle),
        .is_seen = arena_alloc(&arena, pack->count, sizeof *search.is_seen),
    };
    for (size_t lot = 0; lot < pack->lot_count; lot++)
        search.left[lot] = pack->lots[lot].nodes;
    if (descend(&search, 0, 0))
        return CLAUSE_NONE;
    return search.has_given_up ? CLAUSE_TOO_COMPLEX : CLAUSE_PACKING;
}
