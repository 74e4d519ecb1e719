/* chart.c - three columns: the grade, the check and the words. On a terminal the last is wrapped. */
#include "cli/doctor/chart.h"

#include "common/base/files.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { GRADE_WIDTH = 10, CHECK_WIDTH = 15, MAX_SHOWN = 10 };

static const char *const grade_words[] = {
    [GRADE_OK] = "ok",
    [GRADE_UNCHECKED] = "unchecked",
    [GRADE_WARNING] = "warning",
    [GRADE_ERROR] = "error",
};

static void print_rows(const char *grade, const char *check, const char *words)
{
    AUTO_STRINGS struct strings lines = { 0 };
    AUTO_TEXT struct text out = { 0 };
    strings_split(&lines, words, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_TEXT struct text line = { 0 };
        text_printf(&line, "%-*s%-*s", GRADE_WIDTH, i ? "" : grade, CHECK_WIDTH, i ? "" : check);
        text_add_printable(&line, lines.items[i]);
        text_add_wrapped(&out, line.data, terminal_width(STDOUT_FILENO), GRADE_WIDTH + CHECK_WIDTH);
    }
    fputs(text_get(&out), stdout);
}

void chart_begin_check(struct chart *chart, const char *name)
{
    chart->check = name;
    memset(chart->in_check, 0, sizeof chart->in_check);
}

void chart_end_check(struct chart *chart)
{
    for (enum grade grade = 0; grade < GRADE_COUNT; grade++) {
        if (chart->in_check[grade] <= MAX_SHOWN)
            continue;
        AUTO_FREE char *words = xasprintf("and %u more", chart->in_check[grade] - MAX_SHOWN);
        print_rows(grade_words[grade], chart->check, words);
    }
}

void chart_note(struct chart *chart, enum grade grade, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *words = xvasprintf(format, arguments);
    va_end(arguments);
    chart->in_all[grade]++;
    chart->is_shown = ++chart->in_check[grade] <= MAX_SHOWN;
    if (chart->is_shown)
        print_rows(grade_words[grade], chart->check, words);
}

void chart_advise(struct chart *chart, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *advice = xvasprintf(format, arguments), *words = xasprintf("-> %s", advice);
    va_end(arguments);
    if (chart->is_shown)
        print_rows("", "", words);
}

bool chart_is_blank(const struct chart *chart)
{
    for (enum grade grade = 0; grade < GRADE_COUNT; grade++)
        if (chart->in_check[grade])
            return false;
    return true;
}
