/* vocabulary.h - every key of one kind of line is honoured, or known and without effect, or unknown. */
#pragma once

#include "common/config/keys.h"
#include "common/config/lines.h"

/* A key without effect on which a site may rely for safety. */
struct caution {
    const char *name;
    const char *consequence;
    const char *harmless; /* the values that ask for nothing, with commas */
};

struct vocabulary {
    const char *kind; /* of line; NULL for the cluster's */
    const struct key *keys;
    const struct caution *cautions; /* ends with a NULL name; may be NULL */
    const char *const *idle;        /* the other keys without effect; ends with NULL */
    /* One of those may be among `keys` too, if its value is kept only to be shown. */
};

extern const struct vocabulary cluster_vocabulary, node_vocabulary, partition_vocabulary;

/* Stores the pair in `target` and returns its key; or else remarks on it and returns NULL. `origin` may be NULL. */
const struct key *vocabulary_take(const struct vocabulary *vocabulary, void *target, struct pair pair,
                                  const char *origin, struct remarks *remarks);
/* The same for a line's pairs from `first` on. Returns whether there was no error. */
bool vocabulary_take_line(const struct vocabulary *vocabulary, void *target, const struct line *line, size_t first,
                          struct remarks *remarks);
