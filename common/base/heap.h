/* heap.h - a priority queue of items that live inside their owners. The smallest key comes first. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Both start as {0}. An item is in at most one heap. */
struct heap_item {
    int64_t key;
    uint32_t rank;     /* settles ties: its owner may set it before heap_set() */
    uint32_t position; /* one more than its index, or 0 outside a heap */
};

struct heap {
    struct heap_item **items;
    size_t count, capacity;
};

#define AUTO_HEAP __attribute__((cleanup(heap_clear)))
/* Forgets the items without touching them. */
void heap_clear(struct heap *heap);
/* Adds the item, or moves it if it is already there. */
void heap_set(struct heap *heap, struct heap_item *item, int64_t key);
/* Does nothing to an item that is in no heap. */
void heap_remove(struct heap *heap, struct heap_item *item);
/* NULL if the heap is empty. */
struct heap_item *heap_first(const struct heap *heap);
bool heap_precedes(const struct heap_item *a, const struct heap_item *b);
