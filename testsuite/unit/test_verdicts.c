/* test_verdicts.c - what is refused, and in which words. */
#include "ctld/model/node.h"
#include "ctld/model/shape.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

static const char lab[] = "DefMemPerCPU=100\n"
                          "NodeName=n[1-2] CPUs=4 RealMemory=4000 Features=intel\n"
                          "NodeName=n3 CPUs=8 RealMemory=16000 Features=amd,bigmem\n"
                          "NodeName=g1 CPUs=8 RealMemory=8000 Features=gpu\n"
                          "PartitionName=main Nodes=n[1-3] Default=YES\n"
                          "PartitionName=short Nodes=n[1-2] MaxTime=10 MaxNodes=1 DefMemPerCPU=2000\n"
                          "PartitionName=empty\n"
                          "PartitionName=closed Nodes=g1 State=DRAIN";

static const struct {
    const char *options;
    enum error_code code;
    const char *text;
} refusals[] = {
    { "mem=99999g", ERR_HARDWARE,
      "--mem=99999g needs 97.66T on one node; the largest in partition main has 16000M (n3, as configured)\nit would "
      "fit with --mem=16000M" },
    { "mem=5g C=intel", ERR_HARDWARE,
      "--mem=5g needs 5G on one node; the largest that it could use in partition main has 4000M (n1, as configured), "
      "given --constraint=intel\n"
      "it would fit with --mem=4000M\n"
      "or with --constraint=\n"
      "(an empty value clears what was asked for)" },
    { "mem=5g w=n2", ERR_HARDWARE,
      "--mem=5g needs 5G on one node; n2 has 4000M (as configured), given --nodelist=n2\n"
      "it would fit with --mem=4000M\n"
      "or with --nodelist=\n"
      "(an empty value clears what was asked for)" },
    { "cpu-mem=9g c=2", ERR_HARDWARE,
      "--mem-per-cpu=9g with --cpus-per-task=2 needs 18G on one node; the largest in partition main has 16000M (n3, as "
      "configured)\n"
      "it would fit with --mem-per-cpu=8000M\n"
      "or with --cpus-per-task=1" },
    { "p=short c=3", ERR_HARDWARE,
      "the default DefMemPerCPU=2000 with --cpus-per-task=3 needs 6000M on one node; the largest in partition short "
      "has 4000M (n1, as configured)\n"
      "it would fit with --cpus-per-task=2\n"
      "or with --mem-per-cpu=1333M\n"
      "or with --partition=main" },
    { "c=9", ERR_HARDWARE,
      "--cpus-per-task=9 needs 9 CPUs on one node; the largest in partition main has 8 (n3, as configured)\nit would "
      "fit with --cpus-per-task=8" },
    { "N=1 n=9", ERR_HARDWARE,
      "--nodes=1 --ntasks=9 needs 9 CPUs on one node; the largest in partition main has 8 (n3, as configured)\n"
      "it would fit with --nodes=2\n"
      "or with --ntasks=8" },
    { "N=4", ERR_HARDWARE,
      "--nodes=4 is too many; partition main has 3 nodes (n[1-3], as configured)\n"
      "it would fit with --nodes=3" },
    { "N=2 mem=5g", ERR_HARDWARE,
      "--nodes=2 is too many; partition main has 1 node that will do (as configured), given --mem=5g\n"
      "it would fit with --mem=4000M\n"
      "or with --nodes=1" },
    { "n=17", ERR_HARDWARE,
      "--ntasks=17 is too many; partition main holds 16 tasks on 3 nodes (as configured)\n"
      "it would fit with --ntasks=16" },
    { "n=13 N=2", ERR_HARDWARE,
      "--ntasks=13 is too many; partition main holds 12 tasks on 2 nodes (as configured), given --nodes=2\n"
      "it would fit with --nodes=3\n"
      "or with --ntasks=12" },
    { "n=7 c=2 x=n1", ERR_HARDWARE,
      "--ntasks=7 is too many; partition main holds 6 tasks on 2 nodes (as configured), given --cpus-per-task=2 "
      "--exclude=n1\n"
      "it would fit with --ntasks=6\n"
      "or with --cpus-per-task=1\n"
      "or with --exclude=\n"
      "(an empty value clears what was asked for)" },
    { "C=sparc", ERR_FEATURE,
      "--constraint=sparc cannot be met: no node has the feature sparc; the nearest name is amd\n"
      "it would fit with --constraint=\n"
      "(an empty value clears what was asked for)" },
    { "C=intel&amd", ERR_HARDWARE,
      "--constraint asks for intel and amd; partition main has each, but never on the same node\n"
      "it would fit with --constraint=intel\n"
      "or with --constraint=amd" },
    { "C=amd w=n1", ERR_HARDWARE,
      "--constraint=amd is not met by n1, which has intel, given --nodelist=n1\n"
      "it would fit with --nodelist=\n"
      "or with --constraint=\n"
      "(an empty value clears what was asked for)" },
    { "x=n[1-3]", ERR_HARDWARE,
      "--exclude=n[1-3] leaves no node in partition main\n"
      "it would fit with --exclude='n[1-2]'\n"
      "or with --exclude='n[2-3]'" },
    { "x=n3 C=amd", ERR_HARDWARE,
      "--exclude=n3 leaves no suitable node in partition main, given --constraint=amd\n"
      "it would fit with --exclude=\n"
      "or with --constraint=\n"
      "(an empty value clears what was asked for)" },
    { "w=g1", ERR_HARDWARE,
      "--nodelist names g1, which is not in partition main\n"
      "it would fit with --nodelist=\n"
      "(an empty value clears what was asked for)" },
    { "w=n9", ERR_NO_NODE,
      "--nodelist names n9, and there is no such node; the nearest name is n1\n"
      "it would fit with --nodelist=\n"
      "(an empty value clears what was asked for)" },
    { "x=ALL", ERR_NO_NODE,
      "--exclude: no node is named ALL\n"
      "it would fit with --exclude=\n"
      "(an empty value clears what was asked for)" },
    { "x=n9", ERR_NO_NODE,
      "--exclude: no node is named n9\n"
      "it would fit with --exclude=\n"
      "(an empty value clears what was asked for)" },
    { "w=n1 x=n1", ERR_NO_NODE,
      "n1 is in both --nodelist and --exclude\n"
      "it would fit with --exclude=\n"
      "or with --nodelist=\n"
      "(an empty value clears what was asked for)" },
    { "w=n1,n2 N=1", ERR_NODE_COUNT,
      "--nodelist names 2 nodes, and --nodes allows 1\n"
      "it would fit with --nodelist=n1\n"
      "or with --nodelist=n2\n"
      "or with --nodes=2" },
    { "p=short t=11", ERR_TIME_LIMIT,
      "--time=00:11:00 is over the limit of partition short, MaxTime=00:10:00\n"
      "it would fit with --time=00:10:00\n"
      "or with --partition=main" },
    { "p=short n=3", ERR_NODE_COUNT,
      "--ntasks=3 needs 2 nodes of the sizes known, which is over the limit of partition short, MaxNodes=1, given the "
      "default DefMemPerCPU=2000\n"
      "it would fit with --ntasks=2\n"
      "or with --mem-per-cpu=1333M\n"
      "or with --partition=main" },
    { "p=empty", ERR_HARDWARE,
      "partition empty has no nodes\n"
      "it would fit with --partition=main\n"
      "or with --partition=short" },
    { "p=closed", ERR_PARTITION_CLOSED,
      "partition closed takes no new jobs: its state is DRAIN\n"
      "it would fit with --partition=main\n"
      "or with --partition=short" },
    { "p=mian", ERR_NO_PARTITION,
      "no partition is named mian; there are: main, short, empty, closed\n"
      "it would fit with --partition=main\n"
      "or with --partition=short" },
    { "d=afterok:5", ERR_DEPENDENCY, "--dependency names job 5, which never existed" },
};

START_TEST(a_refusal_gives_the_numbers_and_makes_no_job)
{
    start(lab);
    ck_assert_uint_eq(submit(refusals[_i].options), 0);
    ck_assert_str_eq(world.err.text, refusals[_i].text);
    ck_assert_int_eq(world.err.code, refusals[_i].code);
    ck_assert_ptr_null(world.cluster->shapes);
    ck_assert_uint_eq(submit(""), 1);
}
END_TEST

START_TEST(no_product_of_large_numbers_wraps_into_a_small_one)
{
    start(lab);
    ck_assert_uint_eq(submit("cpu-mem=4611686018427387904 c=4"), 0);
    assert_contains(world.err.text, "needs 4294967296P on one node");
    ck_assert_uint_eq(submit("mem=4294967297"), 0);
    ck_assert_uint_eq(submit("n=65536 c=65536"), 0);
    ck_assert_uint_eq(submit("N=65536 each=65536"), 0);
}
END_TEST

START_TEST(nodes_that_are_out_of_service_still_count)
{
    start(lab);
    enlist("n3", 8, 16000);
    update_node("n3", NODE_ACTION__DRAIN);
    uint32_t id = submit("mem=16000");
    ck_assert_str_eq(state_of(id), "PENDING ReqNodeNotAvail");
    ck_assert_str_eq(why(id), "it needs nodes that are out of service\nn3 is drained (since 08:00:00): by the test");
}
END_TEST

START_TEST(only_an_unknown_node_that_the_job_could_use_keeps_it_open)
{
    start("FastSchedule=0\nNodeName=known,elsewhere CPUs=1 RealMemory=1000 Features=a\nNodeName=unlike CPUs=1 "
          "RealMemory=1000\n"
          "PartitionName=p Nodes=known,unlike Default=YES\nPartitionName=q Nodes=elsewhere");
    enlist("known", 1, 1000);
    ck_assert_uint_eq(submit("mem=2000 C=a"), 0);
    ck_assert_uint_eq(submit("mem=2000 x=unlike"), 0);
    ck_assert_uint_eq(submit("mem=2000 w=known"), 0);
    ck_assert_uint_eq(submit("mem=2000 N=2"), 0);
    ck_assert_str_eq(state_of(submit("mem=2000")), "PENDING Resources");
    assert_contains(world.warnings.data, "the job waits for unlike to report");
}
END_TEST

START_TEST(equal_requests_share_a_shape_and_equal_nodes_a_class)
{
    start("NodeName=n[1-500] CPUs=4 RealMemory=4000\nNodeName=big[1-500] CPUs=8 RealMemory=4000\nPartitionName=p "
          "Nodes=ALL Default=YES");
    for (int i = 0; i < 100; i++)
        submit(i % 2 ? "mem=1g" : "mem=1g c=2");
    ck_assert_uint_eq(world.cluster->class_count, 2);
    ck_assert_uint_eq(HASH_COUNT(world.cluster->shapes), 2);
}
END_TEST

START_TEST(a_line_that_leaves_out_its_cpus_is_still_explained_by_its_memory)
{
    const char *numbers =
        "--mem=99999g needs 97.66T on one node; the largest in partition p has 15947M (n1, as configured)";
    start("FastSchedule=0\nNodeName=n1 RealMemory=15947\nPartitionName=p Nodes=n1 Default=YES");
    submit("mem=99999g");
    assert_contains(world.warnings.data, numbers);
    submit("mem=100");
    assert_contains(world.warnings.data,
                    "needs 1 CPU on one node; no node that it could use in partition p has reported");
    pass_time(HOUR);
    ck_assert_uint_eq(submit("mem=99999g"), 0);
    assert_contains(world.err.text, numbers);
}
END_TEST

void verdict_cases(TCase *cases)
{
    add_table_test(cases, a_refusal_gives_the_numbers_and_makes_no_job, refusals);
    tcase_add_test(cases, no_product_of_large_numbers_wraps_into_a_small_one);
    tcase_add_test(cases, nodes_that_are_out_of_service_still_count);
    tcase_add_test(cases, only_an_unknown_node_that_the_job_could_use_keeps_it_open);
    tcase_add_test(cases, equal_requests_share_a_shape_and_equal_nodes_a_class);
    tcase_add_test(cases, a_line_that_leaves_out_its_cpus_is_still_explained_by_its_memory);
}
