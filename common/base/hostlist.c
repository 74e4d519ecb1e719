/* hostlist.c - expands and folds host lists. */
#include "common/base/hostlist.h"

#include "common/base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DIGITS = 18 };
static const char digits[] = "0123456789";

struct range {
    uint64_t first, last;
    int width;
};

static bool scan_bound(const char **cursor, uint64_t *number)
{
    size_t length = strspn(*cursor, digits);
    if (!length || length > MAX_DIGITS)
        return false;
    *number = strtoull(*cursor, NULL, 10);
    *cursor += length;
    return true;
}

/* Reads "7" or "01-16", and the comma or bracket after it. */
static int scan_range(const char **cursor, struct range *range, struct error *err)
{
    range->width = (int)strspn(*cursor, digits);
    bool good = scan_bound(cursor, &range->first);
    range->last = range->first;
    if (good && **cursor == '-') {
        ++*cursor;
        good = scan_bound(cursor, &range->last);
    }
    if (!good || (**cursor != ',' && **cursor != ']'))
        return error_set(err, ERR_INVALID, "brackets hold numbers and ranges, such as [1-4,7], and must be closed");
    if (range->first > range->last)
        return error_set(err, ERR_INVALID, "the range %" PRIu64 "-%" PRIu64 " runs backwards", range->first,
                         range->last);
    ++*cursor;
    return 0;
}

/* Adds each name that begins with `name` and goes on as `pattern`. The limit on a name bounds the recursion. */
static int expand_rest(struct text *name, const char *pattern, struct strings *names, struct error *err)
{
    size_t literal = strcspn(pattern, "[]");
    text_add_bytes(name, pattern, literal);
    pattern += literal;
    if (name->length > HOSTLIST_MAX_NAME_BYTES)
        return error_set(err, ERR_INVALID, "a name is longer than %d bytes", HOSTLIST_MAX_NAME_BYTES);
    if (*pattern == ']')
        return error_set(err, ERR_INVALID, "a ] closes nothing");
    if (!*pattern) {
        strings_add(names, name->data);
        return 0;
    }
    const char *after = strchr(pattern++, ']');
    if (!after)
        return error_set(err, ERR_INVALID, "a [ is not closed");
    size_t stem = name->length;
    while (pattern <= after) {
        struct range range = { 0 };
        if (scan_range(&pattern, &range, err) < 0)
            return -1;
        for (uint64_t number = range.first; number <= range.last; number++) {
            text_truncate(name, stem);
            text_printf(name, "%0*" PRIu64, range.width, number);
            if (expand_rest(name, after + 1, names, err) < 0)
                return -1;
        }
    }
    return 0;
}

static size_t item_length(const char *list)
{
    bool in_brackets = false;
    size_t length = 0;
    for (; list[length] && (in_brackets || !strchr(", \t\r\n", list[length])); length++)
        in_brackets = list[length] == '[' || (in_brackets && list[length] != ']');
    return length;
}

/* Of an unsound item, no fewer than are made before the fault is met. */
static uint64_t count_item(const char *at, const char *end)
{
    struct error unsound;
    uint64_t count = 1;
    while ((at = memchr(at, '[', (size_t)(end - at)))) {
        uint64_t in_brackets = 0;
        struct range range = { 0 };
        for (at++; at[-1] != ']' && scan_range(&at, &range, &unsound) == 0;)
            in_brackets = saturating_add(in_brackets, range.last - range.first + 1);
        count = saturating_multiply(count, in_brackets ? in_brackets : 1);
    }
    return count;
}

uint64_t hostlist_count(const char *expression)
{
    uint64_t count = 0;
    for (const char *rest = expression; rest && *rest;) {
        size_t length = item_length(rest);
        count = saturating_add(count, length ? count_item(rest, rest + length) : 0);
        rest += length ? length : 1;
    }
    return count;
}

int hostlist_expand(const char *expression, struct strings *names, struct error *err)
{
    if (saturating_add(names->count, hostlist_count(expression)) > HOSTLIST_MAX_NAMES)
        return error_set(err, ERR_INVALID, "bad host list '%.200s': it holds more than %d names", expression,
                         HOSTLIST_MAX_NAMES);
    for (const char *rest = expression; *rest;) {
        size_t length = item_length(rest);
        AUTO_FREE char *pattern = xstrndup(rest, length);
        AUTO_TEXT struct text name = { 0 };
        if (length && expand_rest(&name, pattern, names, err) < 0)
            return error_prefix(err, "bad host list '%.200s'", expression);
        rest += length ? length : 1;
    }
    return 0;
}

/* A name as its stem and the number at its end. A width of 0 means that there is none. */
struct numbered {
    const char *name;
    int stem, width;
    uint64_t number;
};

static struct numbered split_name(const char *name)
{
    int length = (int)strlen(name), stem = length;
    while (stem && length - stem < MAX_DIGITS && isdigit((unsigned char)name[stem - 1]))
        stem--;
    return (struct numbered){ name, stem, length - stem, strtoull(name + stem, NULL, 10) };
}

static bool same_stem(struct numbered a, struct numbered b)
{
    return a.width && b.width && a.stem == b.stem && memcmp(a.name, b.name, (size_t)a.stem) == 0;
}

/* n9 is followed by n10 and n09 by n10, but n9 not by n010. */
static bool follows(struct numbered previous, struct numbered next)
{
    bool gains_digit = next.width == previous.width + 1 && next.name[next.stem] != '0';
    return next.number == previous.number + 1 && (next.width == previous.width || gains_digit);
}

static void fold_ranges(struct text *out, char *const *names, size_t count, int stem)
{
    for (size_t first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && follows(split_name(names[last]), split_name(names[last + 1]));)
            last++;
        text_printf(out, "%s%s", first ? "," : "", names[first] + stem);
        if (last > first)
            text_printf(out, "-%s", names[last] + stem);
    }
}

char *hostlist_fold(char *const *names, size_t count)
{
    struct text out = { 0 };
    for (size_t first = 0, end; first < count; first = end) {
        struct numbered head = split_name(names[first]);
        for (end = first + 1; end < count && same_stem(head, split_name(names[end]));)
            end++;
        if (end - first == 1) {
            text_add_item(&out, ",", head.name);
            continue;
        }
        text_printf(&out, "%s%.*s[", first ? "," : "", head.stem, head.name);
        fold_ranges(&out, names + first, end - first, head.stem);
        text_add(&out, "]");
    }
    return text_take(&out);
}

char *hostlist_first(const char *folded)
{
    size_t stem = strcspn(folded, ",[");
    const char *number = folded[stem] == '[' ? folded + stem + 1 : "";
    return xasprintf("%.*s%.*s", (int)stem, folded, (int)strspn(number, digits), number);
}

int hostlist_compare(const char *a, const char *b)
{
    return strverscmp(a, b);
}

static int compare_items(const void *a, const void *b)
{
    return hostlist_compare(*(char *const *)a, *(char *const *)b);
}

void hostlist_sort(struct strings *names)
{
    if (!names->count)
        return;
    qsort(names->items, names->count, sizeof *names->items, compare_items);
    size_t kept = 1;
    for (size_t i = 1; i < names->count; i++) {
        if (strcmp(names->items[i], names->items[kept - 1]) == 0)
            free(names->items[i]);
        else
            names->items[kept++] = names->items[i];
    }
    names->items[names->count = kept] = NULL;
}

bool hostlist_contains(const struct strings *sorted, const char *name)
{
    return sorted->count && bsearch(&name, sorted->items, sorted->count, sizeof *sorted->items, compare_items);
}
