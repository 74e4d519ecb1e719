/* pool.h - very many objects of one size that come and go singly. They lie side by side, where malloc() would leave
 * them among the holes of short-lived buffers. */
#pragma once

#include "common/base/arena.h"

/* Starts as {0}. It keeps what it is given back, until it is cleared. */
struct pool {
    struct arena memory;
    void *unused; /* each points to the next */
};

void pool_clear(struct pool *pool);
/* Zeroed. The size is the same in every call on a pool, and no less than a pointer's. */
NEVER_NULL void *pool_take(struct pool *pool, size_t size);
void pool_give_back(struct pool *pool, void *object, size_t size);
