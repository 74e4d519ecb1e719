/* sort.c - renders each key once, and compares ranks or texts. */
#include "cli/listing/sort.h"

#include "common/base/hostlist.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SORT_KEYS = 16 };

struct sorting {
    const struct column *columns[MAX_SORT_KEYS];
    int directions[MAX_SORT_KEYS];
    size_t count;
};

struct sort_value {
    uint64_t rank;
    const char *text; /* NULL if it has a rank */
};

struct sortable {
    void *row;
    struct sort_value *values;
};

static void add_key(struct sorting *sorting, const struct column *column, int direction)
{
    if (sorting->count == MAX_SORT_KEYS)
        return;
    sorting->directions[sorting->count] = direction;
    sorting->columns[sorting->count++] = column;
}

/* A name, or letters that need no commas between them. */
static int parse_item(struct sorting *sorting, const struct column *table, const char *item, struct error *err)
{
    for (const char *key = item; *key; key++) {
        int direction = *key == '-' ? -1 : 1;
        key += strspn(key, "+-%");
        const struct column *named = column_by_name(table, key, strlen(key), false);
        const struct column *column = named ? named : column_by_letter(table, *key);
        if (!column)
            return error_set(err, ERR_INVALID, "cannot sort by '%.80s'", item);
        add_key(sorting, column, direction);
        if (named)
            break;
    }
    return 0;
}

static int parse_sorting(struct sorting *sorting, const struct column *table, const char *keys, struct error *err)
{
    AUTO_STRINGS struct strings items = { 0 };
    strings_split(&items, keys, ",");
    sorting->count = 0;
    for (size_t i = 0; i < items.count; i++)
        if (parse_item(sorting, table, items.items[i], err) < 0)
            return -1;
    return 0;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct sortable *a = left, *b = right;
    const struct sorting *sorting = context;
    for (size_t key = 0; key < sorting->count; key++) {
        struct sort_value x = a->values[key], y = b->values[key];
        int order = x.text && y.text ? hostlist_compare(x.text, y.text) : (x.rank > y.rank) - (x.rank < y.rank);
        if (order)
            return order < 0 ? -sorting->directions[key] : sorting->directions[key];
    }
    return a->values < b->values ? -1 : 1;
}

int rows_sort(void **rows, size_t count, const struct column *table, const char *keys, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct sorting sorting;
    struct cell cell = { 0 };
    if (parse_sorting(&sorting, table, keys, err) < 0)
        return -1;
    struct sortable *sortables = arena_alloc(&arena, count, sizeof *sortables);
    struct sort_value *value = arena_alloc(&arena, count * (sorting.count + 1), sizeof *value);
    for (size_t i = 0; i < count; i++, value++) {
        sortables[i] = (struct sortable){ rows[i], value };
        for (size_t key = 0; key < sorting.count; key++, value++) {
            column_render(sorting.columns[key], rows[i], &cell);
            if (sorting.columns[key]->traits & IS_HOST_LIST)
                value->text = arena_take(&arena, hostlist_first(text_get(&cell.text)));
            else
                *value = (struct sort_value){ cell.rank,
                                              cell.is_ranked ? NULL : arena_strdup(&arena, text_get(&cell.text)) };
        }
    }
    text_clear(&cell.text);
    qsort_r(sortables, count, sizeof *sortables, compare_rows, &sorting);
    for (size_t i = 0; i < count; i++)
        rows[i] = sortables[i].row;
    return 0;
}

unsigned rows_sort_traits(const struct column *table, const char *keys)
{
    struct sorting sorting;
    unsigned traits = 0;
    parse_sorting(&sorting, table, keys, &(struct error){ 0 });
    for (size_t key = 0; key < sorting.count; key++)
        traits |= sorting.columns[key]->traits;
    return traits;
}
