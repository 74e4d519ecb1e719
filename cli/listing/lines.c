/* lines.c - lays each row out as it comes. */
#include "cli/listing/lines.h"

#include "cli/listing/table.h"

#include <stdio.h>

void lines_add(struct lines *lines, const void *row)
{
    text_truncate(&lines->line, 0);
    table_add_row(lines->format, row, &lines->line);
    sorter_add(&lines->sorter, row, arena_strdup(&lines->sorter.memory, text_get(&lines->line)));
}

void lines_print(struct lines *lines)
{
    sorter_sort(&lines->sorter);
    for (size_t i = 0; i < lines->sorter.count && !ferror(stdout); i++)
        puts(sorter_item(&lines->sorter, i));
}

void lines_clear(struct lines *lines)
{
    sorter_clear(&lines->sorter);
    text_clear(&lines->line);
}
