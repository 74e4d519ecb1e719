/* minima.c - a complete binary tree in an array, from index 1. Each parent has the lesser of its children. */
#include "common/base/minima.h"

#include <sys/param.h>

/* It is stored so, that zeroed memory stands for INT64_MAX, and pages that are never set are never touched. */
static int64_t flipped(int64_t value)
{
    return value ^ INT64_MAX;
}

struct minima minima_create(size_t count, struct arena *arena)
{
    size_t leaves = 1;
    while (leaves < count)
        leaves *= 2;
    return (struct minima){ arena_alloc(arena, 2 * leaves, sizeof(int64_t)), leaves };
}

void minima_set(struct minima *minima, size_t place, int64_t value)
{
    for (size_t at = minima->leaves + place; at && minima->tree[at] != flipped(value); at /= 2) {
        minima->tree[at] = flipped(value);
        value = MIN(value, flipped(minima->tree[at ^ 1]));
    }
}

size_t minima_next(const struct minima *minima, size_t from, int64_t bound)
{
    size_t at = minima->leaves + from;
    bound = MIN(bound, INT64_MAX - 1);
    if (from >= minima->leaves)
        return SIZE_MAX;
    while (flipped(minima->tree[at]) > bound) {
        while (at % 2)
            at /= 2;
        if (!at++)
            return SIZE_MAX;
    }
    while (at < minima->leaves)
        at = 2 * at + (flipped(minima->tree[2 * at]) > bound);
    return at - minima->leaves;
}
