/* suggest.h - the nearest requests that would be accepted, each checked with the real verdict. */
#pragma once

#include "ctld/model/cluster.h"

enum { SUGGESTIONS_MAX = 3 };

struct suggestion {
    Resources request;
    unsigned knobs; /* in which it differs */
};

/* The nearest first. */
struct suggestions {
    struct suggestion items[SUGGESTIONS_MAX];
    size_t count;
};

/* For a request that does not fit, as it was sent. `wishes` may be NULL. They live in `arena`. */
struct suggestions suggest(const struct cluster *cluster, const Resources *request, const Wishes *wishes,
                           struct owner owner, struct arena *arena);
/* Options that make the change when they follow those of the request. */
Suggestion **suggestions_describe(const struct suggestions *list, size_t *count, struct arena *arena);
/* Adds them as phrase_suggestions() has them, as far as there is room. */
void suggestions_add_to_error(const struct suggestions *list, bool as_keys, struct error *err);
/* Makes the same change in another request, as its options would. It borrows from the suggestion. */
void suggestion_apply(const struct suggestion *suggestion, Resources *request);
void suggestions_drop(struct suggestions *list, size_t place);
