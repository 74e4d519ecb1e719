/* sort.h - orders rows by their columns. */
#pragma once

#include "cli/listing/columns.h"

/* By "P,-t": letters or names, each perhaps after + or -. Rows that tie keep their order. */
int rows_sort(void **rows, size_t count, const struct column *table, const char *keys, struct error *err);
/* Those of all the columns that the keys name, as far as they are sound. */
unsigned rows_sort_traits(const struct column *table, const char *keys);
