/* sort.h - orders rows by their columns. */
#pragma once

#include "cli/listing/columns.h"

enum { MAX_SORT_KEYS = 16 };

struct sorting {
    const struct column *columns[MAX_SORT_KEYS];
    int directions[MAX_SORT_KEYS];
    size_t count;
};

/* By "P,-t": letters or names, each perhaps after + or -. */
int sorting_parse(struct sorting *sorting, const struct column *table, const char *keys, struct error *err);

/* Puts items in the order of their rows, which it need not keep. Those that tie keep their order. */
struct sorter {
    struct sorting sorting;
    struct sortable **sortables;
    size_t count;
    struct arena memory;
    struct cell cell;
};
#define AUTO_SORTER __attribute__((cleanup(sorter_clear)))

void sorter_add(struct sorter *sorter, const void *row, void *item);
void sorter_sort(struct sorter *sorter);
void *sorter_item(const struct sorter *sorter, size_t index);
/* Keeps the sorting. */
void sorter_clear(struct sorter *sorter);

/* All of that, with the rows as their own items. */
int rows_sort(void **rows, size_t count, const struct column *table, const char *keys, struct error *err);
/* Those of all the columns that the keys name, as far as they are sound. */
unsigned rows_sort_traits(const struct column *table, const char *keys);
