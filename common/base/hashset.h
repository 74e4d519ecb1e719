/* hashset.h - a set of items, found by hash. It takes under 20 bytes for each, where uthash takes over 60. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as {0}. The items stay the caller's. */
struct hashset {
    void **items;
    uint32_t *hashes;
    size_t count, capacity;
};

void hashset_clear(struct hashset *set);
/* `seed` is any further part of the key. */
uint32_t hashset_hash(const void *bytes, size_t length, uint32_t seed);
/* An item of that hash for which `has_key` holds, or NULL. */
void *hashset_find(const struct hashset *set, uint32_t hash, bool (*has_key)(const void *item, const void *key),
                   const void *key);
void hashset_add(struct hashset *set, uint32_t hash, void *item);
/* It must be there, under that hash. */
void hashset_remove(struct hashset *set, uint32_t hash, const void *item);
