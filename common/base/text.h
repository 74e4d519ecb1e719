/* text.h - a string that grows, and a list of strings. Both start as {0}. */
#pragma once

#include "common/base/alloc.h"

#include <stdbool.h>

/* It looks like a space, comes with text pasted from a web page, and would silently join two words. */
#define NO_BREAK_SPACE "\xc2\xa0"
#define NO_BREAK_SPACE_ADVICE "the line holds a no-break space (U+00A0); type a plain one"

/* May hold any bytes. A NUL always follows them. */
struct text {
    char *data;
    size_t length, capacity;
};

#define AUTO_TEXT __attribute__((cleanup(text_clear)))
void text_clear(struct text *text);
void text_truncate(struct text *text, size_t length);
void text_add_bytes(struct text *text, const void *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds `string`, after `separator` unless the text is empty. */
void text_add_item(struct text *text, const char *separator, const char *string);
/* Adds `string` with each control character as '?', so that it can neither start a row nor drive a terminal. */
void text_add_printable(struct text *text, const char *string);
/* The same for what the text holds from `start` on. Something has been added to it. */
void text_make_printable(struct text *text, size_t start);
/* The bytes of the first character, or 0 if that is not valid UTF-8. */
size_t utf8_length(const char *text);
/* Adds each line after "NUMBER: ", and ends the last if it lacks an end. */
void text_add_labelled(struct text *text, int width, unsigned number, const char *lines, size_t length);
/* Adds a line, and breaks it at spaces to fit `width` columns, unless that is 0. Later rows begin with `indent` spaces.
 */
void text_add_wrapped(struct text *text, const char *line, size_t width, int indent);
/* Adds "--name=value" after a space, with the value in quotes if a shell needs them. */
void text_add_option(struct text *text, const char *option);
NEVER_NULL const char *text_get(const struct text *text);
/* Leaves the text empty. */
NEVER_NULL char *text_take(struct text *text);

/* Owns its strings. Unless the list is empty, items[count] is NULL, as execve() wants. */
struct strings {
    char **items;
    size_t count;
};

#define AUTO_STRINGS __attribute__((cleanup(strings_clear)))
void strings_clear(struct strings *list);
void strings_add(struct strings *list, const char *string);
void strings_add_take(struct strings *list, char *string);
/* Adds each non-empty piece of `text` between any of `separators`. */
void strings_split(struct strings *list, const char *text, const char *separators);
/* Adds each non-empty string of a block in which NULs part them. */
void strings_split_block(struct strings *list, const void *block, size_t length);
bool strings_contain(char *const *items, size_t count, const char *string);

/* Whether the comma-separated `list`, which may be NULL, holds the first `length` bytes of `word` as an item. */
bool list_contains(const char *list, const char *word, size_t length);
/* In any letter case. */
bool list_contains_any_case(const char *list, const char *word);
bool is_any_of(const char *word, const char *const *words, size_t count);
/* Like strcmp() == 0, where NULL equals only NULL. */
bool same_string(const char *a, const char *b);
bool starts_with(const char *text, const char *prefix);
/* "s" unless count is one. */
const char *plural(unsigned long long count);
