/*
 * spread.c - the nodes must add up to a goal in each of several measures: nodes, tasks, GPUs, and counted features.
 *
 * For one measure, the largest offers first are the best choice. Most demands need no more than that. Where the
 * measures pull apart it is a covering problem, for cover.h.
 *
 * Groups within brackets need different nodes. By Hall's theorem they can have them just if each set of those groups
 * has, among the nodes taken, as many that count for any of them as their counts add up to. So each set is a measure.
 */
#include "ctld/sched/spread.h"

#include "ctld/sched/cover.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MAX_MEASURES = 3 + (1 << FEATURES_MAX_GROUPS) };

struct measure {
    enum clause clause; /* says which it is */
    unsigned groups;
    uint64_t goal;
};

struct problem {
    struct measure measures[MAX_MEASURES];
    size_t measure_count;
    struct offer *offers;
    size_t count;
    int64_t budget, *spent;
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

/* What the offers that are taken leave of each goal; less than 0 for what is to spare. */
static void measure_missing(const struct problem *problem, int64_t *missing)
{
    for (size_t m = 0; m < problem->measure_count; m++) {
        missing[m] = (int64_t)problem->measures[m].goal;
        for (size_t i = 0; i < problem->count; i++)
            missing[m] -= (int64_t)problem->offers[i].taken * worth(&problem->offers[i], &problem->measures[m]);
    }
}

/* Offers that are alike are one kind, however they came: as classes or as single nodes. */
static enum clause take_cover(const struct problem *problem, uint64_t fewest, uint32_t most_nodes, struct tally *tally)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct offer *offers = problem->offers;
    int64_t goals[MAX_MEASURES];
    size_t *firsts = arena_alloc(&arena, problem->count, sizeof *firsts);
    struct cover cover = { goals, problem->measure_count, arena_alloc(&arena, problem->count, sizeof *cover.kinds),
                           .budget = problem->budget, .spent = problem->spent };
    *tally = (struct tally){ 0 };
    qsort_r(offers, problem->count, sizeof *offers, compare_offers, NULL);
    for (size_t i = 0; i < problem->count; i++) {
        offers[i].taken = 0;
        take(&offers[i], offers[i].is_named ? offers[i].nodes : 0, tally);
        if (offers[i].is_named)
            continue;
        if (!i || compare_kinds(&offers[i - 1], &offers[i])) {
            uint32_t *worths = arena_alloc(&arena, problem->measure_count, sizeof *worths);
            for (size_t m = 0; m < problem->measure_count; m++)
                worths[m] = worth(&offers[i], &problem->measures[m]);
            firsts[cover.kind_count] = i;
            cover.kinds[cover.kind_count++].worth = worths;
        }
        cover.kinds[cover.kind_count - 1].available += offers[i].nodes;
    }
    measure_missing(problem, goals);
    cover.fewest = fewest - tally->nodes;
    cover.most = most_nodes - MIN(tally->nodes, most_nodes);
    enum cover_result result = cover_solve(&cover);
    if (result != COVER_FOUND)
        return result == COVER_IMPOSSIBLE ? CLAUSE_PACKING : CLAUSE_TOO_COMPLEX;
    for (size_t kind = 0; kind < cover.kind_count; kind++)
        pad(offers + firsts[kind], problem->count - firsts[kind], (uint32_t)(tally->nodes + cover.kinds[kind].taken),
            tally);
    return CLAUSE_NONE;
}

static int compare_ranks(const void *left, const void *right)
{
    return descending(((const struct offer *)right)->rank, ((const struct offer *)left)->rank);
}

static bool can_replace(const struct problem *problem, const struct offer *new, const struct offer *old,
                        const int64_t *missing)
{
    for (size_t m = 0; m < problem->measure_count; m++)
        if (missing[m] + worth(old, &problem->measures[m]) > worth(new, &problem->measures[m]))
            return false;
    return true;
}

/* The search knows nothing of ranks. So that `-N4 -C big*1` takes one big node and not four, each gives way to an
 * earlier one that will do. */
static void prefer_early_ranks(const struct problem *problem, struct tally *tally)
{
    struct offer *offers = problem->offers;
    int64_t missing[MAX_MEASURES], budget = problem->budget;
    qsort(offers, problem->count, sizeof *offers, compare_ranks);
    measure_missing(problem, missing);
    for (size_t late = problem->count; late--;) {
        struct offer *old = &offers[late];
        for (struct offer *new = offers; new < old && old->taken && !old->is_named &&budget-- > 0; new ++) {
            if (new->taken || !can_replace(problem, new, old, missing))
                continue;
            for (size_t m = 0; m < problem->measure_count; m++)
                missing[m] += (int64_t)worth(old, &problem->measures[m]) - worth(new, &problem->measures[m]);
            *tally = (struct tally){ tally->nodes - old->taken--, tally->tasks - old->tasks, tally->gpus - old->gpus };
            take(new, 1, tally);
        }
    }
}

struct spread spread_choose(const struct demand *demand, struct offer *offers, size_t count, uint32_t wanted_nodes,
                            uint32_t most_nodes)
{
    struct problem problem;
    struct spread spread = { 0 };
    uint64_t fewest = 0;
    problem.measure_count = list_measures(demand, problem.measures);
    problem.offers = offers;
    problem.count = count;
    problem.budget = demand->search_budget;
    problem.spent = demand->search_spent;
    for (struct measure *measure = problem.measures;
         !spread.clause && measure < problem.measures + problem.measure_count; measure++) {
        uint64_t sum = take_best(offers, count, measure, most_nodes, &spread.tally);
        fewest = MAX(fewest, spread.tally.nodes);
        if (sum < measure->goal)
            spread.clause = measure->clause;
        if (spread.clause == CLAUSE_FEATURE_COUNT)
            return (struct spread){ spread.clause, { .nodes = sum }, measure->groups };
    }
    bool pulls_apart = !spread.clause && problem.measure_count > 1;
    if (pulls_apart)
        spread.clause = take_cover(&problem, fewest, most_nodes, &spread.tally);
    if (pulls_apart && !spread.clause && offers->node)
        prefer_early_ranks(&problem, &spread.tally);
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
