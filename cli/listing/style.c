/* style.c - -o, -O, -l, -S and -h. Of the first three, the last one given counts. */
#include "cli/listing/style.h"

static int set_format(void *field, const char *value, struct error *err)
{
    struct style *style = field;
    style->format = value;
    style->long_format = NULL;
    return 0;
}

static int set_long_format(void *field, const char *value, struct error *err)
{
    struct style *style = field;
    style->format = NULL;
    style->long_format = value;
    return 0;
}

static int set_long(void *field, const char *value, struct error *err)
{
    struct style *style = field;
    style->format = style->long_format = NULL;
    style->is_long = true;
    return 0;
}

const struct cli_option style_option_rows[] = {
    { "format", 'o', "FORMAT", set_format, 0, "FORMAT", "choose fields by letter, as in '%.10P %N'" },
    { "Format", 'O', "FIELDS", set_long_format, 0, "FORMAT2", "choose fields by name, as in Partition:10,NodeList" },
    { "long", 'l', NULL, set_long, 0, NULL, "show more fields" },
    { "sort", 'S', "KEYS", option_string, offsetof(struct style, sort), "SORT",
      "sort by these letters; - reverses one" },
    { "noheader", 'h', NULL, option_flag, offsetof(struct style, no_heading), NULL, "print no heading" },
    { 0 },
};

int style_format(const struct style *style, const struct column *table, const char *usual, struct format *format,
                 struct arena *arena, struct error *err)
{
    if (style->long_format)
        return format_parse_long(format, table, style->long_format, arena, err);
    return format_parse(format, table, style->format ? style->format : usual, arena, err);
}

int style_print(const struct style *style, const struct column *table, const char *usual_sort, struct format *format,
                void **rows, size_t count, struct error *err)
{
    if (rows_sort(rows, count, table, style->sort ? style->sort : usual_sort, err) < 0)
        return -1;
    if (style->is_long && !style->no_heading)
        print_date_line();
    rows_print(format, rows, count, !style->no_heading);
    return 0;
}
