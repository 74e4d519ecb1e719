/* table.h - a set of items, found by hash. It takes under 20 bytes for each, where uthash takes over 60. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as {0}. The items stay the caller's. */
struct table {
    void **items;
    uint32_t *hashes;
    size_t count, capacity;
};

void table_clear(struct table *table);
/* `seed` is any further part of the key. */
uint32_t table_hash(const void *bytes, size_t length, uint32_t seed);
/* An item of that hash for which `has_key` holds, or NULL. */
void *table_find(const struct table *table, uint32_t hash, bool (*has_key)(const void *item, const void *key),
                 const void *key);
void table_add(struct table *table, uint32_t hash, void *item);
/* It must be there, under that hash. */
void table_remove(struct table *table, uint32_t hash, const void *item);
