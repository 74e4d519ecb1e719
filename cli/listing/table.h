/* table.h - lays rows out by a format. Nothing in a value can start a line or a field, or drive the terminal. */
#pragma once

#include "cli/listing/format.h"

/* Adds a row, or the heading if that is NULL, with no newline. */
void table_add_row(const struct format *format, const void *row, struct text *line);
/* These print whole lines to standard output. */
void table_print_heading(const struct format *format);
void table_print_row(const struct format *format, const void *row);
/* It first settles the widths that follow the content. */
void table_print(struct format *format, void *const *rows, size_t count, bool with_heading);
