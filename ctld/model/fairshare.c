/* fairshare.c - use is integrated whenever its rate changes, so nothing has to run on a tick. */
#include "ctld/model/fairshare.h"

#include "common/base/units.h"

#include <math.h>
#include <sys/param.h>

static double cpu_seconds_of(const struct cluster *cluster, const Consumption *past)
{
    if (!past)
        return 0;
    uint32_t half_life = cluster->config->half_life_minutes;
    double seconds = (double)MAX(cluster->now.wall_ms - past->at_ms, 0) / 1000;
    if (!half_life || half_life == MINUTES_UNLIMITED)
        return past->cpu_seconds + (double)past->cpus * seconds;
    double lifetime = half_life * 60.0 / M_LN2, lost = -expm1(-seconds / lifetime);
    return past->cpu_seconds * (1 - lost) + (double)past->cpus * lifetime * lost;
}

void fairshare_count(struct cluster *cluster, struct rule *association, int64_t cpus)
{
    AssociationRecord *record = association->record->association;
    if (!record->consumption)
        record->consumption = message_new(&consumption__descriptor, &association->memory);
    record->consumption->cpu_seconds = cpu_seconds_of(cluster, record->consumption);
    record->consumption->at_ms = cluster->now.wall_ms;
    record->consumption->cpus = (uint64_t)MAX((int64_t)record->consumption->cpus + cpus, 0);
    rules_changed(cluster, association);
}

void fairshare_restart(struct cluster *cluster)
{
    for (struct rule *rule = cluster->rules; rule; rule = rule->hh.next) {
        const Consumption *past = rule->record->association ? rule->record->association->consumption : NULL;
        if (past && past->cpus)
            fairshare_count(cluster, rule, -(int64_t)past->cpus);
    }
}

static double part(double own, double all)
{
    return all > 0 ? own / all : 0;
}

static double level_of(const struct rule *rule)
{
    return rule->fair.shares > 0 && rule->fair.usage <= 0 ? INFINITY : part(rule->fair.shares, rule->fair.usage);
}

static int compare_levels(const void *left, const void *right)
{
    double a = level_of(*(struct rule *const *)left), b = level_of(*(struct rule *const *)right);
    return (a < b) - (a > b);
}

/* Returns the number of users. */
static size_t add_up(const struct cluster *cluster)
{
    size_t users = 0;
    for (struct rule *rule = cluster->rules; rule; rule = rule->hh.next)
        rule->fair.cpu_seconds = 0;
    for (struct rule *rule = cluster->rules; rule; rule = rule->hh.next) {
        double own = rule->uid == NO_USER ? 0 : cpu_seconds_of(cluster, rule->record->association->consumption);
        users += rule->uid != NO_USER;
        for (struct rule *above = rule; above && own > 0; above = above->parent)
            above->fair.cpu_seconds += own;
    }
    for (struct rule *rule = cluster->rules; rule; rule = rule->hh.next) {
        double shares = 0;
        for (const struct rule *child = rule->children; child; child = child->sibling)
            shares += child->record->association->shares;
        for (struct rule *child = rule->children; child; child = child->sibling) {
            child->fair.shares = part(child->record->association->shares, shares);
            child->fair.usage = part(child->fair.cpu_seconds, rule->fair.cpu_seconds);
        }
    }
    return users;
}

/* Associations that are level with each other, and are yet to be ranked. */
struct tie {
    struct rule **members;
    size_t count;
};

/* Pushes their children as ties, the most deserving last. So accounts that are level are ranked as one. */
static void push_children(struct tie tie, struct tie **stack, size_t *depth, struct rule ***unused)
{
    struct rule **children = *unused;
    for (size_t i = 0; i < tie.count; i++)
        for (struct rule *child = tie.members[i]->children; child; child = child->sibling)
            *(*unused)++ = child;
    size_t count = (size_t)(*unused - children);
    qsort(children, count, sizeof(struct rule *), compare_levels);
    for (size_t end = count, first; end; end = first) {
        for (first = end - 1; first && !compare_levels(&children[first - 1], &children[first]);)
            first--;
        ARRAY_PUSH(*stack, *depth, ((struct tie){ children + first, end - first }));
    }
}

void fairshare_rank(const struct cluster *cluster)
{
    size_t users = add_up(cluster), rank = users, ranked = 0, depth = 0;
    AUTO_FREE struct rule **all = xcalloc(HASH_COUNT(cluster->rules), sizeof(struct rule *));
    AUTO_FREE struct tie *stack = NULL;
    struct rule **unused = all + 1;
    all[0] = rules_association(cluster, RULES_ROOT, NO_USER);
    ARRAY_PUSH(stack, depth, ((struct tie){ all, 1 }));
    while (depth) {
        struct tie tie = stack[--depth];
        double factor = part((double)rank, (double)users);
        for (size_t i = 0; i < tie.count; i++) {
            tie.members[i]->fair.factor = factor;
            ranked += tie.members[i]->uid != NO_USER;
        }
        /* A user that is level with an account shares the rank of that account's first. */
        size_t depth_before = depth;
        push_children(tie, &stack, &depth, &unused);
        rank = depth == depth_before ? users - ranked : rank;
    }
}
