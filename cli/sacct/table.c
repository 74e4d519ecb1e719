/* table.c - a value that is too wide is cut and ends in +, unless the output is for a program. */
#include "cli/sacct/table.h"

#include "common/base/units.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_WIDTH = 4096 };

/* The first that it abbreviates, which is the shortest of those with one stem. */
static const struct sacct_field *find_field(const char *name, size_t length)
{
    for (const struct sacct_field *field = sacct_fields; length && field->column.name; field++)
        if (strncasecmp(field->column.name, name, length) == 0)
            return field;
    return NULL;
}

/* `suffix` is "%30", "%-30" or empty. */
static int apply_width(struct sacct_field *field, const char *suffix, struct error *err)
{
    uint32_t width;
    if (!*suffix)
        return 0;
    bool to_left = suffix[1] == '-';
    if (parse_u32(suffix + 1 + to_left, 0, MAX_WIDTH, &width, err) < 0)
        return error_prefix(err, "the width of %s", field->column.name);
    if (width)
        field->width = to_left ? -(int)width : (int)width;
    return 0;
}

/* As in Slurm, a field that is named twice gets its later width in both places. */
static void share_width(struct sacct_field *fields, size_t last)
{
    for (size_t i = 0; i < last; i++)
        if (strcmp(fields[i].column.name, fields[last].column.name) == 0)
            fields[i].width = fields[last].width;
}

int table_choose_fields(struct table *table, const char *list, struct arena *arena, struct error *err)
{
    AUTO_STRINGS struct strings items = { 0 };
    AUTO_FREE struct sacct_field *fields = NULL;
    strings_split(&items, list, ", \n");
    table->count = 0;
    for (size_t i = 0; i < items.count; i++) {
        const char *item = items.items[i];
        size_t length = strcspn(item, "%");
        bool is_all = length == strlen("all") && strncasecmp(item, "all", length) == 0;
        const struct sacct_field *field = is_all ? sacct_fields : find_field(item, length);
        if (!field)
            return error_set(err, ERR_INVALID, "Invalid field requested: \"%.*s\"", (int)length, item);
        do {
            ARRAY_PUSH(fields, table->count, *field);
            if (apply_width(&fields[table->count - 1], item + length, err) < 0)
                return -1;
            if (item[length])
                share_width(fields, table->count - 1);
        } while (is_all && (++field)->column.name);
    }
    table->fields = arena_memdup(arena, fields, table->count * sizeof *fields);
    return table->count ? 0 : error_set(err, ERR_INVALID, "the format lists no field");
}

static void add_repeated(struct text *out, char filler, size_t count)
{
    char some[32];
    memset(some, filler, sizeof some);
    for (; count > sizeof some; count -= sizeof some)
        text_add_bytes(out, some, sizeof some);
    text_add_bytes(out, some, count);
}

/* Widths count characters, so that a name in UTF-8 is neither cut in half nor out of line. */
static void add_padded(struct text *out, int signed_width, struct text *value, bool marks_cut)
{
    size_t width = (size_t)abs(signed_width), characters = 0, last = 0;
    for (size_t i = 0; i < value->length; i++) {
        if (((unsigned char)value->data[i] & 0xc0) == 0x80)
            continue;
        if (characters == width) {
            text_truncate(value, marks_cut ? last : i);
            text_add(value, marks_cut ? "+" : "");
            break;
        }
        characters++;
        last = i;
    }
    add_repeated(out, ' ', signed_width > 0 ? width - characters : 0);
    text_add_printable(out, text_get(value));
    add_repeated(out, ' ', 1 + (signed_width > 0 ? 0 : width - characters));
}

static void add_delimited(struct text *out, const struct table *table, size_t place, const struct text *value)
{
    size_t start = out->length;
    text_add_printable(out, text_get(value));
    if (table->fields[place].column.traits & IS_FREE_TEXT && *table->delimiter)
        for (char *found = out->data + start; (found = strstr(found, table->delimiter)); found++)
            *found = '?';
    if (place + 1 < table->count || table->ends_with_delimiter)
        text_add(out, table->delimiter);
}

/* A NULL row is the heading. */
static void add_line(const struct table *table, const struct row *row, struct text *out)
{
    struct cell cell = { 0 };
    for (size_t i = 0; i < table->count; i++) {
        const struct sacct_field *field = &table->fields[i];
        text_truncate(&cell.text, 0);
        if (row)
            column_render(&field->column, row, &cell);
        else
            text_add(&cell.text, field->column.name);
        if (table->delimiter)
            add_delimited(out, table, i, &cell.text);
        else
            add_padded(out, field->width, &cell.text, row != NULL);
    }
    text_add(out, "\n");
    text_clear(&cell.text);
}

void table_add_heading(const struct table *table, struct text *out)
{
    add_line(table, NULL, out);
    for (size_t i = 0; !table->delimiter && i < table->count; i++) {
        add_repeated(out, '-', (size_t)abs(table->fields[i].width));
        text_add(out, i + 1 < table->count ? " " : " \n");
    }
}

void table_add_row(const struct table *table, const struct row *row, struct text *out)
{
    add_line(table, row, out);
}
