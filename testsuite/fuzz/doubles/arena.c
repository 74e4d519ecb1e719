/* arena.c - a block for each allocation. In the real arena they are neighbours, and ASan cannot see one overrun. */
#include "common/base/arena.h"

#include <stdlib.h>
#include <string.h>

struct arena_block {
    struct arena_block *next;
    void *bytes;
};

void arena_clear(struct arena *arena)
{
    while (arena->blocks) {
        AUTO_FREE struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block->bytes);
    }
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    arena->blocks = xmemdup(&(struct arena_block){ arena->blocks, xcalloc(count, size) }, sizeof *arena->blocks);
    return arena->blocks->bytes;
}

void *arena_memdup(struct arena *arena, const void *data, size_t size)
{
    return memcpy(arena_alloc(arena, 1, size), size ? data : "", size);
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_memdup(arena, text, strlen(text) + 1) : NULL;
}

char *arena_take(struct arena *arena, char *text)
{
    AUTO_FREE char *original = text;
    return arena_strdup(arena, original);
}

void arena_adopt(struct arena *arena, struct arena *from)
{
    while (from->blocks) {
        struct arena_block *block = from->blocks;
        from->blocks = block->next;
        block->next = arena->blocks;
        arena->blocks = block;
    }
}
