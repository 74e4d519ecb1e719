/* shape.c - the table of shapes. */
#include "ctld/model/shape.h"

#include "ctld/model/job.h"
#include "ctld/model/plan.h"
#include "ctld/model/rules.h"

#include <utlist.h>

static struct text key_of(ProtobufCBinaryData packed, const char *bars, uint32_t uid, uint32_t component)
{
    struct text key = { 0 };
    text_add_bytes(&key, packed.data, packed.len);
    text_add_bytes(&key, "", 1); /* no field has that tag */
    text_add_bytes(&key, bars, strlen(bars) + 1);
    text_add_bytes(&key, &uid, sizeof uid);
    text_add_bytes(&key, &component, sizeof component);
    return key;
}

static struct shape *acquire(struct cluster *cluster, const Resources *request, const char *bars, uint32_t uid,
                             uint32_t component)
{
    AUTO_BYTES ProtobufCBinaryData packed = message_pack(request);
    AUTO_TEXT struct text key = key_of(packed, bars, uid, component);
    struct shape *shape;
    HASH_FIND(hh, cluster->shapes, key.data, key.length, shape);
    if (!shape) {
        shape = xcalloc(1, sizeof *shape);
        shape->packed = (ProtobufCBinaryData){ packed.len, arena_memdup(&shape->memory, key.data, key.length + 1) };
        shape->bars = (const char *)shape->packed.data + packed.len + 1;
        shape->uid = uid;
        shape->component = component;
        shape->request = message_copy(request, &shape->memory);
        shape_compile(cluster, shape);
        HASH_ADD_KEYPTR(hh, cluster->shapes, shape->packed.data, key.length, shape);
    }
    return shape_retain(shape);
}

struct shape *shape_acquire(struct cluster *cluster, const Resources *request, const char *bars, uint32_t uid)
{
    return acquire(cluster, request, bars, uid, 0);
}

struct shape *shape_acquire_packed(struct cluster *cluster, ProtobufCBinaryData packed)
{
    AUTO_TEXT struct text key = key_of(packed, "", NO_USER, 0);
    struct shape *shape;
    HASH_FIND(hh, cluster->shapes, key.data, key.length, shape);
    if (shape)
        return shape_retain(shape);
    AUTO_ARENA struct arena arena = { 0 };
    const Resources *request = message_unpack(&resources__descriptor, packed, &arena);
    return request ? shape_acquire(cluster, request, "", NO_USER) : NULL;
}

struct shape *shape_acquire_own(struct cluster *cluster, const struct shape *like, uint32_t component)
{
    return acquire(cluster, like->request, like->bars, like->uid, component);
}

struct shape *shape_retain(const struct shape *shape)
{
    ((struct shape *)shape)->references++;
    return (struct shape *)shape;
}

static void forget_ways(struct cluster *cluster, struct shape *shape)
{
    plan_drop_from(cluster, shape, 0);
    for (size_t i = 0; i < shape->way_count; i++)
        free(shape->prospects[i].class_fits);
    arena_clear(&shape->way_memory);
    free(shape->memo.lines);
    shape->memo = (struct memo){ 0 };
    shape->standing = (struct standing){ 0 };
    shape->dearth = (struct dearth){ 0 };
    shape->failed_place = shape->checked_node_changes = 0;
}

void shape_release(struct cluster *cluster, struct shape *shape)
{
    if (--shape->references)
        return;
    HASH_DEL(cluster->shapes, shape);
    forget_ways(cluster, shape);
    heap_clear(&shape->queue);
    variant_release(shape->usual_setup);
    arena_clear(&shape->memory);
    free(shape);
}

void shape_compile(struct cluster *cluster, struct shape *shape)
{
    forget_ways(cluster, shape);
    shape->ways = demand_compile(cluster, shape->request, shape->uid, &shape->way_count, &shape->way_memory);
    shape->prospects = arena_alloc(&shape->way_memory, shape->way_count, sizeof *shape->prospects);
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

enum verdict shape_own_verdict(const struct shape *shape)
{
    enum verdict best = VERDICT_NEVER;
    for (size_t i = 0; i < shape->way_count; i++)
        best = shape->way_verdicts[i] < best ? shape->way_verdicts[i] : best;
    return best;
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
    bool was_queued = job->place_in_queue.position;
    cluster->supplying.is_stale |= is_queued || was_queued;
    if (is_queued && was_queued && job->place_in_queue.key == place.key && job->place_in_queue.rank == place.rank)
        return;
    job->place_in_queue.rank = place.rank;
    if (is_queued)
        heap_set(&shape->queue, &job->place_in_queue, place.key);
    else
        heap_remove(&shape->queue, &job->place_in_queue);
    /* The plan that is left over would keep other jobs out for nothing. */
    if (!shape->queue.count)
        plan_drop_from(cluster, shape, 0);
    cluster->needs_pass |= shape->plan_count && was_queued && !is_queued;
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
