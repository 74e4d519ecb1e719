/* test_limits.c - cores, reserved parts of a node, temporary disk, and the limits on memory. */
#include "ctld/model/allocation.h"
#include "ctld/model/node.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#include <inttypes.h>

/* Twelve CPUs, of which the last core and 500M are reserved. The figures are those that Slurm 22.05 gives. */
#define NODE                                                                                                           \
    "NodeName=n1 Sockets=2 CoresPerSocket=3 ThreadsPerCore=2 RealMemory=4000 CoreSpecCount=1 MemSpecLimit=500 "        \
    "TmpDisk=100"
#define CORES "SelectTypeParameters=CR_Core_Memory"
#define WHOLE_CORES CORES ",CR_ONE_TASK_PER_CORE"

static void start_with(const char *cluster, const char *partition)
{
    AUTO_FREE char *lines =
        xasprintf("DefMemPerCPU=100\n%s\n" NODE "\nPartitionName=p Nodes=n1 Default=YES %s", cluster, partition);
    start(lines);
    enlist("n1", 12, 4000);
}

/* "4 400", or the first line of the refusal. */
static const char *outcome_of(const char *options)
{
    uint32_t id = submit(options);
    if (!id)
        return world.err.text;
    if (!job(id)->allocation)
        return state_of(id);
    struct size size = allocation_total(job(id)->allocation).size;
    return arena_take(&world.arena, xasprintf("%" PRIu64 " %" PRIu64, size.cpus, size.memory_mib));
}

static const struct {
    const char *cluster, *partition, *options, *outcome;
} grants[] = {
    { "", "", "n=3", "3 300" },
    { "", "", "n=10", "10 1000" },
    { "", "", "mem=0", "1 3500" },
    { "", "", "exclusive", "10 1000" },
    { "", "", "min_node_cpus=5", "5 500" },
    { "", "", "n=2 min_cpus=5", "6 600" },
    { "", "", "n=2 threads_per_core=1", "4 400" },
    { "", "", "tmp_mib=100", "1 100" },
    { "", "OverSubscribe=EXCLUSIVE", "mem=7", "10 7" },
    { "SelectType=select/linear", "", "mem=7", "10 7" },
    { "SelectTypeParameters=CR_Core", "", "n=3", "4 0" },
    { "SelectTypeParameters=CR_Core", "SelectTypeParameters=CR_Core_Memory", "n=3", "4 400" },
    { CORES, "", "n=3", "4 400" },
    { CORES, "", "n=2 c=3", "6 600" },
    { CORES, "", "min_node_cpus=5", "6 600" },
    { CORES, "SelectTypeParameters=CR_Socket_Memory", "", "6 600" },
    { "", "SelectTypeParameters=CR_Socket", "", "1 100" },
    { "SelectTypeParameters=CR_Socket_Memory", "", "n=7", "10 1000" },
    { WHOLE_CORES, "", "n=3", "6 600" },
    { WHOLE_CORES, "", "n=2 c=3", "8 800" },
    { CORES, "MaxMemPerCPU=200", "mem=1000", "6 1000" },
    { CORES, "MaxMemPerCPU=200", "cpu-mem=500", "4 668" },
    { "MaxMemPerCPU=50", "", "", "1 50" },
    { "MaxMemPerCPU=50", "MaxMemPerNode=1000", "mem=1000", "1 1000" },
    { "DefMemPerCPU=0 MaxMemPerCPU=300", "", "n=2", "2 600" },
    { "DefMemPerCPU=0 MaxMemPerNode=300", "", "", "1 300" },
    { "DefMemPerCPU=0 MaxMemPerNode=9000", "", "", "1 3500" },
    { "MaxMemPerCPU=500", "", "mem=0", "7 3500" },

    { "", "", "n=11",
      "--ntasks=11 is too many; partition p holds 10 tasks on 1 node (as configured, less CoreSpecCount)\n"
      "it would fit with --ntasks=10" },
    { "", "", "c=11",
      "--cpus-per-task=11 needs 11 CPUs on one node; the largest in partition p has 10 (n1, as configured, less 2 for "
      "CoreSpecCount)\nit would fit with --cpus-per-task=10" },
    { "", "", "mem=3501",
      "--mem=3501 needs 3501M on one node; the largest in partition p has 3500M (n1, as configured, less 500M for "
      "MemSpecLimit)\nit would fit with --mem=3500M" },
    { "", "", "tmp_mib=101",
      "--tmp=101M needs 101M of temporary disk on one node; the largest in partition p has 100M (n1, as configured)\n"
      "it would fit with --tmp=100M" },
    { CORES, "", "cpu-mem=2000",
      "--mem-per-cpu=2000, for the 2 CPUs of whole cores, needs 4000M on one node; the largest in partition p has "
      "3500M (n1, as configured, less 500M for MemSpecLimit)\nit would fit with --mem-per-cpu=1750M" },
    { WHOLE_CORES, "", "N=1 n=6",
      "--ntasks=6 is too many; partition p holds 5 tasks on 1 node (as configured, less CoreSpecCount) under "
      "CR_ONE_TASK_PER_CORE\n"
      "it would fit with --ntasks=5" },
    { "", "MaxMemPerCPU=200", "mem=3000",
      "--mem=3000 under MaxMemPerCPU=200 needs 15 CPUs on one node; the largest in partition p has 10 (n1, as "
      "configured, less 2 for CoreSpecCount)\nit would fit with --mem=2000M" },
    { "", "MaxMemPerNode=1000", "mem=1001",
      "--mem=1001 needs 1001M on one node, which is over the limit in partition p, MaxMemPerNode=1000\nit would fit "
      "with --mem=1000M" },
    { "", "MaxMemPerNode=1000", "mem=0",
      "--mem=0 needs 3500M on one node, which is over the limit in partition p, MaxMemPerNode=1000\n"
      "it would fit with --mem=1000M" },
    { "MaxMemPerNode=1000", "", "n=4 cpu-mem=300",
      "--ntasks=4 is too many; partition p holds 3 tasks on 1 node (as configured), given --mem-per-cpu=300 under "
      "MaxMemPerNode=1000\n"
      "it would fit with --mem-per-cpu=250M\n"
      "or with --ntasks=3" },
    { "EnforcePartLimits=NO", "MaxMemPerNode=1000", "mem=1001", "PENDING BadConstraints" },
};

START_TEST(a_job_gets_what_the_configuration_makes_of_its_request)
{
    start_with(grants[_i].cluster, grants[_i].partition);
    ck_assert_str_eq(outcome_of(grants[_i].options), grants[_i].outcome);
}
END_TEST

START_TEST(no_two_jobs_share_a_core)
{
    start_with(CORES, "");
    for (int i = 0; i < 5; i++)
        ck_assert_str_eq(outcome_of(""), "2 200");
    restart(0, NULL);
    enlist("n1", 12, 4000);
    ck_assert_str_eq(outcome_of(""), "PENDING Resources");
}
END_TEST

START_TEST(a_line_that_counts_cores_gives_each_out_as_one_cpu)
{
    start(CORES
          "\nNodeName=n1 CPUs=4 Sockets=1 CoresPerSocket=4 ThreadsPerCore=2\nPartitionName=p Nodes=n1 Default=YES");
    enlist("n1", 8, 100);
    ck_assert_str_eq(outcome_of("mem=1"), "1 1");
}
END_TEST

static void enlist_with_tmp(uint64_t tmp_mib)
{
    Enlist *message = enlistment("n1", 8, 100);
    Hardware *hardware = message->report->hardware;
    SET(hardware, tmp_mib, tmp_mib);
    hardware->sockets = 1;
    hardware->cores_per_socket = 4;
    hardware->threads_per_core = 2;
    enlist_with(message);
}

START_TEST(cores_and_temporary_disk_are_learned_where_the_line_is_silent)
{
    start(CORES "\nNodeName=n1 CpuSpecList=0-2\nPartitionName=p Nodes=n1 Default=YES");
    uint32_t small = submit("mem=1 tmp_mib=500"), large = submit("mem=1 tmp_mib=501");
    enlist_with_tmp(500);
    ck_assert_uint_eq(allocation_total(job(small)->allocation).size.cpus, 2);
    ck_assert_str_eq(state_of(large), "FAILED BadConstraints");
    restart(0, NULL);
    ck_assert_uint_eq(node("n1")->sizing.size.cpus, 4);
    ck_assert_uint_eq(submit("tmp_mib=501"), 0);
}
END_TEST

START_TEST(a_node_that_lacks_its_temporary_disk_is_drained)
{
    start("NodeName=n1 TmpDisk=1000\nPartitionName=p Nodes=n1 Default=YES");
    enlist_with_tmp(989);
    ck_assert_str_eq(arena_take(&world.arena, node_reason(world.cluster, node("n1"))),
                     "Low TmpDisk (reported 989M, configured 1000M)");
    ck_assert(!node("n1")->in_service);
    disconnect("n1");
    enlist_with_tmp(990);
    ck_assert(node("n1")->in_service);
}
END_TEST

START_TEST(a_job_that_gets_all_that_it_may_have_leaves_the_rest_to_others)
{
    start_with("DefMemPerCPU=0 MaxMemPerNode=1000", "");
    for (int i = 0; i < 3; i++)
        ck_assert_str_eq(outcome_of(""), "1 1000");
    ck_assert_str_eq(outcome_of("mem=500"), "1 500");
    ck_assert_str_eq(outcome_of(""), "PENDING Resources");
}
END_TEST

void limit_cases(TCase *cases)
{
    add_table_test(cases, a_job_gets_what_the_configuration_makes_of_its_request, grants);
    tcase_add_test(cases, no_two_jobs_share_a_core);
    tcase_add_test(cases, a_line_that_counts_cores_gives_each_out_as_one_cpu);
    tcase_add_test(cases, cores_and_temporary_disk_are_learned_where_the_line_is_silent);
    tcase_add_test(cases, a_node_that_lacks_its_temporary_disk_is_drained);
    tcase_add_test(cases, a_job_that_gets_all_that_it_may_have_leaves_the_rest_to_others);
}
