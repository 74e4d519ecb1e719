/* test_backfill.c - which jobs may pass one that waits, and how reservations keep jobs off their nodes. */
#include "ctld/model/node.h"
#include "ctld/sched/forecast.h"
#include "testsuite/unit/sbatch.h"
#include "testsuite/unit/site.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

static int64_t origin_ms;

static void start_pair(const char *lines)
{
    start(arena_take(
        &world.arena,
        xasprintf("DefMemPerCPU=100\nMinJobAge=0\nLicenses=solver:1\nNodeName=n[1-2] CPUs=4 RealMemory=4000\n"
                  "PartitionName=main Nodes=ALL Default=YES\n%s",
                  lines)));
    enlist("n1", 4, 4000);
    enlist("n2", 4, 4000);
    origin_ms = world.now.wall_ms;
}

/* Job 1 has n1 for an hour, and job 2 waits for both nodes. */
static void start_blocked(const char *lines)
{
    start_pair(lines);
    sbatch("-c4 -t60");
    sbatch("-N2 -c4 -t30");
}

static int64_t minutes_to_start(const char *id)
{
    const Explanation *answer = explain(id);
    return answer->has_start_ms ? (answer->start_ms - origin_ms) / MINUTE : -1;
}

static const char *advice_for(const char *id)
{
    const Explanation *answer = explain(id);
    return answer->n_suggestions ? answer->suggestions[0]->options[0] : "";
}

START_TEST(a_job_passes_only_if_it_is_over_when_the_plan_begins)
{
    start_blocked("");
    ck_assert_str_eq(state_of(sbatch("-t61")), "PENDING Priority");
    ck_assert_str_eq(state_of(sbatch("")), "PENDING Priority");
    ck_assert_str_eq(state_of(sbatch("-t60")), "RUNNING None");
    ck_assert_int_eq(minutes_to_start("2"), 60);
    ck_assert_int_eq(minutes_to_start("3"), 90);
    ck_assert_str_eq(advice_for("3"), "--time=00:59:00");
    ck_assert_int_eq(update(3, "t=59"), 0);
    ck_assert_str_eq(state_of(3), "RUNNING None");
}
END_TEST

START_TEST(without_backfill_none_passes_and_starts_are_still_foreseen)
{
    start_blocked("SchedulerType=sched/builtin");
    ck_assert_str_eq(state_of(sbatch("-t1")), "PENDING Priority");
    ck_assert_int_eq(minutes_to_start("3"), 90);
    ck_assert_str_eq(advice_for("3"), "");
}
END_TEST

START_TEST(a_long_job_may_have_what_the_plan_leaves)
{
    start_pair("");
    sbatch("-c4 -t60");
    sbatch("-N2 -c3 -t30");
    ck_assert_str_eq(state_of(sbatch("-c2 -t999")), "PENDING Priority");
    ck_assert_str_eq(state_of(sbatch("-t999")), "RUNNING None");
}
END_TEST

START_TEST(a_plan_moves_forward_as_soon_as_a_job_ends_early)
{
    start_pair("");
    sbatch("-c2 -t60 -w n1");
    sbatch("-c2 -t10 -w n1");
    sbatch("-N2 -c4 -t30");
    sbatch("-t999");
    finish(1);
    ck_assert_str_eq(state_of(sbatch("-t11")), "PENDING Priority");
    ck_assert_int_eq(minutes_to_start("3"), 10);
}
END_TEST

START_TEST(the_second_job_of_a_shape_has_its_plan_too)
{
    start_pair("");
    sbatch("-c4 -t60 -w n1");
    sbatch("-c2 -t70 -w n2");
    submit("c=4 t=30 a=1-2");
    ck_assert_str_eq(state_of(sbatch("-t80")), "PENDING Priority");
    ck_assert_int_eq(minutes_to_start("3_2"), 70);
}
END_TEST

START_TEST(a_job_that_comes_in_ahead_takes_the_planned_room)
{
    start_blocked("PartitionName=urgent Nodes=ALL PriorityTier=2");
    sbatch("-t999");
    ck_assert_str_eq(state_of(sbatch("-p urgent -t100")), "RUNNING None");
    ck_assert_int_eq(minutes_to_start("2"), 100);
}
END_TEST

START_TEST(behind_a_job_without_a_limit_only_jobs_with_one_pass)
{
    start_pair("");
    sbatch("-c4");
    sbatch("-N2 -c4");
    ck_assert_str_eq(state_of(sbatch("")), "PENDING Priority");
    ck_assert_str_eq(state_of(sbatch("-t600")), "RUNNING None");
    finish(1);
    ck_assert_int_eq(minutes_to_start("2"), 600);
    ck_assert_str_eq(state_of(sbatch("-t601")), "PENDING Priority");
}
END_TEST

START_TEST(a_planned_job_waits_for_one_that_is_slow_to_go)
{
    start_blocked("");
    sbatch("-t999");
    pass_time(HOUR + 5 * MINUTE);
    ck_assert_str_eq(state_of(1), "COMPLETING TimeLimit");
    ck_assert_str_eq(state_of(sbatch("-t5")), "PENDING Priority");
    end_script(1, RUN_OUTCOME__STOPPED, 0);
    ck_assert_str_eq(state_of(2), "RUNNING None");
}
END_TEST

START_TEST(a_job_that_passes_does_not_take_a_planned_jobs_quota)
{
    start_pair("AccountingStorageEnforce=limits");
    site_add_account("team", "root", 1);
    site_limit(site_add_user("team", USER, NULL), SCOPE__PER_USER, MEASURE__RUNNING_JOBS, 1);
    sbatch_as(0, "-c4 -t60");
    sbatch("-N2 -c3 -t30");
    assert_contains(why(sbatch("-t999")), "0 running jobs used, 1 kept for jobs ahead of it, 1 asked, 1 allowed");
}
END_TEST

START_TEST(jobs_that_are_blocked_otherwise_use_up_no_plans)
{
    start_pair(
        "SchedulerParameters=bf_plan_depth=1\nNodeName=n3 CPUs=8 RealMemory=4000\nAccountingStorageEnforce=limits");
    site_add_account("team", "root", 1);
    site_limit(site_add_user("team", USER, NULL), SCOPE__PER_USER, MEASURE__RUNNING_JOBS, 1);
    sbatch("-c4 -t60 -L solver");
    submit("t=5 a=1-100000");
    for (int i = 1; i <= 20; i++) {
        sbatch_as(0, briefly("-c8 -t%d", i).text);
        sbatch_as(0, briefly("-L solver -t%d", i).text);
    }
    uint32_t wide = sbatch_as(0, "-N2 -c4 -t30");
    ck_assert_str_eq(state_of(sbatch_as(0, "-t61")), "PENDING Priority");
    ck_assert_str_eq(state_of(sbatch_as(0, "-t60")), "RUNNING None");
    ck_assert_str_eq(state_of(wide), "PENDING Resources");
}
END_TEST

START_TEST(looking_ahead_leaves_no_trace)
{
    size_t count;
    start_blocked("SchedulerParameters=bf_plan_depth=1");
    sbatch("-N2 -c4 -t10");
    sbatch("-N2 -c4 -t10");
    const struct forecast *all = forecast_all(world.cluster, &count, &world.arena);
    ck_assert_uint_eq(count, 3);
    ck_assert_int_eq(all[2].start_ms, origin_ms + 100 * MINUTE);
    ck_assert_str_eq(all[2].nodes, "n[1-2]");
    ck_assert_int_eq(explain_request(sbatch_parse("-t61"))->start_ms, origin_ms + 110 * MINUTE);
    ck_assert_uint_eq(world.cluster->planning.count, 1);
}
END_TEST

START_TEST(a_job_that_would_reach_into_a_window_is_told_the_longest_limit_that_fits)
{
    start_pair("");
    site_reserve("disks", "n[1-2]", 2 * HOUR, 3 * HOUR, NO_USER);
    ck_assert_str_eq(state_of(sbatch("-t121")), "PENDING ReqNodeNotAvail, Reserved for maintenance");
    ck_assert_str_eq(explain("1")->cause, "reservation");
    ck_assert_str_eq(
        why(1), "it needs nodes that reservation disks has for maintenance from 10:00:00 to 11:00:00 (n[1-2]), and its "
                "time limit, 02:01:00, reaches into that\nthe longest that fits before it is --time=01:59:00");
    ck_assert_str_eq(advice_for("1"), "--time=01:59:00");
    ck_assert_int_eq(minutes_to_start("1"), 180);
    ck_assert_str_eq(state_of(sbatch("-t120")), "RUNNING None");
    finish(2);
    restart(0, NULL);
    enlist("n1", 4, 4000);
    pass_time(3 * HOUR - 1);
    ck_assert_int_eq(job(1)->state, JOB_STATE__PENDING);
    pass_time(1);
    ck_assert_str_eq(state_of(1), "RUNNING None");
    ck_assert_ptr_null(rules_reservation(world.cluster, "disks"));
}
END_TEST

START_TEST(a_reservation_is_for_its_users_on_its_nodes_and_in_its_time)
{
    start_pair("");
    site_reserve("class", "n2", HOUR, 2 * HOUR, USER);
    ck_assert(!sbatch_as(USER + 1, "--reservation=class") && world.err.code == ERR_RESERVATION_ACCESS);
    ck_assert_uint_eq(sbatch_as(USER, "--reservation=class -N2"), 0);
    assert_contains(world.err.text, "given --reservation=class");
    ck_assert_uint_eq(sbatch_as(USER, "--reservation=class -w n1"), 0);
    assert_contains(world.err.text, "--nodelist names n1, and --reservation=class has only n2");
    ck_assert_str_eq(state_of(sbatch("--reservation=class -c4")), "PENDING Reservation");
    sbatch("--reservation=class -c4");
    ck_assert_int_eq(minutes_to_start("1"), 60);
    ck_assert_str_eq(job(sbatch("-t999"))->allocation->node_list, "n1");
    pass_time(HOUR);
    ck_assert_str_eq(job(1)->allocation->node_list, "n2");
    ck_assert_uint_eq(job(1)->allocation->terms.minutes, 60);
    pass_time(HOUR);
    ck_assert_str_eq(state_of(2), "PENDING BadConstraints");
    assert_contains(why(2), "there is no such reservation, or it has ended");
}
END_TEST

START_TEST(no_start_is_planned_inside_a_window)
{
    start_pair("");
    site_reserve("disks", "n2", 80 * MINUTE, 2 * HOUR, NO_USER);
    sbatch("-c4 -t60 -w n1");
    sbatch("-N2 -c4 -t30");
    ck_assert_int_eq(minutes_to_start("2"), 120);
}
END_TEST

START_TEST(a_job_in_two_tiers_is_not_in_its_own_way_and_is_planned_where_it_can_start)
{
    start_pair("PartitionName=high Nodes=n1 PriorityTier=5\nPartitionName=off Nodes=ALL PriorityTier=9 State=DOWN");
    sbatch("-w n1 -c4 -t60");
    sbatch("-w n1 -t5");
    ck_assert_str_eq(state_of(sbatch("-p high,main -L solver -t5")), "RUNNING None");
    sbatch("-p off,main -w n2 -c4 -t5");
    ck_assert_str_eq(state_of(sbatch("-w n2 -t600")), "PENDING Priority");
}
END_TEST

START_TEST(jobs_that_cannot_be_planned_leave_plans_for_others)
{
    start_pair("");
    sbatch("-w n1 -c4");
    for (int i = 1; i <= 20; i++)
        sbatch(briefly("-w n1 -t%d", i).text);
    sbatch("-w n2 -t2");
    sbatch("-w n2 -c4 -t5");
    ck_assert_str_eq(state_of(sbatch("-w n2 -t600")), "PENDING Priority");
}
END_TEST

START_TEST(a_job_that_waits_out_a_window_keeps_its_nodes_for_afterwards)
{
    start_pair("");
    site_reserve("class", "n2", 10 * MINUTE, HOUR, USER + 1);
    sbatch("-N2 -c4 -t30");
    ck_assert_int_eq(job(sbatch("-t61"))->state, JOB_STATE__PENDING);
    ck_assert_str_eq(state_of(sbatch("-t60")), "RUNNING None");
}
END_TEST

START_TEST(without_backfill_no_job_claims_nodes_that_are_reserved_for_others)
{
    start_pair("SchedulerType=sched/builtin");
    site_reserve("class", "n2", 0, HOUR, USER);
    sbatch("-c4");
    sbatch("-c4");
    ck_assert_str_eq(state_of(sbatch("--reservation=class")), "RUNNING None");
}
END_TEST

void backfill_cases(TCase *cases)
{
    tcase_add_test(cases, a_job_passes_only_if_it_is_over_when_the_plan_begins);
    tcase_add_test(cases, without_backfill_none_passes_and_starts_are_still_foreseen);
    tcase_add_test(cases, a_long_job_may_have_what_the_plan_leaves);
    tcase_add_test(cases, a_plan_moves_forward_as_soon_as_a_job_ends_early);
    tcase_add_test(cases, the_second_job_of_a_shape_has_its_plan_too);
    tcase_add_test(cases, a_job_that_comes_in_ahead_takes_the_planned_room);
    tcase_add_test(cases, behind_a_job_without_a_limit_only_jobs_with_one_pass);
    tcase_add_test(cases, a_planned_job_waits_for_one_that_is_slow_to_go);
    tcase_add_test(cases, a_job_that_passes_does_not_take_a_planned_jobs_quota);
    tcase_add_test(cases, jobs_that_are_blocked_otherwise_use_up_no_plans);
    tcase_add_test(cases, looking_ahead_leaves_no_trace);
    tcase_add_test(cases, a_job_that_would_reach_into_a_window_is_told_the_longest_limit_that_fits);
    tcase_add_test(cases, a_reservation_is_for_its_users_on_its_nodes_and_in_its_time);
    tcase_add_test(cases, no_start_is_planned_inside_a_window);
    tcase_add_test(cases, a_job_in_two_tiers_is_not_in_its_own_way_and_is_planned_where_it_can_start);
    tcase_add_test(cases, jobs_that_cannot_be_planned_leave_plans_for_others);
    tcase_add_test(cases, a_job_that_waits_out_a_window_keeps_its_nodes_for_afterwards);
    tcase_add_test(cases, without_backfill_no_job_claims_nodes_that_are_reserved_for_others);
}
