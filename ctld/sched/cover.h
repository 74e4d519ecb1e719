/* cover.h - the fewest items, out of several kinds, whose worth reaches a goal in each of several measures. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct cover_kind {
    const uint32_t *worth; /* of one item, in each measure */
    uint64_t available;
    uint64_t taken; /* the answer */
};

struct cover {
    const int64_t *goals; /* all kinds together reach them */
    size_t measure_count;
    struct cover_kind *kinds;
    size_t kind_count;
    uint64_t fewest, most; /* it is known that fewer will not do; more are not allowed */
    int64_t budget;        /* in comparisons */
    int64_t *spent;        /* unless NULL, counts them */
};

enum cover_result { COVER_FOUND, COVER_IMPOSSIBLE, COVER_UNSETTLED };

/* The same problem has the same answer. If the budget runs out, what was found may not be the fewest. */
enum cover_result cover_solve(const struct cover *cover);
