/*
 * pass.c - one pass over the queue.
 *
 * Only the first job of a shape is tried: if it cannot start, neither can the others. A job that waits for busy nodes
 * claims those that it could use, so that smaller jobs behind it cannot starve it, while jobs that go elsewhere pass.
 * A job that waits for nodes that are out of service claims nothing.
 */
#include "ctld/sched/pass.h"

#include "ctld/model/class.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/sched/place.h"
#include "ctld/sched/verdict.h"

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
    return fit_is_enough(demand, tally);
}

static enum wait wait_in_line(const struct cluster *cluster, const struct demand *demand, struct claims *claims)
{
    if (verdict_survey(cluster, demand, OUTLOOK_IN_SERVICE).clause)
        return WAIT_UNAVAILABLE;
    bool is_behind;
    if (named_nodes_suffice(demand))
        is_behind = claim_nodes(demand, demand->required, demand->required_count, claims);
    else if (demand->excluded_count)
        is_behind = claim_nodes(demand, demand->partition->nodes, demand->partition->node_count, claims);
    else
        is_behind = claim_classes(cluster, demand, claims);
    return is_behind ? WAIT_PRIORITY : WAIT_BUSY;
}

static bool start_first(struct cluster *cluster, struct shape *shape, struct claims *claims)
{
    const struct demand *demand = &shape->demand;
    enum partition_state state = demand->partition->config->state;
    if (state == PARTITION_DOWN || state == PARTITION_INACTIVE) {
        shape->wait = state == PARTITION_DOWN ? WAIT_PARTITION_DOWN : WAIT_PARTITION_INACTIVE;
        return false;
    }
    size_t count = 0;
    struct share *shares = any_class_is_open(cluster, demand, claims) ? place(cluster, demand, claims, &count) : NULL;
    if (shares)
        job_start(cluster, shape_first(shape), shares, count);
    else
        shape->wait = wait_in_line(cluster, demand, claims);
    return shares;
}

static void take_turn(struct heap *turns, struct shape *shape)
{
    if (shape->queue.count)
        heap_set(turns, &shape->turn, heap_first(&shape->queue)->key);
}

void pass_run(struct cluster *cluster)
{
    AUTO_FREE bool *nodes = xcalloc(cluster->config->node_count, sizeof *nodes);
    AUTO_FREE bool *classes = xcalloc(cluster->class_count, sizeof *classes);
    AUTO_HEAP struct heap turns = { 0 };
    struct claims claims = { nodes, classes };
    for (struct shape *shape = cluster->queued_shapes; shape; shape = shape->next)
        take_turn(&turns, shape);
    for (struct heap_item *turn; (turn = heap_first(&turns));) {
        struct shape *shape = CONTAINER_OF(turn, struct shape, turn);
        heap_remove(&turns, turn);
        if (start_first(cluster, shape, &claims))
            take_turn(&turns, shape);
    }
    cluster->needs_pass = false;
}
