/*
 * spread.c - the nodes must add up to a goal in each of several measures: nodes, tasks, GPUs, and counted features.
 *
 * For one measure, the largest offers first are the best choice. Most demands need no more than that. Where the
 * measures pull apart it is a covering problem, which is searched by branch and bound within a budget.
 *
 * Groups within brackets need different nodes. By Hall's theorem they can have them just if each set of those groups
 * has, among the nodes taken, as many that count for any of them as their counts add up to. So each set is a measure.
 */
#include "ctld/sched/spread.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MAX_MEASURES = 3 + (1 << FEATURES_MAX_GROUPS), BUDGET = 1000000 /* in goals compared */ };

struct measure {
    enum clause clause; /* says which it is */
    unsigned groups;
    uint64_t goal;
};

/* Offers that are alike, and what they and the kinds after them have in each measure. */
struct kind {
    struct offer *first;
    uint64_t nodes, taken, best_taken;
    uint32_t *largest;
    uint64_t *total;
};

struct search {
    struct measure measures[MAX_MEASURES];
    int64_t missing[MAX_MEASURES];
    size_t measure_count;
    struct kind *kinds;
    size_t kind_count;
    uint64_t fewest;   /* no choice can have fewer nodes */
    uint64_t too_many; /* a better choice has fewer */
    int64_t budget;
};

struct offer spread_offer(struct fit held, uint32_t nodes)
{
    return (struct offer){ held.tasks, held.gpus, held.groups, nodes };
}

static uint32_t worth(const struct offer *offer, const struct measure *measure)
{
    if (measure->clause == CLAUSE_TASK_COUNT || measure->clause == CLAUSE_GPU_COUNT)
        return measure->clause == CLAUSE_TASK_COUNT ? offer->tasks : offer->gpus;
    return measure->clause == CLAUSE_NODE_COUNT || offer->groups & measure->groups;
}

static size_t list_measures(const struct demand *demand, struct measure *measures)
{
    const struct feature_rule *rule = &demand->features;
    size_t count = 0;
    for (unsigned groups = 1; groups < 1U << rule->group_count; groups++)
        if (!(groups & (groups - 1)) || !(groups & ~rule->apart))
            measures[count++] = (struct measure){ CLAUSE_FEATURE_COUNT, groups, features_nodes_for(rule, groups) };
    if (count || demand->needs.spread)
        measures[count++] = (struct measure){ CLAUSE_NODE_COUNT, .goal = demand->min_nodes };
    if (demand->needs.spread)
        measures[count++] = (struct measure){ CLAUSE_GPU_COUNT, .goal = demand->needs.total_gpus };
    measures[count++] = (struct measure){ CLAUSE_TASK_COUNT, .goal = demand->tasks };
    return count;
}

static int descending(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

/* The same for any order of arrival, so that a verdict and the placement after it search alike. */
static int compare_kinds(const struct offer *a, const struct offer *b)
{
    int order = descending(a->is_named, b->is_named);
    order =
        order ? order : descending((unsigned)__builtin_popcount(a->groups), (unsigned)__builtin_popcount(b->groups));
    order = order ? order : descending(b->groups, a->groups);
    order = order ? order : descending(a->gpus, b->gpus);
    return order ? order : descending(a->tasks, b->tasks);
}

/* By their worth in a measure, unless that is NULL. */
static int compare_offers(const void *left, const void *right, void *measure)
{
    const struct offer *a = left, *b = right;
    int order = descending(a->is_named, b->is_named);
    order = order || !measure ? order : descending(worth(a, measure), worth(b, measure));
    order = order ? order : compare_kinds(a, b);
    return order ? order : descending(b->rank, a->rank);
}

static void take(struct offer *offer, uint64_t nodes, struct tally *tally)
{
    offer->taken += (uint32_t)nodes;
    *tally =
        (struct tally){ tally->nodes + nodes, tally->tasks + nodes * offer->tasks, tally->gpus + nodes * offer->gpus };
}

static void pad(struct offer *offers, size_t count, uint32_t wanted_nodes, struct tally *tally)
{
    for (size_t i = 0; i < count && tally->nodes < wanted_nodes; i++)
        take(&offers[i], MIN(offers[i].nodes - offers[i].taken, wanted_nodes - tally->nodes), tally);
}

/* Takes the named offers, and then the best in one measure until its goal is reached. Returns what they come to. */
static uint64_t take_best(struct offer *offers, size_t count, struct measure *measure, uint32_t most_nodes,
                          struct tally *tally)
{
    uint64_t sum = 0;
    *tally = (struct tally){ 0 };
    if (count)
        qsort_r(offers, count, sizeof *offers, compare_offers, measure);
    for (size_t i = 0; i < count; i++) {
        uint32_t each = worth(&offers[i], measure);
        uint64_t useful = each && sum < measure->goal ? howmany(measure->goal - sum, each) : 0;
        uint64_t room = most_nodes - MIN(tally->nodes, most_nodes);
        offers[i].taken = 0;
        take(&offers[i], offers[i].is_named ? offers[i].nodes : MIN(useful, MIN(offers[i].nodes, room)), tally);
        sum += (uint64_t)offers[i].taken * each;
    }
    return sum;
}

static void list_kinds(struct search *search, struct offer *offers, size_t count, struct arena *arena)
{
    search->kinds = arena_alloc(arena, count + 1, sizeof *search->kinds);
    for (size_t i = 0; i < count; i++) {
        if (!i || compare_kinds(&offers[i - 1], &offers[i]))
            search->kinds[search->kind_count++].first = &offers[i];
        search->kinds[search->kind_count - 1].nodes += offers[i].nodes;
    }
    for (struct kind *kind = search->kinds + search->kind_count; kind >= search->kinds; kind--) {
        kind->largest = arena_alloc(arena, search->measure_count, sizeof *kind->largest);
        kind->total = arena_alloc(arena, search->measure_count, sizeof *kind->total);
        for (size_t m = 0; kind->first && m < search->measure_count; m++) {
            uint32_t each = worth(kind->first, &search->measures[m]);
            kind->largest[m] = MAX(kind[1].largest[m], each);
            kind->total[m] = kind[1].total[m] + kind->nodes * each;
        }
        if (kind == search->kinds)
            break;
    }
}

static void set_taken(struct search *search, struct kind *kind, uint64_t taken)
{
    for (size_t m = 0; m < search->measure_count; m++)
        search->missing[m] -= ((int64_t)taken - (int64_t)kind->taken) * worth(kind->first, &search->measures[m]);
    kind->taken = taken;
}

/* With `nodes` taken from the kinds before this one, tries each useful number of it, the most first. */
static void explore(struct search *search, struct kind *kind, uint64_t nodes)
{
    uint64_t useful = 0, least_more = 0;
    search->budget -= (int64_t)search->measure_count;
    for (size_t m = 0; m < search->measure_count; m++) {
        uint64_t missing = (uint64_t)MAX(search->missing[m], 0);
        uint32_t each = kind->first ? worth(kind->first, &search->measures[m]) : 0;
        if (missing > kind->total[m])
            return;
        least_more = MAX(least_more, missing ? howmany(missing, MAX(kind->largest[m], 1)) : 0);
        useful = MAX(useful, each ? howmany(missing, each) : 0);
    }
    if (nodes + least_more >= search->too_many)
        return;
    if (!least_more) {
        search->too_many = nodes;
        for (size_t i = 0; i < search->kind_count; i++)
            search->kinds[i].best_taken = search->kinds[i].taken;
        return;
    }
    for (uint64_t tries = MIN(MIN(useful, kind->nodes), search->too_many - 1 - nodes) + 1;
         tries && search->budget > 0 && search->too_many > search->fewest; tries--) {
        set_taken(search, kind, tries - 1);
        explore(search, kind + 1, nodes + tries - 1);
    }
    set_taken(search, kind, 0);
}

static enum clause cover(struct search *search, struct offer *offers, size_t count, uint32_t most_nodes,
                         struct tally *tally)
{
    AUTO_ARENA struct arena arena = { 0 };
    size_t named = 0;
    *tally = (struct tally){ 0 };
    qsort_r(offers, count, sizeof *offers, compare_offers, NULL);
    for (size_t i = 0; i < count; i++) {
        offers[i].taken = 0;
        named += offers[i].is_named;
        take(&offers[i], offers[i].is_named, tally);
    }
    for (size_t m = 0; m < search->measure_count; m++) {
        search->missing[m] = (int64_t)search->measures[m].goal;
        for (size_t i = 0; i < named; i++)
            search->missing[m] -= worth(&offers[i], &search->measures[m]);
    }
    list_kinds(search, offers + named, count - named, &arena);
    search->too_many = (uint64_t)most_nodes + 1;
    search->budget = BUDGET;
    explore(search, search->kinds, named);
    if (search->too_many > most_nodes)
        return search->budget > 0 ? CLAUSE_PACKING : CLAUSE_TOO_COMPLEX;
    for (const struct kind *kind = search->kinds; kind->first; kind++)
        pad(kind->first, (size_t)(offers + count - kind->first), (uint32_t)(tally->nodes + kind->best_taken), tally);
    return CLAUSE_NONE;
}

struct spread spread_choose(const struct demand *demand, struct offer *offers, size_t count, uint32_t wanted_nodes,
                            uint32_t most_nodes)
{
    struct search search;
    struct spread spread = { 0 };
    search.measure_count = list_measures(demand, search.measures);
    search.kind_count = search.fewest = 0;
    for (struct measure *measure = search.measures; !spread.clause && measure < search.measures + search.measure_count;
         measure++) {
        uint64_t sum = take_best(offers, count, measure, most_nodes, &spread.tally);
        search.fewest = MAX(search.fewest, spread.tally.nodes);
        if (sum < measure->goal)
            spread.clause = measure->clause;
        if (spread.clause == CLAUSE_FEATURE_COUNT)
            return (struct spread){ spread.clause, { .nodes = sum }, measure->groups };
    }
    if (!spread.clause && search.measure_count > 1)
        spread.clause = cover(&search, offers, count, most_nodes, &spread.tally);
    pad(offers, count, MIN(wanted_nodes, most_nodes), &spread.tally);
    if (spread.tally.nodes < demand->min_nodes)
        spread.clause = CLAUSE_NODE_COUNT;
    return spread;
}

bool spread_gpus(struct offer *offers, size_t count, uint64_t total)
{
    AUTO_FREE uint32_t *dealt = xcalloc(count, sizeof *dealt);
    for (uint64_t before = 0; total && total != before;) {
        before = total;
        for (size_t i = 0; i < count && total; i++) {
            total -= dealt[i] < offers[i].gpus;
            dealt[i] += dealt[i] < offers[i].gpus;
        }
    }
    for (size_t i = 0; i < count; i++)
        offers[i].gpus = dealt[i];
    return !total;
}
