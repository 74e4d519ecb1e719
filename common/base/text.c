/* text.c - growing strings and string lists. */
#include "common/base/text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void text_clear(struct text *text)
{
    free(text->data);
    *text = (struct text){ 0 };
}

void text_truncate(struct text *text, size_t length)
{
    if (length < text->length) {
        text->length = length;
        text->data[length] = '\0';
    }
}

void text_add_bytes(struct text *text, const void *bytes, size_t length)
{
    if (text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 32;
        text->data = xreallocarray(text->data, text->capacity, 1);
    }
    if (length)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *piece = xvasprintf(format, arguments);
    va_end(arguments);
    text_add(text, piece);
}

void text_add_item(struct text *text, const char *separator, const char *string)
{
    if (text->length)
        text_add(text, separator);
    text_add(text, string);
}

size_t utf8_length(const char *text)
{
    static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
    const unsigned char *bytes = (const unsigned char *)text;
    if (*bytes < 0xc0 || *bytes > 0xf4)
        return *bytes < 0x80;
    size_t length = *bytes < 0xe0 ? 2 : *bytes < 0xf0 ? 3 : 4;
    uint32_t code = *bytes & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    return code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? 0 : length;
}

/* `length` is that of the character in UTF-8, or 0. */
static bool is_control(const unsigned char *c, size_t length)
{
    switch (length) {
    case 0: /* C1, to a terminal that takes a byte for a character */
        return *c <= 0x9f;
    case 1:
        return *c < ' ' || *c == 0x7f;
    case 2: /* C1 */
        return c[0] == 0xc2 && c[1] <= 0x9f;
    default: /* U+2028 and U+2029 end a line, and the others turn the rest of it round */
        return c[0] == 0xe2 &&
               ((c[1] == 0x80 && c[2] >= 0xa8 && c[2] <= 0xae) || (c[1] == 0x81 && c[2] >= 0xa6 && c[2] <= 0xa9));
    }
}

void text_make_printable(struct text *text, size_t start)
{
    for (char *c = text->data + start, *end = text->data + text->length; c < end; c++) {
        if (*c >= ' ' && *c <= '~')
            continue;
        size_t length = utf8_length(c), bytes = length + !length;
        if (is_control((unsigned char *)c, length))
            memset(c, '?', bytes);
        c += bytes - 1;
    }
}

void text_add_printable(struct text *text, const char *string)
{
    size_t start = text->length;
    text_add(text, string);
    text_make_printable(text, start);
}

void text_add_labelled(struct text *text, int width, unsigned number, const char *lines, size_t length)
{
    for (size_t at = 0, line; at < length; at += line) {
        const char *end = memchr(lines + at, '\n', length - at);
        line = end ? (size_t)(end - lines) + 1 - at : length - at;
        text_printf(text, "%*u: ", width, number);
        text_add_bytes(text, lines + at, line);
        if (!end)
            text_add(text, "\n");
    }
}

void text_add_wrapped(struct text *text, const char *line, size_t width, int indent)
{
    for (size_t column = 0; *line;) {
        size_t gap = strspn(line, " "), length = gap + strcspn(line + gap, " ");
        if (width && column > (size_t)indent && column + length > width) {
            text_printf(text, "\n%*s", indent, "");
            column = (size_t)indent;
            line += gap;
            length -= gap;
        }
        text_add_bytes(text, line, length);
        column += length;
        line += length;
    }
    text_add(text, "\n");
}

void text_add_option(struct text *text, const char *option)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_=:,.+@/";
    const char *value = option + strcspn(option, "=");
    value += *value == '=';
    text_printf(text, "%s%.*s", text->length ? " " : "", (int)(value - option), option);
    if (!value[strspn(value, plain)]) {
        text_add(text, value);
        return;
    }
    text_add(text, "'");
    for (; *value; value++)
        text_printf(text, *value == '\'' ? "'\\'%c" : "%c", *value);
    text_add(text, "'");
}

const char *text_get(const struct text *text)
{
    return text->data ? text->data : "";
}

char *text_take(struct text *text)
{
    char *data = text->data ? text->data : xcalloc(1, 1);
    *text = (struct text){ 0 };
    return data;
}

void strings_clear(struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strings){ 0 };
}

void strings_add_take(struct strings *list, char *string)
{
    list->items = array_make_room(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = string;
    list->items[list->count] = NULL;
}

void strings_add(struct strings *list, const char *string)
{
    strings_add_take(list, xstrdup(string));
}

void strings_split(struct strings *list, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        strings_add_take(list, xstrndup(text, length));
        text += length;
    }
}

void strings_split_block(struct strings *list, const void *block, size_t length)
{
    for (size_t at = 0, size; at < length; at += size + 1)
        if ((size = strnlen((const char *)block + at, length - at)))
            strings_add_take(list, xstrndup((const char *)block + at, size));
}

bool strings_contain(char *const *items, size_t count, const char *string)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(items[i], string) == 0)
            return true;
    return false;
}

bool list_contains(const char *list, const char *word, size_t length)
{
    while (list && *list) {
        size_t item = strcspn(list, ",");
        if (item == length && memcmp(list, word, length) == 0)
            return true;
        list += item + (list[item] == ',');
    }
    return false;
}

bool list_contains_any_case(const char *list, const char *word)
{
    for (size_t length; list && *list; list += length + (list[length] == ','))
        if ((length = strcspn(list, ",")) == strlen(word) && strncasecmp(list, word, length) == 0)
            return true;
    return false;
}

bool is_any_of(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(word, words[i]) == 0)
            return true;
    return false;
}

bool same_string(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *plural(unsigned long long count)
{
    return count == 1 ? "" : "s";
}
