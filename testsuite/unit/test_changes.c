/* test_changes.c - what time, and what scontrol, do to a job after its submission. */
#include "ctld/model/lifecycle.h"
#include "ctld/model/shape.h"
#include "ctld/model/signalling.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

static void start_up(void)
{
    start("DefMemPerCPU=1\nSlurmdTimeout=0\nNodeName=n1 Features=x\nPartitionName=p Nodes=n1 Default=YES "
          "MaxTime=60\nPartitionName=long Nodes=n1");
    enlist("n1", 2, 1000);
}

/* The agent still has the runs of the jobs that are running. */
static void start_again(int64_t down_ms)
{
    Enlist *message = enlistment("n1", 2, 1000);
    restart(down_ms, NULL);
    message->runs = arena_alloc(&world.arena, HASH_COUNT(world.cluster->jobs), sizeof(RunName *));
    for (const struct job *each = world.cluster->jobs; each; each = each->hh.next) {
        RunName name = batch_run(each->id);
        if (each->state == JOB_STATE__RUNNING)
            message->runs[message->n_runs++] = arena_memdup(&world.arena, &name, sizeof name);
    }
    enlist_with(message);
}

static void suspend(uint32_t id, bool suspends)
{
    job_suspend(world.cluster, job(id), suspends);
    settle();
}

START_TEST(a_job_starts_at_its_begin_time_and_holds_back_nobody_until_then)
{
    start_up();
    uint32_t id = submit("begin_ms=600 c=2");
    finish(submit(""));
    start_again(5 * MINUTE);
    pass_time(5 * MINUTE - 1);
    ck_assert_str_eq(state_of(id), "PENDING BeginTime");
    ck_assert_str_eq(why(id), "it is not to start before 2027-01-15T08:10:00");
    pass_time(1);
    ck_assert_str_eq(state_of(id), "RUNNING None");
}
END_TEST

START_TEST(a_job_ends_as_soon_as_its_deadline_is_out_of_reach)
{
    start_up();
    submit("c=2");
    uint32_t whole = submit("t=10 deadline_ms=900"), least = submit("t=10 min_minutes=2 deadline_ms=900 hold");
    start_again(0);
    pass_time(5 * MINUTE);
    ck_assert_str_eq(state_of(whole), "PENDING Resources");
    pass_time(1);
    ck_assert_str_eq(state_of(whole), "DEADLINE DeadLine");
    ck_assert_str_eq(
        why(whole),
        "it had not started by 2027-01-15T08:05:00, and so could not end by its deadline, 2027-01-15T08:15:00");
    pass_time(5 * MINUTE);
    finish(1);
    release(least);
    ck_assert_uint_eq(job(least)->allocation->terms.minutes, 4);
}
END_TEST

START_TEST(times_that_cannot_hold_together_are_refused)
{
    start_up();
    ck_assert_uint_eq(submit("t=10 begin_ms=60 deadline_ms=659"), 0);
    ck_assert_str_eq(world.err.text, "--deadline=2027-01-15T08:10:59 cannot be met: the job cannot start before "
                                     "2027-01-15T08:01:00, and --time is 00:10:00");
    ck_assert(!submit("t=10 min_minutes=11") && world.err.code == ERR_TIME_MIN);
    ck_assert_uint_eq(submit("t=90 min_minutes=61"), 0);
    assert_contains(world.err.text, "--time-min=01:01:00 is over the limit of partition p");
    ck_assert_uint_eq(job(submit("t=90 min_minutes=60"))->allocation->terms.minutes, 60);
}
END_TEST

START_TEST(nice_changes_the_order_and_only_root_can_move_up)
{
    start_up();
    uint32_t blocker = submit("c=2"), nicer = submit("c=2 nice=100"), plain = submit("c=2");
    ck_assert(!submit("nice=-1") && world.err.code == ERR_NICE);
    ck_assert(update(plain, "nice=-1") < 0 && update(nicer, "priority=-1") < 0);
    uint32_t urgent = submit("c=2 nice=-5 root");
    start_again(0);
    finish(blocker);
    finish(urgent);
    finish(plain);
    ck_assert_str_eq(state_of(nicer), "RUNNING None");
}
END_TEST

START_TEST(a_warning_comes_once_and_waits_for_the_agent_after_a_restart)
{
    start_up();
    submit("t=10 signal=10 signal_s=120 signal_reach=2 mail=176");
    orders();
    pass_time(8 * MINUTE - 1);
    ck_assert_str_eq(mails(), "Slurm Job_id=1 Name=test Reached 50% of time limit, Run time 00:05:00\n");
    start_again(SECOND);
    ck_assert_str_eq(orders(), "");
    pass_time(SECOND);
    ck_assert_str_eq(orders(), "USR1 1.0 on n1; ");
    start_again(0);
    pass_time(2 * MINUTE);
    ck_assert_str_eq(orders(), "stop 1.0 on n1; ");
    ck_assert_str_eq(mails(), "Slurm Job_id=1 Name=test Reached 90% of time limit, Run time 00:09:00\n"
                              "Slurm Job_id=1 Name=test Reached time limit, Run time 00:10:00\n");
}
END_TEST

START_TEST(an_update_is_judged_as_a_submission_is_and_a_refusal_changes_nothing)
{
    start_up();
    uint32_t id = submit("hold cpu-mem=5 C=x");
    static const char *const impossible[] = { "mem=2g",   "t=61",     "c=3",         "p=nowhere",     "C=y",
                                              "gres=gpu", "L=solver", "d=afterok:9", "deadline_ms=-1" };
    for (size_t i = 0; i < COUNT_OF(impossible); i++) {
        AUTO_FREE char *options = xasprintf("J=other %s", impossible[i]);
        ck_assert_uint_eq(submit(options), 0);
        AUTO_FREE char *refusal = xstrdup(world.err.text);
        ck_assert_int_eq(update(id, options), -1);
        ck_assert_str_eq(world.err.text, refusal);
        ck_assert_str_eq(job(id)->name, "test");
    }
    ck_assert_uint_eq(HASH_COUNT(world.cluster->shapes), 1);
    ck_assert_int_eq(update(id, "p=long t=90 mem=700 C="), 0);
    start_again(0);
    release(id);
    ck_assert_uint_eq(job(id)->allocation->terms.minutes, 90);
    ck_assert_uint_eq(job(id)->allocation->shares->size.memory_mib, 700);
    ck_assert_ptr_null(job(id)->shape->request->constraint);
}
END_TEST

START_TEST(an_update_rescues_a_job_that_has_become_impossible)
{
    start_up();
    update_node("n1", NODE_ACTION__DRAIN);
    uint32_t id = submit("mem=1000");
    enlist("n1", 2, 500);
    update_node("n1", NODE_ACTION__RESUME);
    ck_assert_str_eq(state_of(id), "PENDING BadConstraints");
    ck_assert_int_eq(update(id, "mem=500"), 0);
    ck_assert_str_eq(state_of(id), "RUNNING None");
}
END_TEST

START_TEST(only_root_gives_a_running_job_more_time_even_past_the_partitions_limit)
{
    start_up();
    uint32_t id = submit("t=30 signal=10 signal_s=60 signal_reach=2");
    ck_assert(update(id, "c=2") < 0 && world.err.code == ERR_JOB_STARTED);
    ck_assert(update(id, "more_minutes=1") < 0 && world.err.code == ERR_NOT_OWNER);
    ck_assert_int_eq(update(id, "t=20"), 0);
    pass_time(19 * MINUTE);
    ck_assert_int_eq(update(id, "more_minutes=80 root"), 0);
    start_again(0);
    pass_time(81 * MINUTE - 1);
    ck_assert_str_eq(orders(), "launch 1.0; USR1 1.0 on n1; USR1 1.0 on n1; ");
    pass_time(1);
    ck_assert_str_eq(state_of(id), "COMPLETING TimeLimit");
}
END_TEST

START_TEST(a_job_that_requeues_itself_pauses_from_when_it_has_stopped)
{
    start_up();
    uint32_t id = submit("");
    ck_assert_int_eq(requeue(id), 0);
    job_pause_after_requeue(world.cluster, job(id));
    pass_time(20 * SECOND);
    restart(0, NULL);
    finish(id);
    enlist("n1", 2, 1000);
    pass_time(5 * SECOND - 1);
    ck_assert_str_eq(state_of(id), "PENDING BeginTime");
    pass_time(1);
    ck_assert_str_eq(state_of(id), "RUNNING None");
    ck_assert_int_eq(requeue(id), 0);
    finish(id);
    ck_assert(job(id)->state == JOB_STATE__RUNNING && job(id)->attempt == 2);
}
END_TEST

START_TEST(a_script_that_asks_to_be_requeued_is_requeued_however_it_ends)
{
    start_up();
    uint32_t id = submit("mail=8");
    ck_assert_int_eq(requeue(id), 0);
    restart(0, NULL);
    finish(id);
    enlist("n1", 2, 1000);
    ck_assert(job(id)->state == JOB_STATE__RUNNING && job(id)->attempt == 1);
    ck_assert_str_eq(mails(), "Slurm Job_id=1 Name=test Requeued, Run time 00:00:00\n");
    ck_assert_int_eq(requeue(id), 0);
    cancel(id);
    end_script(id, RUN_OUTCOME__STOPPED, 0);
    ck_assert_str_eq(state_of(id), "CANCELLED None");
    ck_assert(requeue(submit("requeue=0")) < 0 && world.err.code == ERR_NO_REQUEUE);
}
END_TEST

START_TEST(a_suspended_job_gives_up_its_cpus_keeps_its_memory_and_uses_no_time)
{
    start_up();
    uint32_t id = submit("c=2 mem=900 t=10"), small = submit("mem=100"), large = submit("mem=101");
    pass_time(4 * MINUTE);
    orders();
    suspend(id, true);
    ck_assert_str_eq(orders(), "suspend 1.0 on n1; launch 2.0; ");
    finish(small);
    start_again(HOUR);
    ck_assert_str_eq(orders(), "suspend 1.0 on n1; ");
    ck_assert_str_eq(state_of(id), "SUSPENDED None");
    ck_assert_str_eq(state_of(large), "PENDING Resources");
    disconnect("n1");
    suspend(id, false);
    orders();
    start_again(0);
    ck_assert_str_eq(orders(), "resume 1.0 on n1; ");
    pass_time(6 * MINUTE - 1);
    ck_assert_str_eq(state_of(id), "RUNNING None");
    pass_time(1);
    ck_assert_str_eq(state_of(id), "COMPLETING TimeLimit");
}
END_TEST

START_TEST(a_job_that_ends_while_suspended_leaves_its_node_as_it_found_it)
{
    start_up();
    uint32_t id = submit("exclusive mem=0");
    suspend(id, true);
    cancel(id);
    end_script(id, RUN_OUTCOME__STOPPED, 0);
    ck_assert_str_eq(state_of(id), "CANCELLED None");
    ck_assert_str_eq(state_of(submit("exclusive mem=0")), "RUNNING None");
}
END_TEST

void change_cases(TCase *cases)
{
    tcase_add_test(cases, a_job_starts_at_its_begin_time_and_holds_back_nobody_until_then);
    tcase_add_test(cases, a_job_ends_as_soon_as_its_deadline_is_out_of_reach);
    tcase_add_test(cases, times_that_cannot_hold_together_are_refused);
    tcase_add_test(cases, nice_changes_the_order_and_only_root_can_move_up);
    tcase_add_test(cases, a_warning_comes_once_and_waits_for_the_agent_after_a_restart);
    tcase_add_test(cases, an_update_is_judged_as_a_submission_is_and_a_refusal_changes_nothing);
    tcase_add_test(cases, an_update_rescues_a_job_that_has_become_impossible);
    tcase_add_test(cases, only_root_gives_a_running_job_more_time_even_past_the_partitions_limit);
    tcase_add_test(cases, a_job_that_requeues_itself_pauses_from_when_it_has_stopped);
    tcase_add_test(cases, a_script_that_asks_to_be_requeued_is_requeued_however_it_ends);
    tcase_add_test(cases, a_suspended_job_gives_up_its_cpus_keeps_its_memory_and_uses_no_time);
    tcase_add_test(cases, a_job_that_ends_while_suspended_leaves_its_node_as_it_found_it);
}
