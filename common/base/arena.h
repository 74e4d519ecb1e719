/* arena.h - many small allocations that end together, such as the parts of one message. */
#pragma once

#include "common/base/alloc.h"

/* Starts as {0}. */
struct arena {
    struct arena_block *blocks;
};

#define AUTO_ARENA __attribute__((cleanup(arena_clear)))
void arena_clear(struct arena *arena);

/* Zeroed, and aligned for any type. */
NEVER_NULL void *arena_alloc(struct arena *arena, size_t count, size_t size);
NEVER_NULL void *arena_memdup(struct arena *arena, const void *data, size_t size);
/* The copy of NULL is NULL. */
char *arena_strdup(struct arena *arena, const char *text);
/* The same, and frees the original. */
char *arena_take(struct arena *arena, char *text);
/* Moves everything in `from` to `arena`. Addresses stay valid. */
void arena_adopt(struct arena *arena, struct arena *from);
