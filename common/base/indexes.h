/* indexes.h - a set of array indexes, such as 1-100:3,200. Its cost follows its ranges, not its count. */
#pragma once

#include "common/base/error.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    INDEXES_LIMIT = 4000001,     /* every index is below this */
    INDEXES_MAX_BYTES = 1 << 20, /* of the lists in one request */
};
#define NO_INDEX UINT32_MAX

struct index_range {
    uint32_t first, last, step; /* `last` is a member */
};

/* Starts as {0}. The ranges ascend, and each ends before the next begins. */
struct indexes {
    struct index_range *ranges;
    uint32_t range_count, count;
};

#define AUTO_INDEXES __attribute__((cleanup(indexes_clear)))
void indexes_clear(struct indexes *set);

/* "1-7:3,20", in any order and perhaps with repeats. Each index must be below `limit`. */
int indexes_parse(const char *text, uint32_t limit, struct indexes *set, struct error *err);
NEVER_NULL char *indexes_format(const struct indexes *set);

/* Adds a range that lies above all of the set. */
void indexes_append(struct indexes *set, struct index_range range);
void indexes_add(struct indexes *set, const struct indexes *more);
void indexes_remove(struct indexes *set, const struct indexes *unwanted);
/* These return a new set. */
struct indexes indexes_of_one(uint32_t index);
struct indexes indexes_copy(const struct indexes *set);
struct indexes indexes_common(const struct indexes *a, const struct indexes *b);

bool indexes_contain(const struct indexes *set, uint32_t index);
/* For a set that is not empty. The step is 1 unless it is the same throughout. */
struct index_range indexes_span(const struct indexes *set);
