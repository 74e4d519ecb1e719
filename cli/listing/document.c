/* document.c - turns cells into JSON values. Only one item is ever in memory. */
#include "cli/listing/document.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct document document_prepare(const struct schema *schema, const char *cluster, struct arena *arena)
{
    size_t count = 0;
    while (schema->members[count].path)
        count++;
    const struct column **sources = arena_alloc(arena, count, sizeof(const struct column *));
    for (size_t i = 0; i < count; i++) {
        const struct column *source = &schema->members[i].source;
        sources[i] = source->name ? column_by_name(schema->columns, source->name, strlen(source->name), false) : source;
        assert(sources[i]);
    }
    return (struct document){ schema, sources, { .cluster = cluster } };
}

static json_t *list_of(const char *text)
{
    AUTO_STRINGS struct strings items = { 0 };
    json_t *list = must(json_array());
    strings_split(&items, text, ",");
    for (size_t i = 0; i < items.count; i++)
        json_array_append_new(list, json_of_text(items.items[i]));
    return list;
}

static json_t *value_of(enum member_kind kind, const struct cell *cell)
{
    bool is_empty = !cell->text.length;
    json_int_t rank = is_empty ? 0 : (json_int_t)MIN(cell->rank, INT64_MAX);
    switch (kind) {
    case AS_TEXT:
    case AS_TEXT_OR_NULL:
        return is_empty && kind == AS_TEXT_OR_NULL ? json_null() : json_of_text(text_get(&cell->text));
    case AS_NUMBER:
    case AS_NUMBER_OR_NULL:
        return is_empty && kind == AS_NUMBER_OR_NULL ? json_null() : json_integer(rank);
    case AS_REAL:
        return json_real((double)rank);
    case AS_MINUTES:
        return is_empty || rank == MINUTES_UNLIMITED ? json_null() : json_integer(rank);
    case AS_DATE:
        return json_integer(rank == INT64_MAX ? 0 : rank / 1000);
    case AS_FLAG:
        return json_boolean(rank != 0);
    default:
        return list_of(text_get(&cell->text));
    }
}

static void set_member(json_t *object, const char *path, json_t *value)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
        struct brief key = briefly("%.*s", (int)(dot - path), path);
        if (!json_object_get(object, key.text))
            json_object_set_new(object, key.text, json_object());
        object = json_object_get(object, key.text);
    }
    json_object_set_new_nocheck(object, path, value);
}

json_t *document_describe(const struct document *document, const void *row)
{
    json_t *object = must(json_object());
    struct cell cell = { .manner = document->manner };
    for (size_t i = 0; document->schema->members[i].path; i++) {
        const struct member *member = &document->schema->members[i];
        /* What a table shows for an empty value, such as "(null)", is not for programs. */
        (member->source.name ? column_render_bare : column_render)(document->sources[i], row, &cell);
        json_t *value = member->make ? member->make(row) : value_of(member->kind, &cell);
        if (value)
            set_member(object, member->path, value);
    }
    text_clear(&cell.text);
    return object;
}

/* Takes the value. No string in JSON holds a bare newline, so each one ends a line. */
static void print_nested(json_t *value, const char *indent)
{
    AUTO_FREE char *text = must(json_dumps(value, JSON_INDENT(2) | JSON_ENSURE_ASCII));
    AUTO_TEXT struct text nested = { 0 };
    for (char *rest = text; rest;) {
        for (char *line = strsep(&rest, "\n"); line;) {
            text_add(&nested, strsep(&line, "\x7f")); /* the one control character that Jansson lets through */
            text_add(&nested, line ? "\\u007F" : "");
        }
        text_add(&nested, rest ? "\n" : "");
        text_add(&nested, rest ? indent : "");
    }
    fputs(text_get(&nested), stdout);
    json_decref(value);
}

/* Clients choose how to read the rest by these versions. */
static void print_opening(const char *key, bool is_history)
{
    fputs("{\n  \"meta\": ", stdout);
    print_nested(json_pack("{s:{s:s, s:s}, s:{s:{s:i, s:i, s:i}, s:s}, s:{s:s}}", "plugin", "type",
                           is_history ? "openapi/dbv0.0.38" : "openapi/v0.0.38", "name",
                           is_history ? "Slurm OpenAPI DB v0.0.38" : "Slurm OpenAPI v0.0.38", "Slurm", "version",
                           "major", 22, "micro", 8, "minor", 5, "release", "22.05.8", "Muster", "release",
                           PACKAGE_VERSION),
                 "  ");
    printf(",\n  \"errors\": [],\n  \"%s\": ", key);
}

void document_add(struct document *document, json_t *item)
{
    if (!document->count)
        print_opening(document->schema->key, document->schema->is_history);
    fputs(document->count++ ? ",\n    " : "[\n    ", stdout);
    print_nested(item, "    ");
}

void document_finish(const struct document *document)
{
    if (!document->count)
        print_opening(document->schema->key, document->schema->is_history);
    puts(document->count ? "\n  ]\n}" : "[]\n}");
}

void document_print(const struct schema *schema, const char *cluster, void *const *rows, size_t count)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct document document = document_prepare(schema, cluster, &arena);
    for (size_t i = 0; i < count && !ferror(stdout); i++)
        document_add(&document, document_describe(&document, rows[i]));
    document_finish(&document);
}

void document_print_value(const char *key, json_t *value)
{
    print_opening(key, false);
    print_nested(value, "  ");
    puts("\n}");
}
