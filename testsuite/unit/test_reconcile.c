/* test_reconcile.c - what the controller makes of an agent's list of runs, and of a node's failure. */
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/model/reconcile.h"
#include "ctld/model/signalling.h"
#include "ctld/sched/grant.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#define SETTINGS "DefMemPerCPU=1\nReturnToService=1\nPartitionName=p Nodes=ALL Default=YES\n"

/* Job 1 runs on n1, whose agent is about to be away. */
static void start_up(const char *options)
{
    start(SETTINGS "NodeName=n[1-2] CPUs=4 RealMemory=4000");
    enlist("n1", 4, 4000);
    enlist("n2", 4, 4000);
    submit(options);
    ck_assert_str_eq(orders(), "launch 1.0; ");
}

static void return_with(RunName name)
{
    Enlist *message = enlistment("n1", 4, 4000);
    message->runs = (RunName *[]){ &name };
    message->n_runs = 1;
    enlist_with(message);
}

START_TEST(a_run_that_the_agent_has_is_left_alone)
{
    start_up("");
    restart(HOUR, NULL);
    return_with(batch_run(1));
    ck_assert_str_eq(orders(), "");
    ck_assert_str_eq(state_of(1), "RUNNING None");
}
END_TEST

START_TEST(an_order_that_never_arrived_is_sent_again)
{
    start_up("");
    restart(0, NULL);
    enlist("n1", 4, 4000);
    ck_assert_str_eq(orders(), "launch 1.0 on n1; ");
}
END_TEST

START_TEST(a_run_missing_after_a_reboot_or_a_new_spool_is_a_new_attempt)
{
    start_up("");
    Enlist *message = enlistment("n1", 4, 4000);
    *(_i ? &message->report->boot_id : &message->report->spool_id) = "another";
    enlist_with(message);
    ck_assert_str_eq(orders(), "launch 1.1; ");
}
END_TEST

START_TEST(a_cancelled_run_is_stopped_again_or_never_started)
{
    start_up("");
    submit("");
    disconnect("n1");
    job_stop(world.cluster, job(1), JOB_CANCELLED, NULL);
    job_stop(world.cluster, job(2), JOB_CANCELLED, NULL);
    settle();
    orders();
    return_with(batch_run(1));
    ck_assert_str_eq(orders(), "stop 1.0 on n1; ");
    ck_assert_str_eq(state_of(1), "COMPLETING None");
    ck_assert_str_eq(state_of(2), "CANCELLED None");
}
END_TEST

START_TEST(a_silent_nodes_job_goes_elsewhere_and_the_old_attempt_is_killed)
{
    start_up("");
    RunName first = batch_run(1);
    disconnect("n1");
    pass_time(300 * SECOND);
    ck_assert_str_eq(job(1)->allocation->node_list, "n2");
    orders();
    return_with(first);
    ck_assert_str_eq(orders(), "kill 1.0 on n1; ");
    reconcile_run_ended(world.cluster, node("n1"),
                        &(RunEnded){ .run = &first, .outcome = RUN_OUTCOME__EXITED, .exit = &(Exit){ .code = 0 } });
    ck_assert_str_eq(state_of(1), "RUNNING None");
}
END_TEST

START_TEST(a_run_from_another_database_is_killed_whatever_its_id)
{
    start_up("");
    RunName foreign = batch_run(1);
    foreign.epoch++;
    return_with(foreign);
    ck_assert_str_eq(orders(), "kill 1.0 on n1; launch 1.0 on n1; ");
}
END_TEST

START_TEST(a_job_that_may_not_be_requeued_fails_with_its_node)
{
    start_up("requeue=0");
    disconnect("n1");
    pass_time(300 * SECOND);
    ck_assert_str_eq(state_of(1), "NODE_FAIL NodeDown");
    ck_assert_str_eq(why(1), "node n1 stopped responding");
}
END_TEST

START_TEST(a_requeue_waits_until_the_surviving_nodes_are_clear)
{
    start_up("N=2");
    disconnect("n2");
    pass_time(300 * SECOND);
    ck_assert_str_eq(orders(), "stop 1.0 on n1; ");
    ck_assert_str_eq(state_of(1), "COMPLETING NodeDown");
    end_script(1, RUN_OUTCOME__STOPPED, 0);
    ck_assert_str_eq(state_of(1), "PENDING ReqNodeNotAvail");
}
END_TEST

START_TEST(a_cancel_overtakes_a_requeue)
{
    start_up("");
    update_node("n1", NODE_ACTION__DOWN);
    job_stop(world.cluster, job(1), JOB_CANCELLED, NULL);
    end_script(1, RUN_OUTCOME__STOPPED, 0);
    ck_assert_str_eq(state_of(1), "CANCELLED None");
}
END_TEST

START_TEST(a_job_that_keeps_losing_its_supervisor_is_not_requeued_for_ever)
{
    start_up("");
    for (uint32_t i = 0; i < world.cluster->config->max_losses; i++)
        end_script(1, RUN_OUTCOME__LOST, 0);
    ck_assert_str_eq(state_of(1), "RUNNING None");
    end_script(1, RUN_OUTCOME__LOST, 0);
    ck_assert_str_eq(state_of(1), "NODE_FAIL NodeDown");
}
END_TEST

START_TEST(supervisors_that_are_lost_together_count_as_one_loss)
{
    const uint8_t key[WIRE_KEY_BYTES] = { 0 };
    start_up("");
    end_script(1, RUN_OUTCOME__UNSTARTED, 0);
    const struct step *step =
        grant_step(world.cluster, job(1), &(CreateStep){ .resources = &(Resources){ .tasks = 1 } },
                   (struct waiting_steps){ 0 }, key, &world.err);
    RunName name = step_name(world.cluster, job(1), step);
    reconcile_run_ended(
        world.cluster, node("n2"),
        &(RunEnded){
            .run = &name, .outcome = RUN_OUTCOME__LOST, .exit = &(Exit){ .code = 0 }, .at_ms = world.now.wall_ms });
    end_script(1, RUN_OUTCOME__LOST, 0);
    ck_assert_uint_eq(job(1)->attempt, 2);
    ck_assert_uint_eq(job(1)->losses, 1);
}
END_TEST

START_TEST(a_node_that_cannot_start_a_job_is_drained_and_the_job_moves)
{
    start_up("");
    end_script(1, RUN_OUTCOME__UNSTARTED, 0);
    ck_assert(node("n1")->is_drained);
    ck_assert_str_eq(job(1)->allocation->node_list, "n2");
}
END_TEST

static void report_shortage(RunName name)
{
    Exit exit = EXIT__INIT;
    RunEnded end = { .run = &name, .outcome = RUN_OUTCOME__UNSTARTED, .exit = &exit, .is_shortage = true };
    reconcile_run_ended(world.cluster, node("n1"), &end);
    settle();
}

static bool is_drained_after_heartbeat(bool is_short)
{
    reconcile_heartbeat(world.cluster, node("n1"), &(Heartbeat){ .is_short = is_short });
    settle();
    return node("n1")->is_drained;
}

START_TEST(a_drain_for_a_shortage_ends_with_it_even_after_a_restart)
{
    start_up("");
    report_shortage(batch_run(1));
    restart(0, NULL);
    enlist("n1", 4, 4000);
    ck_assert(is_drained_after_heartbeat(true));
    ck_assert(!is_drained_after_heartbeat(false));
    ck_assert_ptr_null(node("n1")->reason);
}
END_TEST

START_TEST(the_end_of_a_shortage_lifts_no_other_drain)
{
    start_up("");
    if (_i == 0)
        update_node("n1", NODE_ACTION__DRAIN);
    report_shortage(batch_run(1));
    if (_i == 1)
        update_node("n1", NODE_ACTION__DRAIN);
    if (_i == 2)
        reconfigure(SETTINGS "NodeName=n1 CPUs=4 RealMemory=4000 State=DRAIN\nNodeName=n2 CPUs=4 RealMemory=4000");
    ck_assert(is_drained_after_heartbeat(false));
}
END_TEST

START_TEST(a_node_that_has_missed_an_epilog_stays_drained)
{
    start(SETTINGS "Epilog=/bin/true\nNodeName=n1 CPUs=4 RealMemory=4000");
    enlist("n1", 4, 4000);
    submit("");
    RunName name = batch_run(1);
    report_shortage(name);
    name.step = STEP_EPILOG;
    report_shortage(name);
    ck_assert(is_drained_after_heartbeat(false));
}
END_TEST

START_TEST(a_node_with_a_job_cannot_be_reconfigured_away_and_a_restart_requeues)
{
    const char *without = SETTINGS "NodeName=n2 CPUs=4 RealMemory=4000";
    start_up("");
    ck_assert_int_eq(reconfigure(without), -1);
    assert_contains(world.err.text, "node n1 cannot be removed while job 1 runs on it");
    ck_assert_str_eq(state_of(1), "RUNNING None");
    restart(0, without);
    enlist("n2", 4, 4000);
    ck_assert_str_eq(orders(), "launch 1.1; ");
}
END_TEST

static void report_script(int64_t at_ms, uint32_t code)
{
    RunName name = batch_run(1);
    reconcile_run_ended(
        world.cluster, node("n1"),
        &(RunEnded){ .run = &name, .outcome = RUN_OUTCOME__EXITED, .exit = &(Exit){ .code = code }, .at_ms = at_ms });
    settle();
}

START_TEST(a_job_that_had_succeeded_before_its_other_node_failed_is_not_run_again)
{
    start_up("N=2");
    pass_time(10 * SECOND);
    update_node("n2", NODE_ACTION__DOWN);
    report_script(world.now.wall_ms - SECOND, 0);
    ck_assert_str_eq(state_of(1), "COMPLETED None");
}
END_TEST

START_TEST(a_script_that_fails_because_its_steps_were_stopped_has_timed_out)
{
    start_up("t=1");
    pass_time(65 * SECOND);
    report_script(world.now.wall_ms, 143);
    ck_assert_str_eq(state_of(1), "TIMEOUT TimeLimit");
}
END_TEST

START_TEST(a_script_that_fails_because_a_step_was_lost_is_requeued)
{
    const uint8_t key[WIRE_KEY_BYTES] = { 0 };
    start_up("N=2");
    grant_step(world.cluster, job(1), &(CreateStep){ .resources = &(Resources){ .required_nodes = "n2" } },
               (struct waiting_steps){ 0 }, key, &world.err);
    disconnect("n2");
    report_script(world.now.wall_ms, 1);
    ck_assert_str_eq(state_of(1), "COMPLETING NonZeroExitCode");
    Enlist *rebooted = enlistment("n2", 4, 4000);
    rebooted->report->boot_id = "another";
    enlist_with(rebooted);
    ck_assert_str_eq(state_of(1), "RUNNING None");
    ck_assert_uint_eq(job(1)->attempt, 1);
}
END_TEST

START_TEST(a_signal_that_cannot_be_delivered_is_refused)
{
    start_up("");
    disconnect("n1");
    ck_assert_int_eq(job_signal(world.cluster, job(1), NULL, 10, SIGNAL_REACH__BATCH_SHELL, &world.err), -1);
    assert_contains(world.err.text, "node n1 is not responding");
}
END_TEST

/* The first bit of _i says which was first to happen, and the second which is first to be reported. */
START_TEST(of_a_lost_step_and_a_script_that_exits_well_the_earlier_decides)
{
    const uint8_t key[WIRE_KEY_BYTES] = { 0 };
    bool loss_was_first = _i & 1, loss_is_told_first = _i & 2;
    start_up("N=2");
    const struct step *step =
        grant_step(world.cluster, job(1), &(CreateStep){ .resources = &(Resources){ .required_nodes = "n2" } },
                   (struct waiting_steps){ 0 }, key, &world.err);
    RunName name = step_name(world.cluster, job(1), step);
    pass_time(100 * SECOND);
    int64_t script_ms = world.now.wall_ms - 10 * SECOND;
    RunEnded loss = { .run = &name,
                      .outcome = RUN_OUTCOME__LOST,
                      .exit = &(Exit){ .code = 0 },
                      .at_ms = script_ms + (loss_was_first ? 5 : 5 * SECOND) };
    if (!loss_is_told_first)
        report_script(script_ms, 0);
    reconcile_run_ended(world.cluster, node("n2"), &loss);
    if (loss_is_told_first)
        report_script(script_ms, 0);
    settle();
    ck_assert_str_eq(state_of(1), loss_was_first ? "RUNNING None" : "COMPLETED None");
    ck_assert_uint_eq(job(1)->attempt, loss_was_first);
}
END_TEST

void reconcile_cases(TCase *cases)
{
    tcase_add_test(cases, a_run_that_the_agent_has_is_left_alone);
    tcase_add_test(cases, an_order_that_never_arrived_is_sent_again);
    tcase_add_test(cases, a_drain_for_a_shortage_ends_with_it_even_after_a_restart);
    tcase_add_loop_test(cases, the_end_of_a_shortage_lifts_no_other_drain, 0, 3);
    tcase_add_test(cases, a_node_that_has_missed_an_epilog_stays_drained);
    tcase_add_loop_test(cases, a_run_missing_after_a_reboot_or_a_new_spool_is_a_new_attempt, 0, 2);
    tcase_add_test(cases, a_cancelled_run_is_stopped_again_or_never_started);
    tcase_add_test(cases, a_silent_nodes_job_goes_elsewhere_and_the_old_attempt_is_killed);
    tcase_add_test(cases, a_run_from_another_database_is_killed_whatever_its_id);
    tcase_add_test(cases, a_job_that_may_not_be_requeued_fails_with_its_node);
    tcase_add_test(cases, a_requeue_waits_until_the_surviving_nodes_are_clear);
    tcase_add_test(cases, a_cancel_overtakes_a_requeue);
    tcase_add_test(cases, a_job_that_keeps_losing_its_supervisor_is_not_requeued_for_ever);
    tcase_add_test(cases, supervisors_that_are_lost_together_count_as_one_loss);
    tcase_add_test(cases, a_node_that_cannot_start_a_job_is_drained_and_the_job_moves);
    tcase_add_test(cases, a_node_with_a_job_cannot_be_reconfigured_away_and_a_restart_requeues);
    tcase_add_test(cases, a_job_that_had_succeeded_before_its_other_node_failed_is_not_run_again);
    tcase_add_test(cases, a_script_that_fails_because_its_steps_were_stopped_has_timed_out);
    tcase_add_test(cases, a_script_that_fails_because_a_step_was_lost_is_requeued);
    tcase_add_test(cases, a_signal_that_cannot_be_delivered_is_refused);
    tcase_add_loop_test(cases, of_a_lost_step_and_a_script_that_exits_well_the_earlier_decides, 0, 4);
}
