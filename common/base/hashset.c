/* hashset.c - open addressing. The hashes are kept apart, so that probing and growing touch no item. */
#include "common/base/hashset.h"

#include "common/base/alloc.h"

#include <stdlib.h>
#include <uthash.h>

enum { FIRST_CAPACITY = 16, FULLEST_PERCENT = 85 };

void hashset_clear(struct hashset *set)
{
    free(set->items);
    free(set->hashes);
    *set = (struct hashset){ 0 };
}

uint32_t hashset_hash(const void *bytes, size_t length, uint32_t seed)
{
    const uint32_t golden_ratio = 0x9e3779b9;
    unsigned hash;
    HASH_VALUE(bytes, length, hash);
    return (hash + seed * golden_ratio) | 1; /* 0 marks an empty slot */
}

static size_t home_of(const struct hashset *set, uint32_t hash)
{
    return (size_t)((uint64_t)hash * set->capacity >> 32);
}

static size_t after(const struct hashset *set, size_t slot)
{
    return slot + 1 < set->capacity ? slot + 1 : 0;
}

void *hashset_find(const struct hashset *set, uint32_t hash, bool (*has_key)(const void *item, const void *key),
                   const void *key)
{
    for (size_t slot = home_of(set, hash); set->count && set->hashes[slot]; slot = after(set, slot))
        if (set->hashes[slot] == hash && has_key(set->items[slot], key))
            return set->items[slot];
    return NULL;
}

static void put(struct hashset *set, uint32_t hash, void *item)
{
    size_t slot = home_of(set, hash);
    while (set->hashes[slot])
        slot = after(set, slot);
    set->hashes[slot] = hash;
    set->items[slot] = item;
    set->count++;
}

static void grow(struct hashset *set)
{
    struct hashset old = *set;
    size_t capacity = old.capacity ? old.capacity + old.capacity / 2 : FIRST_CAPACITY;
    *set = (struct hashset){ xcalloc(capacity, sizeof(void *)), xcalloc(capacity, sizeof(uint32_t)), 0, capacity };
    for (size_t slot = 0; slot < old.capacity; slot++)
        if (old.hashes[slot])
            put(set, old.hashes[slot], old.items[slot]);
    hashset_clear(&old);
}

void hashset_add(struct hashset *set, uint32_t hash, void *item)
{
    if (set->count * 100 >= set->capacity * FULLEST_PERCENT)
        grow(set);
    put(set, hash, item);
}

static size_t distance(const struct hashset *set, size_t from, size_t to)
{
    return to >= from ? to - from : to + set->capacity - from;
}

/* Whatever would no longer be found behind the hole moves up into it. */
void hashset_remove(struct hashset *set, uint32_t hash, const void *item)
{
    size_t hole = home_of(set, hash);
    while (set->items[hole] != item)
        hole = after(set, hole);
    for (size_t slot = after(set, hole); set->hashes[slot]; slot = after(set, slot)) {
        if (distance(set, home_of(set, set->hashes[slot]), slot) < distance(set, hole, slot))
            continue;
        set->hashes[hole] = set->hashes[slot];
        set->items[hole] = set->items[slot];
        hole = slot;
    }
    set->hashes[hole] = 0;
    set->items[hole] = NULL;
    if (!--set->count)
        hashset_clear(set);
}
