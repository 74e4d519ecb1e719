/* heap.c - a binary heap whose items know their place, so that any of them can leave in O(log n). */
#include "common/base/heap.h"

#include "common/base/alloc.h"

#include <stdlib.h>

void heap_clear(struct heap *heap)
{
    free(heap->items);
    *heap = (struct heap){ 0 };
}

bool heap_precedes(const struct heap_item *a, const struct heap_item *b)
{
    return a->key < b->key || (a->key == b->key && a->rank < b->rank);
}

static void put(struct heap *heap, size_t index, struct heap_item *item)
{
    heap->items[index] = item;
    item->position = (uint32_t)index + 1;
}

/* Moves `item` from the hole at `index` to where its key belongs. */
static void sift(struct heap *heap, size_t index, struct heap_item *item)
{
    for (; index && heap_precedes(item, heap->items[(index - 1) / 2]); index = (index - 1) / 2)
        put(heap, index, heap->items[(index - 1) / 2]);
    for (size_t child; (child = 2 * index + 1) < heap->count; index = child) {
        if (child + 1 < heap->count && heap_precedes(heap->items[child + 1], heap->items[child]))
            child++;
        if (!heap_precedes(heap->items[child], item))
            break;
        put(heap, index, heap->items[child]);
    }
    put(heap, index, item);
}

void heap_set(struct heap *heap, struct heap_item *item, int64_t key)
{
    if (!item->position) {
        if (heap->count == heap->capacity) {
            heap->capacity = heap->capacity ? heap->capacity * 2 : 4;
            heap->items = xreallocarray(heap->items, heap->capacity, sizeof *heap->items);
        }
        item->position = (uint32_t)++heap->count;
    }
    item->key = key;
    sift(heap, item->position - 1, item);
}

void heap_remove(struct heap *heap, struct heap_item *item)
{
    if (!item->position)
        return;
    struct heap_item *last = heap->items[--heap->count];
    if (last != item)
        sift(heap, item->position - 1, last);
    item->position = 0;
}

struct heap_item *heap_first(const struct heap *heap)
{
    return heap->count ? heap->items[0] : NULL;
}
