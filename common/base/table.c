/* table.c - open addressing. The hashes are kept apart, so that probing and growing touch no item. */
#include "common/base/table.h"

#include "common/base/alloc.h"

#include <stdlib.h>
#include <uthash.h>

enum { FIRST_CAPACITY = 16, FULLEST_PERCENT = 85 };

void table_clear(struct table *table)
{
    free(table->items);
    free(table->hashes);
    *table = (struct table){ 0 };
}

uint32_t table_hash(const void *bytes, size_t length, uint32_t seed)
{
    const uint32_t golden_ratio = 0x9e3779b9;
    unsigned hash;
    HASH_VALUE(bytes, length, hash);
    return (hash + seed * golden_ratio) | 1; /* 0 marks an empty slot */
}

static size_t home_of(const struct table *table, uint32_t hash)
{
    return (size_t)((uint64_t)hash * table->capacity >> 32);
}

static size_t after(const struct table *table, size_t slot)
{
    return slot + 1 < table->capacity ? slot + 1 : 0;
}

void *table_find(const struct table *table, uint32_t hash, bool (*has_key)(const void *item, const void *key),
                 const void *key)
{
    for (size_t slot = home_of(table, hash); table->count && table->hashes[slot]; slot = after(table, slot))
        if (table->hashes[slot] == hash && has_key(table->items[slot], key))
            return table->items[slot];
    return NULL;
}

static void put(struct table *table, uint32_t hash, void *item)
{
    size_t slot = home_of(table, hash);
    while (table->hashes[slot])
        slot = after(table, slot);
    table->hashes[slot] = hash;
    table->items[slot] = item;
    table->count++;
}

static void grow(struct table *table)
{
    struct table old = *table;
    size_t capacity = old.capacity ? old.capacity + old.capacity / 2 : FIRST_CAPACITY;
    *table = (struct table){ xcalloc(capacity, sizeof(void *)), xcalloc(capacity, sizeof(uint32_t)), 0, capacity };
    for (size_t slot = 0; slot < old.capacity; slot++)
        if (old.hashes[slot])
            put(table, old.hashes[slot], old.items[slot]);
    table_clear(&old);
}

void table_add(struct table *table, uint32_t hash, void *item)
{
    if (table->count * 100 >= table->capacity * FULLEST_PERCENT)
        grow(table);
    put(table, hash, item);
}

static size_t distance(const struct table *table, size_t from, size_t to)
{
    return to >= from ? to - from : to + table->capacity - from;
}

/* Whatever would no longer be found behind the hole moves up into it. */
void table_remove(struct table *table, uint32_t hash, const void *item)
{
    size_t hole = home_of(table, hash);
    while (table->items[hole] != item)
        hole = after(table, hole);
    for (size_t slot = after(table, hole); table->hashes[slot]; slot = after(table, slot)) {
        if (distance(table, home_of(table, table->hashes[slot]), slot) < distance(table, hole, slot))
            continue;
        table->hashes[hole] = table->hashes[slot];
        table->items[hole] = table->items[slot];
        hole = slot;
    }
    table->hashes[hole] = 0;
    table->items[hole] = NULL;
    if (!--table->count)
        table_clear(table);
}
