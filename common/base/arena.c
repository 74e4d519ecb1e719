/* arena.c - a chain of blocks, each twice the size of the one before. */
#include "common/base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { FIRST_BLOCK_BYTES = 512, LARGEST_BLOCK_BYTES = 1 << 16 };

struct arena_block {
    struct arena_block *next;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

void arena_clear(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    if (size && count > SIZE_MAX / 2 / size)
        abort();
    size_t bytes = roundup(count * size, alignof(max_align_t));
    struct arena_block *block = arena->blocks;
    if (!block || block->size - block->used < bytes) {
        size_t usual = block ? MIN(block->size * 2, LARGEST_BLOCK_BYTES) : FIRST_BLOCK_BYTES;
        block = xcalloc(1, sizeof *block + MAX(usual, bytes));
        block->size = MAX(usual, bytes);
        block->next = arena->blocks;
        arena->blocks = block;
    }
    block->used += bytes;
    return block->bytes + block->used - bytes;
}

void *arena_memdup(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, 1, size);
    return size ? memcpy(copy, data, size) : copy;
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
    struct arena_block **end = &from->blocks;
    while (*end)
        end = &(*end)->next;
    *end = arena->blocks;
    arena->blocks = TAKE(from->blocks);
}
