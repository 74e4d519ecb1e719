/* format.c - parses formats. */
#include "cli/listing/format.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_WIDTH = 4096, LONG_FORMAT_WIDTH = 20 };

/* Reads ".12", "#" or nothing. */
static const char *scan_width(const char *text, struct field *field)
{
    field->to_right = *text == '.';
    text += field->to_right;
    if (*text == '#') {
        field->width = WIDTH_OF_CONTENT;
        return text + 1;
    }
    text += *text == '-'; /* printf's way to say what is the default here */
    size_t digits = strspn(text, "0123456789");
    unsigned long width = digits ? strtoul(text, NULL, 10) : 0;
    field->width = (int)MIN(width, MAX_WIDTH);
    return text + digits;
}

static const char *scan_literal(const char *text, struct field *field, struct arena *arena)
{
    size_t length = strcspn(text, "%");
    field->after = arena_take(arena, xstrndup(text, length));
    return text + length;
}

int format_parse(struct format *format, const struct column *table, const char *text, struct arena *arena,
                 struct error *err)
{
    *format = (struct format){ .fields = arena_alloc(arena, strlen(text) + 1, sizeof(struct field)), .count = 1 };
    format->delimiter = strchr(text, '|') ? "|" : NULL;
    for (text = scan_literal(text, format->fields, arena); *text && strcmp(text, "%") != 0;) {
        struct field *field = &format->fields[format->count++];
        const char *name = scan_width(text + 1, field);
        size_t length = *name == '{' ? strcspn(name, "}") : 0;
        if (*name == '%') {
            text = scan_literal(name + 1, field, arena);
            field->after = arena_take(arena, xasprintf("%%%s", field->after));
            continue;
        }
        field->column =
            length && name[length] ? column_by_name(table, name + 1, length - 1, true) : column_by_letter(table, *name);
        if (!field->column)
            return error_set(err, ERR_INVALID, "the format has no field '%.*s'", (int)(name + length + 1 - text), text);
        text = scan_literal(name + length + 1, field, arena);
    }
    return 0;
}

int format_parse_long(struct format *format, const struct column *table, const char *text, struct arena *arena,
                      struct error *err)
{
    AUTO_STRINGS struct strings items = { 0 };
    strings_split(&items, text, ",");
    *format = (struct format){ .fields = arena_alloc(arena, items.count, sizeof(struct field)), .count = items.count };
    format->delimiter = strchr(text, '|') ? "|" : NULL;
    for (size_t i = 0; i < items.count; i++) {
        const char *item = items.items[i];
        size_t length = strcspn(item, ":");
        struct field *field = &format->fields[i];
        *field = (struct field){ column_by_name(table, item, length, false), LONG_FORMAT_WIDTH, .after = "" };
        if (!field->column)
            return error_set(err, ERR_INVALID, "the format has no field '%.*s'", (int)length, item);
        if (item[length])
            field->after = arena_strdup(arena, scan_width(item + length + 1, field));
    }
    return 0;
}

void format_of_all(struct format *format, const struct column *table, const char *padding, struct arena *arena)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const char *padded_bar = arena_take(arena, xasprintf("%s|", padding));
    *format = (struct format){ arena_alloc(arena, sizeof letters, sizeof(struct field)), .delimiter = "|",
                               .guards_all = true };
    for (const char *letter = letters; *letter; letter++) {
        const struct column *column = column_by_letter(table, *letter);
        const char *after = !letter[1] ? padding : isupper((unsigned char)*letter) ? padded_bar : "|";
        if (column)
            format->fields[format->count++] = (struct field){ column, .after = after };
    }
}

const struct column *format_find_in_table(const char *name, void *context, struct error *err)
{
    const struct column *column = column_by_abbreviation(context, name);
    if (!column)
        error_set(err, ERR_USAGE, "Unknown field '%.80s'", name);
    return column;
}

int format_parse_sheet(struct format *format, const char *text, column_find_fn *find, void *context,
                       struct arena *arena, struct error *err)
{
    AUTO_STRINGS struct strings items = { 0 };
    strings_split(&items, text, ", \n");
    *format = (struct format){ arena_alloc(arena, items.count, sizeof(struct field)), items.count, .is_sheet = true };
    for (size_t i = 0; i < items.count; i++) {
        char *size = items.items[i];
        const struct column *column = find(strsep(&size, "%"), context, err);
        uint32_t width = 0;
        if (!column)
            return -1;
        if (size && parse_u32(size + (*size == '-'), 0, MAX_WIDTH, &width, err) < 0)
            return error_prefix(err, "the width of %s", column->name);
        format->fields[i] = size && width ? (struct field){ column, (int)width, *size != '-', " ", true }
                                          : (struct field){ column, abs(column->width), column->width > 0, " " };
    }
    return items.count ? 0 : error_set(err, ERR_USAGE, "the format lists no field");
}

void format_delimit(struct format *format, enum parsability parsability, const char *delimiter)
{
    if (parsability == FOR_PEOPLE)
        return;
    format->is_sheet = false;
    format->delimiter = *delimiter ? delimiter : NULL;
    /* Whoever asks for ':' or ',' still wants times and lists as they are. */
    format->guards_all = strcmp(delimiter, "|") == 0;
    for (size_t i = 0; i < format->count; i++) {
        format->fields[i].width = 0;
        format->fields[i].after = i + 1 < format->count || parsability == WITH_LAST_DELIMITER ? delimiter : "";
    }
}

bool format_follows_content(const struct format *format)
{
    for (size_t i = 0; i < format->count; i++)
        if (format->fields[i].width == WIDTH_OF_CONTENT)
            return true;
    return false;
}

unsigned format_traits(const struct format *format)
{
    unsigned traits = 0;
    for (size_t i = 0; i < format->count; i++)
        traits |= format->fields[i].column ? format->fields[i].column->traits : 0;
    return traits;
}
