/* conflict.c - leaves out one option after another, as long as the rest still fails. */
#include "ctld/sched/conflict.h"

#include "ctld/model/node.h"

struct search {
    struct trials *trials;
    enum outlook outlook;
    struct arena *arena;
};

/* Of the alternatives that begin at `first`, the one that gets furthest. It has no clause if any passes. */
static struct conflict closest_of(const struct search *search, const struct demand *first)
{
    struct conflict closest = { 0 };
    for (const struct demand *way = first; way < first + first->features.alternative_count; way++) {
        struct finding found = verdict_survey(search->trials->cluster, way, search->outlook);
        if (!found.clause)
            return (struct conflict){ way };
        if (found.clause > closest.finding.clause ||
            (found.clause == closest.finding.clause && found.tally.tasks > closest.finding.tally.tasks))
            closest = (struct conflict){ way, found };
    }
    return closest;
}

/* It has no way if that cannot be told. */
static struct conflict judge(const struct search *search, const Resources *request, unsigned knobs)
{
    const struct shape *shape = trial_shape(search->trials, request, search->arena);
    struct conflict conflict = shape ? closest_of(search, shape->ways) : (struct conflict){ 0 };
    if (shape)
        trial_charge(search->trials, shape);
    conflict.knobs = knobs;
    return conflict.finding.clause == CLAUSE_TOO_COMPLEX ? (struct conflict){ 0 } : conflict;
}

static struct conflict judge_without(const struct search *search, const struct conflict *whole, unsigned knobs)
{
    Resources request = *whole->way->request;
    knobs_loosen(&request, knobs);
    return judge(search, &request, whole->knobs & ~knobs);
}

/* A node whose memory is unknown lacks even the least. That must not be told as if the user had asked for it. */
static bool is_telling(const struct conflict *conflict)
{
    enum clause clause = conflict->finding.clause;
    return clause && (clause != CLAUSE_MEMORY || conflict->knobs & KNOBS_OF_MEMORY);
}

static bool take_if_it_fails(struct conflict *conflict, struct conflict smaller, bool keeps_clause)
{
    if (!is_telling(&smaller) || (keeps_clause && smaller.finding.clause != conflict->finding.clause))
        return false;
    *conflict = smaller;
    return true;
}

static bool drop_a_term(const struct search *search, struct conflict *conflict, bool keeps_clause)
{
    AUTO_STRINGS struct strings terms = { 0 };
    Resources request = *conflict->way->request;
    features_split(request.constraint, &terms);
    for (size_t dropped = terms.count; terms.count > 1 && dropped-- && !trials_are_spent(search->trials);) {
        struct text rest = { 0 };
        for (size_t i = 0; i < terms.count; i++)
            if (i != dropped)
                text_add_item(&rest, "&", terms.items[i]);
        request.constraint = arena_take(search->arena, rest.data);
        if (take_if_it_fails(conflict, judge(search, &request, conflict->knobs), keeps_clause))
            return true;
    }
    return false;
}

/* It goes round again, since one option may keep another from being left out, as --mem-per-gpu does --gpus. */
static void reduce(const struct search *search, struct conflict *conflict, bool keeps_clause)
{
    for (bool has_shrunk = true; has_shrunk;) {
        has_shrunk = false;
        for (enum knob knob = KNOB_COUNT; knob--;)
            if (conflict->knobs & KNOB_BIT(knob))
                has_shrunk |= take_if_it_fails(conflict, judge_without(search, conflict, KNOB_BIT(knob)), keeps_clause);
        has_shrunk |= drop_a_term(search, conflict, keeps_clause);
    }
}

/* "It has no CPUs as far as we know" is the last thing to say of a node whose known memory is too small as well. */
static struct conflict most_telling(struct search *search, const struct demand *first)
{
    struct conflict whole = closest_of(search, first);
    bool blames_gap = whole.finding.clause == CLAUSE_CPUS && !whole.finding.node->sizing.total.cpus;
    if (search->outlook != OUTLOOK_KNOWN && !blames_gap)
        return whole;
    struct search as_written = { search->trials, OUTLOOK_AS_WRITTEN, search->arena };
    struct conflict other = closest_of(&as_written, first);
    if (other.finding.clause)
        *search = as_written;
    return other.finding.clause ? other : whole;
}

size_t conflict_find(struct trials *trials, const struct demand *way, enum outlook outlook,
                     struct conflict conflicts[CONFLICTS_MAX], struct arena *arena)
{
    struct search search = { trials, outlook, arena };
    struct conflict *first = &conflicts[0];
    *first = most_telling(&search, way - way->features.alternative);
    if (!way->partition || way->bar)
        return 1;
    Resources request = *way->request;
    request.partition = (char *)way->partition_name;
    knobs_clear(&request, KNOB_BIT(KNOB_PREFER));
    struct conflict rest = judge(&search, &request, knobs_asking(way) & ~KNOB_BIT(KNOB_PREFER));
    if (!rest.finding.clause || judge_without(&search, &rest, rest.knobs).finding.clause)
        return 1;
    size_t count = 0;
    for (; count < CONFLICTS_MAX && is_telling(&rest) && (rest.knobs || !count); count++) {
        conflicts[count] = rest;
        reduce(&search, &conflicts[count], true);
        reduce(&search, &conflicts[count], false);
        rest = judge_without(&search, &rest, conflicts[count].knobs);
    }
    return count ? count : 1;
}
