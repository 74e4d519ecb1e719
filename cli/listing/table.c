/* table.c - the one place that pads, cuts and masks. Scripts cut these lines by position or split them. */
#include "cli/listing/table.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { LEAST_CONTENT_WIDTH = 9 };

static void add_spaces(struct text *line, size_t count)
{
    static const char spaces[] = "                                ";
    for (size_t some; count; count -= some)
        text_add_bytes(line, spaces, some = MIN(count, sizeof spaces - 1));
}

static void mask_delimiter(struct text *value, const char *delimiter)
{
    size_t length = strlen(delimiter);
    char mask = strchr(delimiter, '?') ? '_' : '?';
    for (char *found = value->data; (found = strstr(found, delimiter)); found++)
        *found = mask;
    /* A delimiter such as "::" can also be made of an end of the value and a part of the real one beside it. */
    for (size_t own = 1; own < length && own <= value->length; own++) {
        if (strncmp(delimiter, delimiter + own, length - own) != 0)
            continue;
        if (memcmp(value->data + value->length - own, delimiter, own) == 0)
            value->data[value->length - 1] = mask;
        if (memcmp(value->data, delimiter + length - own, own) == 0)
            value->data[0] = mask;
    }
}

static void mask_keys(struct text *value, const char *keys)
{
    for (char *space = value->data; (space = strchr(space, ' ')); space++) {
        size_t length = 1 + strcspn(space + 1, " =");
        if (space[length] == '=' && isupper((unsigned char)space[1]) && memmem(keys, strlen(keys), space, length + 1))
            space[length] = '?';
    }
}

/* A NULL row is the heading. */
static void render(const struct format *format, const struct column *column, const void *row, struct cell *cell)
{
    if (!row) {
        text_truncate(&cell->text, 0);
        text_add(&cell->text, column->heading);
        return;
    }
    column_render(column, row, cell);
    if (!cell->text.length)
        return;
    bool is_free = column->traits & IS_FREE_TEXT;
    text_make_printable(&cell->text, 0);
    if (format->delimiter && (is_free || format->guards_all))
        mask_delimiter(&cell->text, format->delimiter);
    if (format->keys && is_free)
        mask_keys(&cell->text, format->keys);
}

/* Widths count characters, so that a name in UTF-8 is neither cut in half nor out of line. */
static size_t step_over(const struct text *value, size_t at)
{
    return at + (value->data[at] & 0x80 ? MAX(utf8_length(value->data + at), 1) : 1);
}

/* `mark` ends a value that is cut. It is NULL for one that stays whole. */
static void add_padded(struct text *line, const struct field *field, const struct text *value, const char *mark)
{
    size_t width = (size_t)field->width, characters = 0, end = 0, last = 0;
    for (; characters < width && end < value->length; characters++)
        end = step_over(value, last = end);
    bool is_cut = width && mark && end < value->length;
    add_spaces(line, field->to_right ? width - characters : 0);
    text_add_bytes(line, value->data, !is_cut ? value->length : *mark ? last : end);
    if (is_cut)
        text_add(line, mark);
    add_spaces(line, field->to_right ? 0 : width - characters);
}

static void add_row(const struct format *format, const void *row, struct cell *cell, struct text *line)
{
    for (const struct field *field = format->fields; field < format->fields + format->count; field++) {
        if (field->column) {
            unsigned traits = row ? field->column->traits : CUT_PLAINLY;
            const char *mark = format->is_sheet && !(traits & CUT_PLAINLY) ? "+" : "";
            render(format, field->column, row, cell);
            add_padded(line, field, &cell->text, traits & NEVER_CUT ? NULL : mark);
        }
        text_add(line, field->after);
    }
}

void table_add_row(const struct format *format, const void *row, struct text *line)
{
    struct cell cell = { .manner = format->manner };
    add_row(format, row, &cell, line);
    text_clear(&cell.text);
}

void table_print_row(const struct format *format, const void *row)
{
    AUTO_TEXT struct text line = { 0 };
    table_add_row(format, row, &line);
    puts(text_get(&line));
}

void table_print_heading(const struct format *format)
{
    AUTO_TEXT struct text dashes = { 0 };
    table_print_row(format, NULL);
    for (size_t i = 0; format->is_sheet && i < format->count; i++) {
        for (int left = format->fields[i].width; left; left--)
            text_add(&dashes, "-");
        text_add(&dashes, format->fields[i].after);
    }
    if (format->is_sheet)
        puts(text_get(&dashes));
}

void table_print(struct format *format, void *const *rows, size_t count, bool with_heading)
{
    AUTO_TEXT struct text line = { 0 };
    struct cell cell = { .manner = format->manner };
    for (struct field *field = format->fields; field < format->fields + format->count; field++) {
        if (!field->column || field->width != WIDTH_OF_CONTENT)
            continue;
        field->width = LEAST_CONTENT_WIDTH;
        for (size_t i = 0; i < count; i++) {
            render(format, field->column, rows[i], &cell);
            field->width = MAX(field->width, (int)cell.text.length);
        }
    }
    if (with_heading)
        table_print_heading(format);
    for (size_t i = 0; i < count && !ferror(stdout); i++) {
        text_truncate(&line, 0);
        add_row(format, rows[i], &cell, &line);
        puts(text_get(&line));
    }
    text_clear(&cell.text);
}
