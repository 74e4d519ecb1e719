/* sheet.c - lines values up as Slurm does, since scripts cut these tables by position. */
#include "cli/listing/sheet.h"

#include "cli/words.h"
#include "common/base/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WIDTH = 4096 };

#define AT(field) .offset = offsetof(struct sheet_style, field)
const struct cli_option sheet_option_rows[] = {
    { "noheader", 'n', NULL, option_flag, AT(no_heading), NULL, "print no heading" },
    { "parsable", 'p', NULL, option_flag, AT(ends_with_bar), NULL, "end each field with |" },
    { "parsable2", 'P', NULL, option_flag, AT(has_bars), NULL, "part the fields with |" },
    { 0 },
};

bool sheet_find(const char *name, struct sheet_column *column, const void *context)
{
    for (const struct sheet_column *row = context; row->name; row++) {
        if (word_abbreviates(name, row->name, row->shortest)) {
            *column = *row;
            return true;
        }
    }
    return false;
}

int sheet_parse(struct sheet *sheet, const char *format, sheet_find_fn *find, const void *context, struct arena *arena,
                struct error *err)
{
    AUTO_STRINGS struct strings items = { 0 };
    strings_split(&items, format, ", ");
    *sheet = (struct sheet){ arena_alloc(arena, items.count, sizeof *sheet->columns), items.count };
    for (size_t i = 0; i < items.count; i++) {
        char *size = items.items[i];
        const char *name = strsep(&size, "%");
        uint32_t width;
        if (!find(name, &sheet->columns[i], context))
            return error_set(err, ERR_USAGE, "Unknown field '%.80s'", name);
        if (!size)
            continue;
        if (parse_u32(size + (*size == '-'), 0, MAX_WIDTH, &width, err) < 0)
            return error_prefix(err, "the width of %.80s", name);
        if (width)
            sheet->columns[i].width = *size == '-' ? -(int)width : (int)width;
    }
    return items.count ? 0 : error_set(err, ERR_USAGE, "the format names no field");
}

/* Widths count characters, not bytes. What does not fit ends in `mark`. */
static void print_aligned(const char *value, int signed_width, const char *mark)
{
    int width = abs(signed_width), characters = 0, cut = 0;
    for (int i = 0; value[i]; i++)
        if (((unsigned char)value[i] & 0xc0) != 0x80 && characters++ == width - (int)strlen(mark))
            cut = i;
    int padding = width - characters;
    if (padding < 0)
        printf("%.*s%s ", cut, value, mark);
    else
        printf("%*s%s%*s ", signed_width > 0 ? padding : 0, "", value, signed_width > 0 ? 0 : padding, "");
}

static bool is_parsable(const struct sheet_style *style)
{
    return style->has_bars || style->ends_with_bar;
}

static void print_field(const struct sheet *sheet, const struct sheet_style *style, size_t index, const char *value,
                        const char *mark)
{
    AUTO_TEXT struct text safe = { 0 };
    text_add_printable(&safe, value);
    for (size_t i = 0; i < safe.length; i++)
        if (safe.data[i] == '|')
            safe.data[i] = '?';
    if (is_parsable(style))
        printf("%s%s", text_get(&safe), style->has_bars && index + 1 == sheet->count ? "" : "|");
    else
        print_aligned(text_get(&safe), sheet->columns[index].width, mark);
}

void sheet_print_heading(const struct sheet *sheet, const struct sheet_style *style)
{
    if (style->no_heading)
        return;
    for (size_t i = 0; i < sheet->count; i++)
        print_field(sheet, style, i, sheet->columns[i].heading, "");
    putchar('\n');
    if (is_parsable(style))
        return;
    for (size_t i = 0; i < sheet->count; i++) {
        for (int dashes = abs(sheet->columns[i].width); dashes; dashes--)
            putchar('-');
        putchar(' ');
    }
    putchar('\n');
}

void sheet_print_row(const struct sheet *sheet, const struct sheet_style *style, const void *row)
{
    for (size_t i = 0; i < sheet->count; i++) {
        const struct sheet_column *column = &sheet->columns[i];
        AUTO_TEXT struct text value = { 0 };
        if (column->render)
            column->render(&value, row, column);
        print_field(sheet, style, i, column->fixed ? column->fixed : text_get(&value), "+");
    }
    putchar('\n');
}
