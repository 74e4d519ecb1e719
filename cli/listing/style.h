/* style.h - the options of squeue and sinfo that say how a listing looks. */
#pragma once

#include "cli/listing/columns.h"
#include "common/base/options.h"

struct style {
    const char *format, *long_format, *sort;
    bool no_heading, is_long;
};

extern const struct cli_option style_option_rows[];

/* The format that the user gave, or else `usual`. */
int style_format(const struct style *style, const struct column *table, const char *usual, struct format *format,
                 struct arena *arena, struct error *err);
/* Sorts as the user said, or else by `usual_sort`, and prints. */
int style_print(const struct style *style, const struct column *table, const char *usual_sort, struct format *format,
                void **rows, size_t count, struct error *err);
