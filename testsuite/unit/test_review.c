/* test_review.c - what becomes of a job whose verdict changes. */
#include "ctld/model/shape.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#define MODE_0 "FastSchedule=0\nMinJobAge=0\nSlurmdTimeout=0\n"
#define ONE_NODE MODE_0 "NodeName=n1 CPUs=8 RealMemory=16000\nPartitionName=p Nodes=ALL Default=YES"
#define TWO_NODES MODE_0 "NodeName=n[1-2] CPUs=8 RealMemory=16000\nPartitionName=p Nodes=ALL Default=YES"

START_TEST(a_job_that_never_fitted_ends_when_the_last_awaited_node_is_too_small)
{
    start(TWO_NODES);
    uint32_t plain = submit("mem=99999g"), held = submit("mem=99999g hold");
    ck_assert_ptr_null(world.cluster->queued_shapes);
    enlist("n1", 8, 32000);
    restart(HOUR, NULL);
    ck_assert_str_eq(state_of(plain), "PENDING Resources");
    enlist("n2", 8, 64000);
    ck_assert_str_eq(state_of(plain), "FAILED BadConstraints");
    ck_assert_str_eq(state_of(held), "FAILED BadConstraints");
    assert_contains(why(plain),
                    "--mem=99999g needs 97.66T on one node; the largest in partition p has 64000M (n2, reported");
}
END_TEST

START_TEST(a_job_that_fitted_the_configured_minimum_is_given_time)
{
    start(ONE_NODE);
    uint32_t id = submit("mem=16000");
    enlist("n1", 8, 8000);
    ck_assert_str_eq(state_of(id), "PENDING BadConstraints");
    enlist("n1", 8, 16000);
    ck_assert_str_eq(state_of(id), "RUNNING None");
}
END_TEST

START_TEST(a_node_that_never_came_may_be_an_accident)
{
    start(ONE_NODE);
    uint32_t fits = submit("mem=20g"), too_large = submit("mem=40g"), waiting_srun = submit("mem=20g srun");
    pass_time(500 * SECOND);
    restart(HOUR, NULL);
    job_set_attended(world.cluster, job(waiting_srun), true);
    pass_time(100 * SECOND - 1);
    ck_assert_str_eq(state_of(fits), "PENDING Resources");
    pass_time(1);
    ck_assert_str_eq(state_of(fits), "PENDING BadConstraints");
    ck_assert_str_eq(state_of(waiting_srun), "FAILED BadConstraints");
    enlist("n1", 8, 32000);
    ck_assert_str_eq(state_of(fits), "RUNNING None");
    ck_assert_str_eq(state_of(too_large), "FAILED BadConstraints");
}
END_TEST

START_TEST(the_timeout_adds_up_and_stands_still_while_held_or_down)
{
    start("InfeasibleTimeout=100\n" ONE_NODE);
    enlist("n1", 8, 16000);
    update_node("n1", NODE_ACTION__DRAIN);
    uint32_t id = submit("mem=16000");
    enlist("n1", 8, 8000);
    pass_time(30 * SECOND);
    enlist("n1", 8, 16000);
    pass_time(HOUR);
    enlist("n1", 8, 8000);
    pass_time(30 * SECOND);
    job_set_hold(world.cluster, job(id), HOLD__BY_USER, false, &world.err);
    pass_time(HOUR);
    job_set_hold(world.cluster, job(id), HOLD__NOT_HELD, false, &world.err);
    pass_time(30 * SECOND);
    restart(HOUR, NULL);
    pass_time(10 * SECOND - 1);
    ck_assert_str_eq(state_of(id), "PENDING BadConstraints");
    pass_time(1);
    ck_assert_str_eq(state_of(id), "FAILED BadConstraints");
    assert_contains(why(id), "it stayed impossible for InfeasibleTimeout=100");
}
END_TEST

START_TEST(an_infinite_timeout_never_ends_and_a_shorter_one_applies_at_once)
{
    start("InfeasibleTimeout=INFINITE\n" ONE_NODE);
    uint32_t id = submit("mem=16000");
    enlist("n1", 8, 8000);
    pass_time(10000 * HOUR);
    ck_assert_str_eq(state_of(id), "PENDING BadConstraints");
    reconfigure(ONE_NODE);
    ck_assert_str_eq(state_of(id), "FAILED BadConstraints");
}
END_TEST

static const char *const accidents[][2] = {
    { MODE_0 "NodeName=n1 CPUs=8 RealMemory=16000\nPartitionName=p Nodes=ALL",
      "--nodelist names n2, and there is no such node" },
    { MODE_0 "NodeName=n[1-2] CPUs=8 RealMemory=16000\nPartitionName=p Nodes=n1", "n2, which is not in partition p" },
    { MODE_0 "NodeName=n[1-2] CPUs=8 RealMemory=16000", "partition p is no longer in the configuration" },
    { TWO_NODES " MaxTime=5", "is over the limit of partition p, MaxTime=00:05:00" },
};

START_TEST(an_edit_that_makes_a_job_impossible_can_be_undone)
{
    start(TWO_NODES);
    uint32_t id = submit("w=n2 t=10"), waiting_srun = submit("w=n2 t=10 srun");
    ck_assert_int_eq(reconfigure(accidents[_i][0]), 0);
    ck_assert_str_eq(state_of(waiting_srun), "FAILED BadConstraints");
    restart(0, NULL);
    ck_assert_str_eq(state_of(id), "PENDING BadConstraints");
    assert_contains(why(id), accidents[_i][1]);
    reconfigure(TWO_NODES);
    enlist("n2", 8, 16000);
    ck_assert_str_eq(state_of(id), "RUNNING None");
}
END_TEST

START_TEST(removing_the_awaited_node_is_an_accident_too)
{
    start(TWO_NODES);
    enlist("n1", 8, 16000);
    uint32_t id = submit("mem=20g");
    reconfigure(ONE_NODE);
    enlist("n1", 8, 16000);
    ck_assert_str_eq(state_of(id), "PENDING BadConstraints");
}
END_TEST

START_TEST(a_partition_that_admits_the_infeasible_queues_everything)
{
    start("InfeasibleTimeout=100\n" ONE_NODE " AdmitInfeasible=YES");
    uint32_t undecided = submit("mem=20g");
    enlist("n1", 8, 16000);
    uint32_t interactive = submit("mem=20g srun"), strange = submit("C=tpu");
    assert_contains(world.warnings.data, "queued in case that changes, for InfeasibleTimeout=100");
    ck_assert_str_eq(state_of(undecided), "PENDING BadConstraints");
    ck_assert_str_eq(state_of(interactive), "PENDING BadConstraints");
    enlist("n1", 8, 64000);
    ck_assert_str_eq(state_of(interactive), "RUNNING None");
    pass_time(100 * SECOND);
    ck_assert_str_eq(state_of(strange), "FAILED BadConstraints");
}
END_TEST

START_TEST(unenforced_limits_queue_a_job_but_missing_hardware_does_not)
{
    start("EnforcePartLimits=NO\n" ONE_NODE " MaxTime=5");
    uint32_t id = submit("t=10");
    enlist("n1", 8, 16000);
    ck_assert_uint_eq(submit("t=10 mem=20g"), 0);
    ck_assert_str_eq(state_of(id), "PENDING BadConstraints");
    reconfigure(ONE_NODE);
    ck_assert_str_eq(state_of(id), "RUNNING None");
}
END_TEST

START_TEST(a_node_that_was_overdue_already_keeps_nothing_open)
{
    start(ONE_NODE);
    pass_time(HOUR);
    reconfigure(TWO_NODES);
    uint32_t id = submit("mem=20g");
    enlist("n2", 8, 16000);
    ck_assert_str_eq(state_of(id), "FAILED BadConstraints");
}
END_TEST

START_TEST(nodes_too_small_to_stay_within_MaxNodes_end_the_job_too)
{
    start(TWO_NODES " MaxNodes=1");
    uint32_t id = submit("n=12 mem=1");
    enlist("n1", 8, 16000);
    enlist("n2", 8, 16000);
    ck_assert_str_eq(state_of(id), "FAILED BadConstraints");
}
END_TEST

void review_cases(TCase *cases)
{
    tcase_add_test(cases, a_job_that_never_fitted_ends_when_the_last_awaited_node_is_too_small);
    tcase_add_test(cases, a_job_that_fitted_the_configured_minimum_is_given_time);
    tcase_add_test(cases, a_node_that_never_came_may_be_an_accident);
    tcase_add_test(cases, the_timeout_adds_up_and_stands_still_while_held_or_down);
    tcase_add_test(cases, an_infinite_timeout_never_ends_and_a_shorter_one_applies_at_once);
    add_table_test(cases, an_edit_that_makes_a_job_impossible_can_be_undone, accidents);
    tcase_add_test(cases, removing_the_awaited_node_is_an_accident_too);
    tcase_add_test(cases, a_partition_that_admits_the_infeasible_queues_everything);
    tcase_add_test(cases, unenforced_limits_queue_a_job_but_missing_hardware_does_not);
    tcase_add_test(cases, a_node_that_was_overdue_already_keeps_nothing_open);
    tcase_add_test(cases, nodes_too_small_to_stay_within_MaxNodes_end_the_job_too);
}
