/* pass.c - one pass over the queue. Only the first job of a shape is tried: if it cannot start, neither can the rest.
 */
#include "ctld/sched/pass.h"

#include "ctld/model/array.h"
#include "ctld/model/lifecycle.h"
#include "ctld/sched/line.h"

/* Returns the job that has started, or NULL. */
static struct job *start_first(struct cluster *cluster, struct shape *shape, struct claims *claims)
{
    struct placement placement = line_try(cluster, shape, claims);
    if (!placement.shares) {
        shape->standing = line_wait(cluster, shape_first(shape), claims);
        return NULL;
    }
    struct job *job = array_split_first(cluster, shape_first(shape));
    job_start(cluster, job, placement.way, placement.shares, placement.count);
    return job;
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
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_HEAP struct heap turns = { 0 };
    struct claims claims = line_claims(cluster, &arena);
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
