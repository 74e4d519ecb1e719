/*
 * pass.c - one pass over the queue.
 *
 * Only the first job of a shape is tried: if it cannot start, neither can the others. A job that waits for busy nodes
 * claims those that it could use, so that smaller jobs behind it cannot starve it, while jobs that go elsewhere pass.
 * It claims its licences too. A job that waits for licences claims only those, and one that waits for nodes that are
 * out of service claims nothing.
 */
#include "ctld/sched/pass.h"

#include "ctld/model/array.h"
#include "ctld/model/census.h"
#include "ctld/model/class.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/sched/place.h"
#include "ctld/sched/verdict.h"

#include <sys/param.h>

/* Spares a walk over the nodes, in the usual case of a long queue behind one blocked job. */
static bool any_class_is_open(const struct cluster *cluster, const struct demand *demand, const struct claims *claims)
{
    for (size_t i = 0; i < cluster->class_count; i++)
        if (!claims->classes[i] && cluster->classes[i]->in_service_count &&
            verdict_tasks_on(demand, cluster->classes[i]->members))
            return true;
    return false;
}

/* These return whether a job ahead had already claimed any of the nodes. */
static bool claim_nodes(const struct demand *demand, struct node *const *nodes, size_t count, struct claims *claims)
{
    bool is_behind = false;
    for (size_t i = 0; i < count; i++) {
        if (nodes[i]->in_service && !demand_excludes(demand, nodes[i]) && verdict_tasks_on(demand, nodes[i])) {
            is_behind |= claims_cover(claims, nodes[i]);
            claims->nodes[nodes[i]->index] = true;
        }
    }
    return is_behind;
}

static bool claim_classes(const struct cluster *cluster, const struct demand *demand, struct claims *claims)
{
    bool is_behind = false;
    for (size_t i = 0; i < cluster->class_count; i++) {
        const struct node_class *class = cluster->classes[i];
        if (!class->in_service_count || !verdict_tasks_on(demand, class->members))
            continue;
        is_behind |= claims->classes[i];
        for (const struct node *node = class->members; node && !is_behind; node = node->next)
            is_behind = claims->nodes[node->index];
        claims->classes[i] = true;
    }
    return is_behind;
}

static bool named_nodes_suffice(const struct demand *demand)
{
    struct tally tally = { .nodes = demand->required_count };
    for (size_t i = 0; i < demand->required_count; i++)
        tally.tasks += verdict_tasks_on(demand, demand->required[i]);
    bool is_plain = !demand->needs.spread && !demand->features.group_count;
    return tally.nodes == demand->max_nodes ||
           (is_plain && tally.nodes >= demand->min_nodes && tally.tasks >= demand->tasks);
}

static enum wait wait_in_line(const struct cluster *cluster, const struct demand *demand, struct claims *claims)
{
    bool is_behind;
    if (named_nodes_suffice(demand))
        is_behind = claim_nodes(demand, demand->required, demand->required_count, claims);
    else if (demand->excluded_count)
        is_behind = claim_nodes(demand, demand->partition->nodes, demand->partition->node_count, claims);
    else
        is_behind = claim_classes(cluster, demand, claims);
    return is_behind ? WAIT_PRIORITY : WAIT_BUSY;
}

/* What keeps a way from being tried at all, or WAIT_BUSY. */
static enum wait bar_to(const struct demand *way)
{
    enum partition_state state = way->partition->config->state;
    if (state == PARTITION_DOWN || state == PARTITION_INACTIVE)
        return state == PARTITION_DOWN ? WAIT_PARTITION_DOWN : WAIT_PARTITION_INACTIVE;
    return WAIT_BUSY;
}

static bool has_licenses(const struct cluster *cluster, const struct demand *demand, const struct claims *claims)
{
    for (size_t i = 0; i < demand->licenses.count; i++) {
        ptrdiff_t license = census_license(cluster, demand->licenses.items[i].name);
        uint64_t taken = saturating_add(cluster->licenses_used[license], claims->licenses[license]);
        if (saturating_add(taken, demand->licenses.items[i].count) > cluster->config->license_list.items[license].count)
            return false;
    }
    return true;
}

static void claim_licenses(const struct cluster *cluster, const struct demand *demand, struct claims *claims)
{
    for (size_t i = 0; i < demand->licenses.count; i++) {
        uint64_t *claimed = &claims->licenses[census_license(cluster, demand->licenses.items[i].name)];
        *claimed = saturating_add(*claimed, demand->licenses.items[i].count);
    }
}

static enum wait claim_and_wait(const struct cluster *cluster, const struct shape *shape, bool is_licensed,
                                struct claims *claims)
{
    enum wait best = WAIT_PARTITION_INACTIVE;
    for (size_t i = 0; i < shape->way_count; i++) {
        const struct demand *way = &shape->ways[i];
        if (shape->way_verdicts[i] != VERDICT_FITS)
            continue;
        enum wait wait = bar_to(way);
        if (wait == WAIT_BUSY && verdict_survey(cluster, way, OUTLOOK_IN_SERVICE).clause)
            wait = WAIT_UNAVAILABLE;
        else if (wait == WAIT_BUSY)
            wait = is_licensed ? wait_in_line(cluster, way, claims) : WAIT_LICENSES;
        best = MIN(best, wait);
    }
    if (best < WAIT_UNAVAILABLE)
        claim_licenses(cluster, shape->ways, claims);
    return best;
}

/* Returns the job that has started, or NULL. */
static struct job *start_first(struct cluster *cluster, struct shape *shape, struct claims *claims)
{
    bool is_licensed = has_licenses(cluster, shape->ways, claims);
    for (size_t i = 0; is_licensed && i < shape->way_count; i++) {
        const struct demand *way = &shape->ways[i];
        if (shape->way_verdicts[i] != VERDICT_FITS || bar_to(way) != WAIT_BUSY ||
            !any_class_is_open(cluster, way, claims))
            continue;
        size_t count = 0;
        struct share *shares = place(cluster, way, claims, &count);
        if (shares) {
            struct job *job = array_split_first(cluster, shape_first(shape));
            job_start(cluster, job, way, shares, count);
            return job;
        }
    }
    shape->wait = claim_and_wait(cluster, shape, is_licensed, claims);
    return NULL;
}

static void take_turn(struct heap *turns, struct shape *shape)
{
    const struct heap_item *first = heap_first(&shape->queue);
    if (!first)
        return;
    shape->turn.rank = first->rank;
    heap_set(turns, &shape->turn, first->key);
}

void pass_run(struct cluster *cluster)
{
    AUTO_FREE bool *nodes = xcalloc(cluster->config->node_count, sizeof *nodes);
    AUTO_FREE bool *classes = xcalloc(cluster->class_count, sizeof *classes);
    AUTO_HEAP struct heap turns = { 0 };
    AUTO_FREE uint64_t *licenses = xcalloc(cluster->config->license_list.count, sizeof *licenses);
    struct claims claims = { nodes, classes, licenses };
    bool has_claims = false, is_stale = false;
    for (struct shape *shape = cluster->queued_shapes; shape; shape = shape->next)
        take_turn(&turns, shape);
    for (struct heap_item *turn; (turn = heap_first(&turns));) {
        struct shape *shape = CONTAINER_OF(turn, struct shape, turn);
        heap_remove(&turns, turn);
        /* An array that has reached its throttle may have left this queue since its turn was taken. */
        bool is_due = shape->queue.count && !heap_precedes(turn, heap_first(&shape->queue));
        const struct job *started = is_due ? start_first(cluster, shape, &claims) : NULL;
        if (started || !is_due)
            take_turn(&turns, shape);
        else
            has_claims = true;
        is_stale |= has_claims && started && array_holds_back(started); /* its other members may have made them */
    }
    cluster->needs_pass = is_stale;
}
