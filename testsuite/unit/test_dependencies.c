/* test_dependencies.c - each kind of dependency, on jobs and arrays, in memory and out of it. */
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#define WAITS "PENDING Dependency"
#define RUNS "RUNNING None"
#define DIES "CANCELLED DependencyNeverSatisfied"

static void start_up(void)
{
    start("DefMemPerCPU=1\nSlurmdTimeout=0\nNodeName=n1\nPartitionName=p Nodes=n1 Default=YES");
    enlist("n1", 64, 1000);
}

static void start_again(void)
{
    restart(0, NULL);
    enlist("n1", 64, 1000);
}

static void fail_job(uint32_t id)
{
    end_script(id, RUN_OUTCOME__EXITED, 1);
}

/* Job 1 has succeeded and job 2 has failed. Of array 3, element 1 has succeeded and 2 has failed. Array 5 has
 * succeeded. */
static const char *const outcomes[][2] = {
    { "afterok:1", RUNS },
    { "afterok:2", DIES },
    { "afterok:3_[1]", RUNS },
    { "afterok:3_[1,2]", DIES },
    { "afterany:3_[1-2]:1,afterok:1", RUNS },
    { "afternotok:1", DIES },
    { "afternotok:2", RUNS },
    { "afterany:1:2", RUNS },
    { "2", RUNS },
    { "after:1:2:3", RUNS },
    { "afterburstbuffer:2", RUNS },
    { "aftercorr:1", RUNS },
    { "aftercorr:2", DIES },
    { "afterok:1,afterok:2", DIES },
    { "afterok:2?afterok:1", RUNS },
    { "afterok:2?afternotok:1", DIES },
    { "AfterOK:1", RUNS },
    { "afterok:3", DIES },
    { "afternotok:3", RUNS },
    { "afterany:3_*", RUNS },
    { "afterok:3_1", RUNS },
    { "afterok:3_2", DIES },
    { "afternotok:3_1", DIES },
    { "afterok:5", RUNS },
    { "afternotok:5", DIES },
    { "aftercorr:3", DIES },
    { "aftercorr:5", RUNS },
};

static void make_subjects(void)
{
    start_up();
    submit("hold");
    submit("hold");
    ck_assert_uint_eq(submit("a=1-2 hold"), 3);
    split(3, "1");
    ck_assert_uint_eq(submit("a=1-2 hold"), 5);
}

static void end_subjects(void)
{
    for (uint32_t id = 1; id <= 5; id++)
        release(id);
    finish(1);
    fail_job(2);
    finish(element(3, 1));
    fail_job(element(3, 2));
    finish(element(5, 1));
    finish(element(5, 2));
}

static uint32_t submit_after(const char *dependency)
{
    return submit(arena_take(&world.arena, xasprintf("d=%s", dependency)));
}

START_TEST(a_dependency_given_beforehand_survives_a_restart_and_follows_the_outcome)
{
    make_subjects();
    uint32_t id = submit_after(outcomes[_i][0]);
    start_again();
    ck_assert_str_eq(state_of(id), WAITS);
    end_subjects();
    ck_assert_str_eq(state_of(id), outcomes[_i][1]);
}
END_TEST

START_TEST(a_dependency_given_afterwards_has_the_same_result_also_from_the_history)
{
    make_subjects();
    end_subjects();
    ck_assert_str_eq(state_of(submit_after(outcomes[_i][0])), outcomes[_i][1]);
    pass_time(HOUR);
    start_again();
    ck_assert(!job_find(world.cluster, 1) && !world.cluster->arrays);
    ck_assert_str_eq(state_of(submit_after(outcomes[_i][0])), outcomes[_i][1]);
}
END_TEST

static const char *const refusals[][2] = {
    { "afterok:99", "names job 99, which never existed" },
    { "afterok:3_7", "names job 3_7, which never existed" },
    { "afterok:1_0", "names job 1_0, which never existed" },
    { "afterlunch:1", "'afterlunch' is not one of afterok," },
    { "afterok:", "names no job" },
    { "afterok:1,afterok:2?afterok:3", "not with both" },
    { "afterok:1+5", "only `after` takes a delay" },
    { "singleton:1", "takes no ids" },
    { "afterok:3_[1,7]", "names job 3_7, which never existed" },
    { "afterok:3_[1-2", "not a whole number" },
    { "afterok:3_[1-20000]", "at most 10000 others" },
};

START_TEST(a_dependency_that_means_nothing_is_refused)
{
    make_subjects();
    ck_assert_uint_eq(submit_after(refusals[_i][0]), 0);
    ck_assert_int_eq(world.err.code, ERR_DEPENDENCY);
    assert_contains(world.err.text, refusals[_i][1]);
}
END_TEST

START_TEST(after_needs_only_a_start_and_its_delay_runs_from_then)
{
    start_up();
    submit("hold");
    uint32_t at_once = submit("d=after:1"), later = submit("d=after:1+5");
    pass_time(HOUR);
    release(1);
    ck_assert_str_eq(state_of(at_once), RUNS);
    restart(4 * MINUTE, NULL);
    enlist("n1", 64, 1000);
    pass_time(MINUTE - 1);
    ck_assert_str_eq(why(later), "it waits until 2027-01-15T09:05:00 for after:1+5");
    pass_time(1);
    ck_assert_str_eq(state_of(later), RUNS);
}
END_TEST

START_TEST(a_chain_through_arrays_dies_with_the_first_element_that_fails_and_names_it)
{
    start_up();
    uint32_t first = submit("a=1-3"), second = submit("a=1-1000 d=afterok:1"), third = submit("d=afterok:4");
    ck_assert_uint_eq(second, 4);
    fail_job(element(first, 2));
    ck_assert_str_eq(members_of(second), "1-1000 CANCELLED");
    ck_assert_str_eq(why(third),
                     "its dependency afterok:4_* can never be met\nthe first cause is that job 1_2 ended as FAILED");
}
END_TEST

START_TEST(aftercorr_pairs_elements_and_those_without_a_partner_need_all)
{
    start_up();
    uint32_t first = submit("a=1-4"), second = submit("a=1-6 d=aftercorr:1");
    finish(element(first, 3));
    start_again();
    ck_assert_str_eq(members_of(second), "1-2,4 Dependency; 3 RUNNING; 5-6 Dependency");
    fail_job(element(first, 1));
    finish(element(first, 4));
    ck_assert_str_eq(members_of(second), "1 CANCELLED; 2 Dependency; 3 RUNNING; 4 RUNNING; 5-6 CANCELLED");
    pass_time(HOUR);
    ck_assert_str_eq(members_of(submit("a=1-4 hold d=aftercorr:1")), "1 CANCELLED; 2 JobHeldUser; 3-4 JobHeldUser");
}
END_TEST

START_TEST(elements_that_aftercorr_releases_one_by_one_stay_one_record)
{
    start_up();
    uint32_t first = submit("a=1-1000"), second = submit("a=1-1000%1 d=aftercorr:1");
    for (uint32_t index = 1; index < 1000; index++)
        finish(element(first, index));
    ck_assert_str_eq(members_of(second), "1 RUNNING; 2-999 JobArrayTaskLimit; 1000 Dependency");
}
END_TEST

START_TEST(singletons_of_one_name_run_in_turn_and_an_array_counts_as_one)
{
    start_up();
    uint32_t plain = submit("J=a"), array = submit("J=a a=1-2 d=singleton"), last = submit("J=a d=singleton");
    ck_assert_str_eq(state_of(submit("J=b d=singleton")), RUNS);
    start_again();
    ck_assert_str_eq(members_of(array), "1-2 Dependency");
    finish(plain);
    ck_assert_str_eq(members_of(array), "1 RUNNING; 2 RUNNING");
    finish(array);
    ck_assert_str_eq(state_of(last), WAITS);
    ck_assert_int_eq(update(element(array, 1), "J=c"), 0);
    ck_assert_str_eq(state_of(last), RUNS);
}
END_TEST

START_TEST(a_job_that_asks_to_outlive_its_dependency_stays_until_it_is_given_another)
{
    start_up();
    submit("");
    uint32_t stays = submit("d=afterok:1 outlives_dependency mail=256"), behind = submit("d=afterok:2");
    fail_job(1);
    pass_time(HOUR);
    start_again();
    ck_assert_str_eq(state_of(stays), "PENDING DependencyNeverSatisfied");
    assert_contains(why(stays), "the first cause is that job 1 ended as FAILED");
    ck_assert_str_eq(mails(), "Slurm Job_id=2 Name=test Invalid dependency\n");
    ck_assert_int_eq(update(stays, "d=afterany:1"), 0);
    finish(stays);
    ck_assert_str_eq(state_of(behind), RUNS);
}
END_TEST

START_TEST(no_update_can_make_jobs_wait_for_each_other)
{
    start_up();
    submit("hold J=a");
    submit("d=afterok:1 a=1-5 J=b");
    submit("d=afterany:2 J=c");
    submit("d=singleton J=a");
    submit("d=singleton J=e hold");
    submit("d=afterok:1 J=f");
    static const char *const circles[] = { "d=afterok:1", "d=afterok:3", "d=after:2_4", "d=afterok:4" };
    for (size_t i = 0; i < COUNT_OF(circles); i++)
        ck_assert_msg(update(1, circles[i]) < 0 && world.err.code == ERR_CIRCULAR, "%s", circles[i]);
    ck_assert_int_eq(update(1, "d=afterok:5"), 0);
    ck_assert_int_eq(update(5, "J=a"), 0); /* it is a singleton no longer, having had its turn */
    ck_assert_int_eq(update(5, "d=singleton"), -1);
    ck_assert_str_eq(world.err.text, "job 5 would wait for job 1, which waits for it");
}
END_TEST

START_TEST(a_cancelled_chain_can_be_requeued_link_by_link)
{
    start_up();
    submit("");
    submit("d=afterok:1");
    fail_job(1);
    ck_assert_int_eq(requeue(1), 0);
    ck_assert_int_eq(requeue(2), 0);
    ck_assert_str_eq(state_of(2), WAITS);
    finish(1);
    ck_assert_str_eq(state_of(2), RUNS);
}
END_TEST

START_TEST(a_job_is_not_requeued_to_wait_for_one_that_has_left_memory)
{
    start_up();
    submit("");
    cancel(submit("d=afterok:1 hold"));
    pass_time(MINUTE);
    ck_assert_int_eq(requeue(2), 0);
    fail_job(1);
    pass_time(4 * MINUTE);
    ck_assert_int_eq(requeue(2), 0); /* and dies again */
    pass_time(2 * MINUTE);
    ck_assert_int_eq(requeue(2), -1);
    assert_contains(world.err.text, "which has left memory");
}
END_TEST

START_TEST(an_array_and_its_dependent_are_requeued_together)
{
    start_up();
    submit("a=1-2 hold");
    submit("d=afterok:1");
    release(1);
    fail_job(element(1, 1));
    finish(element(1, 2));
    ck_assert_str_eq(control(JOB_ACTION__REQUEUE, "1 2", ""), "");
    ck_assert_str_eq(state_of(2), WAITS);
}
END_TEST

START_TEST(a_requeued_job_waits_for_its_element_whichever_member_has_that_now)
{
    start_up();
    cancel(submit("a=1-5 hold"));
    submit("d=afterok:1_2");
    control(JOB_ACTION__REQUEUE, "1 2", "");
    control(JOB_ACTION__RELEASE, "1", "");
    finish(element(1, 2));
    ck_assert_str_eq(state_of(2), RUNS);
}
END_TEST

START_TEST(a_delay_after_an_array_runs_from_its_last_start)
{
    start_up();
    submit("a=1-2");
    pass_time(HOUR);
    start_again();
    ck_assert_str_eq(state_of(submit("d=after:1+60")), RUNS);
    ck_assert_str_eq(why(submit("d=after:1+61")), "it waits until 2027-01-15T09:01:00 for after:1_*+61");
}
END_TEST

START_TEST(an_element_that_is_split_off_hears_of_a_job_that_ended_in_the_same_moment)
{
    start_up();
    submit("a=1-2 hold");
    submit("hold");
    submit("a=1-2 d=aftercorr:1?afterany:2");
    control(JOB_ACTION__CANCEL, "1_1 2", "");
    ck_assert_str_eq(members_of(3), "1 RUNNING; 2 RUNNING");
}
END_TEST

void dependency_cases(TCase *cases)
{
    add_table_test(cases, a_dependency_given_beforehand_survives_a_restart_and_follows_the_outcome, outcomes);
    add_table_test(cases, a_dependency_given_afterwards_has_the_same_result_also_from_the_history, outcomes);
    add_table_test(cases, a_dependency_that_means_nothing_is_refused, refusals);
    tcase_add_test(cases, after_needs_only_a_start_and_its_delay_runs_from_then);
    tcase_add_test(cases, a_chain_through_arrays_dies_with_the_first_element_that_fails_and_names_it);
    tcase_add_test(cases, aftercorr_pairs_elements_and_those_without_a_partner_need_all);
    tcase_add_test(cases, elements_that_aftercorr_releases_one_by_one_stay_one_record);
    tcase_add_test(cases, singletons_of_one_name_run_in_turn_and_an_array_counts_as_one);
    tcase_add_test(cases, a_job_that_asks_to_outlive_its_dependency_stays_until_it_is_given_another);
    tcase_add_test(cases, no_update_can_make_jobs_wait_for_each_other);
    tcase_add_test(cases, a_cancelled_chain_can_be_requeued_link_by_link);
    tcase_add_test(cases, a_job_is_not_requeued_to_wait_for_one_that_has_left_memory);
    tcase_add_test(cases, an_array_and_its_dependent_are_requeued_together);
    tcase_add_test(cases, a_requeued_job_waits_for_its_element_whichever_member_has_that_now);
    tcase_add_test(cases, a_delay_after_an_array_runs_from_its_last_start);
    tcase_add_test(cases, an_element_that_is_split_off_hears_of_a_job_that_ended_in_the_same_moment);
}
