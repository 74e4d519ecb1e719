/* test_gres.c - GPUs, other counted resources and licences: their verdicts, and who gets which. */
#include "ctld/model/node.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

static const char lab[] =
    "GresTypes=gpu\nLicenses=solver:2,viewer\nDefMemPerCPU=100\nSlurmdTimeout=0\nNodeName=c1 CPUs=8 "
    "RealMemory=64000\nNodeName=g[1-2] CPUs=8 RealMemory=8000 Gres=gpu:t4:2,scratch:10G,link:no_consume:1\nNodeName=g3 "
    "CPUs=16 RealMemory=16000 Gres=gpu:a100:3,gpu:t4:1\nPartitionName=cpu Nodes=c1\nPartitionName=gpu Nodes=g[1-3] "
    "Default=YES\nPartitionName=ample Nodes=g1 DefCpuPerGPU=3 DefMemPerGPU=3000";

static void enlist_all(void)
{
    enlist_gpus("c1", 8, 64000, NULL);
    enlist_gpus("g1", 8, 8000, "gpu:tesla_t4:2");
    enlist_gpus("g2", 8, 8000, "gpu:2");
    enlist_gpus("g3", 16, 16000, "gpu:t4:1,gpu:nvidia_a100-pcie:3");
}

/* "g1 2 tasks 2 CPUs 200M gpu:t4:2 0,1; ..." */
static const char *holdings(uint32_t id)
{
    AUTO_TEXT struct text text = { 0 };
    const struct allocation *allocation = job(id)->allocation;
    for (size_t i = 0; allocation && i < allocation->share_count; i++) {
        const struct share *share = &allocation->shares[i];
        AUTO_FREE char *gres = share->stock ? gres_format_list(share->stock->list) : NULL;
        text_printf(&text, "%s%s n=%u c=%lu m=%lu %s", i ? "; " : "", share->node->name, share->tasks, share->size.cpus,
                    share->size.memory_mib, gres ? gres : "-");
        for (size_t gpu = 0; share->stock && gpu < share->stock->gpu_count; gpu++)
            text_printf(&text, "%c%u", gpu ? ',' : ' ', share->stock->gpus[gpu].id);
    }
    return arena_strdup(&world.arena, allocation ? text.data : state_of(id));
}

static const char *const placements[][2] = {
    { "", "g1 n=1 c=1 m=100 -" },
    { "gres=gpu", "g1 n=1 c=1 m=100 gpu:t4:1 0" },
    { "gres=gpu:0", "g1 n=1 c=1 m=100 -" },
    { "gres=gpu:A100:2", "g3 n=1 c=1 m=100 gpu:a100:2 1,2" },
    { "gres=gpu:t4:1,gpu:a100:1", "g3 n=1 c=1 m=100 gpu:t4:1,gpu:a100:1 0,1" },
    { "gres=scratch:4G,gpu:1", "g1 n=1 c=1 m=100 scratch:4G,gpu:t4:1 0" },
    { "gpus_per_node=2 N=2", "g1 n=1 c=1 m=100 gpu:t4:2 0,1; g2 n=1 c=1 m=100 gpu:t4:2 0,1" },
    { "gpus_per_node=2 gres=gpu:t4:2", "g1 n=1 c=1 m=100 gpu:t4:2 0,1" },
    { "gpus=t4:5", "g1 n=1 c=1 m=100 gpu:t4:2 0,1; g2 n=1 c=1 m=100 gpu:t4:2 0,1; g3 n=1 c=1 m=100 gpu:t4:1 0" },
    { "gpus=a100:3", "g3 n=1 c=1 m=100 gpu:a100:3 1,2,3" },
    { "gpus=t4:4 gpus_per_node=2", "g1 n=1 c=1 m=100 gpu:t4:2 0,1; g2 n=1 c=1 m=100 gpu:t4:2 0,1" },
    { "gpus=t4:3 n=20", "g1 n=8 c=8 m=800 gpu:t4:2 0,1; g3 n=12 c=12 m=1200 gpu:t4:1 0" },
    { "gpus_per_task=t4:1 n=3", "g1 n=2 c=2 m=200 gpu:t4:2 0,1; g2 n=1 c=1 m=100 gpu:t4:1 0" },
    { "gpus_per_task=a100:1 gpus=3", "g3 n=3 c=3 m=300 gpu:a100:3 1,2,3" },
    { "gpus_per_task=a100:1,t4:1", "g3 n=1 c=1 m=100 gpu:a100:1,gpu:t4:1 1,0" },
    { "gpus=2 cpus_per_gpu=3 gpu-mem=1000", "g1 n=1 c=6 m=2000 gpu:t4:2 0,1" },
    { "gres=gpu:t4:1 cpus_per_gpu=9", "g3 n=1 c=9 m=900 gpu:t4:1 0" },
    { "p=ample gres=gpu:2", "g1 n=1 c=6 m=6000 gpu:t4:2 0,1" },
    { "p=ample gres=gpu:2 c=1 mem=5", "g1 n=1 c=1 m=5 gpu:t4:2 0,1" },
    { "p=ample", "g1 n=1 c=1 m=100 -" },
    { "exclusive mem=1", "g1 n=1 c=8 m=1 gpu:t4:2,scratch:10G,link:1 0,1" },
};

START_TEST(a_job_holds_what_its_options_mean_and_still_does_after_a_restart)
{
    start(lab);
    enlist_all();
    uint32_t id = submit(placements[_i][0]);
    ck_assert_str_eq(holdings(id), placements[_i][1]);
    restart(0, NULL);
    ck_assert_str_eq(holdings(id), placements[_i][1]);
}
END_TEST

static const struct {
    const char *options;
    enum error_code code;
    const char *text;
} refusals[] = {
    { "gres=gpu:5", ERR_HARDWARE,
      "--gres=gpu:5 needs 5 GPUs on one node; the largest in partition gpu has 4 (g3, as configured)\nit would fit "
      "with --gres=gpu:4" },
    { "gpus_per_node=t4:3 N=2", ERR_HARDWARE,
      "--gpus-per-node=t4:3 needs 3 t4 GPUs on one node; the largest in partition gpu has 2 (g2, as configured)\n"
      "it would fit with --gpus-per-node=t4:2\n"
      "or with --gpus-per-node=2" },
    { "gres=gpu:h100:1", ERR_HARDWARE,
      "--gres=gpu:h100:1 needs 1 h100 GPU on one node; no node in partition gpu has any\n"
      "partition gpu has gpu:a100, gpu:t4; partition ample has gpu:t4\n"
      "it would fit with --gres=gpu:a100:1\n"
      "or with --gres=gpu:1" },
    { "gres=gpu:1 w=c1 p=cpu", ERR_HARDWARE,
      "--gres=gpu:1 needs 1 GPU on one node; no node in partition cpu has any\n"
      "partition gpu has gpu:a100, gpu:t4; partition ample has gpu:t4\n"
      "it would fit with --gres=\n"
      "(an empty value clears what was asked for)" },
    { "gres=fpga:1", ERR_GRES,
      "--gres=fpga:1 needs 1 fpga on one node; the cluster has no resource named fpga\n"
      "partition gpu has gpu:a100, gpu:t4, link, scratch; partition ample has gpu:t4, link, scratch\n"
      "it would fit with --gres=\n"
      "(an empty value clears what was asked for)" },
    { "gres=gpu:1,scratch:11G", ERR_HARDWARE,
      "--gres=gpu:1,scratch:11G needs 11G scratch on one node; the largest in partition gpu has 10G (g2, as "
      "configured)\nit would fit with --gres=gpu:1,scratch:10G" },
    { "gpus=9", ERR_HARDWARE,
      "--gpus=9 is too many; partition gpu holds 8 GPUs on 3 nodes (as configured)\n"
      "it would fit with --gpus=8" },
    { "gpus=7 N=2", ERR_HARDWARE,
      "--gpus=7 is too many; partition gpu holds 6 GPUs on 2 nodes (as configured), which is as many as --nodes "
      "allows\n"
      "it would fit with --gpus=6\n"
      "or with --nodes=3" },
    { "gpus=t4:4 n=20 N=2", ERR_HARDWARE,
      "partition gpu has no set of at most 2 nodes that holds 20 tasks and all else at once (as configured), given "
      "--gpus=t4:4 --nodes=2 --ntasks=20\n"
      "it would fit with --nodes=3\n"
      "or with --ntasks=16\n"
      "or with --gpus=t4:3" },
    { "gpus_per_task=1 n=9", ERR_HARDWARE,
      "--ntasks=9 is too many; partition gpu holds 8 tasks on 3 nodes (as configured), given --gpus-per-task=1\n"
      "it would fit with --ntasks=8\n"
      "or with --gpus-per-task=" },
    { "gres=gpu:2 N=3 gpu-mem=5g", ERR_HARDWARE,
      "--nodes=3 is too many; partition gpu has 1 node that will do (as configured), given --gres=gpu:2 "
      "--mem-per-gpu=5g\n"
      "it would fit with --mem-per-gpu=4000M\n"
      "or with --nodes=1" },
    { "gres=gpu:2 gpu-mem=9g", ERR_HARDWARE,
      "--mem-per-gpu=9g with 2 GPUs needs 18G on one node; the largest in partition gpu has 16000M (g3, as "
      "configured), given --gres=gpu:2\n"
      "it would fit with --mem-per-gpu=8000M" },
    { "gres=gpu:2 cpus_per_gpu=9", ERR_HARDWARE,
      "--gres=gpu:2 --cpus-per-gpu=9 needs 18 CPUs on one node; the largest in partition gpu has 16 (g3, as "
      "configured)\nit would fit with --cpus-per-gpu=8" },
    { "gpus=1 N=2", ERR_GRES, "--gpus=1 is too few for 2 nodes" },
    { "gpus=3 gres=gpu:2", ERR_GRES, "--gres=gpu:2 --gpus=3: 3 GPUs cannot be dealt out 2 at a time" },
    { "gpus=4 gpus_per_task=2 n=3", ERR_GRES, "--gpus-per-task=2 --gpus=4 means --ntasks=2, not 3" },
    { "gres=gpu:1,gpu:t4:1", ERR_GRES, "--gres=gpu:1,gpu:t4:1: gpu is named both with a type and without one" },
    { "gres=gpu:2 gpus_per_task=a100:1,t4:1", ERR_GRES,
      "--gpus-per-task=a100:1,t4:1: gpu is named both with a type and without one" },
    { "gres=gpu:t4:2 gpus_per_task=1,t4:1", ERR_GRES,
      "--gpus-per-task=1,t4:1: gpu is named both with a type and without one" },
    { "gpus=1 gpus_per_task=1 N=1 each=2", ERR_GRES,
      "--gpus-per-task=1 --gpus=1 means --ntasks=1, too few for --nodes=1 with --ntasks-per-node=2" },
    { "gpus=a100:1,t4:1", ERR_GRES, "--gpus goes with one type of GPU" },
    { "gpu-mem=1g", ERR_GRES, "--mem-per-gpu is given, and the job asks for no GPU" },
    { "gpus=1 cpus_per_gpu=2 c=2", ERR_GRES, "--cpus-per-gpu and --cpus-per-task exclude each other" },
    { "L=solver:2,solver", ERR_LICENSE, "--licenses=solver:2,solver needs 3 of solver; the cluster has 2" },
    { "L=solvre", ERR_LICENSE,
      "--licenses=solvre names solvre, and there is no such licence; the cluster has solver:2,viewer" },
};

START_TEST(each_way_to_be_impossible_is_refused_with_its_numbers)
{
    start(lab);
    enlist_all();
    ck_assert_uint_eq(submit(refusals[_i].options), 0);
    ck_assert_msg(starts_with(world.err.text, refusals[_i].text), "%s", world.err.text);
    ck_assert_int_eq(world.err.code, refusals[_i].code);
}
END_TEST

START_TEST(no_gpu_is_given_twice_and_one_that_comes_free_is_given_again)
{
    start(lab);
    enlist_all();
    uint32_t first = submit("w=g1 gres=gpu"), second = submit("w=g1 gres=gpu"), third = submit("w=g1 gres=gpu");
    restart(0, NULL);
    enlist_all();
    ck_assert_str_eq(holdings(second), "g1 n=1 c=1 m=100 gpu:t4:1 1");
    ck_assert_str_eq(why(third), "it is next in line, and jobs 1 and 2 hold the GPUs that it needs");
    finish(first);
    ck_assert_str_eq(holdings(third), "g1 n=1 c=1 m=100 gpu:t4:1 0");
}
END_TEST

START_TEST(a_counted_resource_is_used_up_unless_it_is_no_consume)
{
    start(lab);
    enlist_all();
    submit("w=g1 gres=link,scratch:6G");
    ck_assert_str_eq(state_of(submit("w=g1 gres=link,scratch:4G")), "RUNNING None");
    ck_assert_str_eq(state_of(submit("w=g1 gres=scratch")), "PENDING Resources");
}
END_TEST

/* FastSchedule, the line, the report; then what is scheduled, whether it takes jobs, and its Reason. */
static const struct {
    int rule;
    const char *line, *report, *scheduled;
    bool in_service;
    const char *reason;
} sizes[] = {
    { 0, "gpu:2", "gpu:t4:4", "gpu:t4:4", true },
    { 0, "gpu:t4:2", "gpu:tesla_t4:1", "gpu:t4:1", true, "Low Gres (reported gpu:tesla_t4:1, configured gpu:t4:2)" },
    { 1, "gpu:t4:2", "gpu:tesla_t4:4", "gpu:t4:2", true },
    { 1, "gpu:2", "gpu:1", "gpu:1", false, "Low Gres (reported gpu:1, configured gpu:2)" },
    { 1, "gpu:2,scratch:5", NULL, "scratch:5", false, "Low Gres (reported none, configured gpu:2,scratch:5)" },
    { 1, "gpu:a10:1", "gpu:nvidia_a100:1", NULL, false, "Low Gres (reported gpu:nvidia_a100:1, configured gpu:a10:1)" },
    { 1, "scratch:5", "gpu:t4:2,scratch:9", "scratch:5,gpu:t4:2", true },
    { 1, "gpu:a100:1", "gpu:t4:1,gpu:1", "gpu:a100:1", true },
    { 2, "gpu:2", "gpu:t4:1", "gpu:2", true },
    { 2, "", "gpu:t4:1", NULL, true },
};

START_TEST(gpus_follow_fast_schedule_also_from_the_stored_report)
{
    AUTO_FREE char *lines =
        xasprintf("FastSchedule=%d\nNodeName=g1 CPUs=1 RealMemory=1 Gres=%s", sizes[_i].rule, sizes[_i].line);
    start(lines);
    enlist_gpus("g1", 1, 1, sizes[_i].report);
    ck_assert_int_eq(node("g1")->in_service, sizes[_i].in_service);
    restart(0, NULL);
    ck_assert_pstr_eq(arena_take(&world.arena, gres_format_list(node("g1")->equipment.stock.list)),
                      sizes[_i].scheduled);
    ck_assert_pstr_eq(arena_take(&world.arena, node_reason(world.cluster, node("g1"))), sizes[_i].reason);
}
END_TEST

START_TEST(a_type_on_the_line_is_tied_to_the_right_gpu_under_every_fast_schedule)
{
    start(arena_take(&world.arena, xasprintf("FastSchedule=%d\nDefMemPerCPU=1\nNodeName=g1 "
                                             "Gres=gpu:a100:2,gpu:t4:2\nPartitionName=p Nodes=g1 Default=YES",
                                             _i)));
    enlist_gpus("g1", 4, 4000, "gpu:t4:2,gpu:2");
    uint32_t id = submit("n=2 gpus_per_task=a100:1,t4:1");
    restart(0, NULL);
    ck_assert_str_eq(holdings(id), "g1 n=2 c=2 m=2 gpu:a100:2,gpu:t4:2 2,0,3,1");
}
END_TEST

static void enlist_numbered(const char *gres, size_t count, uint32_t *ids)
{
    Enlist *message = enlistment("g1", 4, 4000);
    Hardware *hardware = message->report->hardware;
    hardware->gres = (char *)gres;
    hardware->gpus = ids;
    hardware->gpu_numbers = (uint32_t[]){ 0, 1, 2 };
    hardware->n_gpus = hardware->n_gpu_numbers = count;
    enlist_with(message);
}

START_TEST(a_gpu_stays_with_its_job_when_the_loss_of_another_changes_its_number)
{
    start("DefMemPerCPU=1\nNodeName=g1\nPartitionName=p Nodes=g1 Default=YES");
    enlist_numbered("gpu:3", 3, (uint32_t[]){ 0, 1, 2 });
    submit("gres=gpu");
    submit("gres=gpu");
    finish(1);
    enlist_numbered("gpu:2", 2, (uint32_t[]){ 1, 2 });
    uint32_t id = job(submit("gres=gpu"))->allocation->shares->stock->gpus->id;
    ck_assert(id == 2 && node_gpu_number(node("g1"), id) == 1);
    ck_assert_uint_gt(node_gpu_number(node("g1"), 0), 2);
    ck_assert_str_eq(state_of(submit("gres=gpu")), "PENDING Resources");
}
END_TEST

static const char silent_line[] =
    "GresTypes=gpu\nInfeasibleTimeout=60\nNodeName=g1 CPUs=4 RealMemory=4000\nPartitionName=p Nodes=g1 Default=YES";

START_TEST(gpus_that_a_line_leaves_out_are_unknown_until_the_node_reports)
{
    start(silent_line);
    uint32_t few = submit("gres=gpu:2 mem=1"), many = submit("gres=gpu:3");
    assert_contains(world.warnings.data, "the job waits for g1 to report");
    ck_assert_uint_eq(submit("gres=fpga"), 0);
    enlist_gpus("g1", 4, 4000, "gpu:2");
    ck_assert_str_eq(state_of(few), "RUNNING None");
    ck_assert_str_eq(state_of(many), "FAILED BadConstraints");
    assert_contains(why(many), "the largest in partition p has 2 (g1, reported 08:00:00)");
}
END_TEST

START_TEST(a_gpu_of_unknown_type_is_not_awaited_as_two_types)
{
    start("NodeName=g1 CPUs=4 RealMemory=100 Gres=gpu:3\nPartitionName=p Nodes=g1 Default=YES");
    ck_assert_str_eq(state_of(submit("gres=gpu:a100:1,gpu:t4:2")), "PENDING Resources");
    ck_assert_uint_eq(submit("gres=gpu:a100:2,gpu:t4:2"), 0);
}
END_TEST

START_TEST(a_job_whose_gpus_have_gone_waits_for_their_return_and_not_for_ever)
{
    start(silent_line);
    enlist_gpus("g1", 4, 4000, "gpu:2");
    update_node("g1", NODE_ACTION__DRAIN);
    uint32_t id = submit("gres=gpu:2");
    enlist_gpus("g1", 4, 4000, "gpu:1");
    ck_assert_str_eq(state_of(id), "PENDING BadConstraints");
    enlist_gpus("g1", 4, 4000, "gpu:2");
    ck_assert_str_eq(state_of(id), "PENDING ReqNodeNotAvail");
    enlist_gpus("g1", 4, 4000, NULL);
    pass_time(MINUTE);
    ck_assert_str_eq(state_of(id), "FAILED BadConstraints");
}
END_TEST

START_TEST(an_agent_of_the_first_release_is_not_drained_for_saying_nothing_of_gpus)
{
    start(lab);
    enlist("g1", 8, 8000);
    ck_assert_str_eq(holdings(submit("gres=gpu:2")), "g1 n=1 c=1 m=100 gpu:t4:2 0,1");
}
END_TEST

START_TEST(licences_are_counted_across_a_restart_and_small_jobs_cannot_starve_a_large_one)
{
    start(lab);
    enlist_all();
    uint32_t first = submit("L=solver"), large = submit("L=solver:2"), small = submit("L=solver");
    ck_assert_str_eq(state_of(submit("L=viewer")), "RUNNING None");
    restart(0, NULL);
    enlist_all();
    ck_assert_str_eq(state_of(large), "PENDING Licenses");
    ck_assert_str_eq(why(small),
                     "it needs 1 of licence solver; the cluster has 2, with 1 in use\nthe free ones are kept for "
                     "job 2, which is ahead of it");
    finish(first);
    ck_assert_str_eq(state_of(large), "RUNNING None");
    ck_assert_str_eq(state_of(small), "PENDING Licenses");
}
END_TEST

START_TEST(licences_follow_a_reconfigure)
{
    const char *rest = "\nDefMemPerCPU=1\nNodeName=n1\nPartitionName=p Nodes=n1 Default=YES";
    start(arena_take(&world.arena, xasprintf("Licenses=a:2%s", rest)));
    enlist("n1", 8, 100);
    submit("L=a:2");
    uint32_t id = submit("L=a");
    reconfigure(rest);
    ck_assert_str_eq(state_of(id), "PENDING BadConstraints");
    reconfigure(arena_take(&world.arena, xasprintf("Licenses=b,a:2%s", rest)));
    ck_assert_str_eq(state_of(id), "PENDING Licenses");
    reconfigure(arena_take(&world.arena, xasprintf("Licenses=a:3%s", rest)));
    ck_assert_str_eq(state_of(id), "RUNNING None");
}
END_TEST

void gres_cases(TCase *cases)
{
    add_table_test(cases, a_job_holds_what_its_options_mean_and_still_does_after_a_restart, placements);
    add_table_test(cases, each_way_to_be_impossible_is_refused_with_its_numbers, refusals);
    tcase_add_test(cases, no_gpu_is_given_twice_and_one_that_comes_free_is_given_again);
    tcase_add_test(cases, a_counted_resource_is_used_up_unless_it_is_no_consume);
    add_table_test(cases, gpus_follow_fast_schedule_also_from_the_stored_report, sizes);
    tcase_add_loop_test(cases, a_type_on_the_line_is_tied_to_the_right_gpu_under_every_fast_schedule, 0, 3);
    tcase_add_test(cases, a_gpu_stays_with_its_job_when_the_loss_of_another_changes_its_number);
    tcase_add_test(cases, gpus_that_a_line_leaves_out_are_unknown_until_the_node_reports);
    tcase_add_test(cases, a_gpu_of_unknown_type_is_not_awaited_as_two_types);
    tcase_add_test(cases, a_job_whose_gpus_have_gone_waits_for_their_return_and_not_for_ever);
    tcase_add_test(cases, an_agent_of_the_first_release_is_not_drained_for_saying_nothing_of_gpus);
    tcase_add_test(cases, licences_are_counted_across_a_restart_and_small_jobs_cannot_starve_a_large_one);
    tcase_add_test(cases, licences_follow_a_reconfigure);
}
