/* programs.c - keeps each line as it was written, since %t and %o make its words differ from task to task. */
#include "cli/srun/programs.h"

#include "common/base/files.h"
#include "common/base/units.h"

#include <string.h>
#include <sys/param.h>

#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
enum { MAX_FILE_BYTES = 16 << 20 };

struct rank_range {
    uint32_t first, last;
};

struct line {
    unsigned number;
    struct rank_range *ranges; /* none for "*" */
    size_t range_count;
    const char *command;
};

struct programs {
    const char *path;
    char **extra;
    size_t extra_count;
    struct line *lines;
    size_t count;
    struct part {
        const struct line *line;
        uint32_t offset; /* among the line's ranks */
    } * parts;           /* by rank */
};

/* Single quotes keep everything as it is. Double quotes keep blanks, and a backslash the next character. */
static int scan_word(const char **cursor, uint32_t rank, uint32_t offset, struct text *word, struct error *err)
{
    const char *c = *cursor;
    char quote = '\0';
    for (; *c && (quote || !strchr(BLANKS, *c)); c++) {
        if (!quote && starts_with(c, NO_BREAK_SPACE))
            return error_set(err, ERR_INVALID, NO_BREAK_SPACE_ADVICE);
        if (*c == quote)
            quote = '\0';
        else if (!quote && (*c == '"' || *c == '\''))
            quote = *c;
        else if (quote != '\'' && *c == '%' && (c[1] == 't' || c[1] == 'o'))
            text_add(word, format_number(*++c == 't' ? rank : offset).text);
        else
            text_add_bytes(word, quote != '\'' && *c == '\\' && c[1] ? ++c : c, 1);
    }
    *cursor = c;
    return quote ? error_set(err, ERR_INVALID, "a %c is not closed", quote) : 0;
}

static int split_command(const char *command, uint32_t rank, uint32_t offset, struct strings *words, struct error *err)
{
    while (*(command += strspn(command, BLANKS))) {
        AUTO_TEXT struct text word = { 0 };
        if (scan_word(&command, rank, offset, &word, err) < 0)
            return -1;
        strings_add(words, text_get(&word));
    }
    return words->count ? 0 : error_set(err, ERR_INVALID, "no program follows the ranks");
}

static int read_ranks(const char *list, struct line *line, struct arena *arena, struct error *err)
{
    AUTO_STRINGS struct strings items = { 0 };
    if (strcmp(list, "*") == 0)
        return 0;
    if (strstr(list, NO_BREAK_SPACE))
        return error_set(err, ERR_INVALID, NO_BREAK_SPACE_ADVICE);
    strings_split(&items, list, ",");
    line->ranges = arena_alloc(arena, items.count, sizeof *line->ranges);
    for (; line->range_count < items.count; line->range_count++) {
        struct rank_range *range = &line->ranges[line->range_count];
        char *last = items.items[line->range_count], *first = strsep(&last, "-");
        if (parse_u32(first, 0, WIRE_MAX_COUNT, &range->first, err) < 0 ||
            parse_u32(last ? last : first, range->first, WIRE_MAX_COUNT, &range->last, err) < 0)
            break;
    }
    if (line->range_count < items.count || list[strlen(list) - 1] == ',')
        return error_set(err, ERR_INVALID, "'%.80s' is no list of ranks such as 0, 1-3,7 or *", list);
    return 0;
}

static int read_line(const char *text, struct line *line, struct arena *arena, struct error *err)
{
    AUTO_FREE char *ranks = xstrndup(text, strcspn(text, BLANKS));
    AUTO_STRINGS struct strings words = { 0 };
    line->command = arena_strdup(arena, text + strlen(ranks));
    return read_ranks(ranks, line, arena, err) < 0 ? -1 : split_command(line->command, 0, 0, &words, err);
}

/* A line that ends in a backslash goes on in the next. Returns how many it has taken. */
static unsigned take_line(char **rest, struct text *whole)
{
    unsigned count = 0;
    for (bool goes_on = true; goes_on && *rest; count++) {
        const char *line = strsep(rest, "\n");
        size_t length = strlen(line);
        while (length && strchr(BLANKS, line[length - 1]))
            length--;
        goes_on = length && line[length - 1] == '\\' && (count || line[strspn(line, BLANKS)] != '#');
        text_add_bytes(whole, line, length - goes_on);
    }
    return count;
}

static int read_lines(char *rest, struct programs *programs, struct arena *arena, struct error *err)
{
    AUTO_FREE struct line *lines = NULL;
    for (unsigned number = 1; rest;) {
        AUTO_TEXT struct text whole = { 0 };
        struct line line = { number };
        number += take_line(&rest, &whole);
        const char *text = text_get(&whole) + strspn(text_get(&whole), BLANKS);
        if (!*text || *text == '#')
            continue;
        if (read_line(text, &line, arena, err) < 0)
            return error_prefix(err, "%s, line %u", programs->path, line.number);
        ARRAY_PUSH(lines, programs->count, line);
    }
    programs->lines = arena_memdup(arena, lines, programs->count * sizeof *lines);
    return programs->count ? 0 : error_set(err, ERR_INVALID, "%s names no program", programs->path);
}

struct programs *programs_read(const char *path, char **extra, size_t extra_count, struct arena *arena,
                               struct error *err)
{
    AUTO_TEXT struct text content = { 0 };
    struct programs *programs = arena_memdup(arena, &(struct programs){ path, extra, extra_count }, sizeof *programs);
    if (file_read(path, MAX_FILE_BYTES, &content, err) < 0)
        return NULL;
    char *text = arena_strdup(arena, text_get(&content));
    if (strlen(text) < content.length)
        error_set(err, ERR_INVALID, "%s is not plain text; if it is in UTF-16, save it as UTF-8", path);
    else if (strchr(text, '\r') && !strchr(text, '\n'))
        error_set(err, ERR_INVALID, "the lines of %s end in carriage returns (\\r); save it with Unix line breaks",
                  path);
    else if (read_lines(text + (starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0), programs, arena,
                        err) == 0)
        return programs;
    return NULL;
}

uint32_t programs_count(const struct programs *programs)
{
    uint32_t count = 0;
    for (const struct line *line = programs->lines; line < programs->lines + programs->count; line++) {
        if (!line->ranges)
            return 0;
        for (size_t i = 0; i < line->range_count; i++)
            count = MAX(count, line->ranges[i].last + 1);
    }
    return count;
}

static int deal_line(struct programs *programs, const struct line *line, uint32_t tasks, struct error *err)
{
    uint32_t offset = 0;
    for (const struct rank_range *range = line->ranges; range && range < line->ranges + line->range_count; range++) {
        if (range->last >= tasks)
            return error_set(err, ERR_INVALID, "there is no task %u; the step has %u", range->last, tasks);
        for (uint32_t rank = range->first; rank <= range->last; rank++) {
            if (programs->parts[rank].line)
                return error_set(err, ERR_INVALID, "task %u has a program already, from line %u", rank,
                                 programs->parts[rank].line->number);
            programs->parts[rank] = (struct part){ line, offset++ };
        }
    }
    return 0;
}

static int deal_lines(struct programs *programs, uint32_t tasks, struct error *err)
{
    struct part rest = { 0 };
    for (const struct line *line = programs->lines; line < programs->lines + programs->count; line++) {
        if (deal_line(programs, line, tasks, err) < 0)
            return error_prefix(err, "%s, line %u", programs->path, line->number);
        if (!line->ranges && rest.line)
            return error_set(err, ERR_INVALID, "%s, line %u: line %u is for * already", programs->path, line->number,
                             rest.line->number);
        rest.line = line->ranges ? rest.line : line;
    }
    for (uint32_t rank = 0; rank < tasks; rank++) {
        if (programs->parts[rank].line)
            continue;
        if (!rest.line)
            return error_set(err, ERR_INVALID, "%s names no program for task %u; a line for * takes all the rest",
                             programs->path, rank);
        programs->parts[rank] = rest;
        rest.offset++;
    }
    return 0;
}

struct programs *programs_deal(const struct programs *programs, uint32_t tasks, struct arena *arena, struct error *err)
{
    struct programs *copy = arena_memdup(arena, programs, sizeof *copy);
    copy->parts = arena_alloc(arena, tasks, sizeof *copy->parts);
    return deal_lines(copy, tasks, err) == 0 ? copy : NULL;
}

Variables *programs_command(const struct programs *programs, uint32_t rank, struct arena *arena)
{
    AUTO_STRINGS struct strings words = { 0 };
    Variables command = VARIABLES__INIT;
    struct error checked_before;
    split_command(programs->parts[rank].line->command, rank, programs->parts[rank].offset, &words, &checked_before);
    for (size_t i = 0; i < programs->extra_count; i++)
        strings_add(&words, programs->extra[i]);
    command.entries = words.items;
    command.n_entries = words.count;
    return message_copy(&command, arena);
}
