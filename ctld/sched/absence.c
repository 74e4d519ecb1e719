/* absence.c - one walk over the nodes, which sorts those that are missed into groups. */
#include "ctld/sched/absence.h"

#include "common/base/hostlist.h"
#include "ctld/model/power.h"
#include "ctld/sched/verdict.h"

#include <sys/param.h>

enum { MAX_NAMES_SHOWN = 64, MAX_GROUPS = 16 };

static bool is_missed_by(const struct demand *way, enum verdict verdict, enum absent kind, const struct node *node)
{
    if (kind == ABSENT_AWAY)
        return !node->in_service && verdict == VERDICT_FITS && verdict_tasks_on(way, node);
    if (node->is_overdue != (kind == ABSENT_OVERDUE) || !verdict_minds(way, node_open_aspects(node)))
        return false;
    return kind == ABSENT_OVERDUE || verdict != VERDICT_NEVER;
}

static bool is_missed(const struct shape *shape, enum absent kind, const struct node *node)
{
    for (size_t i = 0; i < shape->way_count; i++)
        if (is_missed_by(&shape->ways[i], shape->way_verdicts[i], kind, node) &&
            verdict_could_use(&shape->ways[i], node))
            return true;
    return false;
}

static void add_names(const struct strings *first, size_t count, struct text *out)
{
    AUTO_FREE char *list = hostlist_fold(first->items, first->count);
    text_add(out, list);
    if (count > first->count)
        text_printf(out, " and %zu more", count - first->count);
}

size_t absence_add_names(const struct cluster *cluster, const struct shape *shape, enum absent kind, struct text *out)
{
    AUTO_STRINGS struct strings names = { 0 };
    size_t count = 0;
    for (size_t i = 0; i < cluster->config->node_count; i++)
        if (is_missed(shape, kind, cluster->nodes[i]) && count++ < MAX_NAMES_SHOWN)
            strings_add(&names, cluster->nodes[i]->name);
    add_names(&names, count, out);
    return count;
}

/* Only a node that could change the answer is fitted. */
bool absence_is_first_start(const struct cluster *cluster, const struct shape *shape)
{
    bool is_any = false;
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        const struct node *node = cluster->nodes[i];
        bool is_unstarted = !node->report && !node->is_drained && !node->down && !node_is_cloud(cluster, node);
        if ((is_unstarted && is_any) || !is_missed(shape, ABSENT_AWAY, node))
            continue;
        if (!is_unstarted)
            return false;
        is_any = true;
    }
    return is_any;
}

/* All but its names and its count. The reason is the caller's to free. */
static Absence describe(const struct cluster *cluster, enum absent kind, const struct node *node)
{
    Absence absence = ABSENCE__INIT;
    int64_t until_ms = deadline_on_wall(cluster, node_awaited_until(cluster, node));
    if (kind != ABSENT_AWAY) {
        absence.state = kind == ABSENT_AWAITED ? "awaited" : "overdue";
        SET(&absence, since_ms, deadline_on_wall(cluster, node->awaited_since_ms));
        SET_UNLESS_0(&absence, until_ms, until_ms == NEVER_MS ? 0 : until_ms);
    } else if (node->down || node->is_drained || node_drains_itself(cluster, node)) {
        absence.state = node->down ? "down" : "drained";
        absence.reason = node_reason(cluster, node);
        SET_UNLESS_0(&absence, since_ms, node->reason ? node->reason_ms : 0);
    } else if (node->left_ms) {
        absence.state = "gone";
        SET(&absence, since_ms, node->left_ms);
    } else if (!power_allows_jobs(node)) {
        absence.state = power_is_coming(node) ? "powering up" : node->report ? "powering down" : "powered down";
    } else if (node->report) {
        absence.state = "not responding";
        SET(&absence, since_ms, deadline_on_wall(cluster, node->silent_since_ms));
    } else {
        absence.state = "yet to report";
        absence.reason = xstrdup("no agent has ever connected, and there is no limit on the wait for one");
    }
    return absence;
}

struct group {
    Absence absence;
    struct strings names;
};

/* The last place takes all for which there is no other. */
static struct group *group_for(struct group *groups, size_t *count, Absence own, struct arena *arena)
{
    for (struct group *each = groups; each < groups + *count; each++)
        if (same_string(each->absence.state, own.state) && same_string(each->absence.reason, own.reason))
            return each;
    if (*count == MAX_GROUPS)
        return &groups[MAX_GROUPS - 1];
    if (*count == MAX_GROUPS - 1) {
        own.state = "out of service";
        own.reason = NULL;
    }
    own.reason = arena_strdup(arena, own.reason);
    groups[*count] = (struct group){ own };
    return &groups[(*count)++];
}

Absence **absence_list(const struct cluster *cluster, const struct shape *shape, enum absent kind, size_t *count,
                       struct arena *arena)
{
    struct group groups[MAX_GROUPS];
    *count = 0;
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        if (!is_missed(shape, kind, cluster->nodes[i]))
            continue;
        Absence own = describe(cluster, kind, cluster->nodes[i]);
        struct group *group = group_for(groups, count, own, arena);
        group->absence.since_ms = MAX(group->absence.since_ms, own.since_ms); /* so that it holds for all */
        group->absence.until_ms = MAX(group->absence.until_ms, own.until_ms);
        if (group->absence.count++ < MAX_NAMES_SHOWN)
            strings_add(&group->names, cluster->nodes[i]->name);
        free(own.reason);
    }
    Absence **list = arena_alloc(arena, *count, sizeof(Absence *));
    for (size_t i = 0; i < *count; i++) {
        struct text names = { 0 };
        add_names(&groups[i].names, groups[i].absence.count, &names);
        groups[i].absence.nodes = arena_take(arena, text_take(&names));
        list[i] = arena_memdup(arena, &groups[i].absence, sizeof(Absence));
        strings_clear(&groups[i].names);
    }
    return list;
}
