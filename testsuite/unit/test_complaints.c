/* test_complaints.c - the bound on what callers can put into the log. */
#include "common/base/files.h"
#include "common/base/loop.h"
#include "ctld/server/complaints.h"
#include "testsuite/unit/suites.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int begin_log(void)
{
    int file = memfd_create("log", 0);
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", file);
    ck_assert_int_eq(log_open(path, false, &(struct error){ 0 }), 0);
    return file;
}

/* Without their times. */
static struct strings end_log(int file)
{
    AUTO_TEXT struct text content = { 0 };
    struct strings lines = { 0 };
    ck_assert_int_eq(read_all(file, "the log", 1 << 20, &content, &(struct error){ 0 }), 0);
    close(file);
    strings_split(&lines, text_get(&content), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *words = strchr(lines.items[i], ' ') + 1;
        memmove(lines.items[i], words, strlen(words) + 1);
    }
    return lines;
}

static void refuse(struct complaints *complaints, int caller)
{
    complaints_log(complaints, LEVEL_WARNING, "refused %d", caller);
}

START_TEST(a_repeated_line_is_logged_once_in_each_period_and_hides_no_other)
{
    int file = begin_log();
    struct event_base *base = event_base_new();
    struct complaints *complaints = complaints_create(base, 0);
    for (int i = 0; i < 1000; i++)
        refuse(complaints, 1);
    refuse(complaints, 2);
    event_base_dispatch(base);
    refuse(complaints, 1);
    complaints_destroy(complaints);
    loop_destroy(base);

    AUTO_STRINGS struct strings lines = end_log(file);
    ck_assert_uint_eq(lines.count, 4);
    ck_assert_str_eq(lines.items[0], "warning: refused 1");
    ck_assert_str_eq(lines.items[1], "warning: refused 2");
    ck_assert_str_eq(lines.items[2], "warning: left out 999 more lines like this: refused 1");
    ck_assert_str_eq(lines.items[3], "warning: refused 1");
}
END_TEST

START_TEST(lines_that_differ_use_up_only_the_room_of_their_own_kind)
{
    int file = begin_log();
    struct event_base *base = event_base_new();
    struct complaints *complaints = complaints_create(base, 60000);
    for (int i = 1; i <= COMPLAINTS_OF_A_KIND + 1; i++)
        refuse(complaints, i);
    complaints_log(complaints, LEVEL_ERROR, "dropped %d", 1);
    complaints_destroy(complaints);
    loop_destroy(base);

    AUTO_STRINGS struct strings lines = end_log(file);
    ck_assert_uint_eq(lines.count, 12);
    ck_assert_str_eq(lines.items[9], "warning: refused 10");
    ck_assert_str_eq(lines.items[10], "error: dropped 1");
    ck_assert_str_eq(lines.items[11], "warning: left out 1 more line like this: refused 11");
}
END_TEST

void complaints_cases(TCase *cases)
{
    tcase_add_test(cases, a_repeated_line_is_logged_once_in_each_period_and_hides_no_other);
    tcase_add_test(cases, lines_that_differ_use_up_only_the_room_of_their_own_kind);
}
