/* test_arrays.c - arrays: their order, their throttle, and what they cost. */
#include "ctld/model/shape.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

static void start_with_cpus(uint32_t cpus)
{
    start("DefMemPerCPU=1\nMaxArraySize=1000001\nNodeName=n1\nPartitionName=p Nodes=n1 Default=YES");
    enlist("n1", cpus, 1000);
}

START_TEST(a_million_elements_are_one_record_until_they_start)
{
    start_with_cpus(2);
    uint32_t array = submit("a=1-1000000");
    ck_assert_str_eq(members_of(array), "1 RUNNING; 2 RUNNING; 3-1000000 Resources");
    restart(0, NULL);
    cancel(array);
    ck_assert_str_eq(members_of(array), "1 RUNNING; 2 RUNNING; 3-1000000 CANCELLED");
    ck_assert_uint_eq(HASH_COUNT(world.cluster->jobs), 3);
}
END_TEST

START_TEST(elements_start_in_order_ahead_of_later_jobs_and_the_last_has_the_arrays_id)
{
    start_with_cpus(1);
    uint32_t array = submit("a=9,1-4:3"), later = submit("");
    finish(element(array, 1));
    ck_assert_str_eq(members_of(array), "1 COMPLETED; 4 RUNNING; 9 Resources");
    finish(element(array, 4));
    ck_assert_uint_eq(element(array, 9), array);
    ck_assert_str_eq(state_of(later), "PENDING Resources");
    finish(array);
    ck_assert_str_eq(state_of(later), "RUNNING None");
}
END_TEST

START_TEST(a_throttle_holds_across_a_restart_holds_back_no_other_job_and_can_be_changed)
{
    start_with_cpus(8);
    uint32_t array = submit("a=1-9%2");
    ck_assert_str_eq(state_of(submit("")), "RUNNING None");
    restart(0, NULL);
    enlist("n1", 8, 1000);
    ck_assert_str_eq(members_of(array), "1 RUNNING; 2 RUNNING; 3-9 JobArrayTaskLimit");
    ck_assert_str_eq(why(array), "array 1 has 2 elements running, and may have 2 at once");
    finish(element(array, 2));
    ck_assert_str_eq(members_of(array), "1 RUNNING; 2 COMPLETED; 3 RUNNING; 4-9 JobArrayTaskLimit");
    ck_assert_int_eq(update(array, "throttle=3"), 0);
    restart(0, NULL);
    ck_assert_str_eq(members_of(array), "1 RUNNING; 2 COMPLETED; 3 RUNNING; 4 RUNNING; 5-9 JobArrayTaskLimit");
    ck_assert_str_eq(why(array), "array 1 has 3 elements running, and may have 3 at once");
}
END_TEST

START_TEST(a_throttle_covers_members_that_ask_for_different_things)
{
    start_with_cpus(8);
    uint32_t array = submit("a=1-3%1 hold");
    uint32_t second = split(array, "2");
    ck_assert_int_eq(update(second, "c=2"), 0);
    job_set_hold(world.cluster, job(second), HOLD__NOT_HELD, true, &world.err);
    release(array);
    ck_assert_str_eq(members_of(array), "1 RUNNING; 2 JobArrayTaskLimit; 3 JobArrayTaskLimit");
    finish(element(array, 1));
    ck_assert_str_eq(members_of(array), "1 COMPLETED; 2 RUNNING; 3 JobArrayTaskLimit");
}
END_TEST

START_TEST(an_element_whose_node_fails_runs_again_under_its_own_id)
{
    start_with_cpus(1);
    uint32_t array = submit("a=1-3"), first = element(array, 1);
    end_script(first, RUN_OUTCOME__LOST, 0);
    ck_assert_str_eq(members_of(array), "1 RUNNING; 2-3 Resources");
    ck_assert(element(array, 1) == first && job(first)->attempt == 1);
    ck_assert_uint_eq(array_find(world.cluster, array)->failed.count, 0);
}
END_TEST

static bool has_script(uint32_t id)
{
    struct payload payload = { .job = id };
    commit();
    ck_assert_int_eq(store_read_payload(world.store, &payload, &world.err), 0);
    bool is_there = payload.script.data;
    payload_clear(&payload);
    return is_there;
}

START_TEST(the_script_stays_until_the_last_element_has_left_memory)
{
    start_with_cpus(2);
    uint32_t array = submit("a=1-2"), first = element(array, 1);
    struct payload payload = { array, { 1, (uint8_t *)"x" } };
    ck_assert_int_eq(store_commit(world.store,
                                  &(struct transaction){ record_of_cluster(world.cluster), .payloads = &payload,
                                                         .payload_count = 1 },
                                  &world.err),
                     0);
    finish(array);
    pass_time(HOUR);
    ck_assert(!job_find(world.cluster, array) && has_script(array));
    finish(first);
    pass_time(HOUR);
    ck_assert(!has_script(array));
    restart(0, NULL);
    ck_assert(!world.cluster->arrays && !world.cluster->promised_ids);
}
END_TEST

START_TEST(an_impossible_array_is_refused_or_fails_as_one)
{
    start("NodeName=n1\nPartitionName=p Nodes=n1 Default=YES");
    uint32_t array = submit("a=1-1000 mem=2g");
    enlist("n1", 1, 1000);
    ck_assert_str_eq(members_of(array), "1-1000 FAILED");
    ck_assert_uint_eq(submit("a=1-1000 mem=2g"), 0);
    ck_assert_uint_eq(HASH_COUNT(world.cluster->arrays), 1);
}
END_TEST

START_TEST(mail_speaks_of_the_whole_array_unless_asked_for_each_element)
{
    start_with_cpus(1);
    uint32_t array = submit("a=1-2 J=sweep mail=7");
    end_script(element(array, 1), RUN_OUTCOME__EXITED, 3);
    restart(0, NULL);
    finish(array);
    ck_assert_str_eq(mails(), "Slurm Array Summary Job_id=1_* (1) Name=sweep Began\n"
                              "Slurm Array Summary Job_id=1_* (1) Name=sweep Failed, Mixed, ExitCode [0-3]\n");
    enlist("n1", 1, 1000);
    finish(element(submit("a=5-6 mail=1026"), 5));
    ck_assert_str_eq(mails(),
                     "Slurm Array Task Job_id=3_5 (4) Name=test Ended, Run time 00:00:00, COMPLETED, ExitCode 0\n");
}
END_TEST

START_TEST(an_update_of_an_array_says_once_that_it_came_too_late_for_some)
{
    start_with_cpus(2);
    submit("a=1-5");
    assert_contains(control(JOB_ACTION__UPDATE, "1", "mem=5"), "job 1_1 has started");
    ck_assert_ptr_null(strchr(control(JOB_ACTION__UPDATE, "1", "mem=6"), '\n'));
    ck_assert_uint_eq(job(1)->shape->request->memory_per_node_mib, 6);
    ck_assert_str_eq(control(JOB_ACTION__UPDATE, "1", "J=other"), "");
}
END_TEST

START_TEST(an_array_sums_up_only_the_failures_that_still_stand)
{
    start_with_cpus(2);
    submit("a=1-2 mail=4");
    end_script(element(1, 1), RUN_OUTCOME__EXITED, 7);
    end_script(element(1, 2), RUN_OUTCOME__EXITED, 3);
    control(JOB_ACTION__REQUEUE, "1_1", "");
    mails();
    finish(element(1, 1));
    assert_contains(mails(), "ExitCode [0-3]");
    assert_contains(why(submit("d=afterok:1")), "job 1_2 ended as FAILED");
}
END_TEST

START_TEST(equal_priorities_go_by_submission)
{
    start_with_cpus(1);
    for (uint32_t id = 1; id <= 7; id++)
        submit(id % 2 ? "" : "mem=2");
    for (uint32_t id = 7; id >= 2; id--)
        update(id, "root priority=100");
    for (uint32_t id = 1; id <= 7; id++) {
        ck_assert_str_eq(state_of(id), "RUNNING None");
        finish(id);
    }
}
END_TEST

START_TEST(a_user_who_lowers_a_priority_does_not_release_the_job)
{
    start_with_cpus(1);
    update(submit("hold"), "priority=5");
    ck_assert_str_eq(state_of(1), "PENDING JobHeldUser");
}
END_TEST

START_TEST(an_end_time_becomes_a_limit_in_whole_minutes)
{
    start_with_cpus(1);
    submit("t=10");
    ck_assert_int_eq(update(submit(""), "end_ms=61"), -1);
    ck_assert_int_eq(update(1, "end_ms=601"), -1);
    ck_assert_int_eq(update(1, "end_ms=61"), 0);
    ck_assert_uint_eq(job(1)->allocation->terms.minutes, 2);
}
END_TEST

void array_cases(TCase *cases)
{
    tcase_add_test(cases, a_million_elements_are_one_record_until_they_start);
    tcase_add_test(cases, elements_start_in_order_ahead_of_later_jobs_and_the_last_has_the_arrays_id);
    tcase_add_test(cases, a_throttle_holds_across_a_restart_holds_back_no_other_job_and_can_be_changed);
    tcase_add_test(cases, a_throttle_covers_members_that_ask_for_different_things);
    tcase_add_test(cases, an_element_whose_node_fails_runs_again_under_its_own_id);
    tcase_add_test(cases, the_script_stays_until_the_last_element_has_left_memory);
    tcase_add_test(cases, an_impossible_array_is_refused_or_fails_as_one);
    tcase_add_test(cases, mail_speaks_of_the_whole_array_unless_asked_for_each_element);
    tcase_add_test(cases, an_update_of_an_array_says_once_that_it_came_too_late_for_some);
    tcase_add_test(cases, an_array_sums_up_only_the_failures_that_still_stand);
    tcase_add_test(cases, equal_priorities_go_by_submission);
    tcase_add_test(cases, a_user_who_lowers_a_priority_does_not_release_the_job);
    tcase_add_test(cases, an_end_time_becomes_a_limit_in_whole_minutes);
}
