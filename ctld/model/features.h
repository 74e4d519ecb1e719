/*
 * features.h - the expressions of --constraint and --prefer.
 *
 *   a&b  a,b  a|b  (a|b)&c   each node, read from left to right
 *   [a|b]                    all nodes the same one: each is an alternative
 *   a*2&b*1                  at least that many nodes, where one node may count for both
 *   [a*2&b*1]                the same, where it may not
 */
#pragma once

#include "common/base/error.h"
#include "common/base/text.h"

#include <stdint.h>

enum { FEATURES_MAX_BYTES = 4096, FEATURES_MAX_DEPTH = 16, FEATURES_MAX_GROUPS = 6 };

/* A term with a count. */
struct feature_group {
    uint32_t count;
    uint16_t start, length; /* in the text, less the count */
};

/* One alternative of an expression. With no text, any node will do. */
struct feature_rule {
    const char *text;
    uint32_t alternative, alternative_count;
    uint16_t alternative_start, brackets_end; /* in the text */
    struct feature_group groups[FEATURES_MAX_GROUPS];
    unsigned group_count;
    unsigned apart; /* a bit for each group within the brackets */
};

/* Borrows the text, which may be NULL. `alternative` counts from 0. */
int features_read(const char *text, uint32_t alternative, struct feature_rule *rule, struct error *err);
/* `features` is a node's comma-separated list, or NULL. `groups` gets a bit for each that the node counts for. */
bool features_match(const struct feature_rule *rule, const char *features, unsigned *groups);
/* How many nodes must count for one or another of these groups. */
uint32_t features_nodes_for(const struct feature_rule *rule, unsigned groups);
/* Adds the names that the text mentions. */
void features_names(const char *text, struct strings *names);
NEVER_NULL char *features_rename(const char *text, const char *old, const char *new);
/* Fills an empty list with the terms that must all hold, of a text that may be NULL. Any of them can be joined by &
 * again, in that order. */
void features_split(const char *text, struct strings *terms);
