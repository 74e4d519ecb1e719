/* columns.c - finds a column, and gets its value. */
#include "cli/listing/columns.h"

#include "common/base/help.h"

#include <string.h>
#include <strings.h>

const struct column *column_by_letter(const struct column *table, char letter)
{
    for (; letter && table->name; table++)
        if (table->letter == letter)
            return table;
    return NULL;
}

const struct column *column_by_name(const struct column *table, const char *name, size_t length, bool in_braces)
{
    for (; table->name; table++)
        if (strncasecmp(table->name, name, length) == 0 && !table->name[length] &&
            (in_braces || !(table->traits & ONLY_IN_BRACES)))
            return table;
    return NULL;
}

const struct column *column_by_abbreviation(const struct column *table, const char *name)
{
    for (size_t length = strlen(name); length && table->name; table++)
        if (length >= table->shortest && strncasecmp(table->name, name, length) == 0)
            return table;
    return NULL;
}

void columns_tabulate(const struct column *table, const char *set, struct text *page)
{
    for (; table->name; table++)
        if (!(table->traits & ONLY_IN_BRACES))
            help_add_column(page, set, table->name, table->letter, table->heading);
}

void column_render_bare(const struct column *column, const void *row, struct cell *cell)
{
    const char *base = column->via ? *(const char *const *)(const void *)((const char *)row + column->via - 1) : row;
    text_truncate(&cell->text, 0);
    cell->rank = cell->is_ranked = false;
    cell->column = column;
    if (column->render && base)
        column->render(cell, base + column->offset);
}

void column_render(const struct column *column, const void *row, struct cell *cell)
{
    column_render_bare(column, row, cell);
    if (!cell->text.length && column->fixed)
        text_add(&cell->text, column->fixed);
}
