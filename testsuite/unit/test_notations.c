/* test_notations.c - sets of indexes, moments and lists of counted things, as users write them. */
#include "common/base/dates.h"
#include "common/config/devices.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

static const char *text_of(const struct indexes *set)
{
    return arena_take(&world.arena, indexes_format(set));
}

static const struct {
    const char *typed, *shown;
    uint32_t count;
} index_lists[] = {
    { "7", "7", 1 },
    { "0-9", "0-9", 10 },
    { "1-7:3", "1,4,7", 3 },
    { "1-101:3", "1-100:3", 34 },
    { "10-11,5,0", "0,5,10-11", 4 },
    { "0,5,6,7", "0,5-7", 4 },
    { "1-9:2,2-10:2,4", "1-10", 10 },
    { "500-17000:1000", "500-16500:1000", 17 },
    { "0-1000000", "0-1000000", 1000001 },
};

START_TEST(a_list_of_indexes_is_read_in_any_order_and_shown_as_slurm_shows_it)
{
    AUTO_INDEXES struct indexes set = { 0 };
    ck_assert_int_eq(indexes_parse(index_lists[_i].typed, 1000001, &set, &world.err), 0);
    ck_assert_str_eq(text_of(&set), index_lists[_i].shown);
    ck_assert_uint_eq(set.count, index_lists[_i].count);
}
END_TEST

static const char *const bad_index_lists[][2] = {
    { "", "no index" },
    { "5-1", "runs backwards" },
    { "1-", "not a whole number" },
    { "-1", "not a whole number" },
    { "1-9:0", "not between" },
    { "a", "not a whole number" },
    { "1000001", "not below MaxArraySize=1000001" },
    { "0-99999999999", "not between" },
    { "0-999999,0-999999,0-999999,0-999999,0-999999", "with its repeats" },
};

START_TEST(a_bad_list_of_indexes_names_its_fault)
{
    AUTO_INDEXES struct indexes set = { 0 };
    ck_assert_int_eq(indexes_parse(bad_index_lists[_i][0], 1000001, &set, &world.err), -1);
    assert_contains(world.err.text, bad_index_lists[_i][1]);
}
END_TEST

static uint64_t random_set(uint64_t *seed, struct indexes *set)
{
    AUTO_TEXT struct text list = { 0 };
    uint64_t bits = 0;
    for (uint32_t items = 1 + draw(seed, 4); items; items--) {
        uint32_t first = draw(seed, 64), last = first + draw(seed, 64 - first), step = 1 + draw(seed, 4);
        text_printf(&list, "%u-%u:%u,", first, last, step);
        for (uint32_t index = first; index <= last; index += step)
            bits |= UINT64_C(1) << index;
    }
    ck_assert_int_eq(indexes_parse(list.data, 64, set, &world.err), 0);
    return bits;
}

static void assert_holds_just(const struct indexes *set, uint64_t bits)
{
    AUTO_INDEXES struct indexes again = { 0 };
    uint64_t held = 0, held_again = 0;
    if (bits)
        ck_assert_int_eq(indexes_parse(text_of(set), 64, &again, &world.err), 0);
    for (uint32_t index = 0; index < 64; index++) {
        held |= (uint64_t)indexes_contain(set, index) << index;
        held_again |= (uint64_t)indexes_contain(&again, index) << index;
    }
    ck_assert(held == bits && held_again == bits && set->count == (uint32_t)__builtin_popcountll(bits));
}

START_TEST(sets_of_indexes_agree_with_sets_of_bits)
{
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        AUTO_INDEXES struct indexes a = { 0 }, b = { 0 };
        uint64_t a_bits = random_set(&seed, &a), b_bits = random_set(&seed, &b);
        AUTO_INDEXES struct indexes both = indexes_common(&a, &b), either = indexes_copy(&a);
        indexes_add(&either, &b);
        indexes_remove(&a, &b);
        assert_holds_just(&both, a_bits & b_bits);
        assert_holds_just(&either, a_bits | b_bits);
        assert_holds_just(&a, a_bits & ~b_bits);
    }
}
END_TEST

/* It is 2027-01-15T08:00:00. */
static const char *const moments[][2] = {
    { "now", "2027-01-15T08:00:00" },
    { "now+90", "2027-01-15T08:01:30" },
    { "NOW+1hour", "2027-01-15T09:00:00" },
    { "now + 2 days", "2027-01-17T08:00:00" },
    { "now+5min", "2027-01-15T08:05:00" },
    { "now-1weeks", "2027-01-08T08:00:00" },
    { "16:00", "2027-01-15T16:00:00" },
    { "7:59:59", "2027-01-16T07:59:59" },
    { "4pm", "2027-01-15T16:00:00" },
    { "12:30 AM", "2027-01-16T00:30:00" },
    { "midnight", "2027-01-16T00:00:00" },
    { "noon", "2027-01-15T12:00:00" },
    { "teatime", "2027-01-15T16:00:00" },
    { "tomorrow", "2027-01-16T00:00:00" },
    { "tomorrow fika", "2027-01-16T15:00:00" },
    { "today", "2027-01-15T00:00:00" },
    { "2037-03-04", "2037-03-04T00:00:00" },
    { "2037-03-04T05:06", "2037-03-04T05:06:00" },
    { "2037-03-04 05:06:07", "2037-03-04T05:06:07" },
    { "03/04/30", "2030-03-04T00:00:00" },
    { "03/04-10:15", "2027-03-04T10:15:00" },
    { "01/02", "2028-01-02T00:00:00" },
    { "030430", "2030-03-04T00:00:00" },
    { "0304", "2027-03-04T00:00:00" },
    { "03.04.30", "2030-03-04T00:00:00" },
    { "", NULL },
    { "15", NULL },
    { "never", NULL },
    { "now+", NULL },
    { "now+1fortnight", NULL },
    { "now+99999999999999999999", NULL },
    { "25:00", NULL },
    { "2037-02-30", NULL },
    { "2037-13-01", NULL },
    { "2037-03-04T", NULL },
    { "03/04/2030", NULL },
};

START_TEST(a_moment_is_read_in_each_of_slurms_forms)
{
    int64_t wall_ms = 0;
    int rc = parse_date(moments[_i][0], world.now.wall_ms, &wall_ms, &world.err);
    ck_assert_pstr_eq(rc == 0 ? arena_strdup(&world.arena, format_date(wall_ms).text) : NULL, moments[_i][1]);
}
END_TEST

static const char *const gres_lists[][2] = {
    { "gpu", "gpu:1" },
    { "GPU:2", "gpu:2" },
    { "gpu:t4", "gpu:t4:1" },
    { "gres:gpu:2080ti:3", "gpu:2080ti:3" },
    { "gpu:2080", "(bad)" },
    { "gpu:1g.5gb", "gpu:1g.5gb:1" },
    { "gpu:3090:2", "gpu:3090:2" },
    { "disk:10g, nic", "disk:10G,nic:1" },
    { "link:fast:no_consume:4", "link:fast:no_consume:4" },
    { "gpu:a:1,gpu:A:2", "gpu:a:3" },
    { "none", NULL },
    { "gpu:", "(bad)" },
    { "gpu:-1", "(bad)" },
    { "gpu:a:b", "(bad)" },
    { "gpu:a:1:2", "(bad)" },
    { "disk:99999P", "(bad)" },
    { "disk:8191P,disk:1P", "(bad)" },
    { "gres,gres/gres/a:2", "gres:gres:1,gres:gres/a:2" },
};

START_TEST(a_list_of_counted_things_is_read_or_refused)
{
    struct gres_list list;
    int rc = gres_parse_node(gres_lists[_i][0], &list, &world.arena, &world.err);
    ck_assert_pstr_eq(rc < 0 ? "(bad)" : arena_take(&world.arena, gres_format_list(list)), gres_lists[_i][1]);
}
END_TEST

static int load_devices(const char *content, struct devices *devices)
{
    start("NodeName=g[1-2]");
    write_file("gres.conf", content);
    return devices_load(world.config, "g1", devices, &world.arena, &world.err);
}

START_TEST(gres_conf_gives_a_node_its_own_lines)
{
    struct devices devices;
    ck_assert_int_eq(
        load_devices("\xef\xbb\xbf"
                     "AutoDetect=nvml\r\n"
                     "nodename = g[1-2]\tname=GPU type=t4 file=/dev/nvidia[0,2-3],/dev/other CPUs=0-7 # cards\r\n"
                     "NodeName=g2 Name=gpu File=/dev/nvidia9 Flags=no_gpu_env\n"
                     "NodeName=g1 AutoDetect=off\n"
                     "Name=scratch Count=2K Flags=CountOnly\n",
                     &devices),
        0);
    ck_assert_uint_eq(devices.count, 5);
    ck_assert_str_eq(devices.items[1].file, "/dev/nvidia2");
    ck_assert(gres_is(&devices.items[3].gres, "gpu", "t4"));
    ck_assert_str_eq(devices.items[3].file, "/dev/other");
    ck_assert_uint_eq(devices.items[4].gres.count, 2048);
    ck_assert_int_eq(devices.detection, DETECT_OFF);
    ck_assert_ptr_null(devices.gpu_variables);
}
END_TEST

static const char *const bad_devices[][2] = {
    { "\nName=gpu Fiel=/dev/nvidia0", "gres.conf:2: unknown key 'Fiel'" },
    { "NodeName=g2 Name=gpu Count=3 File=/dev/nvidia[0-1]", "Count=3, and File names 2" },
    { "Type=t4 File=/dev/nvidia0", "has no Name" },
    { "Name=gpu File=nvidia0", "not an absolute path" },
    { "Name=gpu File=/dev/nvidia[0-99999]", "more than 1024 files" },
    { "Name=gpu File=/dev/nvidia[0-1]\nName=gpu File=/dev/nvidia1", "/dev/nvidia1 is named twice" },
    { "Name=gpu Flags=cuda", "'cuda' is not known" },
};

START_TEST(a_fault_in_gres_conf_is_named)
{
    struct devices devices;
    ck_assert_int_eq(load_devices(bad_devices[_i][0], &devices), -1);
    assert_contains(world.err.text, bad_devices[_i][1]);
}
END_TEST

void notation_cases(TCase *cases)
{
    add_table_test(cases, a_list_of_indexes_is_read_in_any_order_and_shown_as_slurm_shows_it, index_lists);
    add_table_test(cases, a_bad_list_of_indexes_names_its_fault, bad_index_lists);
    tcase_add_test(cases, sets_of_indexes_agree_with_sets_of_bits);
    add_table_test(cases, a_moment_is_read_in_each_of_slurms_forms, moments);
    add_table_test(cases, a_list_of_counted_things_is_read_or_refused, gres_lists);
    tcase_add_test(cases, gres_conf_gives_a_node_its_own_lines);
    add_table_test(cases, a_fault_in_gres_conf_is_named, bad_devices);
}
