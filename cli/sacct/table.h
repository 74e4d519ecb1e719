/* table.h - sacct's way to lay rows out, which is not that of squeue. */
#pragma once

#include "cli/sacct/fields.h"

struct table {
    struct sacct_field *fields;
    size_t count;
    const char *delimiter; /* NULL for columns of fixed width */
    bool ends_with_delimiter;
};

/* "JobID,JobName%30,State%-12" or "ALL". A name may be abbreviated. The fields live in `arena`. */
int table_choose_fields(struct table *table, const char *list, struct arena *arena, struct error *err);
/* These add whole lines. Nothing in a value can start a line or drive the terminal, nor can a name start a column. */
void table_add_heading(const struct table *table, struct text *out);
void table_add_row(const struct table *table, const struct row *row, struct text *out);
