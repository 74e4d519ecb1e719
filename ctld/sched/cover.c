/* cover.c - a few good guesses first, which settle nearly every case, and then branch and bound. */
#include "ctld/sched/cover.h"

#include "common/base/arena.h"

#include <stdbool.h>
#include <sys/param.h>

enum { GUESSES = 24, POLISHING_SHARE = 20 /* an answer is improved for that part of the budget */ };

/* A kind, and what it and those after it have in each measure. There is one more at the end, with nothing. */
struct level {
    const struct cover_kind *kind;
    uint64_t taken;
    uint32_t *largest;
    uint64_t *total;
};

struct search {
    const struct cover *cover;
    struct level *levels;
    int64_t *missing;
    uint64_t too_many; /* a better answer has fewer */
    int64_t budget, spent;
};

static void spend(struct search *search, size_t comparisons)
{
    search->budget -= (int64_t)comparisons;
    search->spent += (int64_t)comparisons;
}

static void set_taken(struct search *search, struct level *level, uint64_t taken)
{
    for (size_t m = 0; m < search->cover->measure_count; m++)
        search->missing[m] -= ((int64_t)taken - (int64_t)level->taken) * level->kind->worth[m];
    level->taken = taken;
}

static void keep(struct search *search, uint64_t count)
{
    if (count >= search->too_many)
        return;
    search->too_many = count;
    search->budget = MIN(search->budget, search->cover->budget / POLISHING_SHARE);
    for (size_t i = 0; i < search->cover->kind_count; i++)
        search->cover->kinds[i].taken = search->levels[i].taken;
}

static bool goes_on(const struct search *search)
{
    return search->budget > 0 && search->too_many > search->cover->fewest;
}

/* The kind that does most for the goals that are furthest off, or NULL if none does anything. */
static struct level *most_helpful(struct search *search, const double *weights)
{
    const struct cover *cover = search->cover;
    struct level *best = NULL;
    double best_help = 0;
    spend(search, cover->kind_count * cover->measure_count);
    for (struct level *level = search->levels; level->kind; level++) {
        double help = 0;
        for (size_t m = 0; level->taken < level->kind->available && m < cover->measure_count; m++) {
            double missing = (double)search->missing[m], goal = (double)cover->goals[m];
            help += missing > 0 ? weights[m] * MIN(level->kind->worth[m], missing) / goal * (missing / goal) : 0;
        }
        best = help > best_help ? level : best;
        best_help = MAX(help, best_help);
    }
    return best;
}

/* Takes greedily until every goal is reached. Returns the measure that was the last. */
static size_t guess(struct search *search, const double *weights)
{
    const uint64_t steps_to_goal = 4; /* so that it looks round again on the way */
    size_t last = 0;
    uint64_t count = 0;
    for (struct level *level; (level = most_helpful(search, weights));) {
        uint64_t batch = level->kind->available - level->taken;
        for (size_t m = 0; m < search->cover->measure_count; m++) {
            if (search->missing[m] <= 0 || !level->kind->worth[m])
                continue;
            batch = MIN(batch, howmany((uint64_t)search->missing[m], level->kind->worth[m] * steps_to_goal));
            last = m;
        }
        set_taken(search, level, level->taken + batch);
        count += batch;
    }
    keep(search, count);
    for (struct level *level = search->levels; level->kind; level++)
        set_taken(search, level, 0);
    return last;
}

/* With `count` taken from the levels before this one, tries each useful number of it, the most first. */
static void explore(struct search *search, struct level *level, uint64_t count)
{
    uint64_t useful = 0, least_more = 0;
    spend(search, search->cover->measure_count);
    for (size_t m = 0; m < search->cover->measure_count; m++) {
        uint64_t missing = (uint64_t)MAX(search->missing[m], 0);
        uint32_t each = level->kind ? level->kind->worth[m] : 0;
        if (missing > level->total[m])
            return;
        least_more = MAX(least_more, howmany(missing, MAX(level->largest[m], 1)));
        useful = MAX(useful, each ? howmany(missing, each) : 0);
    }
    if (!least_more)
        keep(search, count);
    if (!level->kind || count + least_more >= search->too_many)
        return;
    for (uint64_t tries = MIN(MIN(useful, level->kind->available), search->too_many - 1 - count) + 1;
         tries && goes_on(search); tries--) {
        set_taken(search, level, tries - 1);
        explore(search, level + 1, count + tries - 1);
    }
    set_taken(search, level, 0);
}

static struct level *list_levels(const struct cover *cover, struct arena *arena)
{
    struct level *levels = arena_alloc(arena, cover->kind_count + 1, sizeof *levels);
    for (size_t i = cover->kind_count + 1; i--;) {
        struct level *level = &levels[i];
        level->kind = i < cover->kind_count ? &cover->kinds[i] : NULL;
        level->largest = arena_alloc(arena, cover->measure_count, sizeof *level->largest);
        level->total = arena_alloc(arena, cover->measure_count, sizeof *level->total);
        for (size_t m = 0; level->kind && m < cover->measure_count; m++) {
            level->largest[m] = MAX(level[1].largest[m], level->kind->worth[m]);
            level->total[m] = level[1].total[m] + level->kind->available * level->kind->worth[m];
        }
    }
    return levels;
}

enum cover_result cover_solve(const struct cover *cover)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct search search = {
        .cover = cover,
        .levels = list_levels(cover, &arena),
        .missing = arena_memdup(&arena, cover->goals, cover->measure_count * sizeof *cover->goals),
        .too_many = cover->most + 1,
        .budget = cover->budget,
    };
    double *weights = arena_alloc(&arena, cover->measure_count, sizeof *weights);
    for (size_t m = 0; m < cover->measure_count; m++)
        weights[m] = 1;
    /* The goal that was hardest to reach counts for more the next time. */
    for (int round = 0; !round || (round < GUESSES && goes_on(&search)); round++)
        weights[guess(&search, weights)] *= 1 + 4.0 / (round + 1);
    explore(&search, search.levels, 0);
    if (cover->spent)
        *cover->spent += search.spent;
    if (search.too_many <= cover->most)
        return COVER_FOUND;
    return search.budget > 0 ? COVER_IMPOSSIBLE : COVER_UNSETTLED;
}
