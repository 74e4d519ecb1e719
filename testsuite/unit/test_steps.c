/* test_steps.c - what a step holds, when it must wait, and the ranks of its tasks. */
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/model/reconcile.h"
#include "ctld/sched/grant.h"
#include "testsuite/unit/sbatch.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#include <inttypes.h>

static struct waiting_steps waiting;

static void enlist_pair(void)
{
    enlist_gpus("n1", 4, 4000, "gpu:2");
    enlist_gpus("n2", 4, 4000, "gpu:2");
}

static void start_job(const char *options)
{
    start("DefMemPerCPU=100\nGresTypes=gpu\nNodeName=n[1-2] CPUs=4 RealMemory=4000 Gres=gpu:2\n"
          "PartitionName=main Nodes=ALL Default=YES");
    enlist_pair();
    sbatch(options);
    waiting = (struct waiting_steps){ arena_alloc(&world.arena, 8, sizeof(CreateStep *)) };
    orders();
}

/* The options may begin with "exact", "overlap" or "within=ID". */
static struct step *srun(const char *options)
{
    const uint8_t key[WIRE_KEY_BYTES] = { 0 };
    CreateStep request = CREATE_STEP__INIT;
    const char *dash = strchr(options, '-'), *within = strstr(options, "within=");
    request.resources = ((Submit *)must(sbatch_parse(dash ? dash : "")))->resources;
    request.job = 1;
    request.name = "work";
    request.holds = !strstr(options, "overlap");
    request.is_exact = strstr(options, "exact") != NULL;
    if (within)
        SET(&request, within, (uint32_t)strtoul(within + strlen("within="), NULL, 10));
    struct step *step = grant_step(world.cluster, job(1), &request, waiting, key, &world.err);
    if (!step && world.err.code == ERR_NODES_BUSY)
        waiting.items[waiting.count++] = arena_memdup(&world.arena, &request, sizeof request);
    settle();
    return step;
}

/* "n1 2 tasks 2 CPUs 200M 1 GPUs", or "waits", or "never". */
static const char *outcome_of(const struct step *step)
{
    struct text text = { 0 };
    if (!step)
        return world.err.code == ERR_NODES_BUSY ? "waits" : "never";
    for (size_t i = 0; i < job(1)->allocation->share_count; i++) {
        const struct run *run = &step->runs[i];
        if (run->tasks)
            text_printf(&text, "%s%s %u tasks %" PRIu64 " CPUs %" PRIu64 "M %zu GPUs", text.length ? ", " : "",
                        job(1)->allocation->shares[i].node->name, run->tasks, run->size.cpus, run->size.memory_mib,
                        run->stock ? run->stock->gpu_count : 0);
    }
    return arena_take(&world.arena, text_take(&text));
}

static void end_run(uint32_t step, const char *name)
{
    RunName run = batch_run(1);
    run.step = step;
    reconcile_run_ended(
        world.cluster, node(name),
        &(RunEnded){
            .run = &run, .outcome = RUN_OUTCOME__EXITED, .exit = &(Exit)EXIT__INIT, .at_ms = world.now.wall_ms });
    settle();
}

static const struct {
    const char *job, *first, *second, *outcome;
} pairs[] = {
    { "-n4", "-n1", "-n1", "waits" },
    { "-n4", "-n1", "exact -n1", "waits" },
    { "-n4", "exact -n1", "-n1", "waits" },
    { "-n4", "exact -n1", "exact -n3", "n1 3 tasks 3 CPUs 300M 0 GPUs" },
    { "-n4", "exact -n1", "exact -n2 -c2", "waits" },
    { "-n4", "exact -n1", "exact -n5", "never" },
    { "-n4", "exact -n1", "exact", "waits" },
    { "-n4", "-n1", "overlap", "n1 4 tasks 4 CPUs 400M 0 GPUs" },
    { "-n4", "overlap", "-n1", "n1 1 tasks 4 CPUs 400M 0 GPUs" },
    { "-n4 --mem=1000", "exact -n1", "exact -n1 --mem=1", "waits" },
    { "-n4 --mem=1000", "exact -n1 --mem=400", "exact -n1", "waits" },
    { "-n4 --mem=1000", "exact -n1 --mem=400", "exact -n1 --mem=600", "n1 1 tasks 1 CPUs 600M 0 GPUs" },
    { "-n4 --mem=1000", "exact -n1 --mem=400", "exact -n1 --mem=601", "waits" },
    { "-n4 --mem=1000", "exact -n1 --mem=400", "exact -n1 --mem=1001", "never" },
    { "-n4 --mem=1000", "exact -n1", "exact -n1 --mem=0", "n1 1 tasks 1 CPUs 0M 0 GPUs" },
    { "-n4 --mem=0", "exact -n1", "exact -n1", "n1 1 tasks 1 CPUs 0M 0 GPUs" },
    { "-n4", "exact -n1 --mem=300", "exact -n2", "waits" },
    { "-n4 --gres=gpu:2", "exact -n1 --gres=gpu:1", "exact -n1 --gres=gpu:1", "n1 1 tasks 1 CPUs 100M 1 GPUs" },
    { "-n4 --gres=gpu:2", "exact -n1 --gres=gpu:1", "exact -n1 --gres=gpu:2", "waits" },
    { "-n4 --gres=gpu:2", "exact -n1 --gres=gpu:1", "exact -n1", "waits" },
    { "-n4 --gres=gpu:2", "exact -n1", "exact -n1 --gres=gpu:1", "waits" },
    { "-n4 --gres=gpu:2", "exact -n1", "exact -n1 --gres=none", "n1 1 tasks 1 CPUs 100M 0 GPUs" },
    { "-n2 --gpus-per-task=1", "exact -n1", "exact -n1", "n1 1 tasks 1 CPUs 100M 1 GPUs" },
    { "-n4 --exclusive", "exact -n1", "exact -n1", "n1 1 tasks 1 CPUs 100M 0 GPUs" },
    { "-N2 --ntasks-per-node=2", "-N1 -n1", "-N1 -n1", "n2 1 tasks 2 CPUs 200M 0 GPUs" },
    { "-N2 --ntasks-per-node=2", "-N1 -n1", "-w n1", "waits" },
    { "-N2 --ntasks-per-node=2", "-N1 -n1", "", "waits" },
    { "-N2 --ntasks-per-node=2", "exact -n1", "exact -n3",
      "n1 1 tasks 1 CPUs 100M 0 GPUs, n2 2 tasks 2 CPUs 200M 0 GPUs" },
    { "-n4", "-n1", "within=0 -n1", "never" },
    { "-n4", "-n1", "within=0 overlap -n1", "n1 1 tasks 4 CPUs 400M 0 GPUs" },
    { "-n4", "exact -n1", "within=0 exact -n3", "n1 3 tasks 3 CPUs 300M 0 GPUs" },
};

START_TEST(a_step_gets_only_what_the_others_leave_before_and_after_a_restart)
{
    size_t row = (size_t)_i / 2;
    start_job(pairs[row].job);
    ck_assert_ptr_nonnull(srun(pairs[row].first));
    if (_i % 2) {
        restart(0, NULL);
        enlist_pair();
    }
    ck_assert_str_eq(outcome_of(srun(pairs[row].second)), pairs[row].outcome);
}
END_TEST

START_TEST(a_step_that_must_wait_hears_what_is_in_its_way_and_starts_when_that_ends)
{
    start_job("-N2 --ntasks-per-node=2 --gres=gpu:1");
    srun("");
    ck_assert_ptr_null(srun("-w n2"));
    ck_assert_str_eq(world.err.text, "step 1.0 (work) holds 2 CPUs, 200M and gpu:1 on n2\n"
                                     "this step needs some of that; with --overlap it would start now, and share\n"
                                     "without --exact, a step takes all of the job's CPUs on its nodes");
    end_run(0, "n1");
    ck_assert_ptr_null(srun("-w n2"));
    ck_assert_uint_eq(srun("-w n1")->id, 1);
    end_run(0, "n2");
    ck_assert_uint_eq(srun("-w n2")->id, 2);
}
END_TEST

START_TEST(a_step_never_waits_for_one_that_it_runs_in_however_deep)
{
    start_job("-n4");
    srun("exact -n2");
    srun("within=0 overlap -n1");
    srun("exact -n1");
    ck_assert_str_eq(outcome_of(srun("within=1 exact -n2")), "waits");
    ck_assert_str_eq(outcome_of(srun("within=1 exact -n3")), "never");
    assert_contains(
        world.err.text,
        "step 1.0 (work) holds 2 CPUs and 200M on n1\nthis srun runs within step 1.1, and so would wait for ever");
}
END_TEST

START_TEST(two_steps_do_not_wait_for_each_other)
{
    start_job("-n4");
    srun("exact -n1");
    srun("exact -n1");
    srun("exact -n2");
    ck_assert_str_eq(outcome_of(srun(_i ? "within=0 exact -n3" : "within=0 exact -n2")), "waits");
    ck_assert_str_eq(outcome_of(srun("within=1 exact -n3")), _i ? "never" : "waits");
}
END_TEST

START_TEST(a_cancelled_step_is_stopped_also_on_a_node_that_was_away)
{
    start_job("-N2");
    struct step *step = srun("");
    RunName name = step_name(world.cluster, job(1), step), *names[] = { &name };
    disconnect("n2");
    job_cancel_step(world.cluster, job(1), step);
    restart(0, NULL);
    orders();
    Enlist *back = enlistment("n2", 4, 4000);
    back->runs = names;
    back->n_runs = 1;
    enlist_with(back);
    ck_assert_str_eq(orders(), "stop 1.0 on n2; ");
    ck_assert_str_eq(state_of(1), "RUNNING None");
}
END_TEST

static const struct {
    uint32_t plane;
    const char *ranks;
} layouts[] = { { 0, "0 1 2 3 4 5" }, { 1, "0 2 4 5 1 3" }, { 2, "0 1 4 5 2 3" }, { 3, "0 1 2 5 3 4" } };

START_TEST(ranks_go_round_the_nodes_until_each_has_its_tasks)
{
    AUTO_TEXT struct text text = { 0 };
    start_job("-n6");
    struct step *step = srun("");
    step->plane = layouts[_i].plane;
    const uint32_t *ranks = step_ranks(job(1)->allocation, step, &world.arena);
    for (size_t i = 0; i < 6; i++)
        text_add_item(&text, " ", format_number(ranks[i]).text);
    ck_assert_uint_eq(step->runs[0].tasks, 4);
    ck_assert_str_eq(text.data, layouts[_i].ranks);
}
END_TEST

START_TEST(after_a_restart_only_an_allocation_whose_salloc_stays_away_is_lost)
{
    start_job("");
    Submit *message = sbatch_parse("");
    message->has_script = false;
    SET(message, is_salloc, true);
    uint32_t lost = submit_message(message), back = submit_message(message), detached = submit_message(message);
    job_relinquish(world.cluster, job(detached), NULL);
    restart(HOUR, NULL);
    enlist_pair();
    pass_time(JOB_ORPHAN_GRACE_S * SECOND - 1);
    job_set_attended(world.cluster, job(back), true);
    ck_assert_str_eq(state_of(lost), "RUNNING None");
    pass_time(1);
    ck_assert_str_eq(state_of(lost), "CANCELLED None");
    ck_assert_str_eq(why(lost), "its salloc lost touch with the controller and did not return");
    ck_assert_str_eq(state_of(back), "RUNNING None");
    job_lose_keeper(world.cluster, job(detached));
    ck_assert_str_eq(state_of(detached), "RUNNING None");
}
END_TEST

START_TEST(a_refusal_says_what_the_memory_was_asked_for)
{
    start_job("--gres=gpu:2 --mem=1000");
    ck_assert_str_eq(outcome_of(srun("--gres=gpu:2 --mem-per-gpu=600")), "never");
    assert_contains(world.err.text, "with 600M per GPU and --gres=gpu:2 will not fit");
}
END_TEST

void step_cases(TCase *cases)
{
    tcase_add_loop_test(cases, a_step_gets_only_what_the_others_leave_before_and_after_a_restart, 0,
                        2 * (int)COUNT_OF(pairs));
    tcase_add_test(cases, a_step_that_must_wait_hears_what_is_in_its_way_and_starts_when_that_ends);
    tcase_add_test(cases, a_step_never_waits_for_one_that_it_runs_in_however_deep);
    tcase_add_loop_test(cases, two_steps_do_not_wait_for_each_other, 0, 2);
    tcase_add_test(cases, a_cancelled_step_is_stopped_also_on_a_node_that_was_away);
    add_table_test(cases, ranks_go_round_the_nodes_until_each_has_its_tasks, layouts);
    tcase_add_test(cases, after_a_restart_only_an_allocation_whose_salloc_stays_away_is_lost);
    tcase_add_test(cases, a_refusal_says_what_the_memory_was_asked_for);
}
