/* test_listing.c - formats, layout and order, over a table of its own. */
#include "cli/listing/sort.h"
#include "cli/listing/table.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

struct thing {
    const char *name, *kind;
    uint32_t count;
};

#define AT(member) .offset = offsetof(struct thing, member)
static const struct column columns[] = {
    { 'n', "Name", "NAME", cell_string, AT(name), .traits = IS_FREE_TEXT, .width = 6 },
    { 'K', "Kind", "KIND", cell_string, AT(kind), "none", .width = -6 },
    { 0, "Count", "COUNT", .fixed = "many", .traits = ONLY_IN_BRACES, .shortest = 9 },
    { 'c', "Count", "COUNT", cell_u32, AT(count), .traits = NEVER_CUT, .width = 2 },
    { 0 },
};

enum dialect { LETTERS, NAMES, ALL, SHEET, DELIMITED, KEYS };

/* `extra` is the delimiter, or the keys. */
static int parse(struct format *format, enum dialect dialect, const char *text, const char *extra)
{
    if (dialect == ALL) {
        format_of_all(format, columns, " ", &world.arena);
        return 0;
    }
    if (dialect == NAMES)
        return format_parse_long(format, columns, text, &world.arena, &world.err);
    int rc = dialect == LETTERS || dialect == KEYS
                 ? format_parse(format, columns, text, &world.arena, &world.err)
                 : format_parse_sheet(format, text, format_find_in_table, (void *)columns, &world.arena, &world.err);
    if (dialect == DELIMITED)
        format_delimit(format, WITHOUT_LAST_DELIMITER, extra);
    format->keys = dialect == KEYS ? extra : NULL;
    return rc;
}

static const struct {
    enum dialect dialect;
    const char *format;
    struct thing thing;
    const char *heading, *row, *extra;
} layouts[] = {
    { LETTERS, "<%n>%5n/%.5n/%2n", { "abc" }, "<NAME>NAME / NAME/NA", "<abc>abc  /  abc/ab" },
    { LETTERS, "%2c %K 100%% %", { .count = 1234 }, "CO KIND 100% ", "1234 none 100% " },
    { LETTERS, "%{count} %.3{Name}", { "a" }, "COUNT NAM", "many   a" },
    { LETTERS, "%3n.%5n.", { "caf\xc3\xa9" }, "NAM.NAME .", "caf.caf\xc3\xa9 ." },
    { LETTERS, "%2n.", { "\xa9\xa9\xa9" }, "NA.", "\xa9\xa9." },
    { LETTERS, "%n|%K", { "a|b", "c|d" }, "NAME|KIND", "a?b|c|d" },
    { LETTERS, "%n %K", { "a|b", "c" }, "NAME KIND", "a|b c" },
    { NAMES, "count,name:.3x,KIND:", { "a", "k", 7 }, "COUNT               NAMxKIND", "7                     axk" },
    { ALL, "", { "a|b", "c|d", 7 }, "COUNT|NAME|KIND |", "7|a?b|c?d |" },
    { SHEET, "n,k,co", { "abcdefg", "k", 123 }, "  NAME KIND   CO ", "abcde+ k      123 " },
    { SHEET, "name%-3 kind%2", { "\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9" }, "NAM KI ", "\xc3\xa9\xc3\xa9+ n+ " },
    { DELIMITED, "name%2,kind", { "a|bcd", "c|d" }, "NAME|KIND", "a?bcd|c?d", "|" },
    { DELIMITED, "name,kind", { "a:b", "c:d" }, "NAME:KIND", "a?b:c:d", ":" },
    { DELIMITED, "name,name", { ":a::b:" }, "NAME::NAME", "?a?:b?::?a?:b?", "::" },
    { DELIMITED, "name,kind", { "a?\n" }, "NAME?KIND", "a__?none", "?" },
    { KEYS, "Name=%n", { "a State=x Tate=y n=1" }, "Name=NAME", "Name=a State?x Tate=y n=1", " Name=%n State=" },
};

START_TEST(each_dialect_is_laid_out_by_the_same_rules)
{
    struct format format;
    AUTO_TEXT struct text heading = { 0 };
    AUTO_TEXT struct text row = { 0 };
    ck_assert_int_eq(parse(&format, layouts[_i].dialect, layouts[_i].format, layouts[_i].extra), 0);
    table_add_row(&format, NULL, &heading);
    table_add_row(&format, &layouts[_i].thing, &row);
    ck_assert_str_eq(heading.data, layouts[_i].heading);
    ck_assert_str_eq(row.data, layouts[_i].row);
}
END_TEST

static const struct {
    enum dialect dialect;
    const char *format, *error;
} refusals[] = {
    { LETTERS, "%n %5x", "no field '%5x'" },     { LETTERS, "%5", "no field '%5'" },
    { LETTERS, "%{Name", "no field '%{Name'" },  { NAMES, "nam", "no field 'nam'" },
    { SHEET, "names", "Unknown field 'names'" }, { SHEET, "name%x", "the width of Name" },
    { SHEET, "%5", "Unknown field ''" },         { SHEET, ",", "lists no field" },
};

START_TEST(a_bad_format_names_its_fault)
{
    struct format format;
    ck_assert_int_eq(parse(&format, refusals[_i].dialect, refusals[_i].format, NULL), -1);
    assert_contains(world.err.text, refusals[_i].error);
}
END_TEST

static const struct {
    const char *text, *shown;
} controls[] = {
    { "a\r\n\t\x1f\x7f", "a?????" },
    { "\x9b"
      "2J \x85",
      "?2J ?" },
    { "\xc2\x9b\xc2\xa0", "??\xc2\xa0" },
    { "\xe2\x80\xa8\xe2\x80\xae\xe2\x80\xac\xe2\x81\xa9", "????????????" },
    { "\xc0\x9b \xe9\x9b", "\xc0? \xe9?" },
    { "\xc4\x9b\xe2\x80\x9c\xf0\x9f\x98\x80", "\xc4\x9b\xe2\x80\x9c\xf0\x9f\x98\x80" },
};

START_TEST(controls_are_masked_in_any_encoding_and_letters_are_not)
{
    AUTO_TEXT struct text text = { 0 };
    text_add_printable(&text, controls[_i].text);
    ck_assert_str_eq(text.data, controls[_i].shown);
}
END_TEST

static const struct {
    const char *keys, *order;
} sortings[] = {
    { "n", "n2 n9 n10" },   { "-c", "n2 n9 n10" },          { "K,-n", "n10 n2 n9" },
    { "K-n", "n10 n2 n9" }, { "+kind,count", "n10 n2 n9" }, { "-K", "n9 n10 n2" },
};

START_TEST(rows_sort_by_letters_or_names_and_ties_keep_their_order)
{
    struct thing things[] = { { "n10", "a", 9 }, { "n9", "b", 10 }, { "n2", "a", 100 } };
    void *rows[] = { &things[0], &things[1], &things[2] };
    AUTO_TEXT struct text order = { 0 };
    ck_assert_int_eq(rows_sort(rows, COUNT_OF(rows), columns, sortings[_i].keys, &world.err), 0);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        text_add_item(&order, " ", ((struct thing *)rows[i])->name);
    ck_assert_str_eq(order.data, sortings[_i].order);
}
END_TEST

/* From noon on Wednesday, 15 April 2026. */
static const struct {
    const char *format;
    int hours;
    const char *shown;
} dates[] = {
    { NULL, 0, "2026-04-15T12:00:00" },     { "%a %T", 1, "Wed 13:00:00" },      { "relative", 11, "23:00:00" },
    { "relative", 12, "Tomorr 00:00" },     { "relative", -13, "Ystday 23:00" }, { "relative", 6 * 24, "Tue 12:00" },
    { "relative", 7 * 24, "22 Apr 12:00" }, { "relative", -48, "13 Apr 12:00" }, { "relative", 356 * 24, "6 Apr 2027" },
};

START_TEST(a_date_reads_as_slurm_time_format_says)
{
    const int64_t noon_ms = INT64_C(1776254400000);
    AUTO_TEXT struct text text = { 0 };
    manner_add_date(&(struct manner){ .time_format = dates[_i].format }, noon_ms + dates[_i].hours * INT64_C(3600000),
                    noon_ms, &text);
    ck_assert_str_eq(text.data, dates[_i].shown);
}
END_TEST

void listing_cases(TCase *cases)
{
    add_table_test(cases, each_dialect_is_laid_out_by_the_same_rules, layouts);
    add_table_test(cases, a_bad_format_names_its_fault, refusals);
    add_table_test(cases, controls_are_masked_in_any_encoding_and_letters_are_not, controls);
    add_table_test(cases, rows_sort_by_letters_or_names_and_ties_keep_their_order, sortings);
    add_table_test(cases, a_date_reads_as_slurm_time_format_says, dates);
}
