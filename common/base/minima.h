/* minima.h - a row of numbers, in which the next that is small enough is found in O(log n). */
#pragma once

#include "common/base/arena.h"

#include <stdint.h>

struct minima {
    int64_t *tree;
    size_t leaves;
};

/* All start as INT64_MAX. It lives in `arena`. */
struct minima minima_create(size_t count, struct arena *arena);
void minima_set(struct minima *minima, size_t place, int64_t value);
/* The first place from `from` on whose number is at most `bound`, or SIZE_MAX. INT64_MAX is never found. */
size_t minima_next(const struct minima *minima, size_t from, int64_t bound);
