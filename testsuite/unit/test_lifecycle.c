/* test_lifecycle.c - time limits, holds, dependencies and leaving memory. */
#include "common/base/units.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/sched/filter.h"
#include "ctld/sched/sched.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

static void start_up(void)
{
    start("DefMemPerCPU=1\nSlurmdTimeout=0\nNodeName=n[1-2] CPUs=4 RealMemory=4000\nPartitionName=p Nodes=ALL "
          "Default=YES");
    enlist("n1", 4, 4000);
    enlist("n2", 4, 4000);
}

START_TEST(a_job_is_stopped_at_its_time_limit_and_holds_its_node_until_it_has_ended)
{
    start_up();
    uint32_t id = submit("t=1 N=2");
    pass_time(60 * SECOND - 1);
    ck_assert_str_eq(orders(), "launch 1.0; ");
    pass_time(1);
    ck_assert_str_eq(orders(), "stop 1.0 on n1; ");
    ck_assert_str_eq(state_of(id), "COMPLETING TimeLimit");
    ck_assert(node("n1")->load.used.cpus == 1 && node("n2")->load.used.cpus == 0);
    restart(0, NULL);
    ck_assert(node("n1")->load.used.cpus == 1 && node("n2")->load.used.cpus == 0);
    end_script(id, RUN_OUTCOME__STOPPED, 0);
    ck_assert_str_eq(state_of(id), "TIMEOUT TimeLimit");
    ck_assert_uint_eq(node("n1")->load.used.cpus, 0);
}
END_TEST

START_TEST(a_job_that_ended_while_the_controller_was_down_has_not_timed_out)
{
    start_up();
    uint32_t id = submit("t=1");
    restart(HOUR, NULL);
    finish(id);
    ck_assert_str_eq(state_of(id), "COMPLETED None");
}
END_TEST

START_TEST(only_an_administrator_lifts_an_administrators_hold)
{
    start_up();
    uint32_t id = submit("hold");
    ck_assert_str_eq(state_of(id), "PENDING JobHeldUser");
    job_set_hold(world.cluster, job(id), HOLD__BY_ADMIN, true, &world.err);
    restart(0, NULL);
    ck_assert_int_eq(job_set_hold(world.cluster, job(id), HOLD__BY_USER, false, &world.err), -1);
    ck_assert_int_eq(job_set_hold(world.cluster, job(id), HOLD__NOT_HELD, false, &world.err), -1);
    ck_assert_str_eq(state_of(id), "PENDING JobHeldAdmin");
}
END_TEST

START_TEST(each_kind_of_dependency_waits_for_its_own_outcome)
{
    start_up();
    uint32_t good = submit(""), bad = submit("");
    uint32_t both = submit("d=afterok:1,afternotok:2"), any = submit("d=afterany:1:2"),
             doomed = submit("d=afterok:1:2");
    finish(good);
    restart(0, NULL);
    enlist("n2", 4, 4000);
    ck_assert_str_eq(state_of(both), "PENDING Dependency");
    end_script(bad, RUN_OUTCOME__EXITED, 3);
    ck_assert_str_eq(state_of(bad), "FAILED NonZeroExitCode");
    ck_assert_str_eq(state_of(both), "RUNNING None");
    ck_assert_str_eq(state_of(any), "RUNNING None");
    ck_assert_str_eq(state_of(doomed), "CANCELLED DependencyNeverSatisfied");
}
END_TEST

START_TEST(a_dead_dependency_cancels_a_long_chain_and_names_the_first_failure)
{
    start_up();
    uint32_t first = submit(""), last = first;
    for (int i = 0; i < 20000; i++) {
        AUTO_FREE char *options = xasprintf("d=afterok:%u", last);
        last = submit(options);
    }
    end_script(first, RUN_OUTCOME__EXITED, 1);
    ck_assert_str_eq(state_of(last), "CANCELLED DependencyNeverSatisfied");
    ck_assert_str_eq(why(last),
                     "its dependency afterok:20000 can never be met\nthe first cause is that job 1 ended as FAILED");
    ck_assert_str_eq(state_of(submit("d=afterok:1")), "CANCELLED DependencyNeverSatisfied");
    assert_contains(world.warnings.data, "is cancelled at once");
}
END_TEST

START_TEST(an_ended_job_leaves_memory_for_the_history_and_its_id_is_not_used_again)
{
    AUTO_PAST struct past past = { 0 };
    start_up();
    end_script(submit(""), RUN_OUTCOME__EXITED, 7);
    pass_time(300 * SECOND - 1);
    ck_assert_ptr_nonnull(job_find(world.cluster, 1));
    pass_time(1);
    restart(0, NULL);
    ck_assert_ptr_null(world.cluster->jobs);
    past_prepare(&past, world.cluster, &(uint32_t){ 1 }, 1);
    ck_assert_int_eq(store_read_past(world.store, &past, &world.err), 0);
    ck_assert_uint_eq(past_find(&past, 1)->job->exit->code, 7);
    ck_assert_uint_eq(submit(""), 2);
}
END_TEST

START_TEST(an_srun_that_does_not_return_after_a_restart_loses_its_place)
{
    start_up();
    uint32_t gone = submit("srun hold"), back = submit("srun hold");
    restart(HOUR, NULL);
    pass_time(JOB_ORPHAN_GRACE_S * SECOND - 1);
    job_set_attended(world.cluster, job(back), true);
    pass_time(1);
    ck_assert_str_eq(state_of(gone), "CANCELLED None");
    ck_assert_str_eq(state_of(back), "PENDING JobHeldUser");
}
END_TEST

START_TEST(no_job_loses_its_time_while_the_disk_refuses)
{
    start_up();
    int64_t last_commit_ms = world.now.wall_ms;
    uint32_t unlaunched = submit("t=1");
    sched_pause(world.cluster);
    uint32_t queued = submit("t=1");
    pass_time(HOUR);
    ck_assert_int_eq(job(queued)->state, JOB_STATE__PENDING);
    sched_resume(world.cluster, last_commit_ms);
    settle();
    pass_time(60 * SECOND - 1);
    ck_assert_str_eq(state_of(unlaunched), "RUNNING None");
    ck_assert_str_eq(state_of(queued), "RUNNING None");
}
END_TEST

static const char *next_of(struct stretch *stretch)
{
    struct selection selection;
    struct text ids = { 0 };
    const JobFilter all = JOB_FILTER__INIT;
    ck_assert_int_eq(filter_select_stretch(world.cluster, &all, stretch, &selection, &world.arena, &world.err), 0);
    for (size_t i = 0; i < selection.count; i++)
        text_add_item(&ids, " ", format_number(selection.picks[i].job).text);
    return arena_take(&world.arena, text_take(&ids));
}

START_TEST(a_walk_in_stretches_meets_each_job_that_stays_once)
{
    start("MinJobAge=1\nNodeName=n1 CPUs=4 RealMemory=900\nPartitionName=main Nodes=ALL Default=YES\n");
    for (int i = 0; i < 8; i++)
        submit("hold");
    restart(0, NULL);
    struct stretch stretch = { 0, world.cluster->next_job_id, 2 };
    ck_assert_str_eq(next_of(&stretch), "1 2");
    control(JOB_ACTION__CANCEL, "2 3 4", "root");
    pass_time(SECOND);
    submit("hold");
    ck_assert_str_eq(next_of(&stretch), "5 6");
    cancel(7);
    pass_time(SECOND);
    ck_assert_str_eq(next_of(&stretch), "8");
    ck_assert_uint_eq(stretch.from, stretch.end);
}
END_TEST

void lifecycle_cases(TCase *cases)
{
    tcase_add_test(cases, a_job_is_stopped_at_its_time_limit_and_holds_its_node_until_it_has_ended);
    tcase_add_test(cases, a_job_that_ended_while_the_controller_was_down_has_not_timed_out);
    tcase_add_test(cases, only_an_administrator_lifts_an_administrators_hold);
    tcase_add_test(cases, each_kind_of_dependency_waits_for_its_own_outcome);
    tcase_add_test(cases, a_dead_dependency_cancels_a_long_chain_and_names_the_first_failure);
    tcase_add_test(cases, an_ended_job_leaves_memory_for_the_history_and_its_id_is_not_used_again);
    tcase_add_test(cases, a_walk_in_stretches_meets_each_job_that_stays_once);
    tcase_add_test(cases, an_srun_that_does_not_return_after_a_restart_loses_its_place);
    tcase_add_test(cases, no_job_loses_its_time_while_the_disk_refuses);
}
