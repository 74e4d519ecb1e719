/* test_base.c - units, host lists, patterns, text and the heap. */
#include "common/base/hostlist.h"
#include "common/base/pattern.h"
#include "common/base/units.h"
#include "ctld/model/features.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

START_TEST(memory_is_read_in_every_spelling)
{
    static const struct {
        const char *text;
        uint64_t mib;
    } sizes[] = {
        { "0", 0 },
        { "500", 500 },
        { "500M", 500 },
        { "4g", 4096 },
        { "4gb", 4096 },
        { "4GB", 4096 },
        { "2048K", 2 },
        { "1025k", 2 },
        { "1T", 1 << 20 },
        { "1p", 1 << 30 },
        { "99999g", 102398976 },
        { "9999999999", 9999999999 },
        { "9223372036854775807", INT64_MAX },
    };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        uint64_t mib = 1;
        ck_assert_msg(parse_memory(sizes[i].text, &mib, &world.err) == 0, "%s", world.err.text);
        ck_assert_uint_eq(mib, sizes[i].mib);
    }
}
END_TEST

START_TEST(memory_that_would_wrap_or_is_no_size_is_refused)
{
    static const char *const huge[] = { "9223372036854775808", "18446744073709551617", "18014398509481984G",
                                        "17179869185P", "99999999999999999999999999K" };
    static const char *const malformed[] = { "", "lots", "-1", "1.5G", "4 G", "4GiB", "G", "4X", "0x10" };
    uint64_t mib;
    for (size_t i = 0; i < COUNT_OF(huge); i++) {
        ck_assert_int_eq(parse_memory(huge[i], &mib, &world.err), -1);
        assert_contains(world.err.text, "too large");
    }
    for (size_t i = 0; i < COUNT_OF(malformed); i++) {
        ck_assert_int_eq(parse_memory(malformed[i], &mib, &world.err), -1);
        assert_contains(world.err.text, "not a memory size");
    }
}
END_TEST

START_TEST(times_are_read_in_every_spelling_and_rounded_up)
{
    static const struct {
        const char *text;
        uint32_t minutes;
    } times[] = {
        { "5", 5 },
        { "2:30", 3 },
        { "0:01", 1 },
        { "1:02:00", 62 },
        { "2-0", 2880 },
        { "1-12", 2160 },
        { "1-2:30", 1590 },
        { "1-24:00:00", 2880 },
        { "3-04:05:01", 4566 },
        { "infinite", UINT32_MAX },
    };
    static const char *const bad[] = {
        "", "soon", "1:", ":1", "1:2:3:4", "1-", "-5", "1-2-3", "99999999999999999999-0", "4294967295"
    };
    uint32_t minutes = 0;
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        ck_assert_msg(parse_minutes(times[i].text, &minutes, &world.err) == 0, "%s", world.err.text);
        ck_assert_uint_eq(minutes, times[i].minutes);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(parse_minutes(bad[i], &minutes, &world.err) < 0, "'%s' passed", bad[i]);
}
END_TEST

START_TEST(amounts_print_as_slurm_prints_them)
{
    const struct {
        struct brief got;
        const char *wanted;
    } amounts[] = {
        { format_number(0), "0" },
        { format_number(10), "10" },
        { format_number(UINT64_MAX), "18446744073709551615" },
        { format_memory(1500), "1500M" },
        { format_memory(2048), "2G" },
        { format_memory_roughly(102398976), "97.66T" },
        { format_memory_roughly(2 << 20), "2T" },
        { format_limit(2160), "1-12:00:00" },
        { format_limit(5), "00:05:00" },
        { format_limit_short(5), "5:00" },
        { format_limit_short(90), "1:30:00" },
        { format_date_near(HOUR, 2 * HOUR), "01:00:00" },
        { format_date_near(HOUR, 25 * HOUR), "1970-01-01T01:00:00" },
    };
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        ck_assert_str_eq(amounts[i].got.text, amounts[i].wanted);
}
END_TEST

START_TEST(host_lists_expand_and_fold_again)
{
    static const char *const lists[][3] = {
        { "n[1-3]", "n1 n2 n3", "n[1-3]" },
        { "n[08-11]", "n08 n09 n10 n11", "n[08-11]" },
        { "n[9-10], login  a1", "n9 n10 login a1", "n[9-10],login,a1" },
        { "r[1-2]n[1,3]", "r1n1 r1n3 r2n1 r2n3", "r1n[1,3],r2n[1,3]" },
        { "n9,n010,n3", "n9 n010 n3", "n[9,010,3]" },
        { ",a[1-2] b[1-3],,", "a1 a2 b1 b2 b3", "a[1-2],b[1-3]" },
        { "n[1-2]-ib", "n1-ib n2-ib", "n1-ib,n2-ib" },
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        AUTO_STRINGS struct strings names = { 0 };
        AUTO_TEXT struct text joined = { 0 };
        ck_assert_int_eq(hostlist_expand(lists[i][0], &names, &world.err), 0);
        for (size_t name = 0; name < names.count; name++)
            text_add_item(&joined, " ", names.items[name]);
        AUTO_FREE char *folded = hostlist_fold(names.items, names.count), *first = hostlist_first(folded);
        ck_assert_str_eq(joined.data, lists[i][1]);
        ck_assert_str_eq(folded, lists[i][2]);
        ck_assert_str_eq(first, names.items[0]);
        ck_assert_uint_eq(hostlist_count(lists[i][0]), names.count);
    }
}
END_TEST

START_TEST(bad_host_lists_name_their_fault)
{
    static const char *const lists[][2] = {
        { "n[1-3", "not closed" },       { "n1]", "closes nothing" },
        { "n[3-1]", "backwards" },       { "n[a]", "numbers and ranges" },
        { "n[]", "numbers and ranges" }, { "n[1-999999999]", "more than 262144 names" },
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        AUTO_STRINGS struct strings names = { 0 };
        ck_assert_int_eq(hostlist_expand(lists[i][0], &names, &world.err), -1);
        assert_contains(world.err.text, lists[i][1]);
    }
}
END_TEST

START_TEST(a_host_list_past_the_limit_is_refused_before_any_name_is_made)
{
    static const char *const lists[] = { "a,n[1-262144]", "a[1-999]b[1-999]", "a[1-999,x,y]b[1-999]" };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        AUTO_STRINGS struct strings names = { 0 };
        ck_assert_int_eq(hostlist_expand(lists[i], &names, &world.err), -1);
        ck_assert_uint_eq(names.count, 0);
    }
    AUTO_STRINGS struct strings names = { 0 };
    ck_assert_int_eq(hostlist_expand("n[1-262144]", &names, &world.err), 0);
}
END_TEST

START_TEST(file_patterns_are_filled_in)
{
    static const char *const patterns[][2] = {
        { "%x-%j.out", "/a%j/run-42.out" }, { "/%u/%N/%4t", "/ann/n3/0007" }, { "%J.%s.%n", "/a%j/42.1.1.2" },
        { "%A_%3a", "/a%j/40_003" },        { "100%%%q%", "/a%j/100%%q%" },   { "\\%j", "/a%j/%j" },
    };
    const struct pattern_facts facts = { 42, 2, 7, 40, 3, "1", "run", "ann", "n3" };
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        AUTO_FREE char *name = pattern_expand(patterns[i][0], "/a%j", &facts);
        ck_assert_str_eq(name, patterns[i][1]);
    }
    ck_assert(pattern_is_per_task("out.%3t") && !pattern_is_per_task("%j.%%t%"));
}
END_TEST

START_TEST(feature_expressions_read_from_left_to_right)
{
    static const char *const met[] = { "a", "a&b", "a,b", "z|a", "(z|a)&b", "z&y|a", " a & b " };
    static const char *const unmet[] = { "z", "ab", "a&z", "a|y&z", "a&(y|z)" };
    static const char *const malformed[] = {
        "",
        "a&",
        "|a",
        "(a",
        "a)",
        "a b",
        "[a|b",
        "[a]&[b]",
        "([a|b])",
        "[[a]]",
        "a*",
        "a*0",
        "a*x",
        "(a*2)",
        "a*2|b",
        "a|b*2",
        "a*1&b*1&c*1&d*1&e*1&f*1&g*1",
        "((((((((((((((((((a))))))))))))))))))",
    };
    struct feature_rule rule;
    unsigned groups;
    for (size_t i = 0; i < COUNT_OF(met); i++)
        ck_assert_msg(features_read(met[i], 0, &rule, &world.err) == 0 && features_match(&rule, "a,b", &groups), "%s",
                      met[i]);
    for (size_t i = 0; i < COUNT_OF(unmet); i++)
        ck_assert_msg(features_read(unmet[i], 0, &rule, &world.err) == 0 && !features_match(&rule, "a,b", &groups),
                      "%s", unmet[i]);
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        ck_assert_msg(features_read(malformed[i], 0, &rule, &world.err) < 0, "%s", malformed[i]);
}
END_TEST

START_TEST(control_characters_never_reach_a_listing)
{
    AUTO_TEXT struct text text = { 0 };
    text_add_printable(&text, "a\nb\033[2J\xc2\x9b caf\xc3\xa9");
    ck_assert_str_eq(text.data, "a?b?[2J?? caf\xc3\xa9");
}
END_TEST

START_TEST(the_heap_stays_in_order_through_moves_and_removals)
{
    struct heap_item items[500] = { 0 };
    AUTO_HEAP struct heap heap = { 0 };
    for (size_t i = 0; i < COUNT_OF(items); i++)
        heap_set(&heap, &items[i], (int64_t)(i * 7919 % 1000));
    for (size_t i = 0; i < COUNT_OF(items); i += 5) {
        heap_remove(&heap, &items[i]);
        heap_set(&heap, &items[i + 1], (int64_t)(i * 31 % 1000));
    }
    ck_assert_uint_eq(heap.count, 400);
    for (int64_t last = 0; heap.count; heap_remove(&heap, heap_first(&heap))) {
        ck_assert_int_ge(heap_first(&heap)->key, last);
        last = heap_first(&heap)->key;
    }
}
END_TEST

void base_cases(TCase *cases)
{
    tcase_add_test(cases, memory_is_read_in_every_spelling);
    tcase_add_test(cases, memory_that_would_wrap_or_is_no_size_is_refused);
    tcase_add_test(cases, times_are_read_in_every_spelling_and_rounded_up);
    tcase_add_test(cases, amounts_print_as_slurm_prints_them);
    tcase_add_test(cases, host_lists_expand_and_fold_again);
    tcase_add_test(cases, bad_host_lists_name_their_fault);
    tcase_add_test(cases, a_host_list_past_the_limit_is_refused_before_any_name_is_made);
    tcase_add_test(cases, file_patterns_are_filled_in);
    tcase_add_test(cases, feature_expressions_read_from_left_to_right);
    tcase_add_test(cases, control_characters_never_reach_a_listing);
    tcase_add_test(cases, the_heap_stays_in_order_through_moves_and_removals);
}
