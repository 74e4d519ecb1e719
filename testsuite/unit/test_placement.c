/* test_placement.c - where jobs and steps go, and in which order. */
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/sched/grant.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#include <inttypes.h>

#define NODES                                                                                                          \
    "NodeName=n[1-2] CPUs=4 RealMemory=4000\nNodeName=n3 CPUs=8 RealMemory=16000 Weight=10 Features=big\n"             \
    "PartitionName=p Nodes=ALL Default=YES"

static void start_up(const char *lines)
{
    start(lines);
    enlist("n1", 4, 4000);
    enlist("n2", 4, 4000);
    enlist("n3", 8, 16000);
}

/* "n1:TASKS/CPUS/MEMORY ..." */
static const char *shares_of(uint32_t id)
{
    const struct allocation *allocation = job(id)->allocation;
    struct text text = { 0 };
    for (size_t i = 0; allocation && i < allocation->share_count; i++) {
        const struct share *share = &allocation->shares[i];
        text_printf(&text, "%s%s:%u/%" PRIu64 "/%" PRIu64, i ? " " : "", share->node->name, share->tasks,
                    share->size.cpus, share->size.memory_mib);
    }
    return arena_take(&world.arena, text_take(&text));
}

static const char *const placements[][2] = {
    { "", "n1:1/1/100" },
    { "n=2 c=2 mem=1g", "n1:2/4/1024" },
    { "n=6", "n1:4/4/400 n2:2/2/200" },
    { "N=2 n=4", "n1:3/3/300 n2:1/1/100" },
    { "N=1 n=6", "n3:6/6/600" },
    { "N=2 n=10", "n1:4/4/400 n3:6/6/600" },
    { "N=2 each=3", "n1:3/3/300 n2:3/3/300" },
    { "N=2 up-to=9", "n1:1/1/100 n2:1/1/100 n3:1/1/100" },
    { "w=n2 n=5", "n1:4/4/400 n2:1/1/100" },
    { "x=n1", "n2:1/1/100" },
    { "C=big mem=0", "n3:1/1/16000" },
    { "n=3 cpu-mem=1500", "n1:2/2/3000 n2:1/1/1500" },
    { "exclusive", "n1:1/4/400" },
    { "exclusive cpu-mem=3000", "n1:1/4/4000" },
};

START_TEST(a_job_gets_the_lightest_and_fewest_nodes_that_will_do)
{
    start_up("DefMemPerCPU=100\n" NODES);
    ck_assert_str_eq(shares_of(submit(placements[_i][0])), placements[_i][1]);
}
END_TEST

START_TEST(a_job_is_not_split_while_one_node_has_room)
{
    start_up("DefMemPerCPU=100\n" NODES);
    submit("n=3");
    ck_assert_str_eq(shares_of(submit("n=4")), "n2:4/4/400");
}
END_TEST

START_TEST(memory_is_used_up_unless_the_configuration_says_otherwise)
{
    start_up(NODES);
    uint32_t first = submit("w=n1 mem=3000"), second = submit("w=n1 mem=1001");
    ck_assert_str_eq(state_of(second), "PENDING Resources");
    ck_assert_str_eq(shares_of(submit("")), "n2:1/1/4000");
    reconfigure("SelectTypeParameters=CR_CPU\n" NODES);
    ck_assert_str_eq(state_of(first), "RUNNING None");
    ck_assert_str_eq(state_of(second), "RUNNING None");
    ck_assert_uint_eq(submit("w=n1 mem=4001"), 0);
}
END_TEST

START_TEST(small_jobs_do_not_starve_a_large_one)
{
    start_up("DefMemPerCPU=100\n" NODES);
    uint32_t blocker = submit(""), large = submit("n=16"), twin = submit("n=16"), small = submit("");
    ck_assert_str_eq(state_of(large), "PENDING Resources");
    ck_assert_str_eq(state_of(twin), "PENDING Priority");
    ck_assert_str_eq(state_of(small), "PENDING Priority");
    job_stop(world.cluster, job(twin), JOB_CANCELLED, NULL);
    finish(blocker);
    ck_assert_str_eq(state_of(large), "RUNNING None");
    ck_assert_str_eq(state_of(small), "PENDING Resources");
}
END_TEST

START_TEST(a_waiting_job_holds_back_only_the_nodes_that_it_could_use)
{
    start_up("DefMemPerCPU=100\n" NODES);
    submit("w=n1 n=4");
    submit("C=big");
    ck_assert_str_eq(state_of(submit("w=n1 n=2")), "PENDING Resources");
    ck_assert_str_eq(state_of(submit("c=8")), "PENDING Resources");
    ck_assert_str_eq(shares_of(submit("")), "n2:1/1/100");
    ck_assert_str_eq(state_of(submit("C=big")), "PENDING Priority");
}
END_TEST

START_TEST(a_job_that_waits_for_an_absent_node_holds_nobody_back)
{
    start_up("DefMemPerCPU=100\n" NODES);
    disconnect("n3");
    ck_assert_str_eq(state_of(submit("N=3")), "PENDING ReqNodeNotAvail");
    ck_assert_str_eq(state_of(submit("")), "RUNNING None");
}
END_TEST

START_TEST(a_released_job_takes_its_old_place_in_the_queue)
{
    start_up(NODES);
    uint32_t blocker = submit("w=n1"), early = submit("w=n1 hold"), late = submit("w=n1");
    job_set_hold(world.cluster, job(early), HOLD__NOT_HELD, false, &world.err);
    finish(blocker);
    ck_assert_str_eq(state_of(early), "RUNNING None");
    ck_assert_str_eq(state_of(late), "PENDING Resources");
}
END_TEST

static const struct {
    Resources asked;
    const char *tasks;
} steps[] = {
    { { .tasks = 0 }, "2 2 2" },
    { { .tasks = 2 }, "1 1 0" },
    { { .tasks = 9 }, "3 3 3" },
    { { .tasks = 4, .min_nodes = 1, .max_nodes = 1 }, "4 0 0" },
    { { .tasks_per_node = 1 }, "1 1 1" },
    { { .cpus_per_task = 4 }, "1 1 1" },
    { { .required_nodes = "n3", .tasks = 1 }, "0 0 1" },
    { { .required_nodes = "n2" }, "0 2 0" },
    { { .constraint = "big", .tasks = 1 }, "0 0 1" },
    { { .excluded_nodes = "n1" }, "0 2 2" },
    { { .tasks = 13 },
      "13 tasks of 1 CPU will not fit on the nodes asked for; job 1 has 12 CPUs and 24000M on n[1-3]" },
    { { .required_nodes = "n1", .has_memory_per_node_mib = true, .memory_per_node_mib = 4001 },
      "1 task of 1 CPU with 4001M per node will not fit on the nodes asked for; job 1 has 12 CPUs and 24000M on "
      "n[1-3]" },
    { { .min_nodes = 4 }, "the step needs 4 nodes; job 1 has 3" },
    { { .required_nodes = "n9" }, "--nodelist names n9, and job 1 has only n[1-3]" },
};

START_TEST(a_step_follows_its_job_and_cannot_outgrow_it)
{
    const uint8_t key[WIRE_KEY_BYTES] = { 0 };
    Resources asked = steps[_i].asked;
    start_up(NODES);
    struct job *within = job(submit("N=3 each=2 c=2"));
    const struct step *step = grant_step(world.cluster, within, &(CreateStep){ .resources = &asked },
                                         (struct waiting_steps){ 0 }, key, &world.err);
    AUTO_FREE char *got =
        step ? xasprintf("%u %u %u", step->runs[0].tasks, step->runs[1].tasks, step->runs[2].tasks) : NULL;
    ck_assert_str_eq(got ? got : world.err.text, steps[_i].tasks);
}
END_TEST

START_TEST(a_job_that_has_all_of_a_node_keeps_all_when_the_node_grows)
{
    start("FastSchedule=0\nDefMemPerCPU=1\n" NODES);
    enlist("n1", 4, 4000);
    submit(_i ? "exclusive" : "mem=0");
    enlist("n1", 8, 8000);
    ck_assert_str_eq(state_of(submit("")), "PENDING Resources");
}
END_TEST

START_TEST(a_running_job_keeps_the_defaults_that_it_started_with)
{
    start_up("DefMemPerCPU=100\n" NODES);
    uint32_t id = submit("");
    restart(0, "DefMemPerNode=900\n" NODES " MaxTime=1");
    struct terms terms = job(id)->allocation->terms;
    ck_assert(terms.memory_kind == MEMORY_PER_CPU && terms.memory_mib == 100 && terms.minutes == UINT32_MAX);
}
END_TEST

START_TEST(steps_side_by_side_go_to_the_least_busy_node)
{
    const uint8_t key[WIRE_KEY_BYTES] = { 0 };
    start_up(NODES);
    struct job *within = job(submit("N=2 each=2"));
    for (size_t i = 0; i < 4; i++) {
        const struct step *step =
            grant_step(world.cluster, within, &(CreateStep){ .resources = &(Resources){ .tasks = 1 } },
                       (struct waiting_steps){ 0 }, key, &world.err);
        ck_assert_uint_eq(step->runs[i % 2].tasks, 1);
    }
}
END_TEST

START_TEST(an_exclusive_job_waits_for_the_memory_that_a_suspended_one_keeps)
{
    start("DefMemPerCPU=500\nNodeName=n1 CPUs=4 RealMemory=4000\nPartitionName=p Nodes=ALL Default=YES\n");
    enlist("n1", 4, 4000);
    submit("mem=2001");
    ck_assert_str_eq(control(JOB_ACTION__SUSPEND, "1", "root"), "");
    submit("exclusive");
    ck_assert_str_eq(state_of(2), "PENDING Resources");
    ck_assert_int_eq(update(2, "cpu-mem=499"), 0);
    ck_assert_str_eq(state_of(2), "RUNNING None");
}
END_TEST

void placement_cases(TCase *cases)
{
    tcase_add_test(cases, an_exclusive_job_waits_for_the_memory_that_a_suspended_one_keeps);
    add_table_test(cases, a_job_gets_the_lightest_and_fewest_nodes_that_will_do, placements);
    tcase_add_test(cases, a_job_is_not_split_while_one_node_has_room);
    tcase_add_test(cases, memory_is_used_up_unless_the_configuration_says_otherwise);
    tcase_add_test(cases, small_jobs_do_not_starve_a_large_one);
    tcase_add_test(cases, a_waiting_job_holds_back_only_the_nodes_that_it_could_use);
    tcase_add_test(cases, a_job_that_waits_for_an_absent_node_holds_nobody_back);
    tcase_add_test(cases, a_released_job_takes_its_old_place_in_the_queue);
    add_table_test(cases, a_step_follows_its_job_and_cannot_outgrow_it, steps);
    tcase_add_loop_test(cases, a_job_that_has_all_of_a_node_keeps_all_when_the_node_grows, 0, 2);
    tcase_add_test(cases, a_running_job_keeps_the_defaults_that_it_started_with);
    tcase_add_test(cases, steps_side_by_side_go_to_the_least_busy_node);
}
