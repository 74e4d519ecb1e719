/* hostlist.h - Slurm's notation for many names: n[01-04,9],login and r[1-2]n[1-8]. */
#pragma once

#include "common/base/error.h"
#include "common/base/text.h"

#include <stdint.h>

enum { HOSTLIST_MAX_NAMES = 1 << 18, HOSTLIST_MAX_NAME_BYTES = 255 };

/* Appends the names, in the order written and with any repeats. After a failure, some may have been added. */
int hostlist_expand(const char *expression, struct strings *names, struct error *err);
/* How many names a sound expression has, at no cost for each. Accepts NULL. */
uint64_t hostlist_count(const char *expression);
/* The shortest form that keeps the order. */
NEVER_NULL char *hostlist_fold(char *const *names, size_t count);
/* The first name of a list that hostlist_fold() made. */
NEVER_NULL char *hostlist_first(const char *folded);
/* Orders as people count, n2 before n10. */
int hostlist_compare(const char *a, const char *b);
/* Sorts in that order and drops repeats. */
void hostlist_sort(struct strings *names);
/* Whether a sorted list holds the name. */
bool hostlist_contains(const struct strings *sorted, const char *name);
