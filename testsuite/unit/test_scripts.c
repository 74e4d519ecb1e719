/* test_scripts.c - prologs and epilogs under faults, and the deadline on completing. */
#include "ctld/model/het.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/model/reconcile.h"
#include "ctld/model/shape.h"
#include "ctld/sched/sched.h"
#include "testsuite/unit/sbatch.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#define NODES                                                                                                          \
    "DefMemPerCPU=1\nReturnToService=2\nNodeName=n[1-3] CPUs=2 RealMemory=4000\nPartitionName=p Nodes=ALL "            \
    "Default=YES\n"
#define ONE_OF(choices) (choices)[roll(COUNT_OF(choices))]

enum { SEEDS = 48, STEPS = 150 };

static const char *const node_names[] = { "n1", "n2", "n3" };

static void enlist_all(void)
{
    for (size_t i = 0; i < COUNT_OF(node_names); i++)
        enlist(node_names[i], 2, 4000);
}

static void start_with(const char *lines)
{
    start(arena_take(&world.arena, xasprintf(NODES "%s", lines)));
    enlist_all();
}

static void end_run(uint32_t id, uint32_t step, const char *on, RunEnded end)
{
    RunName name = batch_run(id);
    Exit exit = EXIT__INIT;
    name.step = step;
    end.run = &name;
    end.exit = &exit;
    end.at_ms = world.now.wall_ms;
    reconcile_run_ended(world.cluster, node(on), &end);
    settle();
}

static void end_well(uint32_t id, uint32_t step, const char *on)
{
    end_run(id, step, on, (RunEnded){ .outcome = RUN_OUTCOME__EXITED });
}

START_TEST(a_prolog_that_never_arrived_is_ordered_again_and_the_script_follows_the_last)
{
    start_with("Prolog=/p\n");
    submit("N=2");
    ck_assert_str_eq(orders(), "launch 1.0 on n1; launch 1.0 on n2; ");
    end_well(1, STEP_PROLOG, "n1");
    restart(0, NULL);
    enlist_all();
    ck_assert_str_eq(orders(), "launch 1.0 on n2; ");
    ck_assert_str_eq(state_of(1), "RUNNING Prolog");
    end_well(1, STEP_PROLOG, "n2");
    ck_assert_str_eq(orders(), "launch 1.0; ");
    ck_assert_str_eq(state_of(1), "RUNNING None");
}
END_TEST

/* Its srun is woken at once, and is told why it waits. */
START_TEST(a_job_that_a_prolog_sends_back_has_a_verdict_however_lightly_that_is_settled)
{
    start(NODES "Prolog=/p\n");
    enlist("n1", 2, 4000);
    submit("srun");
    enlist("n2", 2, 4000);
    ck_assert_int_eq(job(1)->shape->verdict, VERDICT_UNJUDGED);
    RunName name = batch_run(1);
    Exit exit = EXIT__INIT;
    name.step = STEP_PROLOG;
    reconcile_run_ended(world.cluster, node("n1"),
                        &(RunEnded){ .run = &name, .outcome = RUN_OUTCOME__LOST, .exit = &exit });
    sched_settle_to(world.cluster, world.now, DEPTH_TIMERS);
    ck_assert_int_eq(job(1)->state, JOB_STATE__PENDING);
    ck_assert_int_eq(job(1)->shape->verdict, VERDICT_FITS);
}
END_TEST

START_TEST(a_node_that_fails_in_the_epilog_does_not_make_the_job_run_again)
{
    start_with("Epilog=/e\n");
    submit("N=2");
    end_well(1, STEP_BATCH, "n1");
    end_well(1, STEP_EPILOG, "n1");
    ck_assert_ptr_null(node("n1")->load.shares);
    ck_assert_str_eq(state_of(1), "COMPLETING None");
    disconnect("n2");
    pass_time(300 * SECOND);
    ck_assert_str_eq(state_of(1), "COMPLETED None");
}
END_TEST

START_TEST(a_node_that_was_removed_in_the_epilog_does_not_get_the_job_back_when_it_is_added_again)
{
    start_with("Epilog=/e\n");
    submit("N=2");
    end_well(1, STEP_BATCH, "n1");
    restart(SECOND, "Epilog=/e\nNodeName=n1 CPUs=4 RealMemory=4000\nPartitionName=p Nodes=ALL Default=YES\n");
    restart(SECOND, NODES "Epilog=/e\n");
    ck_assert_ptr_nonnull(node("n1")->load.shares);
    ck_assert_ptr_null(node("n2")->load.shares);
}
END_TEST

START_TEST(a_job_whose_end_is_never_reported_ends_at_a_deadline_that_a_restart_keeps)
{
    start_with("KillWait=10\nUnkillableStepTimeout=20\nSlurmdTimeout=0\n");
    submit("");
    cancel(1);
    pass_time(200 * SECOND);
    restart(HOUR, NULL);
    pass_time((2 * (10 + 20) + 300 + 15 - 200 - 1) * SECOND);
    ck_assert_str_eq(state_of(1), "COMPLETING None");
    pass_time(SECOND);
    ck_assert_str_eq(state_of(1), "CANCELLED None");
    ck_assert(node("n1")->is_drained);
    ck_assert_str_eq(node("n1")->reason, "Kill task failed: muster-step of step 1.batch has not reported its end");
}
END_TEST

START_TEST(a_prolog_that_never_reports_fails_and_the_job_moves)
{
    start_with("Prolog=/p\nPrologEpilogTimeout=5\n");
    submit("");
    pass_time((5 + 300 + 15) * SECOND);
    ck_assert_str_eq(node("n1")->reason, "Prolog error: muster-step of job 1 has not reported its end");
    ck_assert_str_eq(job(1)->allocation->node_list, "n2");
}
END_TEST

START_TEST(attempts_after_a_failure_of_the_controllers_prolog_come_ever_later)
{
    start_with("PrologSlurmctld=/p\n");
    submit("");
    for (int64_t wait_ms = SECOND; wait_ms <= 256 * SECOND; wait_ms *= 4) {
        job_end_controller_script(world.cluster, job(1), "it failed");
        settle();
        pass_time(wait_ms - 1);
        ck_assert_str_eq(state_of(1), "PENDING BeginTime");
        pass_time(1);
    }
    job_end_controller_script(world.cluster, job(1), "it failed");
    ck_assert_str_eq(state_of(1), "FAILED Prolog");
}
END_TEST

START_TEST(a_stuck_process_drains_its_node_even_if_its_job_has_been_written_off)
{
    start_with("");
    submit("");
    finish(1);
    end_run(1, 7, "n1", (RunEnded){ .outcome = RUN_OUTCOME__STOPPED, .stuck = "process 9 (dd), in state D" });
    ck_assert_str_eq(node("n1")->reason, "Kill task failed: job 1 has left process 9 (dd), in state D");
}
END_TEST

/* ---- At random */

static uint64_t seed;

static uint32_t roll(uint32_t sides)
{
    return draw(&seed, sides);
}

static struct job *some_live_job(void)
{
    struct job *chosen = NULL;
    uint32_t count = 0;
    for (struct job *each = world.cluster->jobs; each; each = each->hh.next)
        if (!job_has_ended(each) && !roll(++count))
            chosen = each;
    return chosen;
}

static void submit_something(void)
{
    static const char *const plain[] = { "t=5", "t=5 N=2", "t=5 N=3", "t=5 a=1-2" };
    static const char *const mixed[] = { "-t5 -n1 : -n1", "-N2 : -t2 -n1", "-n1 : -n1 : -n1" };
    if (roll(2))
        submit(ONE_OF(plain));
    else
        sbatch(ONE_OF(mixed));
}

static void end_part_of(struct job *job, bool goes_well)
{
    const struct allocation *allocation = job->allocation;
    if (allocation->script == CONTROLLER_SCRIPT__IN_PROLOG || allocation->script == CONTROLLER_SCRIPT__IN_EPILOG) {
        job_end_controller_script(world.cluster, job, goes_well ? NULL : "it failed");
        settle();
        return;
    }
    for (size_t i = 0, first = roll(3); allocation->steps && i < allocation->share_count; i++) {
        size_t share = (first + i) % allocation->share_count;
        if (!allocation->steps->runs[share].is_live)
            continue;
        RunOutcome outcome = goes_well ? RUN_OUTCOME__EXITED : roll(2) ? RUN_OUTCOME__LOST : RUN_OUTCOME__UNSTARTED;
        end_run(job->id, allocation->steps->id, allocation->shares[share].node->name, (RunEnded){ .outcome = outcome });
        return;
    }
}

static void end_something(void)
{
    for (struct job *each = world.cluster->jobs; each; each = each->hh.next)
        if (each->allocation && !job_has_ended(each) && roll(2))
            end_part_of(each, roll(10));
}

static void control_something(void)
{
    static const JobAction actions[] = { JOB_ACTION__CANCEL, JOB_ACTION__REQUEUE, JOB_ACTION__SUSPEND,
                                         JOB_ACTION__CONTINUE };
    const struct job *chosen = some_live_job();
    if (chosen)
        control(ONE_OF(actions), format_number(chosen->id).text, "root");
}

static void upset_a_node(void)
{
    const char *name = ONE_OF(node_names);
    Enlist *message = enlistment(name, 2, 4000);
    message->report->boot_id = roll(2) ? "boot" : "another";
    disconnect(name);
    if (roll(2))
        update_node(name, NODE_ACTION__DOWN);
    enlist_with(message);
    update_node(name, NODE_ACTION__RESUME);
}

static void wait_a_while(void)
{
    pass_time(roll(4) ? MINUTE : HOUR);
}

static void restart_all(void)
{
    restart(0, NULL);
    enlist_all();
}

static void check_job(const struct job *job)
{
    const struct allocation *allocation = job->allocation;
    bool has_prolog = allocation->script == CONTROLLER_SCRIPT__IN_PROLOG || step_find(allocation, STEP_PROLOG);
    for (uint32_t i = 0; has_prolog && i < het_size(job); i++) {
        const struct job *fellow = het_component(world.cluster, job, i);
        ck_assert_msg(!fellow->allocation || !step_find(fellow->allocation, STEP_BATCH),
                      "a script runs before a prolog");
    }
    if (job->state == JOB_STATE__COMPLETING)
        ck_assert(allocation->steps || has_prolog || allocation->script == CONTROLLER_SCRIPT__IN_EPILOG);
    for (size_t i = 0; job_has_ended(job) && i < allocation->share_count; i++)
        ck_assert_ptr_null(allocation->shares[i].node);
    if (job_has_ended(job) && world.config->controller_epilog)
        ck_assert_int_eq(allocation->script, CONTROLLER_SCRIPT__PAST_EPILOG);
}

/* No time passes at the end, so that no deadline can hide a job that waits for nothing. */
START_TEST(whatever_happens_around_the_scripts_every_job_ends_and_gives_its_nodes_back)
{
    static void (*const deeds[])(void) = { submit_something,  submit_something, end_something, end_something,
                                           end_something,     end_something,    end_something, control_something,
                                           control_something, upset_a_node,     wait_a_while,  restart_all };
    static const char *const sites[] = { "Prolog=/p\n", "Epilog=/e\n", "PrologSlurmctld=/p\nEpilogSlurmctld=/e\n",
                                         "Prolog=/p\nEpilog=/e\nPrologSlurmctld=/p\nEpilogSlurmctld=/e\n" };
    seed = (uint64_t)_i;
    start_with(sites[_i % 4]);
    for (int step = 0; step < STEPS; step++) {
        ONE_OF(deeds)();
        for (const struct job *each = world.cluster->jobs; each; each = each->hh.next)
            if (each->allocation)
                check_job(each);
    }
    pass_time(256 * SECOND); /* for those that have been put off */
    for (size_t i = 0; i < COUNT_OF(node_names); i++)
        update_node(node_names[i], NODE_ACTION__RESUME);
    for (int round = 0; some_live_job(); round++) {
        ck_assert_msg(round < 1000, "job %u is %s for ever", some_live_job()->id, state_of(some_live_job()->id));
        for (struct job *each = world.cluster->jobs; each; each = each->hh.next) {
            if (het_follows(each) && job_has_ended(het_leader(world.cluster, each)) &&
                each->state == JOB_STATE__RUNNING)
                ck_abort_msg("job %u has outlived its leader", each->id);
            if (each->hold && !job_has_ended(each))
                control(JOB_ACTION__RELEASE, format_number(each->id).text, "root");
            if (each->allocation && !job_has_ended(each))
                end_part_of(each, true);
        }
    }
    for (size_t i = 0; i < COUNT_OF(node_names); i++)
        ck_assert_ptr_null(node(node_names[i])->load.shares);
}
END_TEST

START_TEST(a_prolog_is_not_suspended_with_its_job)
{
    start_with("Prolog=/p\n");
    submit("");
    orders();
    ck_assert_str_eq(control(JOB_ACTION__SUSPEND, "1", "root"), "");
    ck_assert_str_eq(orders(), "");
    end_well(1, STEP_PROLOG, "n1");
    ck_assert_str_eq(orders(), "launch 1.0; suspend 1.0 on n1; ");
}
END_TEST

void script_cases(TCase *cases)
{
    tcase_add_test(cases, a_prolog_is_not_suspended_with_its_job);
    tcase_add_test(cases, a_prolog_that_never_arrived_is_ordered_again_and_the_script_follows_the_last);
    tcase_add_test(cases, a_job_that_a_prolog_sends_back_has_a_verdict_however_lightly_that_is_settled);
    tcase_add_test(cases, a_node_that_fails_in_the_epilog_does_not_make_the_job_run_again);
    tcase_add_test(cases, a_node_that_was_removed_in_the_epilog_does_not_get_the_job_back_when_it_is_added_again);
    tcase_add_test(cases, a_job_whose_end_is_never_reported_ends_at_a_deadline_that_a_restart_keeps);
    tcase_add_test(cases, a_prolog_that_never_reports_fails_and_the_job_moves);
    tcase_add_test(cases, attempts_after_a_failure_of_the_controllers_prolog_come_ever_later);
    tcase_add_test(cases, a_stuck_process_drains_its_node_even_if_its_job_has_been_written_off);
    tcase_add_loop_test(cases, whatever_happens_around_the_scripts_every_job_ends_and_gives_its_nodes_back, 0, SEEDS);
}
