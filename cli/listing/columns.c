/* columns.c - parses formats, sorts rows and lines them up. */
#include "cli/listing/columns.h"

#include "common/base/hostlist.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <time.h>

enum { MAX_WIDTH = 4096, LONG_FORMAT_WIDTH = 20, LEAST_CONTENT_WIDTH = 9, MAX_SORT_KEYS = 16 };

static const struct column *by_letter(const struct column *table, char letter)
{
    while (table->name && (!letter || table->letter != letter))
        table++;
    return table->name ? table : NULL;
}

static const struct column *by_name(const struct column *table, const char *name, size_t length)
{
    while (table->name && (strlen(table->name) != length || strncasecmp(table->name, name, length) != 0))
        table++;
    return table->name ? table : NULL;
}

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
    if (strcmp(text, "%all") == 0)
        return error_set(err, ERR_INVALID, "%%all is not supported; name the fields, or use `scontrol -o show`");
    for (text = scan_literal(text, format->fields, arena); *text;) {
        struct field *field = &format->fields[format->count++];
        const char *name = scan_width(text + 1, field);
        size_t length = *name == '{' ? strcspn(name, "}") : 0;
        if (*name == '%') {
            text = scan_literal(name + 1, field, arena);
            field->after = arena_take(arena, xasprintf("%%%s", field->after));
            continue;
        }
        field->column = length && name[length] ? by_name(table, name + 1, length - 1) : by_letter(table, *name);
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
    for (size_t i = 0; i < items.count; i++) {
        const char *item = items.items[i];
        size_t length = strcspn(item, ":");
        struct field *field = &format->fields[i];
        *field = (struct field){ by_name(table, item, length), LONG_FORMAT_WIDTH, .after = "" };
        if (!field->column)
            return error_set(err, ERR_INVALID, "the format has no field '%.*s'", (int)length, item);
        if (item[length])
            field->after = arena_strdup(arena, scan_width(item + length + 1, field));
    }
    return 0;
}

bool format_has_trait(const struct format *format, unsigned trait)
{
    for (size_t i = 0; i < format->count; i++)
        if (format->fields[i].column && format->fields[i].column->traits & trait)
            return true;
    return false;
}

void column_render(const struct column *column, const void *row, struct cell *cell)
{
    size_t before = cell->text.length;
    const char *base = column->via ? *(const char *const *)(const void *)((const char *)row + column->via - 1) : row;
    if (column->render && base)
        column->render(cell, base + column->offset);
    if (cell->text.length == before && column->fixed)
        text_add(&cell->text, column->fixed);
}

struct sorting {
    const struct column *columns[MAX_SORT_KEYS];
    int directions[MAX_SORT_KEYS];
    size_t count;
};

struct sort_value {
    uint64_t rank;
    const char *text; /* NULL if it has a rank */
};

struct sortable {
    void *row;
    struct sort_value *values;
};

static int parse_sorting(struct sorting *sorting, const struct column *table, const char *keys, struct error *err)
{
    AUTO_STRINGS struct strings items = { 0 };
    strings_split(&items, keys, ",");
    for (sorting->count = 0; sorting->count < MIN(items.count, MAX_SORT_KEYS); sorting->count++) {
        const char *key = items.items[sorting->count];
        sorting->directions[sorting->count] = *key == '-' ? -1 : 1;
        key += strspn(key, "+-%");
        if (!(sorting->columns[sorting->count] =
                  strlen(key) == 1 ? by_letter(table, *key) : by_name(table, key, strlen(key))))
            return error_set(err, ERR_INVALID, "cannot sort by '%.80s'", key);
    }
    return 0;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct sortable *a = left, *b = right;
    const struct sorting *sorting = context;
    for (size_t key = 0; key < sorting->count; key++) {
        struct sort_value x = a->values[key], y = b->values[key];
        int order = x.text && y.text ? hostlist_compare(x.text, y.text) : (x.rank > y.rank) - (x.rank < y.rank);
        if (order)
            return order < 0 ? -sorting->directions[key] : sorting->directions[key];
    }
    return a->values < b->values ? -1 : 1;
}

int rows_sort(void **rows, size_t count, const struct column *table, const char *keys, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct sorting sorting;
    struct cell cell = { 0 };
    if (parse_sorting(&sorting, table, keys, err) < 0)
        return -1;
    struct sortable *sortables = arena_alloc(&arena, count, sizeof *sortables);
    struct sort_value *value = arena_alloc(&arena, count * (sorting.count + 1), sizeof *value);
    for (size_t i = 0; i < count; i++, value++) {
        sortables[i] = (struct sortable){ rows[i], value };
        for (size_t key = 0; key < sorting.count; key++, value++) {
            text_truncate(&cell.text, 0);
            cell.rank = cell.is_ranked = false;
            column_render(sorting.columns[key], rows[i], &cell);
            if (sorting.columns[key]->traits & IS_HOST_LIST)
                value->text = arena_take(&arena, hostlist_first(text_get(&cell.text)));
            else
                *value = (struct sort_value){ cell.rank,
                                              cell.is_ranked ? NULL : arena_strdup(&arena, text_get(&cell.text)) };
        }
    }
    text_clear(&cell.text);
    qsort_r(sortables, count, sizeof *sortables, compare_rows, &sorting);
    for (size_t i = 0; i < count; i++)
        rows[i] = sortables[i].row;
    return 0;
}

static void add_spaces(struct text *line, size_t count)
{
    static const char spaces[] = "                                ";
    for (size_t some; count; count -= some)
        text_add_bytes(line, spaces, some = MIN(count, sizeof spaces - 1));
}

/* Widths count characters, so that a name in UTF-8 is neither cut in half nor out of line. */
static void add_field(struct text *line, const struct field *field, struct text *value, bool may_cut)
{
    size_t width = (size_t)field->width, characters = 0;
    for (size_t i = 0; width && i < value->length; i++) {
        bool starts_character = ((unsigned char)value->data[i] & 0xc0) != 0x80;
        if (starts_character && characters == width && may_cut)
            text_truncate(value, i);
        else
            characters += starts_character;
    }
    size_t padding = width - MIN(width, characters);
    add_spaces(line, field->to_right ? padding : 0);
    text_add_printable(line, text_get(value));
    add_spaces(line, field->to_right ? 0 : padding);
}

/* A NULL row is the heading. */
static void render_field(const struct field *field, const void *row, struct cell *cell)
{
    text_truncate(&cell->text, 0);
    if (row)
        column_render(field->column, row, cell);
    else
        text_add(&cell->text, field->column->heading);
}

void format_row(const struct format *format, const void *row, struct text *line)
{
    struct cell cell = { 0 };
    for (const struct field *field = format->fields; field < format->fields + format->count; field++) {
        if (field->column) {
            render_field(field, row, &cell);
            add_field(line, field, &cell.text, !row || !(field->column->traits & NEVER_CUT));
        }
        text_add(line, field->after);
    }
    text_clear(&cell.text);
}

static void print_row(const struct format *format, const void *row, struct text *line)
{
    text_truncate(line, 0);
    format_row(format, row, line);
    puts(text_get(line));
}

void rows_print(struct format *format, void *const *rows, size_t count, bool with_heading)
{
    AUTO_TEXT struct text line = { 0 };
    struct cell cell = { 0 };
    for (struct field *field = format->fields; field < format->fields + format->count; field++) {
        if (!field->column || field->width != WIDTH_OF_CONTENT)
            continue;
        field->width = LEAST_CONTENT_WIDTH;
        for (size_t i = 0; i < count; i++) {
            render_field(field, rows[i], &cell);
            field->width = MAX(field->width, (int)cell.text.length);
        }
    }
    if (with_heading)
        print_row(format, NULL, &line);
    for (size_t i = 0; i < count && !ferror(stdout); i++)
        print_row(format, rows[i], &line);
    text_clear(&cell.text);
}

void print_date_line(void)
{
    char line[64];
    struct tm fields;
    time_t now = time(NULL);
    if (localtime_r(&now, &fields) && strftime(line, sizeof line, "%a %b %d %H:%M:%S %Y", &fields))
        puts(line);
}
