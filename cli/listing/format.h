/* format.h - Slurm's three ways to choose columns. Each comes to the same list of fields, which lives in `arena`. */
#pragma once

#include "cli/listing/columns.h"

enum { WIDTH_OF_CONTENT = -1 };

struct field {
    const struct column *column; /* NULL for text alone */
    int width;                   /* 0 for no padding and no cutting */
    bool to_right;
    const char *after;
    bool has_own_width; /* in a sheet: the user gave it */
};

struct format {
    struct field *fields;
    size_t count;
    bool is_sheet;         /* the heading has dashes below it, and a value that is cut ends in + */
    const char *delimiter; /* a program splits rows at this, so free text must not hold it */
    bool guards_all;       /* nor may any other value */
    const char *keys;      /* free text must not hold a " Key=" that this holds */
    struct manner manner;  /* for the caller to fill in */
};

/* -o: "%.18i %j %{name}", where a width of # fits the content. */
int format_parse(struct format *format, const struct column *table, const char *text, struct arena *arena,
                 struct error *err);
/* -O: "JobID:.10,Name". */
int format_parse_long(struct format *format, const struct column *table, const char *text, struct arena *arena,
                      struct error *err);
/* %all: each column that has a letter, parted by bars. Those with a capital are first followed by `padding`. */
void format_of_all(struct format *format, const struct column *table, const char *padding, struct arena *arena);

typedef const struct column *column_find_fn(const char *name, void *context, struct error *err);
/* Looks for an abbreviation in the table that is the context. */
column_find_fn format_find_in_table;
/* A sheet, as of sacct, sacctmgr and sshare: "Account,User%-20". */
int format_parse_sheet(struct format *format, const char *text, column_find_fn *find, void *context,
                       struct arena *arena, struct error *err);

enum parsability { FOR_PEOPLE, WITH_LAST_DELIMITER, WITHOUT_LAST_DELIMITER };
/* Unless it is for people, a sheet gets whole values and the delimiter in place of its widths. */
void format_delimit(struct format *format, enum parsability parsability, const char *delimiter);

bool format_follows_content(const struct format *format);
/* Those of all its columns. */
unsigned format_traits(const struct format *format);
