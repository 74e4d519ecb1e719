/* pattern.c - expands file name patterns. */
#include "common/base/pattern.h"

#include "common/base/files.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_PADDING = 10 };

static const char *letter_after(const char *percent)
{
    return percent + 1 + strspn(percent + 1, "0123456789");
}

/* Returns false for a letter that stands for nothing. */
static bool add_fact(struct text *name, char letter, int width, const struct pattern_facts *facts)
{
    const struct {
        char letter;
        uint32_t number;
    } numbers[] = {
        { 'j', facts->job },  { 'J', facts->job },        { 'A', facts->array ? facts->array : facts->job },
        { 't', facts->task }, { 'n', facts->node_index }, { 'a', facts->array ? facts->index : PATTERN_NO_INDEX },
    };
    const struct {
        char letter;
        const char *word;
    } words[] = {
        { '%', "%" }, { 's', facts->step }, { 'x', facts->job_name }, { 'u', facts->user }, { 'N', facts->node }
    };

    if (!facts->node && (letter == 'n' || letter == 't'))
        return false;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (numbers[i].letter != letter)
            continue;
        text_printf(name, "%0*u", width, numbers[i].number);
        if (letter == 'J' && strcmp(facts->step, "batch") != 0)
            text_printf(name, ".%s", facts->step);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (words[i].letter == letter && words[i].word) {
            text_add(name, words[i].word);
            return true;
        }
    }
    return false;
}

const char *pattern_default_output(const struct pattern_facts *facts)
{
    return facts->array ? "slurm-%A_%a.out" : "slurm-%j.out";
}

char *pattern_expand(const char *pattern, const char *folder, const struct pattern_facts *facts)
{
    /* As in Slurm, a backslash anywhere turns all patterns off. */
    bool literal = strchr(pattern, '\\');
    AUTO_TEXT struct text name = { 0 };
    for (const char *c = pattern; *c; c++) {
        if (*c == '%' && !literal) {
            unsigned long width = letter_after(c) > c + 1 ? strtoul(c + 1, NULL, 10) : 0;
            if (add_fact(&name, *letter_after(c), (int)MIN(width, MAX_PADDING), facts)) {
                c = letter_after(c);
                continue;
            }
        }
        if (*c != '\\')
            text_add_bytes(&name, c, 1);
    }
    return path_join(folder, text_get(&name));
}

bool pattern_is_per_task(const char *pattern)
{
    for (const char *c = pattern; (c = strchr(c, '%')) && *(c = letter_after(c)); c++)
        if (strchr("tnN", *c))
            return !strchr(pattern, '\\');
    return false;
}
