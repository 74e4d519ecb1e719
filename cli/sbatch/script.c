/* script.c - checks a script's first line, and splits its #SBATCH lines into words. */
#include "cli/sbatch/script.h"

#include "common/base/options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r"
#define SBATCH "#SBATCH"

int script_inspect(const struct text *script, struct error *err)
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
        else if (*c != '\\' || c[1])
            text_add_bytes(word, c, 1);
    }
    *cursor = c;
    return quote ? error_set(err, ERR_USAGE, "a %c is not closed", quote) : 0;
}

/* As in Slurm, a backslash at the end is dropped, and does not join lines. */
static int split_words(const char *marker, const char *rest, struct directive *directive, struct arena *arena,
                       struct error *err)
{
    AUTO_FREE char **words = NULL;
    size_t count = 0;
    ARRAY_PUSH(words, count, (char *)marker);
    while (*(rest += strspn(rest, BLANKS)) && *rest != '#' && strcmp(rest, "\\") != 0) {
        AUTO_TEXT struct text word = { 0 };
        if (scan_word(&rest, &word, err) < 0)
            return -1;
        ARRAY_PUSH(words, count, arena_strdup(arena, text_get(&word)));
    }
    directive->count = (int)count;
    ARRAY_PUSH(words, count, NULL);
    directive->words = arena_memdup(arena, words, count * sizeof *words);
    return 0;
}

static char *next_line(const char **text)
{
    size_t length = strcspn(*text, "\n");
    char *line = xstrndup(*text, length);
    *text += length + ((*text)[length] == '\n');
    return line;
}

static bool is_command(const char *line)
{
    char first = line[strspn(line, BLANKS)];
    return first && first != '#';
}

/* Any marker but #SBATCH may also begin a remark, so an option must follow it. */
static bool is_directive(const char *line, const char *marker)
{
    if (!starts_with(line, marker))
        return false;
    const char *rest = line + strlen(marker);
    return strcmp(marker, SBATCH) == 0 ? strchr("-" BLANKS NO_BREAK_SPACE, *rest) != NULL
                                       : rest[strspn(rest, BLANKS)] == '-';
}

int script_directives(struct script script, const char *const *markers, struct arena *arena, directive_fn *take,
                      void *context, struct error *err)
{
    for (int number = 1; *script.text; number++) {
        AUTO_FREE char *line = next_line(&script.text);
        if (is_command(line))
            break;
        for (const char *const *marker = markers; *marker; marker++) {
            if (!is_directive(line, *marker))
                continue;
            struct directive directive = { .origin = arena_take(arena, xasprintf("%s, line %d", script.name, number)) };
            if (split_words(*marker, line + strlen(*marker), &directive, arena, err) < 0 ||
                take(context, &directive, err) < 0)
                return error_prefix(err, "%s", directive.origin);
        }
    }
    return 0;
}

/* The word that ends the here-document which this line begins, or NULL. */
static char *find_delimiter(const char *line)
{
    const char *at = is_command(line) ? strstr(line, "<<") : NULL;
    if (!at || at[2] == '<')
        return NULL;
    at += strlen("<<") + strspn(at + strlen("<<"), "-'\"\\" BLANKS);
    size_t length = strcspn(at, "'\";|&<>)" BLANKS);
    return length ? xstrndup(at, length) : NULL;
}

static bool resembles_directive(const char *line)
{
    line += strspn(line, BLANKS);
    return strncasecmp(line, SBATCH, strlen(SBATCH)) == 0 &&
           line[strlen(SBATCH) + strspn(line + strlen(SBATCH), ":" BLANKS)] == '-';
}

/* Those in a here-document belong to a script that this one writes. */
void script_warn_of_strays(struct script script)
{
    AUTO_FREE char *delimiter = NULL;
    int first_command = 0, first_late = 0, late = 0;
    for (int number = 1; *script.text; number++) {
        AUTO_FREE char *line = next_line(&script.text);
        if (delimiter) {
            if (strcmp(line + strspn(line, "\t"), delimiter) == 0)
                free(TAKE(delimiter));
            continue;
        }
        delimiter = find_delimiter(line);
        if (!first_command && is_command(line))
            first_command = number;
        if (!resembles_directive(line))
            continue;
        if (first_command && !late++)
            first_late = number;
        if (!first_command && !is_directive(line, SBATCH))
            report(program_invocation_short_name, "warning",
                   "%s, line %d is ignored: a directive begins in the first column with " SBATCH " and a space",
                   script.name, number);
    }
    if (late == 1)
        report(program_invocation_short_name, "warning",
               "%s, line %d: this " SBATCH " line is ignored, as it comes after the first command, on line %d",
               script.name, first_late, first_command);
    if (late > 1)
        report(program_invocation_short_name, "warning",
               "%s, line %d: this " SBATCH
               " line and %d more are ignored, as they come after the first command, on line %d",
               script.name, first_late, late - 1, first_command);
}
