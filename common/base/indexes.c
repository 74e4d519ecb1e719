/* indexes.c - one walk over two sets serves every operation. */
#include "common/base/indexes.h"

#include "common/base/text.h"
#include "common/base/units.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_SPELLED_OUT = 10 }; /* Slurm prints a short stepped range as a list */

void indexes_clear(struct indexes *set)
{
    free(set->ranges);
    *set = (struct indexes){ 0 };
}

static uint32_t size_of(struct index_range range)
{
    return (range.last - range.first) / range.step + 1;
}

void indexes_append(struct indexes *set, struct index_range range)
{
    set->count += size_of(range);
    if (set->range_count) {
        struct index_range *last = &set->ranges[set->range_count - 1];
        uint32_t gap = range.first - last->last;
        if ((size_of(*last) == 1 || last->step == gap) && (size_of(range) == 1 || range.step == gap)) {
            *last = (struct index_range){ last->first, range.last, gap };
            return;
        }
    }
    ARRAY_PUSH(set->ranges, set->range_count, range);
}

struct cursor {
    const struct indexes *set;
    uint32_t range, at; /* `at` is NO_INDEX at the end */
};

static struct cursor cursor_at(const struct indexes *set, uint32_t range)
{
    return (struct cursor){ set, range, range < set->range_count ? set->ranges[range].first : NO_INDEX };
}

/* Moves past the members up to `most` in its range, and adds them to `out` unless that is NULL. */
static void advance(struct cursor *cursor, uint32_t most, struct indexes *out)
{
    struct index_range range = cursor->set->ranges[cursor->range];
    uint32_t last = cursor->at + (MIN(most, range.last) - cursor->at) / range.step * range.step;
    if (out)
        indexes_append(out, (struct index_range){ cursor->at, last, range.step });
    if (last == range.last)
        *cursor = cursor_at(cursor->set, cursor->range + 1);
    else
        cursor->at = last + range.step;
}

enum { ONLY_LEFT = 1, ONLY_RIGHT = 2, BOTH = 4 };

static struct indexes combine(const struct indexes *left, const struct indexes *right, unsigned kept)
{
    struct indexes result = { 0 };
    struct cursor a = cursor_at(left, 0), b = cursor_at(right, 0);
    while (a.at != NO_INDEX || b.at != NO_INDEX) {
        if (a.at < b.at) {
            advance(&a, b.at - 1, kept & ONLY_LEFT ? &result : NULL);
        } else if (b.at < a.at) {
            advance(&b, a.at - 1, kept & ONLY_RIGHT ? &result : NULL);
        } else {
            struct index_range x = left->ranges[a.range], y = right->ranges[b.range];
            uint32_t most = x.step == y.step ? MIN(x.last, y.last) : a.at;
            advance(&a, most, kept & BOTH ? &result : NULL);
            advance(&b, most, NULL);
        }
    }
    return result;
}

static void replace(struct indexes *set, struct indexes with)
{
    indexes_clear(set);
    *set = with;
}

/* Elements end roughly in order, so most of a long set stays as it is. */
void indexes_add(struct indexes *set, const struct indexes *more)
{
    struct indexes tail = { 0 };
    while (more->count && set->count && set->ranges[set->range_count - 1].last >= more->ranges->first) {
        tail = (struct indexes){ &set->ranges[--set->range_count], tail.range_count + 1 };
        set->count -= size_of(*tail.ranges);
    }
    AUTO_INDEXES struct indexes united = combine(&tail, more, ONLY_LEFT | ONLY_RIGHT | BOTH);
    for (uint32_t i = 0; i < united.range_count; i++)
        indexes_append(set, united.ranges[i]);
}

void indexes_remove(struct indexes *set, const struct indexes *unwanted)
{
    replace(set, combine(set, unwanted, ONLY_LEFT));
}

struct indexes indexes_common(const struct indexes *a, const struct indexes *b)
{
    bool is_one = a->count == 1;
    if (is_one && !indexes_contain(b, a->ranges->first))
        return (struct indexes){ 0 };
    return is_one ? indexes_copy(a) : combine(a, b, BOTH);
}

struct indexes indexes_copy(const struct indexes *set)
{
    return combine(set, &(struct indexes){ 0 }, ONLY_LEFT);
}

struct indexes indexes_of_one(uint32_t index)
{
    struct indexes set = { 0 };
    indexes_append(&set, (struct index_range){ index, index, 1 });
    return set;
}

static int compare_with_range(const void *key, const void *item)
{
    uint32_t index = *(const uint32_t *)key;
    const struct index_range *range = item;
    return (index > range->last) - (index < range->first);
}

bool indexes_contain(const struct indexes *set, uint32_t index)
{
    const struct index_range *range =
        set->count ? bsearch(&index, set->ranges, set->range_count, sizeof *range, compare_with_range) : NULL;
    return range && (index - range->first) % range->step == 0;
}

struct index_range indexes_span(const struct indexes *set)
{
    uint32_t step = set->range_count == 1 && set->count > 1 ? set->ranges->step : 1;
    return (struct index_range){ set->ranges->first, set->ranges[set->range_count - 1].last, step };
}

static int parse_range(char *item, uint32_t limit, struct index_range *range, struct error *err)
{
    char *step = item, *last = strsep(&step, ":"), *first = strsep(&last, "-");
    range->step = 1;
    if (parse_u32(first, 0, UINT32_MAX, &range->first, err) < 0 ||
        parse_u32(last ? last : first, 0, UINT32_MAX, &range->last, err) < 0 ||
        (step && parse_u32(step, 1, INT32_MAX, &range->step, err) < 0))
        return -1;
    if (range->last < range->first)
        return error_set(err, ERR_INVALID, "%u-%u runs backwards", range->first, range->last);
    range->last -= (range->last - range->first) % range->step;
    if (range->last >= limit)
        return error_set(err, ERR_INVALID, "index %u is not below MaxArraySize=%u", range->last, limit);
    return 0;
}

/* By halves, so that a long list in any order costs no more than sorting it. */
static struct indexes unite(const struct index_range *ranges, size_t count)
{
    struct indexes set = { 0 };
    if (count == 1) {
        indexes_append(&set, *ranges);
        return set;
    }
    AUTO_INDEXES struct indexes rest = unite(ranges + count / 2, count - count / 2);
    set = unite(ranges, count / 2);
    indexes_add(&set, &rest);
    return set;
}

int indexes_parse(const char *text, uint32_t limit, struct indexes *set, struct error *err)
{
    AUTO_STRINGS struct strings items = { 0 };
    strings_split(&items, text, ", ");
    if (!items.count)
        return error_set(err, ERR_INVALID, "it lists no index");
    AUTO_FREE struct index_range *ranges = xcalloc(items.count, sizeof *ranges);
    for (size_t i = 0, listed = 0; i < items.count; i++) {
        if (parse_range(items.items[i], MIN(limit, INDEXES_LIMIT), &ranges[i], err) < 0)
            return -1;
        if ((listed += size_of(ranges[i])) > INDEXES_LIMIT)
            return error_set(err, ERR_INVALID, "with its repeats, it lists more than %d indexes", INDEXES_LIMIT);
    }
    replace(set, unite(ranges, items.count));
    return 0;
}

static void print_range(struct text *text, struct index_range range)
{
    text_printf(text, "%s%u", text->length ? "," : "", range.first);
    if (range.last > range.first)
        text_printf(text, "-%u", range.last);
    if (range.step > 1)
        text_printf(text, ":%u", range.step);
}

char *indexes_format(const struct indexes *set)
{
    struct text text = { 0 };
    struct index_range open = { .step = 0 }; /* what has been met and not yet printed */
    for (struct cursor cursor = cursor_at(set, 0); cursor.at != NO_INDEX;) {
        struct index_range next = set->ranges[cursor.range];
        if (next.step > 1 && size_of(next) <= MOST_SPELLED_OUT)
            next = (struct index_range){ cursor.at, cursor.at, 1 };
        advance(&cursor, next.last, NULL);
        if (open.step == 1 && next.step == 1 && open.last + 1 == next.first)
            next.first = open.first;
        else if (open.step)
            print_range(&text, open);
        open = next;
    }
    if (open.step)
        print_range(&text, open);
    return text_take(&text);
}
