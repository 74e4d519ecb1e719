/* sort.c - renders each key once, and compares ranks or texts. */
#include "cli/listing/sort.h"

#include "common/base/hostlist.h"

#include <stdlib.h>
#include <string.h>

struct sort_value {
    uint64_t rank;
    const char *text; /* NULL if it has a rank */
};

struct sortable {
    void *item;
    size_t arrival;
    struct sort_value values[];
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

int sorting_parse(struct sorting *sorting, const struct column *table, const char *keys, struct error *err)
{
    AUTO_STRINGS struct strings items = { 0 };
    strings_split(&items, keys, ",");
    sorting->count = 0;
    for (size_t i = 0; i < items.count; i++)
        if (parse_item(sorting, table, items.items[i], err) < 0)
            return -1;
    return 0;
}

/* Most rows have the same text as the one before. They share it, and so compare at once. */
static struct sort_value value_of(struct sorter *sorter, size_t key, const void *row)
{
    const struct column *column = sorter->sorting.columns[key];
    struct cell *cell = &sorter->cell;
    column_render(column, row, cell);
    if (column->traits & IS_HOST_LIST)
        return (struct sort_value){ .text = arena_take(&sorter->memory, hostlist_first(text_get(&cell->text))) };
    if (cell->is_ranked)
        return (struct sort_value){ .rank = cell->rank };
    const char *text = text_get(&cell->text);
    const char *last = sorter->count ? sorter->sortables[sorter->count - 1]->values[key].text : NULL;
    return (struct sort_value){ .text = same_string(text, last) ? last : arena_strdup(&sorter->memory, text) };
}

void sorter_add(struct sorter *sorter, const void *row, void *item)
{
    size_t keys = sorter->sorting.count;
    struct sortable *sortable = arena_alloc(&sorter->memory, 1, sizeof *sortable + keys * sizeof *sortable->values);
    sortable->item = item;
    sortable->arrival = sorter->count;
    for (size_t key = 0; key < keys; key++)
        sortable->values[key] = value_of(sorter, key, row);
    ARRAY_PUSH(sorter->sortables, sorter->count, sortable);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct sortable *a = *(struct sortable *const *)left, *b = *(struct sortable *const *)right;
    const struct sorting *sorting = context;
    for (size_t key = 0; key < sorting->count; key++) {
        struct sort_value x = a->values[key], y = b->values[key];
        bool texts_differ = x.text && y.text && x.text != y.text;
        int order = texts_differ ? hostlist_compare(x.text, y.text) : (x.rank > y.rank) - (x.rank < y.rank);
        if (order)
            return order < 0 ? -sorting->directions[key] : sorting->directions[key];
    }
    return a->arrival < b->arrival ? -1 : 1;
}

void sorter_sort(struct sorter *sorter)
{
    if (sorter->count)
        qsort_r(sorter->sortables, sorter->count, sizeof(struct sortable *), compare_rows, &sorter->sorting);
}

void *sorter_item(const struct sorter *sorter, size_t index)
{
    return sorter->sortables[index]->item;
}

void sorter_clear(struct sorter *sorter)
{
    free(TAKE(sorter->sortables));
    sorter->count = 0;
    arena_clear(&sorter->memory);
    text_clear(&sorter->cell.text);
}

int rows_sort(void **rows, size_t count, const struct column *table, const char *keys, struct error *err)
{
    AUTO_SORTER struct sorter sorter = { 0 };
    if (sorting_parse(&sorter.sorting, table, keys, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        sorter_add(&sorter, rows[i], rows[i]);
    sorter_sort(&sorter);
    for (size_t i = 0; i < count; i++)
        rows[i] = sorter_item(&sorter, i);
    return 0;
}

unsigned rows_sort_traits(const struct column *table, const char *keys)
{
    struct sorting sorting;
    unsigned traits = 0;
    sorting_parse(&sorting, table, keys, &(struct error){ 0 });
    for (size_t key = 0; key < sorting.count; key++)
        traits |= sorting.columns[key]->traits;
    return traits;
}
