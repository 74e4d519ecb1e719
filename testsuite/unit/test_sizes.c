/* test_sizes.c - how large a node is taken to be, and what is remembered of it. */
#include "ctld/model/node.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#define PARTITION "\nPartitionName=p Nodes=ALL Default=YES"
#define NODE "\nNodeName=n1 CPUs=8 RealMemory=16000" PARTITION

static const struct {
    const char *lines;
    uint64_t reported_mib, scheduled_mib;
    bool in_service;
    const char *source, *reason;
} sizes[] = {
    { "FastSchedule=0" NODE, 32000, 32000, true, "reported", NULL },
    { "FastSchedule=0" NODE, 8000, 8000, true, "reported", "Low RealMemory (reported 8000M, configured 16000M)" },
    { "FastSchedule=1" NODE, 32000, 16000, true, "configured", NULL },
    { "FastSchedule=1" NODE, 15840, 16000, true, "configured", NULL },
    { "FastSchedule=1" NODE, 15839, 15839, false, "reported", "Low RealMemory (reported 15839M, configured 16000M)" },
    { "SlurmctldParameters=node_reg_mem_percent=50" NODE, 8000, 16000, true, "configured", NULL },
    { "FastSchedule=2" NODE, 8000, 16000, true, "configured", NULL },
    { "NodeName=n1 CPUs=8" PARTITION, 7000, 7000, true, "reported", NULL },
    { "NodeName=n1 CPUs=9 RealMemory=100" PARTITION, 100, 100, false, "reported",
      "Low CPUs (reported 8, configured 9)" },
};

START_TEST(each_mode_schedules_the_size_of_its_row)
{
    start(sizes[_i].lines);
    enlist("n1", 8, sizes[_i].reported_mib);
    AUTO_FREE char *reason = node_reason(world.cluster, node("n1"));
    ck_assert_uint_eq(node("n1")->sizing.size.memory_mib, sizes[_i].scheduled_mib);
    ck_assert_int_eq(node("n1")->in_service, sizes[_i].in_service);
    ck_assert_str_eq(node_size_source(node("n1")), sizes[_i].source);
    ck_assert_pstr_eq(reason, sizes[_i].reason);

    restart(HOUR, NULL);
    ck_assert_uint_eq(node("n1")->sizing.size.memory_mib, sizes[_i].scheduled_mib);
}
END_TEST

START_TEST(what_a_line_leaves_out_is_unknown_and_then_nothing)
{
    start("NodeName=n1 CPUs=8" PARTITION);
    ck_assert_str_eq(node_size_source(node("n1")), "unknown");
    ck_assert_str_eq(state_of(submit("mem=1")), "PENDING Resources");
    ck_assert_uint_eq(submit("c=9"), 0);
    pass_time(600 * SECOND);
    ck_assert_uint_eq(submit("mem=1"), 0);
    assert_contains(world.err.text, "n1 did not report within RegistrationTimeout=600");
}
END_TEST

START_TEST(a_report_is_dropped_only_when_the_line_is_edited_while_the_agent_is_away)
{
    start("FastSchedule=0" NODE);
    enlist("n1", 8, 32000);
    reconfigure("FastSchedule=0\nNodeName=n1 CPUs=8 RealMemory=17000" PARTITION);
    disconnect("n1");
    reconfigure("FastSchedule=0\nNodeName=n1 CPUs=8 RealMemory=17000 Features=new" PARTITION);
    restart(0, NULL);
    ck_assert_str_eq(node_size_source(node("n1")), "remembered");
    ck_assert_uint_eq(submit("mem=40000"), 0);

    restart(0, "FastSchedule=0\nNodeName=n1 CPUs=8 RealMemory=18000" PARTITION);
    restart(0, NULL);
    ck_assert_uint_eq(node("n1")->sizing.size.memory_mib, 18000);
    ck_assert_str_eq(state_of(submit("mem=40000")), "PENDING Resources");
}
END_TEST

START_TEST(an_automatic_drain_lifts_itself_and_an_administrators_does_not)
{
    start(NODE);
    enlist("n1", 8, 8000);
    ck_assert_int_eq(update_node("n1", NODE_ACTION__RESUME), -1);
    assert_contains(world.err.text, "reported 8000M, configured 16000M");
    enlist("n1", 8, 16000);
    ck_assert(node("n1")->in_service);

    update_node("n1", NODE_ACTION__DRAIN);
    restart(0, NULL);
    enlist("n1", 8, 16000);
    ck_assert(!node("n1")->in_service);
    ck_assert_str_eq(node("n1")->reason, "by the test");
}
END_TEST

START_TEST(a_node_that_shrinks_keeps_its_jobs_and_takes_no_more)
{
    start("FastSchedule=0" NODE);
    enlist("n1", 8, 16000);
    uint32_t running = submit("mem=12000");
    RunName name = batch_run(running), *names[] = { &name };
    Enlist *smaller = enlistment("n1", 8, 8000);
    smaller->runs = names;
    smaller->n_runs = 1;
    enlist_with(smaller);
    uint32_t small = submit("mem=1");
    ck_assert_str_eq(state_of(running), "RUNNING None");
    ck_assert_str_eq(state_of(small), "PENDING Resources");
    finish(running);
    ck_assert_str_eq(state_of(small), "RUNNING None");
}
END_TEST

START_TEST(silence_counts_only_while_a_controller_listens)
{
    start("SlurmdTimeout=100" NODE);
    pass_time(HOUR);
    ck_assert_int_eq(node("n1")->down, DOWN_CAUSE__NOT_DOWN);
    enlist("n1", 8, 16000);
    disconnect("n1");
    pass_time(60 * SECOND);
    restart(HOUR, NULL);
    pass_time(40 * SECOND - 1);
    ck_assert_int_eq(node("n1")->down, DOWN_CAUSE__NOT_DOWN);
    pass_time(1);
    ck_assert_int_eq(node("n1")->down, DOWN_CAUSE__SILENCE);
}
END_TEST

static const struct {
    const char *lines;
    bool after_silence, after_decree;
} returns[] = {
    { "ReturnToService=0" NODE, false, false },
    { "ReturnToService=1" NODE, true, false },
    { "ReturnToService=2" NODE, true, true },
};

START_TEST(a_down_node_returns_as_ReturnToService_says)
{
    start(returns[_i].lines);
    enlist("n1", 8, 16000);
    disconnect("n1");
    pass_time(300 * SECOND);
    enlist("n1", 8, 16000);
    ck_assert_int_eq(node("n1")->in_service, returns[_i].after_silence);

    update_node("n1", NODE_ACTION__DOWN);
    restart(0, NULL);
    Enlist *agent = enlistment("n1", 8, 16000);
    enlist_with(agent);
    ck_assert(!node("n1")->in_service);
    agent->report->started_ms++;
    enlist_with(agent);
    ck_assert_int_eq(node("n1")->in_service, returns[_i].after_decree);
}
END_TEST

void size_cases(TCase *cases)
{
    add_table_test(cases, each_mode_schedules_the_size_of_its_row, sizes);
    tcase_add_test(cases, what_a_line_leaves_out_is_unknown_and_then_nothing);
    tcase_add_test(cases, a_report_is_dropped_only_when_the_line_is_edited_while_the_agent_is_away);
    tcase_add_test(cases, an_automatic_drain_lifts_itself_and_an_administrators_does_not);
    tcase_add_test(cases, a_node_that_shrinks_keeps_its_jobs_and_takes_no_more);
    tcase_add_test(cases, silence_counts_only_while_a_controller_listens);
    add_table_test(cases, a_down_node_returns_as_ReturnToService_says, returns);
}
