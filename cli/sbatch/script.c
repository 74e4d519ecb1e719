/* script.c - checks a script's first line, and splits its #SBATCH lines into words. */
#include "cli/sbatch/script.h"

#include <string.h>

#define BLANKS " \t\r"
static const char marker[] = "#SBATCH";

int script_check(const struct text *script, struct error *err)
{
    const char *text = text_get(script);
    if (!script->length)
        return error_set(err, ERR_INVALID, "Batch script is empty!");
    if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
        return error_set(err, ERR_INVALID, "the script is in UTF-16; save it as UTF-8");
    if (starts_with(text, "\xef\xbb\xbf"))
        return error_set(err, ERR_INVALID,
                         "the script begins with a byte-order mark, which hides its #! line; save it without one");
    if (!starts_with(text, "#!"))
        return error_set(
            err, ERR_INVALID,
            "This does not look like a batch script: its first line must name an interpreter, as in #!/bin/sh");
    if (strstr(text, "\r\n"))
        return error_set(err, ERR_INVALID, "Batch script contains DOS line breaks (\\r\\n); dos2unix removes them");
    if (text[strcspn(text, "\r\n")] == '\r')
        return error_set(err, ERR_INVALID,
                         "the script's lines end in carriage returns (\\r); save it with Unix line breaks");
    return 0;
}

/* Reads up to an unquoted blank or '#', as a shell would but with no expansion. */
static int scan_word(const char **cursor, struct text *word, struct error *err)
{
    const char *c = *cursor;
    char quote = '\0';
    for (; *c && (quote || !strchr("#" BLANKS, *c)); c++) {
        if (!quote && starts_with(c, NO_BREAK_SPACE))
            return error_set(err, ERR_USAGE, NO_BREAK_SPACE_ADVICE);
        if (*c == quote)
            quote = '\0';
        else if (!quote && (*c == '"' || *c == '\''))
            quote = *c;
        else if (*c == '\\' && c[1] && quote != '\'')
            text_add_bytes(word, ++c, 1);
        else
            text_add_bytes(word, c, 1);
    }
    *cursor = c;
    return quote ? error_set(err, ERR_USAGE, "a %c is not closed", quote) : 0;
}

static int take_line(const char *line, struct arena *arena, directive_fn *take, void *context, struct error *err)
{
    AUTO_FREE char **words = NULL;
    size_t count = 0;
    ARRAY_PUSH(words, count, (char *)marker);
    while (*(line += strspn(line, BLANKS)) && *line != '#') {
        AUTO_TEXT struct text word = { 0 };
        if (scan_word(&line, &word, err) < 0)
            return -1;
        ARRAY_PUSH(words, count, arena_strdup(arena, text_get(&word)));
    }
    ARRAY_PUSH(words, count, NULL);
    return take(context, (int)count - 1, words, err);
}

int script_directives(const char *script, const char *name, struct arena *arena, directive_fn *take, void *context,
                      struct error *err)
{
    for (int number = 1; *script; number++) {
        size_t length = strcspn(script, "\n");
        AUTO_FREE char *line = xstrndup(script, length);
        char first = line[strspn(line, BLANKS)];
        script += length + (script[length] == '\n');
        if (first && first != '#')
            break;
        if (starts_with(line, marker) && strchr("-" BLANKS NO_BREAK_SPACE, line[strlen(marker)]) &&
            take_line(line + strlen(marker), arena, take, context, err) < 0)
            return error_prefix(err, "%s, line %d", name, number);
    }
    return 0;
}
