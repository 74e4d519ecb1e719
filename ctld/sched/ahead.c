/* ahead.c - looks at shapes first, and only then at the jobs of those that compete. */
#include "ctld/sched/ahead.h"

#include "ctld/model/array.h"
#include "ctld/sched/line.h"

enum { MAX_REMOVES = 4 }; /* at which one job may still be found to hold up another */

static int compare_places(const void *left, const void *right)
{
    const struct rival *a = left, *b = right;
    return job_precedes(a->job, b->job) ? -1 : job_precedes(b->job, a->job);
}

/* The first job of each shape that has one before `job`, in order. */
static struct rival *list_firsts(const struct cluster *cluster, const struct job *job, size_t *count)
{
    struct rival *firsts = NULL;
    *count = 0;
    for (const struct shape *shape = cluster->queued_shapes; shape; shape = shape->next)
        if (job_precedes(shape_first(shape), job))
            ARRAY_PUSH(firsts, *count, (struct rival){ shape_first(shape) });
    if (firsts)
        qsort(firsts, *count, sizeof *firsts, compare_places);
    return firsts;
}

struct waiter ahead_imagine(const struct cluster *cluster, const struct job *job)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct claims claims = line_claims(cluster, &arena);
    size_t count;
    AUTO_FREE struct rival *firsts = list_firsts(cluster, job, &count);
    for (size_t i = 0; i < count; i++)
        line_wait(cluster, firsts[i].job, &claims);
    struct placement placement = line_try(cluster, job->shape, &claims);
    struct waiter waiter = { job, .would_start = placement.shares };
    if (!waiter.would_start)
        waiter.standing = line_wait(cluster, job, &claims);
    line_forget(&placement);
    return waiter;
}

/* Moves those that compete to the front, and returns their count. */
static size_t pick_competitors(const struct cluster *cluster, const struct job *job, struct rival *firsts, size_t count)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct claims claims = line_claims(cluster, &arena);
    size_t picked = 0, claimed = 0;
    line_claim_all(cluster, job, &claims);
    for (int remove = 0; remove < MAX_REMOVES && (!remove || claimed < picked); remove++) {
        for (; claimed < picked; claimed++)
            line_claim_all(cluster, firsts[claimed].job, &claims);
        for (size_t i = picked; i < count; i++) {
            const struct job *first = firsts[i].job;
            if (!line_competes(cluster, first->shape, &claims))
                continue;
            bool claims_nothing_yet = first->shape->standing.wait == WAIT_LICENSES && !job->shape->ways->licenses.count;
            firsts[i] = firsts[picked];
            firsts[picked] = (struct rival){ first, picked, !remove && !claims_nothing_yet };
            picked++;
        }
    }
    return picked;
}

/* Keeps the first of them, so that a line of a million is not sorted whole. Returns the last, if any had to go. */
static const struct job *trim(struct ahead *ahead)
{
    if (ahead->count)
        qsort(ahead->items, ahead->count, sizeof *ahead->items, compare_places);
    if (ahead->count <= AHEAD_MAX_LISTED)
        return NULL;
    ahead->is_complete = false;
    ahead->count = AHEAD_MAX_LISTED;
    return ahead->items[AHEAD_MAX_LISTED - 1].job;
}

struct ahead ahead_find(const struct cluster *cluster, const struct job *job, struct arena *arena)
{
    size_t count;
    AUTO_FREE struct rival *firsts = list_firsts(cluster, job, &count);
    struct ahead ahead = { .shape_count = pick_competitors(cluster, job, firsts, count), .is_complete = true };
    const struct job *bound = job;
    ahead.items = arena_alloc(arena, (size_t)2 * AHEAD_MAX_LISTED, sizeof *ahead.items);
    for (size_t shape = 0; shape < ahead.shape_count; shape++) {
        const struct heap *queue = &firsts[shape].job->shape->queue;
        for (size_t i = 0; i < queue->count; i++) {
            struct rival rival = firsts[shape];
            rival.job = CONTAINER_OF(queue->items[i], struct job, place_in_queue);
            if (rival.is_direct && job_precedes(rival.job, job))
                ahead.direct_count += array_element_count(rival.job);
            if (job_precedes(rival.job, bound))
                ahead.items[ahead.count++] = rival;
            if (ahead.count == (size_t)2 * AHEAD_MAX_LISTED)
                bound = trim(&ahead);
        }
    }
    trim(&ahead);
    return ahead;
}
