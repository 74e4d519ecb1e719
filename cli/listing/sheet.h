/* sheet.h - the tables of sacctmgr and sshare: a heading over dashes, or fields parted by bars. */
#pragma once

#include "common/base/arena.h"
#include "common/base/options.h"
#include "common/base/text.h"

struct sheet_style {
    bool no_heading, ends_with_bar, has_bars;
};

/* -n, -p and -P. */
extern const struct cli_option sheet_option_rows[];

struct sheet_column;
typedef void sheet_fn(struct text *text, const void *row, const struct sheet_column *column);

struct sheet_column {
    const char *name;
    size_t shortest; /* abbreviation */
    const char *heading;
    int width;         /* negative to align left */
    sheet_fn *render;  /* NULL for a column that always reads as `fixed` */
    const char *fixed; /* NULL for a blank */
    int detail[2];     /* for `render` */
};

/* Fills in the column of that name, or returns false. */
typedef bool sheet_find_fn(const char *name, struct sheet_column *column, const void *context);
/* Looks in a table that ends with a NULL name, which is the context. */
sheet_find_fn sheet_find;

struct sheet {
    struct sheet_column *columns;
    size_t count;
};

/* "Account,User%-20" */
int sheet_parse(struct sheet *sheet, const char *format, sheet_find_fn *find, const void *context, struct arena *arena,
                struct error *err);
/* To standard output. Nothing in a value can start a row or a field, or drive the terminal. */
void sheet_print_heading(const struct sheet *sheet, const struct sheet_style *style);
void sheet_print_row(const struct sheet *sheet, const struct sheet_style *style, const void *row);
