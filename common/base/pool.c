/* pool.c - a list of unused objects over an arena. AddressSanitizer still sees a use of one. */
#include "common/base/pool.h"

#include <sanitizer/asan_interface.h>
#include <string.h>

void pool_clear(struct pool *pool)
{
    arena_clear(&pool->memory);
    pool->unused = NULL;
}

void *pool_take(struct pool *pool, size_t size)
{
    void **object = pool->unused;
    if (!object)
        return arena_alloc(&pool->memory, 1, size);
    ASAN_UNPOISON_MEMORY_REGION(object, size);
    pool->unused = *object;
    return memset(object, 0, size);
}

void pool_give_back(struct pool *pool, void *object, size_t size)
{
    *(void **)object = pool->unused;
    pool->unused = object;
    ASAN_POISON_MEMORY_REGION(object, size);
}
