/* lines.c - turns configuration files into lines of pairs, however they were typed. */
#include "common/config/lines.h"

#include "common/base/files.h"

#include <libgen.h>
#include <string.h>
#include <strings.h>

enum { MAX_INCLUDE_DEPTH = 8, MAX_FILES = 4096 };

#define BLANKS " \t\r\v\f"

struct reader {
    struct arena *arena;
    const struct line_handler *handler;
    struct remarks *remarks;
    int depth, files;
};

static const char *copy(struct arena *arena, const char *start, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1, 1), start, length);
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

/* Reads a word, or all between double quotes. */
static const char *scan_value(const char **cursor, struct arena *arena, struct error *err)
{
    bool quoted = **cursor == '"';
    const char *start = *cursor + quoted;
    size_t length = strcspn(start, quoted ? "\"" : BLANKS);
    if (quoted && !start[length]) {
        error_set(err, ERR_CONFIG, "a quote is not closed");
        return NULL;
    }
    *cursor = start + length + quoted;
    return copy(arena, start, length);
}

/* In "Features= Weight=2" the first value is empty, while "AuthInfo = socket=/run/x" is one pair. */
static bool value_is_empty(const char *after_equals, bool is_first)
{
    const char *next = skip_blanks(after_equals);
    return !is_first && next != after_equals && *next != '"' && next[strcspn(next, "=" BLANKS)] == '=';
}

int lines_split(const char *text, struct line *line, struct arena *arena, struct error *err)
{
    AUTO_FREE struct pair *pairs = NULL;
    size_t count = 0;
    if (strstr(text, NO_BREAK_SPACE))
        return error_set(err, ERR_CONFIG, NO_BREAK_SPACE_ADVICE);
    while (*(text = skip_blanks(text))) {
        size_t length = strcspn(text, "=" BLANKS);
        struct pair pair = { .key = copy(arena, text, length) };
        text = skip_blanks(text + length);
        if (*text == '=' && value_is_empty(++text, count == 0)) {
            pair.value = "";
        } else if (text[-1] == '=') {
            text = skip_blanks(text);
            if (!(pair.value = scan_value(&text, arena, err)))
                return -1;
        }
        ARRAY_PUSH(pairs, count, pair);
    }
    line->pairs = arena_memdup(arena, pairs, count * sizeof *pairs);
    line->count = count;
    return 0;
}

/* Adds a physical line without its comment. Returns whether it ends in a backslash, and so goes on. */
static bool add_physical(struct text *logical, const char *start, size_t length)
{
    size_t before = logical->length;
    bool quoted = false;
    for (size_t i = 0; i < length && (quoted || start[i] != '#'); i++) {
        if (start[i] == '\\' && start[i + 1] == '#')
            i++;
        quoted ^= start[i] == '"';
        text_add_bytes(logical, start + i, 1);
    }
    size_t end = logical->length;
    while (end > before && strchr(BLANKS, logical->data[end - 1]))
        end--;
    bool goes_on = end > before && logical->data[end - 1] == '\\';
    text_truncate(logical, end - goes_on);
    return goes_on;
}

static int read_file(struct reader *reader, const char *path, struct error *err);

static int include(struct reader *reader, const char *from, const char *rest, struct error *err)
{
    const char *name = scan_value(&rest, reader->arena, err);
    if (!name)
        return -1;
    if (!*name || *skip_blanks(rest))
        return error_set(err, ERR_CONFIG, "Include takes one file; a name with spaces needs quotes");
    if (reader->depth == MAX_INCLUDE_DEPTH) /* surely a loop, which each further Include would go round again */
        reader->files = MAX_FILES;
    if (++reader->files > MAX_FILES)
        return error_set(err, ERR_CONFIG, "Include goes more than %d deep, or past %d files", MAX_INCLUDE_DEPTH,
                         MAX_FILES);
    AUTO_TEXT struct text filled = { 0 };
    for (const char *mark; (mark = strstr(name, "%c")); name = mark + 2)
        text_printf(&filled, "%.*s%s", (int)(mark - name), name, *reader->handler->cluster_name);
    text_add(&filled, name);
    AUTO_FREE char *including = xstrdup(from);
    AUTO_FREE char *path = path_join(dirname(including), filled.data);
    reader->depth++;
    int rc = read_file(reader, path, err);
    reader->depth--;
    return rc;
}

bool lines_begin_with(const char *text, const char *key)
{
    return strcspn(text, "=" BLANKS) == strlen(key) && strncasecmp(text, key, strlen(key)) == 0;
}

static void take_logical(struct reader *reader, const char *path, int number, const char *text)
{
    const struct line_handler *handler = reader->handler;
    bool includes = lines_begin_with(text = skip_blanks(text), "include");
    struct remarks *remarks = includes || !handler->wants ? reader->remarks : handler->wants(handler->context, text);
    if (!*text || !remarks)
        return;
    struct line line = { .origin = arena_take(reader->arena, xasprintf("%s:%d", path, number)) };
    struct error err;
    if (includes) {
        text += strlen("include");
        if (include(reader, path, text + strspn(text, "=" BLANKS), &err) < 0)
            (handler->forgives_includes ? remark_warning : remark_error)(remarks, line.origin, "%s", err.text);
    } else if (lines_split(text, &line, reader->arena, &err) < 0) {
        remark_error(remarks, line.origin, "%s", err.text);
    } else {
        handler->take(handler->context, &line);
    }
}

static int read_file(struct reader *reader, const char *path, struct error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    AUTO_TEXT struct text content = { 0 };
    if (file_read(path, LINES_MAX_FILE_BYTES, &content, err) < 0)
        return -1;
    const char *rest = text_get(&content);
    if (strlen(rest) != content.length)
        return error_set(err, ERR_CONFIG, "%s holds NUL bytes, as UTF-16 does; save it as UTF-8", path);
    if (starts_with(rest, byte_order_mark))
        rest += strlen(byte_order_mark);

    AUTO_TEXT struct text logical = { 0 };
    for (int number = 1, first = 1; *rest && !remarks_are_full(reader->remarks); number++) {
        size_t length = strcspn(rest, "\r\n");
        bool goes_on = add_physical(&logical, rest, length);
        rest += length;
        rest += *rest == '\r';
        rest += *rest == '\n';
        if (goes_on && *rest)
            continue;
        take_logical(reader, path, first, text_get(&logical));
        text_truncate(&logical, 0);
        first = number + 1;
    }
    return 0;
}

void lines_read(const char *path, const struct line_handler *handler, struct arena *arena, struct remarks *remarks)
{
    struct error err;
    if (read_file(&(struct reader){ arena, handler, remarks }, path, &err) < 0)
        remark_error(remarks, NULL, "%s", err.text);
}
