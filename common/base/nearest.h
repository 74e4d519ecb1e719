/* nearest.h - the name that a mistyped word was most likely meant to be. Letter case does not count. */
#pragma once

#include <stddef.h>

/* Starts as { word }. It borrows the word and the names. */
struct nearest {
    const char *word;
    const char *name; /* the best so far, and the first among equals; NULL before any was offered */
    size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *name);
