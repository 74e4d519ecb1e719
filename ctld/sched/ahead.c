/* ahead.c - looks at shapes first, and only then at the jobs of those that compete. */
#include "ctld/sched/ahead.h"

#include "ctld/model/array.h"
#include "ctld/model/het.h"
#include "ctld/sched/line.h"

static bool precedes(const struct job *a, const struct job *b)
{
    uint32_t one = a->shape->top_tier, other = b->shape->top_tier;
    return one != other ? one > other : job_precedes(a, b);
}

static void add(struct ahead *ahead, const struct job *job)
{
    size_t place = ahead->listed;
    for (; place && precedes(job, ahead->first[place - 1]); place--)
        if (place < AHEAD_MAX_LISTED)
            ahead->first[place] = ahead->first[place - 1];
    if (place < AHEAD_MAX_LISTED)
        ahead->first[place] = job;
    ahead->listed += ahead->listed < AHEAD_MAX_LISTED;
    ahead->count += array_element_count(job);
}

static bool competes(struct line *line, const struct shape *shape)
{
    struct party party;
    het_party(line->cluster, shape, &party);
    for (size_t i = 0; i < party.count && shape->standing.wait <= WAIT_LICENSES; i++)
        if (line_competes(line, party.shapes[i]))
            return true;
    return false;
}

struct ahead ahead_find(const struct cluster *cluster, const struct job *job)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct line line = line_begin(cluster, 0, &arena);
    struct ahead ahead = { 0 };
    line_claim_all(&line, job);
    job = het_leader(cluster, job);
    for (struct shape *shape = cluster->queued_shapes; shape; shape = shape->next) {
        if (!precedes(shape_first(shape), job) || !competes(&line, shape))
            continue;
        for (size_t i = 0; i < shape->queue.count; i++) {
            const struct job *other = CONTAINER_OF(shape->queue.items[i], struct job, place_in_queue);
            if (precedes(other, job))
                add(&ahead, other);
        }
    }
    return ahead;
}
