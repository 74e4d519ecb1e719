/* test_het.c - the components of a heterogeneous job are judged, started and ended together. */
#include "ctld/model/het.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "testsuite/unit/sbatch.h"
#include "testsuite/unit/site.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#define NODES                                                                                                          \
    "DefMemPerCPU=100\nGresTypes=gpu\nLicenses=solver:2\nNodeName=g1 CPUs=4 RealMemory=4000 Gres=gpu:2\n"              \
    "NodeName=n[1-2] CPUs=4 RealMemory=4000\nPartitionName=main Nodes=ALL Default=YES\n"                               \
    "PartitionName=left Nodes=n1\nPartitionName=right Nodes=n2\n"

static void enlist_all(void)
{
    enlist_gpus("g1", 4, 4000, "gpu:2");
    enlist("n1", 4, 4000);
    enlist("n2", 4, 4000);
}

static void start_three(const char *lines)
{
    start(arena_take(&world.arena, xasprintf(NODES "%s", lines)));
    enlist_all();
}

/* Each component's nodes while it runs, and otherwise its state. */
static const char *components_of(uint32_t id)
{
    struct text text = { 0 };
    for (uint32_t i = 0; i < het_size(job(id)); i++)
        text_add_item(&text, " : ",
                      job(id + i)->state == JOB_STATE__RUNNING ? job(id + i)->allocation->node_list : state_of(id + i));
    return arena_take(&world.arena, text_take(&text));
}

static const struct {
    const char *request, *outcome;
} requests[] = {
    { "-n1 : -n1", "g1 : n1" },
    { "-n1 : --gres=gpu:1", "n1 : g1" },
    { "-N1-3 : -n1", "g1 : n1" },
    { "-p left,right : -p left", "n2 : n1" },
    { "-n5 : -w g1", "n[1-2] : g1" },
    { "-w n1 -n3 : -w n1", "n1 : n1" },
    { "-w n[1-2] -n6 : -w n[1-2] -n2 : -n1", "n[1-2] : n[1-2] : g1" },
    { "-w g1 --gres=gpu:1 : -w g1 --gres=gpu:1", "g1 : g1" },
    { "-L solver : -L solver", "g1 : n1" },
    { "-n3 -w n1,n2 : -n3 -w n2", "n[1-2] : n2" },
    { "-n5 -w n1,n2 : -n3 -w n2", "n[1-2] : n2" },
    { "-n6 -N2 -w n1 -x g1 : -n1 -w n1", "n[1-2] : n1" },
    { "-n1 : --mem=5g", "component 1: --mem=5g needs 5G on one node; the largest in partition main has 4000M" },
    { "-N2 : -N2", "its 2 components each fit alone, but there are not enough nodes for all at once\n"
                   "component 0 needs at least 2 of the 3 nodes that it could use: g1,n[1-2]\n" },
    { "--gres=gpu:1 : --gres=gpu:1", "component 1 needs at least 1 of the 1 node that it could use: g1\n" },
    { "-w n1 -n3 : -w n1 -n2",
      "components 0, 1 name n1 in --nodelist, and together need 5 CPUs and 500M there; it has 4 CPUs and 4000M" },
    { "-w n1 --mem=3000 : -w n1 --mem=1001", "together need 2 CPUs and 4001M there" },
    { "-w n1 --exclusive : -w n1", "together need 5 CPUs" },
    { "-w g1 --gres=gpu:2 : -w g1 --gres=gpu:1", "besides their --gres; it has 4 CPUs and 4000M, and gpu:2" },
    { "-L solver:2 : -L solver", "its components together need 3 of licence solver; the cluster has 2" },
};

START_TEST(a_job_starts_whole_or_is_refused_with_the_numbers)
{
    start_three("");
    if (sbatch_as(USER, requests[_i].request)) {
        ck_assert_str_eq(components_of(1), requests[_i].outcome);
    } else {
        assert_contains(world.err.text, requests[_i].outcome);
        ck_assert_ptr_null(world.cluster->jobs);
    }
}
END_TEST

START_TEST(components_on_one_node_get_different_gpus)
{
    start_three("");
    sbatch("-w g1 --gres=gpu:1 : -w g1 --gres=gpu:1");
    ck_assert_uint_eq(job(1)->allocation->shares->stock->gpus->id, 0);
    ck_assert_uint_eq(job(2)->allocation->shares->stock->gpus->id, 1);
}
END_TEST

START_TEST(no_component_starts_until_all_can_and_each_says_which_is_stuck)
{
    start_three("");
    sbatch("--gres=gpu:2");
    sbatch("-n1 : --gres=gpu:1");
    ck_assert_str_eq(components_of(2), "PENDING Resources : PENDING Resources");
    ck_assert_str_eq(
        why(2), "its components start together; job 2+1: it is next in line, and job 1 holds the GPUs that it needs");
    control(JOB_ACTION__HOLD, "2+1", "");
    finish(1);
    ck_assert_str_eq(components_of(2), "PENDING JobHeldUser : PENDING JobHeldUser");
    restart(0, NULL);
    enlist_all();
    control(JOB_ACTION__RELEASE, "2", "");
    ck_assert_str_eq(components_of(2), "n1 : g1");
}
END_TEST

START_TEST(later_jobs_pass_only_if_they_delay_no_component)
{
    start_three("");
    sbatch("-w n1 -c4 -t60");
    sbatch("-w n2 -c4 -t10 : -w n1 -c4 -t10");
    ck_assert_str_eq(state_of(sbatch("-w n2 -t61")), "PENDING Priority");
    ck_assert_str_eq(state_of(sbatch("-w n2 -t60")), "RUNNING None");
    ck_assert_int_eq(explain("3")->start_ms, world.now.wall_ms + HOUR);
    finish(1);
    finish(5);
    ck_assert_str_eq(components_of(2), "n2 : n1");
}
END_TEST

START_TEST(a_job_that_needs_an_absent_node_only_as_a_whole_holds_nobody_back)
{
    start_three("SchedulerType=sched/builtin");
    update_node("n2", NODE_ACTION__DRAIN);
    sbatch("-N2 : -N1");
    ck_assert_str_eq(components_of(1), "PENDING ReqNodeNotAvail : PENDING ReqNodeNotAvail");
    assert_contains(why(2), "n2");
    ck_assert_str_eq(state_of(sbatch("")), "RUNNING None");
    update_node("n2", NODE_ACTION__RESUME);
    ck_assert_str_eq(components_of(1), "g1,n1 : n2");
}
END_TEST

START_TEST(limits_and_licences_count_all_components)
{
    start_three("AccountingStorageEnforce=limits");
    site_add_account("team", "root", 1);
    site_limit(site_add_user("team", USER, NULL), SCOPE__FOR_GROUP, MEASURE__CPUS, 5);
    ck_assert_uint_eq(sbatch_as(USER, "-n3 : -n3"), 0);
    assert_contains(world.err.text, "with all of them it needs 6 CPUs, which is over the limit of user u1000");
    sbatch("-n1 -L solver");
    sbatch("-n3 : -n2");
    ck_assert_str_eq(state_of(3), "PENDING AssocGrpCpuLimit");
    control(JOB_ACTION__CANCEL, "2", "");
    sbatch("-L solver : -L solver");
    ck_assert_str_eq(state_of(5), "PENDING Licenses");
    finish(1);
    ck_assert_str_eq(components_of(4), "g1 : n1");
}
END_TEST

START_TEST(a_job_that_has_become_impossible_as_a_whole_revives_or_ends_as_a_whole)
{
    start_three("InfeasibleTimeout=100");
    sbatch("-N2 -H : -N1");
    reconfigure("DefMemPerCPU=100\nInfeasibleTimeout=100\nNodeName=n[1-2] CPUs=4 RealMemory=4000\nPartitionName=main "
                "Nodes=ALL Default=YES");
    control(JOB_ACTION__RELEASE, "1", "");
    ck_assert_str_eq(components_of(1), "PENDING BadConstraints : PENDING BadConstraints");
    assert_contains(why(2), "not enough nodes for all at once");
    ck_assert_uint_eq(explain("2")->n_suggestions + explain("2")->n_conflicts, 0);
    if (_i) {
        pass_time(100 * SECOND);
        ck_assert_str_eq(components_of(1), "FAILED BadConstraints : FAILED BadConstraints");
    } else {
        ck_assert_str_eq(control(JOB_ACTION__UPDATE, "1+0", "N=1"), "");
        ck_assert_str_eq(components_of(1), "n1 : n2");
    }
}
END_TEST

START_TEST(a_job_that_awaits_a_node_as_a_whole_ends_when_that_is_too_small)
{
    start("DefMemPerCPU=1\nNodeName=n[1-2]\nPartitionName=main Nodes=ALL Default=YES");
    enlist("n1", 4, 4000);
    sbatch("-c4 : -c4");
    assert_contains(world.warnings.data, "the job waits for n2 to report");
    enlist("n2", _i ? 4 : 2, 4000);
    ck_assert_str_eq(components_of(1), _i ? "n1 : n2" : "FAILED BadConstraints : FAILED BadConstraints");
}
END_TEST

START_TEST(an_update_that_would_make_the_whole_impossible_is_refused)
{
    start_three("");
    sbatch("-N2 -H : -N1");
    assert_contains(control(JOB_ACTION__UPDATE, "1+1", "N=2"), "not enough nodes for all at once");
    assert_contains(control(JOB_ACTION__CANCEL, "1+1", ""), "can only be cancelled with all of job 1");
    ck_assert_str_eq(control(JOB_ACTION__CANCEL, "1+2", ""), "there is no job 1+2");
    ck_assert_str_eq(control(JOB_ACTION__CANCEL, "1", ""), "");
    ck_assert_str_eq(components_of(1), "CANCELLED None : CANCELLED None");
}
END_TEST

START_TEST(all_end_with_the_script_but_a_later_one_may_end_before)
{
    start_three("MinJobAge=10");
    sbatch("-n1 : -n1 : -n1");
    ck_assert_str_eq(orders(), "launch 1.0; ");
    control(JOB_ACTION__CANCEL, "1+1", "");
    commit();
    pass_time(20 * SECOND);
    ck_assert_str_eq(components_of(1), "g1 : CANCELLED None : n2");
    end_script(1, RUN_OUTCOME__EXITED, 7);
    ck_assert_str_eq(components_of(1), "FAILED NonZeroExitCode : CANCELLED None : FAILED NonZeroExitCode");
    ck_assert_uint_eq(job(3)->exit_code, 7);
    ck_assert_str_eq(control(JOB_ACTION__REQUEUE, "1", ""), "");
    ck_assert_str_eq(components_of(1), "g1 : n1 : n2");
    finish(1);
    commit();
    pass_time(10 * SECOND);
    ck_assert_ptr_null(world.cluster->jobs);
}
END_TEST

START_TEST(the_loss_of_any_node_requeues_all)
{
    start_three("");
    sbatch("-n1 : -n1");
    update_node("n1", NODE_ACTION__DOWN);
    ck_assert_int_eq(job(1)->state, JOB_STATE__COMPLETING);
    ck_assert_str_eq(state_of(2), "PENDING Cleaning");
    end_script(1, RUN_OUTCOME__STOPPED, 0);
    ck_assert_str_eq(components_of(1), "g1 : n2");
    ck_assert_uint_eq(job(1)->attempt + job(2)->attempt, 2);
}
END_TEST

START_TEST(a_dead_dependency_of_one_cancels_all)
{
    start_three("");
    sbatch("");
    sbatch("-n1 : -d afterok:1");
    ck_assert_str_eq(components_of(2), "PENDING Dependency : PENDING Dependency");
    end_script(1, RUN_OUTCOME__EXITED, 1);
    ck_assert_str_eq(components_of(2), "CANCELLED DependencyNeverSatisfied : CANCELLED DependencyNeverSatisfied");
}
END_TEST

START_TEST(no_component_comes_to_wait_for_another)
{
    start_three("");
    sbatch("-H -J x -d singleton : -J x -d singleton");
    sbatch("-d afterok:1");
    assert_contains(control(JOB_ACTION__UPDATE, "1+1", "d=afterok:1"), "would wait for itself");
    assert_contains(control(JOB_ACTION__UPDATE, "1+1", "d=afterok:3"), "which waits for it");
    sbatch("-J x : -J x -d singleton");
    release(1);
    ck_assert_str_eq(components_of(1), "g1 : n1");
    ck_assert_str_eq(state_of(4), "PENDING Dependency");
    finish(1);
    ck_assert_int_eq(job(5)->state, JOB_STATE__RUNNING);
}
END_TEST

START_TEST(a_requeue_is_refused_if_any_component_would_wait_for_a_job_that_has_gone)
{
    start_three("MinJobAge=10");
    end_script(sbatch(""), RUN_OUTCOME__EXITED, 1);
    commit();
    pass_time(5 * SECOND);
    sbatch("-n1 : -d afterok:1");
    pass_time(5 * SECOND);
    assert_contains(control(JOB_ACTION__REQUEUE, "2", ""), "it was waiting for job 1, which has left memory");
}
END_TEST

START_TEST(a_job_that_needs_a_closed_partition_only_as_a_whole_says_so_and_holds_nobody_back)
{
    start_three("PartitionName=closed Nodes=n2 State=DOWN");
    sbatch("-p left,closed : -p left");
    ck_assert_str_eq(components_of(1), "PENDING PartitionDown : PENDING PartitionDown");
    assert_contains(why(2), "partition closed is DOWN");
    ck_assert_str_eq(state_of(sbatch("-p left")), "RUNNING None");
}
END_TEST

START_TEST(each_component_meets_reservations_with_its_own_time_limit)
{
    start_three("");
    site_reserve("repair", "n1", 30 * MINUTE, HOUR, NO_USER);
    sbatch("-t5 -w n1 : -t60 -w g1");
    ck_assert_str_eq(components_of(1), "n1 : g1");
    site_reserve("early", "n2", 0, HOUR, USER);
    site_reserve("late", "g1", 2 * HOUR, 3 * HOUR, USER);
    ck_assert_uint_eq(sbatch_as(USER, "-t5 --reservation=early : -t5 --reservation=late"), 0);
    assert_contains(world.err.text, "their reservations have no moment in common");
}
END_TEST

START_TEST(components_with_a_choice_of_partitions_stay_within_the_limit_of_each)
{
    start_three("AccountingStorageEnforce=limits\nPartitionName=capped Nodes=ALL QOS=cap");
    site_limit(site_add_qos("cap", 0), SCOPE__FOR_GROUP, MEASURE__CPUS, 4);
    site_add_account("team", "root", 1);
    site_add_user("team", USER, NULL);
    sbatch("-p capped,main -N1-2 -n4 : -p capped,main -n4");
    ck_assert_str_eq(job_partition(job(1)), "capped");
    ck_assert_str_eq(job_partition(job(2)), "main");
}
END_TEST

START_TEST(a_choice_of_partitions_in_every_component_is_no_hard_problem)
{
    AUTO_TEXT struct text request = { 0 };
    start("DefMemPerCPU=1\nNodeName=n[0-40] CPUs=1 RealMemory=100\nPartitionName=a Nodes=n0 "
          "Default=YES\nPartitionName=b Nodes=n[1-40]");
    for (int i = 0; i < 40; i++)
        text_add(&request, "-p a,b : ");
    text_add(&request, "-p a");
    sbatch(request.data);
}
END_TEST

/* Forty kinds of node, and components that each need an exact sum of them. */
START_TEST(a_packing_that_takes_too_long_is_refused_as_too_complex)
{
    AUTO_TEXT struct text lines = { 0 }, request = { 0 };
    unsigned cpus = 0;
    for (unsigned i = 1; i <= 40; cpus += 2 * (100 + i++))
        text_printf(&lines, "NodeName=n%u CPUs=%u RealMemory=4000\n", i, 2 * (100 + i));
    text_add(&lines, "DefMemPerCPU=1\nPartitionName=main Nodes=ALL Default=YES");
    start(lines.data);
    text_printf(&request, "-n%u : -n%u : -n%u : -n%u", cpus / 4 + 1, cpus / 4 - 1, cpus / 4 + 1, cpus / 4 - 1);
    ck_assert_uint_eq(sbatch_as(USER, request.data), 0);
    assert_contains(world.err.text, "too complex");
}
END_TEST

START_TEST(the_most_components_on_many_nodes_are_no_hard_problem)
{
    AUTO_TEXT struct text request = { 0 };
    start(
        "DefMemPerCPU=1\nNodeName=a[1-640] CPUs=4 RealMemory=100 Features=a\nNodeName=b[1-640] CPUs=8 RealMemory=100\n"
        "PartitionName=main Nodes=ALL Default=YES");
    for (int i = 0; i < WIRE_MAX_COMPONENTS; i++)
        text_add_item(&request, " : ", i < WIRE_MAX_COMPONENTS / 2 ? "-N10" : "-N10 -C a");
    sbatch(request.data);
    text_add(&request, " -N11");
    ck_assert_uint_eq(sbatch_as(USER, request.data), 0);
    assert_contains(world.err.text, "not enough nodes for all at once");
}
END_TEST

START_TEST(a_loss_in_a_later_component_is_stored_with_the_first)
{
    start_three("");
    Submit *request = sbatch_parse("-n1 : -n1");
    request->has_script = request->components[0]->has_script = false;
    submit_message(request);
    struct allocation *second = job(2)->allocation;
    struct step *step =
        job_add_step(world.cluster, job(2), 0, xmemdup(&(struct run){ .tasks = 1 }, sizeof(struct run)));
    job_stop(world.cluster, job(1), JOB_SUCCEEDED, NULL);
    commit();
    job_end_run(world.cluster, second->shares, step,
                &(RunEnded){ .outcome = RUN_OUTCOME__LOST, .exit = &(Exit)EXIT__INIT, .at_ms = world.now.wall_ms });
    restart(0, NULL);
    ck_assert_uint_eq(job(1)->losses, 1);
}
END_TEST

void het_cases(TCase *cases)
{
    tcase_add_test(cases, a_loss_in_a_later_component_is_stored_with_the_first);
    add_table_test(cases, a_job_starts_whole_or_is_refused_with_the_numbers, requests);
    tcase_add_test(cases, components_on_one_node_get_different_gpus);
    tcase_add_test(cases, no_component_starts_until_all_can_and_each_says_which_is_stuck);
    tcase_add_test(cases, later_jobs_pass_only_if_they_delay_no_component);
    tcase_add_test(cases, a_job_that_needs_an_absent_node_only_as_a_whole_holds_nobody_back);
    tcase_add_test(cases, limits_and_licences_count_all_components);
    tcase_add_loop_test(cases, a_job_that_has_become_impossible_as_a_whole_revives_or_ends_as_a_whole, 0, 2);
    tcase_add_loop_test(cases, a_job_that_awaits_a_node_as_a_whole_ends_when_that_is_too_small, 0, 2);
    tcase_add_test(cases, an_update_that_would_make_the_whole_impossible_is_refused);
    tcase_add_test(cases, all_end_with_the_script_but_a_later_one_may_end_before);
    tcase_add_test(cases, the_loss_of_any_node_requeues_all);
    tcase_add_test(cases, a_dead_dependency_of_one_cancels_all);
    tcase_add_test(cases, no_component_comes_to_wait_for_another);
    tcase_add_test(cases, a_requeue_is_refused_if_any_component_would_wait_for_a_job_that_has_gone);
    tcase_add_test(cases, a_job_that_needs_a_closed_partition_only_as_a_whole_says_so_and_holds_nobody_back);
    tcase_add_test(cases, each_component_meets_reservations_with_its_own_time_limit);
    tcase_add_test(cases, components_with_a_choice_of_partitions_stay_within_the_limit_of_each);
    tcase_add_test(cases, a_choice_of_partitions_in_every_component_is_no_hard_problem);
    tcase_add_test(cases, a_packing_that_takes_too_long_is_refused_as_too_complex);
    tcase_add_test(cases, the_most_components_on_many_nodes_are_no_hard_problem);
}
