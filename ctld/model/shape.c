/* shape.c - the table of shapes. */
#include "ctld/model/shape.h"

#include "ctld/model/job.h"

#include <utlist.h>

struct shape *shape_acquire(struct cluster *cluster, const Resources *request)
{
    AUTO_BYTES ProtobufCBinaryData key = message_pack(request);
    struct shape *shape;
    HASH_FIND(hh, cluster->shapes, key.data, key.len, shape);
    if (!shape) {
        shape = xcalloc(1, sizeof *shape);
        shape->key = bytes_copy(key);
        demand_compile(&shape->demand, cluster, message_copy(request, &shape->memory));
        HASH_ADD_KEYPTR(hh, cluster->shapes, shape->key.data, shape->key.len, shape);
    }
    shape->references++;
    return shape;
}

void shape_release(struct cluster *cluster, struct shape *shape)
{
    if (--shape->references)
        return;
    HASH_DEL(cluster->shapes, shape);
    demand_clear(&shape->demand);
    heap_clear(&shape->queue);
    arena_clear(&shape->memory);
    bytes_clear(&shape->key);
    free(shape);
}

void shape_compile(struct cluster *cluster, struct shape *shape)
{
    const Resources *request = shape->demand.request;
    demand_clear(&shape->demand);
    demand_compile(&shape->demand, cluster, request);
}

void shape_set_queued(struct cluster *cluster, struct job *job, bool is_queued)
{
    struct shape *shape = job->shape;
    const struct job *first = shape_first(shape);
    if (is_queued)
        heap_set(&shape->queue, &job->place_in_queue, -(int64_t)job_priority(job));
    else
        heap_remove(&shape->queue, &job->place_in_queue);
    if (shape_first(shape) == first)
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
