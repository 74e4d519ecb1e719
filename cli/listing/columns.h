/*
 * columns.h - what a listing can show of a row. A table of columns ends with a NULL name. format.h chooses among them,
 * sort.h orders rows by them, and table.h and document.h print them.
 */
#pragma once

#include "cli/listing/manner.h"
#include "common/base/arena.h"
#include "common/base/error.h"

/* One value. Columns that are numbers at heart also give a rank to sort by. */
struct cell {
    struct text text;
    uint64_t rank;
    bool is_ranked;
    struct manner manner;
    const struct column *column; /* that is being rendered */
};

/* `field` is the row, or the part of it that the column's `via` and `offset` point to. */
typedef void cell_fn(struct cell *cell, const void *field);

/* Traits that mean the same in every table. */
enum {
    NEVER_CUT = 1 << 8,       /* a number or a duration that is cut short would read as another */
    CUT_PLAINLY = 1 << 9,     /* with no mark, also in a format that marks cuts */
    IS_HOST_LIST = 1 << 10,   /* sorted by its first name */
    IS_FREE_TEXT = 1 << 11,   /* somebody has chosen it, perhaps to look like further fields */
    ONLY_IN_BRACES = 1 << 12, /* %{name} reads as in `scontrol show`, and -O takes a later column of that name */
};

struct column {
    char letter;      /* for -o, or 0 */
    const char *name; /* for -O and %{name} */
    const char *heading;
    cell_fn *render; /* NULL for a column that always reads as `fixed` */
    size_t via;      /* 1 + the offset of a pointer to follow first, or 0 */
    size_t offset;
    const char *fixed; /* also what an empty value reads as */
    unsigned traits;   /* those above, and the table's own below them */
    int width;         /* in a sheet; negative to stand to the left */
    size_t shortest;   /* abbreviation in a sheet */
    int detail[2];     /* for `render` */
};

#define VIA(type, pointer) .via = (1 + offsetof(type, pointer))

/* These return NULL if there is none. Letter case matters only in a letter. */
const struct column *column_by_letter(const struct column *table, char letter);
const struct column *column_by_name(const struct column *table, const char *name, size_t length, bool in_braces);
/* The first that `name` abbreviates. */
const struct column *column_by_abbreviation(const struct column *table, const char *name);

/* Adds each as a word of that set, for the manual. */
void columns_tabulate(const struct column *table, const char *set, struct text *page);

/* Replaces what the cell holds by the column's value for a row. */
void column_render(const struct column *column, const void *row, struct cell *cell);
/* The same, but an empty value stays empty. */
void column_render_bare(const struct column *column, const void *row, struct cell *cell);

/* For a field of that type. */
cell_fn cell_string, cell_u32, cell_u32_unless_0, cell_u64, cell_u64_unless_0, cell_bit, cell_yes_no, cell_date,
    cell_user, cell_group, cell_limit, cell_limit_unless_0, cell_limit_short, cell_elapsed_short;
/* For any row. */
cell_fn cell_cluster;
void cell_set_number(struct cell *cell, uint64_t number);
/* Adds ",gres/gpu=3" for a list such as "gpu:a:1,gpu:b:2", which may be NULL. */
void cell_add_tres(struct cell *cell, const char *gres);
/* Adds text, with a rank to sort by. */
void cell_set(struct cell *cell, const char *text, uint64_t rank);
