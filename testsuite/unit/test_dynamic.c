/* test_dynamic.c - nodes without a line in the file: how long they are remembered, and what that does to verdicts. */
#include "ctld/model/node.h"
#include "ctld/model/roster.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#define OPEN "DefMemPerCPU=1\nSlurmdTimeout=300\nInfeasibleTimeout=600\nPartitionName=p Nodes=ALL Default=YES\n"
#define DAY (24 * HOUR)

static void join(const char *name, const char *address)
{
    Enlist *message = enlistment(name, 2, 4000);
    message->report->address = message->report->spool_id = (char *)address;
    ck_assert_int_eq(roster_check(world.cluster, name, "", 1, &world.err), 0);
    roster_put(world.cluster, name, "");
    settle();
    enlist_with(message);
}

static void lose(const char *name)
{
    disconnect(name);
    pass_time(300 * SECOND);
}

START_TEST(the_last_node_counts_as_away_for_a_day_and_then_no_longer)
{
    start(OPEN);
    join("d1", "127.0.0.2");
    submit("");
    lose("d1");
    restart(HOUR, NULL);
    ck_assert_str_eq(state_of(1), "PENDING ReqNodeNotAvail");
    ck_assert_uint_eq(submit("c=3"), 0);
    pass_time(DAY - HOUR - 1);
    ck_assert_str_eq(state_of(1), "PENDING ReqNodeNotAvail");
    pass_time(1);
    ck_assert_str_eq(state_of(1), "PENDING BadConstraints");
    restart(0, NULL);
    ck_assert_ptr_null(cluster_find_node(world.cluster, "d1"));
    join("d2", "127.0.0.3");
    ck_assert_str_eq(state_of(1), "RUNNING None");
}
END_TEST

START_TEST(a_job_that_is_pinned_to_a_node_that_has_left_revives_with_it_or_fails_in_time)
{
    start(OPEN);
    join("d1", "127.0.0.2");
    join("d2", "127.0.0.3");
    submit("w=d1");
    submit("w=d2");
    disconnect("d1");
    lose("d2");
    ck_assert_str_eq(state_of(1), "PENDING BadConstraints");
    assert_contains(why(1), "d1, which left the cluster at ");
    pass_time(599 * SECOND);
    join("d1", "127.0.0.4");
    pass_time(SECOND);
    ck_assert_str_eq(state_of(1), "RUNNING None");
    ck_assert_str_eq(state_of(2), "FAILED BadConstraints");
}
END_TEST

START_TEST(an_address_is_refused_with_the_node_that_has_it_before_one_that_had_it)
{
    start(OPEN);
    join("d1", "127.0.0.2");
    disconnect("d1");
    join("d1", "127.0.0.3");
    restart(0, NULL);
    ck_assert_uint_eq(submit("w=127.0.0.2"), 0);
    assert_contains(world.err.text, "was the address of node d1");
    join("d2", "127.0.0.2");
    ck_assert_uint_eq(submit("w=127.0.0.2"), 0);
    assert_contains(world.err.text, "is the address of node d2");
}
END_TEST

START_TEST(a_node_that_has_left_makes_room_under_max_node_count)
{
    start(OPEN "MaxNodeCount=1\n");
    join("d1", "127.0.0.2");
    ck_assert_int_eq(roster_check(world.cluster, "d2", "", 1, &world.err), -1);
    lose("d1");
    join("d2", "127.0.0.3");
    ck_assert_int_eq(roster_check(world.cluster, "d1", "", 1, &world.err), -1);
}
END_TEST

START_TEST(a_line_in_the_file_takes_over_a_dynamic_node_with_its_jobs)
{
    start(OPEN);
    join("d1", "127.0.0.2");
    submit("");
    ck_assert_int_eq(reconfigure(OPEN "NodeName=d1 CPUs=2\n"), 0);
    restart(0, NULL);
    ck_assert_str_eq(state_of(1), "RUNNING None");
    pass_time(2 * DAY);
    ck_assert(node("d1")->down);
}
END_TEST

START_TEST(a_cloud_node_is_created_only_with_its_size)
{
    start(OPEN "ResumeProgram=/up\n");
    ck_assert_int_eq(roster_check(world.cluster, "c1", "State=CLOUD CPUs=2", 1, &world.err), -1);
    assert_contains(world.err.text, "needs CPUs and RealMemory");
    ck_assert_int_eq(roster_check(world.cluster, "c1", "State=CLOUD Sockets=2 RealMemory=9", 1, &world.err), 0);
}
END_TEST

void dynamic_cases(TCase *cases)
{
    tcase_add_test(cases, a_cloud_node_is_created_only_with_its_size);
    tcase_add_test(cases, the_last_node_counts_as_away_for_a_day_and_then_no_longer);
    tcase_add_test(cases, a_job_that_is_pinned_to_a_node_that_has_left_revives_with_it_or_fails_in_time);
    tcase_add_test(cases, an_address_is_refused_with_the_node_that_has_it_before_one_that_had_it);
    tcase_add_test(cases, a_node_that_has_left_makes_room_under_max_node_count);
    tcase_add_test(cases, a_line_in_the_file_takes_over_a_dynamic_node_with_its_jobs);
}
