/* shape.c - the table of shapes. */
#include "ctld/model/shape.h"

#include "ctld/model/job.h"

#include <utlist.h>

struct shape *shape_acquire(struct cluster *cluster, const Resources *request, const char *bars)
{
    AUTO_BYTES ProtobufCBinaryData packed = message_pack(request);
    AUTO_TEXT struct text key = { 0 };
    text_add_bytes(&key, packed.data, packed.len);
    text_add_bytes(&key, "", 1); /* no field has that tag */
    text_add(&key, bars);
    struct shape *shape;
    HASH_FIND(hh, cluster->shapes, key.data, key.length, shape);
    if (!shape) {
        shape = xcalloc(1, sizeof *shape);
        shape->packed = (ProtobufCBinaryData){ packed.len, arena_memdup(&shape->memory, key.data, key.length + 1) };
        shape->bars = (const char *)shape->packed.data + packed.len + 1;
        shape->request = message_copy(request, &shape->memory);
        shape_compile(cluster, shape);
        HASH_ADD_KEYPTR(hh, cluster->shapes, shape->packed.data, key.length, shape);
    }
    return shape_retain(shape);
}

struct shape *shape_retain(const struct shape *shape)
{
    ((struct shape *)shape)->references++;
    return (struct shape *)shape;
}

void shape_release(struct cluster *cluster, struct shape *shape)
{
    if (--shape->references)
        return;
    HASH_DEL(cluster->shapes, shape);
    arena_clear(&shape->way_memory);
    heap_clear(&shape->queue);
    free(shape->memo.lines);
    arena_clear(&shape->memory);
    free(shape);
}

void shape_compile(struct cluster *cluster, struct shape *shape)
{
    arena_clear(&shape->way_memory);
    free(TAKE(shape->memo.lines));
    shape->ways = demand_compile(cluster, shape->request, &shape->way_count, &shape->way_memory);
    shape->way_verdicts = arena_alloc(&shape->way_memory, shape->way_count, sizeof *shape->way_verdicts);
    for (size_t i = 0; shape->bars[i]; i++)
        shape->ways[i].bar = (enum bar)(shape->bars[i] - '0');
}

const struct demand *shape_usual_way(const struct shape *shape)
{
    size_t best = shape->way_count - 1;
    for (size_t i = best; i-- && !shape->ways[i].is_preferred;)
        if (shape->way_verdicts[i] <= shape->way_verdicts[best])
            best = i;
    return &shape->ways[best];
}

bool shape_may_be_infeasible(const struct shape *shape)
{
    for (size_t i = 0; i < shape->way_count; i++)
        if (shape->ways[i].partition && !shape->ways[i].bar && shape->ways[i].partition->config->admit_infeasible)
            return true;
    return false;
}

void shape_set_queued(struct cluster *cluster, struct job *job, bool is_queued)
{
    struct shape *shape = job->shape;
    const struct job *first = shape_first(shape);
    struct heap_item first_place = first ? first->place_in_queue : (struct heap_item){ 0 },
                     place = job_place_in_line(job);
    job->place_in_queue.rank = place.rank;
    if (is_queued)
        heap_set(&shape->queue, &job->place_in_queue, place.key);
    else
        heap_remove(&shape->queue, &job->place_in_queue);
    if (shape_first(shape) == first &&
        (!first || (first->place_in_queue.key == first_place.key && first->place_in_queue.rank == first_place.rank)))
        return;
    if (!first)
        DL_APPEND(cluster->queued_shapes, shape);
    else if (!shape->queue.count)
        DL_DELETE(cluster->queued_shapes, shape);
    cluster->needs_pass = true;
}

struct job *shape_first(const struct shape *shape)
{
    struct heap_item *first = heap_first(&shape->queue);
    return first ? CONTAINER_OF(first, struct job, place_in_queue) : NULL;
}
