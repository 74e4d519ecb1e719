/* columns.h - the format language of squeue, sinfo and `scontrol show`, over any table of columns. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/text.h"

#include <stdint.h>

/* One value. Columns that are numbers at heart also give a rank to sort by. */
struct cell {
    struct text text;
    uint64_t rank;
    bool is_ranked;
};

/* `field` is the row, or the part of it that the column's `via` and `offset` point to. */
typedef void cell_fn(struct cell *cell, const void *field);

/* Traits that mean the same in every table. */
enum {
    NEVER_CUT = 1 << 8,    /* a duration that is cut short would read as another duration */
    IS_HOST_LIST = 1 << 9, /* sorted by its first name */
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
};

#define VIA(type, pointer) .via = (1 + offsetof(type, pointer))

/* For a field of that type. */
cell_fn cell_string, cell_u32, cell_u64, cell_bit, cell_yes_no, cell_date, cell_user, cell_group, cell_limit,
    cell_limit_short;
void cell_set_number(struct cell *cell, uint64_t number);
/* Adds ",gres/gpu=3" for a list such as "gpu:a:1,gpu:b:2", which may be NULL. */
void cell_add_tres(struct cell *cell, const char *gres);
/* Adds text, with a rank to sort by. */
void cell_set(struct cell *cell, const char *text, uint64_t rank);

enum { WIDTH_OF_CONTENT = -1 };

struct field {
    const struct column *column; /* NULL for text alone */
    int width;                   /* 0 for no padding and no cutting */
    bool to_right;
    const char *after;
};

struct format {
    struct field *fields;
    size_t count;
};

/* -o: "%.18i %j %{name}", where a width of # fits the content. A table ends with a NULL name. */
int format_parse(struct format *format, const struct column *table, const char *text, struct arena *arena,
                 struct error *err);
/* -O: "JobID:.10,Name". */
int format_parse_long(struct format *format, const struct column *table, const char *text, struct arena *arena,
                      struct error *err);
bool format_has_trait(const struct format *format, unsigned trait);

/* Adds one column's text for a row. */
void column_render(const struct column *column, const void *row, struct cell *cell);
/* Adds one row. Nothing in a value can start a line or drive the terminal. */
void format_row(const struct format *format, const void *row, struct text *line);
/* By "P,-t": letters, each perhaps after + or -. Rows that tie keep their order. */
int rows_sort(void **rows, size_t count, const struct column *table, const char *keys, struct error *err);
/* To standard output, a line for each row. */
void rows_print(struct format *format, void *const *rows, size_t count, bool with_heading);
/* The date line above a long listing. */
void print_date_line(void);
