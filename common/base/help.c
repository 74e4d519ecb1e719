/* help.c - lays the rows out under their headings. What has no effect, or is refused, is only named. */
#include "common/base/help.h"

#include <string.h>

enum { HELP_COLUMN = 32, PAGE_WIDTH = 80 };

static void add_long_form(const struct cli_option *row, struct text *text)
{
    text_printf(text, "--%s%s%s", row->name, row->argument && !starts_with(row->argument, "[=") ? "=" : "",
                row->argument ? row->argument : "");
}

static void describe_row(const struct cli_option *row, struct text *page)
{
    size_t start = page->length;
    if (row->letter)
        text_printf(page, "  -%c, ", row->letter);
    else
        text_add(page, "      ");
    add_long_form(row, page);
    int width = (int)(page->length - start);
    text_printf(page, "%*s%s", width < HELP_COLUMN ? HELP_COLUMN - width : 2, "", row->help);
    for (row++; row->name && !row->help; row++)
        text_printf(page, "; also --%s", row->name);
    text_add(page, "\n");
}

/* `heading` is NULL for the rows that stand under none. */
static void describe_group(const struct cli_syntax *syntax, const char *heading, struct text *page)
{
    for (size_t i = 0; i < COUNT_OF(syntax->tables); i++) {
        const char *current = NULL;
        for (const struct cli_option *row = syntax->tables[i].rows; row && row->name; row++) {
            if (!*row->name)
                current = row->help;
            else if (same_string(current, heading) && row->help && row->standing == OPTION_HONOURED)
                describe_row(row, page);
        }
    }
}

static void name_rows(const struct cli_syntax *syntax, enum option_standing standing, const char *heading,
                      struct text *page)
{
    AUTO_TEXT struct text names = { 0 };
    for (size_t i = 0; i < COUNT_OF(syntax->tables); i++) {
        for (const struct cli_option *row = syntax->tables[i].rows; row && row->name; row++) {
            if (row->standing != standing || !row->help)
                continue;
            text_add(&names, names.length ? " " : "  ");
            if (row->letter)
                text_printf(&names, "-%c/", row->letter);
            text_printf(&names, "--%s", row->name);
        }
    }
    if (!names.length)
        return;
    text_printf(page, "\n%s:\n", heading);
    text_add_wrapped(page, names.data, PAGE_WIDTH, 2);
}

void help_describe(const struct cli_syntax *syntax, const struct cli_option *builtins, struct text *page)
{
    AUTO_STRINGS struct strings headings = { 0 };
    AUTO_TEXT struct text ungrouped = { 0 };
    for (size_t i = 0; i < COUNT_OF(syntax->tables); i++)
        for (const struct cli_option *row = syntax->tables[i].rows; row && row->name; row++)
            if (!*row->name && !strings_contain(headings.items, headings.count, row->help))
                strings_add(&headings, row->help);

    text_printf(page, "Usage: %s [OPTION...] %s\n%s\n", syntax->program, syntax->operands ? syntax->operands : "",
                syntax->summary);
    describe_group(syntax, NULL, &ungrouped);
    if (ungrouped.length || !headings.count)
        text_printf(page, "\n%s", text_get(&ungrouped));
    for (size_t i = 0; i < headings.count; i++) {
        text_printf(page, "\n%s:\n", headings.items[i]);
        describe_group(syntax, headings.items[i], page);
    }
    if (headings.count)
        text_add(page, "\nHelp:\n");
    for (const struct cli_option *row = builtins; row->name; row++)
        describe_row(row, page);
    name_rows(syntax, OPTION_IDLE, "Accepted with a warning, and without effect", page);
    name_rows(syntax, OPTION_REFUSED, "Not supported", page);
    if (syntax->epilogue)
        text_printf(page, "\n%s", syntax->epilogue);
}

void help_summarize(const struct cli_syntax *syntax, struct text *page)
{
    AUTO_TEXT struct text line = { 0 };
    text_printf(&line, "Usage: %s", syntax->program);
    for (size_t i = 0; i < COUNT_OF(syntax->tables); i++) {
        for (const struct cli_option *row = syntax->tables[i].rows; row && row->name; row++) {
            if (!*row->name || !row->help || row->standing != OPTION_HONOURED)
                continue;
            text_add(&line, " [");
            if (row->letter)
                text_printf(&line, "-%c|", row->letter);
            add_long_form(row, &line);
            text_add(&line, "]");
        }
    }
    if (syntax->operands)
        text_printf(&line, " %s", syntax->operands);
    text_add_wrapped(page, line.data, PAGE_WIDTH, (int)strlen("Usage: "));
}

static void tabulate_rows(const struct cli_option *rows, const char *heading, struct text *page)
{
    static const char *const kinds[] = {
        [OPTION_HONOURED] = "option", [OPTION_IDLE] = "idle", [OPTION_REFUSED] = "refused"
    };
    const struct cli_option *meaning = rows;
    for (const struct cli_option *row = rows; row && row->name; row++) {
        meaning = row->help ? row : meaning;
        if (!*row->name)
            heading = row->help;
        else
            text_printf(page, "%s\t%s\t%.1s\t%s\t%s\t%s\t%s\t%s\n", kinds[meaning->standing], row->name, &row->letter,
                        meaning->argument ? meaning->argument : "", row->variable ? row->variable : "", heading,
                        meaning->name, meaning->help);
    }
}

void help_tabulate(const struct cli_syntax *syntax, const struct cli_option *builtins, struct text *page)
{
    AUTO_STRINGS struct strings notes = { 0 };
    text_printf(page, "program\t%s\t%s\t%s\n", syntax->program, syntax->operands ? syntax->operands : "",
                syntax->summary);
    for (size_t i = 0; i < COUNT_OF(syntax->tables); i++)
        tabulate_rows(syntax->tables[i].rows, "", page);
    tabulate_rows(builtins, "Help", page);
    strings_split(&notes, syntax->epilogue ? syntax->epilogue : "", "\n");
    for (size_t i = 0; i < notes.count; i++)
        text_printf(page, "note\t%s\n", notes.items[i]);
    if (syntax->tabulate)
        syntax->tabulate(page);
}

void help_add_word(struct text *page, const char *set, const char *name)
{
    help_add_column(page, set, name, 0, "");
}

void help_add_column(struct text *page, const char *set, const char *name, char letter, const char *heading)
{
    text_printf(page, "word\t%s\t%s\t%.1s\t%s\n", set, name, &letter, heading);
}

void help_add_variable(struct text *page, const char *name, const char *option)
{
    text_printf(page, "variable\t%s\t%s\n", name, option);
}
