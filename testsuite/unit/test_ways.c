/* test_ways.c - requests that can be met in several ways, and those whose nodes must add up in several measures. */
#include "ctld/model/node.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#include <sys/param.h>

static const char lab[] = "DefMemPerCPU=1\nSlurmdTimeout=0\n"
                          "NodeName=a1 CPUs=2 RealMemory=100 Features=rackA,fast\n"
                          "NodeName=b[1-2] CPUs=2 RealMemory=100 Features=rackB\n"
                          "NodeName=c1 CPUs=8 RealMemory=100 Features=rackC,fast Weight=9\n"
                          "PartitionName=all Nodes=ALL Default=YES\n"
                          "PartitionName=short Nodes=a1 MaxTime=10\n"
                          "PartitionName=big Nodes=c1 DefaultTime=30\n"
                          "PartitionName=closed Nodes=b1 State=DRAIN";

static void start_lab(const char *more)
{
    start(arena_take(&world.arena, xasprintf("%s\n%s", lab, more)));
    for (size_t i = 0; i < world.config->node_count; i++)
        enlist(world.config->nodes[i].name, 8, 100);
}

static const char *place_of(uint32_t id)
{
    const struct allocation *allocation = job(id)->allocation;
    return allocation ? arena_take(&world.arena, xasprintf("%s %s", job_partition(job(id)), allocation->node_list))
                      : state_of(id);
}

static const char *const placements[][2] = {
    { "C=[rackA|rackB] N=2", "all b[1-2]" },  { "C=rackA|rackB N=2", "all a1,b1" },
    { "C=fast&[rackB|rackC]", "all c1" },     { "C=[rackB*2&fast*1]", "all a1,b[1-2]" },
    { "C=[rackA*1&fast*1]", "all a1,c1" },    { "C=rackA*1&fast*1", "all a1" },
    { "C=rackC*1 N=2", "all a1,c1" },         { "C=[(rackA|rackC)*2&rackB*1] n=12", "all a1,b1,c1" },
    { "C=[rackA*2|rackB*2]", "all b[1-2]" },  { "prefer=rackC", "all c1" },
    { "prefer=rackA N=2", "all a1,b1" },      { "p=short,big", "short a1" },
    { "p=short,big t=11", "big c1" },         { "p=closed,short,big c=3", "big c1" },
    { "p=short,big prefer=rackC", "big c1" }, { "C=rackC*1 w=b2", "all b2,c1" },
};

START_TEST(a_job_runs_in_the_first_way_that_is_open_and_remembers_which)
{
    start_lab("");
    uint32_t id = submit(placements[_i][0]);
    restart(0, NULL);
    ck_assert_str_eq(place_of(id), placements[_i][1]);
}
END_TEST

static const struct {
    const char *options;
    enum error_code code;
    const char *text;
} refusals[] = {
    { "C=[rackA|rackB] N=3", ERR_HARDWARE,
      "--nodes=3 is too many; partition all has 2 nodes that will do (as configured), given "
      "--constraint=[rackA|rackB]\n"
      "it would fit with --nodes=2\n"
      "or with --constraint=\n"
      "(an empty value clears what was asked for)" },
    { "C=rackB*3", ERR_HARDWARE,
      "--constraint=rackB*3 needs 3 nodes with rackB; it could use 2 in partition all (as configured)\n"
      "it would fit with --constraint='rackB*2'" },
    { "C=[rackA*1&fast*2]", ERR_HARDWARE,
      "--constraint=[rackA*1&fast*2] needs 3 nodes with rackA or fast; it could use 2 in partition all (as "
      "configured)\n"
      "it would fit with --constraint=\n"
      "(an empty value clears what was asked for)" },
    { "C=[rackA*1&rackZ*1]", ERR_FEATURE,
      "--constraint=[rackA*1&rackZ*1] needs 1 node with rackZ; it could use 0 in partition all (as configured)\n"
      "no node has the feature rackZ; the nearest name is rackA\n"
      "it would fit with --constraint=\n"
      "(an empty value clears what was asked for)" },
    { "C=[rackA*1&rackB*2] N=2", ERR_NODE_COUNT,
      "[rackA*1&rackB*2] counts 3 nodes, and --nodes allows 2\n"
      "it would fit with --nodes=3\n"
      "or with --constraint=\n"
      "(an empty value clears what was asked for)" },
    { "C=[rackA*1&rackB*1] N=2 n=5", ERR_HARDWARE,
      "partition all has no set of at most 2 nodes that holds 5 tasks and all else at once (as configured), given "
      "--nodes=2 --ntasks=5 --constraint=[rackA*1&rackB*1]\n"
      "it would fit with --nodes=3\n"
      "or with --ntasks=4\n"
      "or with --constraint=\n"
      "(an empty value clears what was asked for)" },
    { "prefer=rackZ", ERR_PREFER,
      "--prefer=rackZ: no node has the feature rackZ; the nearest name is rackA\n"
      "it would fit with --prefer=rackA" },
    { "p=short,big c=9", ERR_HARDWARE,
      "--cpus-per-task=9 needs 9 CPUs on one node; the largest in partition short has 2 (a1, as configured)\n"
      "--cpus-per-task=9 needs 9 CPUs on one node; the largest in partition big has 8 (c1, as configured)\n"
      "it would fit with --cpus-per-task=8" },
    { "p=big,nowhere", ERR_NO_PARTITION,
      "no partition is named nowhere; there are: all, short, big, closed\n"
      "it would fit with --partition=big\n"
      "or with --partition=all\n"
      "or with --partition=short" },
    { "reservation=x", ERR_RESERVATION,
      "--reservation=x: there is no such reservation, or it has ended\n"
      "it would fit with --reservation=\n"
      "(an empty value clears what was asked for)" },
};

START_TEST(a_request_with_no_way_is_refused_with_its_numbers)
{
    start_lab("");
    ck_assert_uint_eq(submit(refusals[_i].options), 0);
    ck_assert_str_eq(world.err.text, refusals[_i].text);
    ck_assert_int_eq(world.err.code, refusals[_i].code);
}
END_TEST

START_TEST(a_job_takes_whichever_partition_frees_first_on_that_partitions_terms)
{
    start_lab("");
    submit("p=short c=2");
    uint32_t blocker = submit("p=big c=8"), id = submit("p=short,big");
    ck_assert_str_eq(state_of(id), "PENDING Resources");
    finish(blocker);
    ck_assert_str_eq(place_of(id), "big c1");
    ck_assert_uint_eq(job(id)->allocation->terms.minutes, 30);
}
END_TEST

START_TEST(a_preference_that_is_busy_does_not_make_a_job_wait)
{
    start_lab("");
    submit("C=rackC c=8");
    ck_assert_str_eq(place_of(submit("prefer=rackC C=rackB")), "all b1");
}
END_TEST

START_TEST(enforcing_the_limits_of_all_partitions_refuses_a_job_that_breaks_any)
{
    start_lab("EnforcePartLimits=ALL");
    ck_assert_uint_eq(submit("p=big,short t=11"), 0);
    assert_contains(world.err.text, "over the limit of partition short");
    ck_assert_str_eq(place_of(submit("p=big,short c=3")), "big c1");
}
END_TEST

START_TEST(any_account_and_qos_pass_unless_they_are_enforced)
{
    start_lab("");
    ck_assert_uint_ne(submit("account=lab qos=long"), 0);
    reconfigure(arena_take(&world.arena, xasprintf("%s\nAccountingStorageEnforce=limits,qos", lab)));
    ck_assert(!submit("account=lab") && world.err.code == ERR_ACCOUNT);
    ck_assert(!submit("") && world.err.code == ERR_ACCOUNT);
    ck_assert_str_eq(state_of(1), "RUNNING None");
}
END_TEST

START_TEST(a_count_takes_no_more_of_the_heavy_nodes_than_it_asks_for)
{
    start("NodeName=s[1-4]\nNodeName=big[1-4] Features=big Weight=100\nPartitionName=p Nodes=ALL Default=YES");
    for (size_t i = 0; i < world.config->node_count; i++)
        enlist(world.config->nodes[i].name, 1, 1);
    ck_assert_str_eq(place_of(submit("N=4 C=big*1")), "p big1,s[1-3]");
}
END_TEST

/* Each request is made from some set of the nodes, less a little slack, and so is known to be possible. */
START_TEST(wide_requests_on_a_cluster_of_many_kinds_are_accepted_and_start)
{
    enum { KINDS = 30, EACH = 20 };
    AUTO_TEXT struct text lines = { 0 };
    uint32_t cpus[KINDS], gpus[KINDS];
    uint64_t seed = (uint64_t)_i;
    for (int i = 0; i < KINDS; i++)
        text_printf(&lines, "NodeName=k%dn[1-%d] CPUs=%u RealMemory=1 Gres=gpu:%u\n", i, EACH,
                    cpus[i] = 32 + 8 * draw(&seed, 21), gpus[i] = 1 + draw(&seed, 8));
    text_add(&lines, "PartitionName=p Nodes=ALL Default=YES MaxNodes=128");
    start(lines.data);
    for (size_t i = 0; i < world.config->node_count; i++)
        enlist(world.config->nodes[i].name, 256, 1);
    for (int round = 0; round < 40; round++) {
        uint32_t nodes = 0, all_cpus = 0, all_gpus = 0, lean = 1 + draw(&seed, 40), bar = 200 + lean * 4;
        for (int i = 0; i < KINDS; i++) {
            uint32_t taken = cpus[i] + lean * gpus[i] > bar - draw(&seed, 60) ? MIN(EACH, 128 - nodes) : 0;
            nodes += taken;
            all_cpus += taken * cpus[i];
            all_gpus += taken * gpus[i];
        }
        AUTO_FREE char *options = xasprintf("n=%u gpus=%u", all_cpus * 97 / 100 + 1, all_gpus * 97 / 100 + 1);
        uint32_t id = submit(options);
        ck_assert_msg(id && job(id)->state == JOB_STATE__RUNNING, "%s: %s", options, id ? why(id) : world.err.text);
        finish(id);
    }
}
END_TEST

/* Every node gives 300 in all, split in its own way, and the goals leave no slack. Their parity cannot be met. */
START_TEST(a_search_that_uses_up_its_budget_is_refused_as_too_complex)
{
    AUTO_TEXT struct text lines = { 0 };
    for (int i = 1; i < 100; i++)
        text_printf(&lines, "NodeName=n%d CPUs=%d RealMemory=1 Gres=gpu:%d\n", i, 2 * i, 300 - 2 * i);
    text_add(&lines, "PartitionName=p Nodes=ALL Default=YES");
    start(lines.data);
    ck_assert_uint_eq(submit("N=20 n=2001 gpus=3999"), 0);
    assert_contains(world.err.text, "the request is too complex");
}
END_TEST

/* ---- Random small clusters, against a search of every subset of nodes that shares no code with the scheduler. */

enum { NODES = 7 };

struct machine {
    uint32_t cpus, gpus;
    bool is_red, is_blue;
};

struct wish {
    uint32_t nodes, most_nodes, tasks, gpus, cpus_per_gpu, reds, blues; /* 0 if not given */
    bool are_apart;
};

static bool subset_serves(const struct wish *wish, const struct machine *machines, unsigned subset)
{
    uint32_t count = 0, cpus = 0, gpus = 0, reds = 0, blues = 0, coloured = 0;
    for (const struct machine *each = machines; each < machines + NODES; each++) {
        uint32_t usable = MIN(each->gpus, wish->cpus_per_gpu ? each->cpus / wish->cpus_per_gpu : each->gpus);
        if (!(subset >> (each - machines) & 1))
            continue;
        if (wish->gpus && !usable)
            return false;
        count++;
        cpus += each->cpus;
        gpus += usable;
        reds += each->is_red;
        blues += each->is_blue;
        coloured += each->is_red || each->is_blue;
    }
    return (!wish->nodes || (count >= wish->nodes && count <= wish->most_nodes)) && cpus >= wish->tasks &&
           count <= wish->tasks && gpus >= wish->gpus && (!wish->gpus || count <= wish->gpus) && reds >= wish->reds &&
           blues >= wish->blues && (!wish->are_apart || coloured >= wish->reds + wish->blues);
}

static struct wish random_wish(uint64_t *seed, struct text *options)
{
    struct wish wish = { .tasks = 1 + draw(seed, 20) };
    text_printf(options, "mem=1 n=%u", wish.tasks);
    if (draw(seed, 2)) {
        wish.nodes = 1 + draw(seed, 4);
        wish.most_nodes = wish.nodes + draw(seed, 2);
        text_printf(options, " N=%u up-to=%u", wish.nodes, wish.most_nodes);
    }
    if (draw(seed, 3))
        text_printf(options, " gpus=%u", wish.gpus = 1 + draw(seed, 9));
    if (wish.gpus && !draw(seed, 3))
        text_printf(options, " cpus_per_gpu=%u", wish.cpus_per_gpu = 1 + draw(seed, 3));
    if (draw(seed, 2)) {
        wish.reds = 1 + draw(seed, 2);
        wish.blues = 1 + draw(seed, 2);
        wish.are_apart = draw(seed, 2);
        text_printf(options, wish.are_apart ? " C=[red*%u&blue*%u]" : " C=red*%u&blue*%u", wish.reds, wish.blues);
    }
    return wish;
}

static void check_placement(const struct wish *wish, const struct machine *machines, uint32_t id)
{
    ck_assert_str_eq(state_of(id), "RUNNING None");
    const struct allocation *allocation = job(id)->allocation;
    unsigned subset = 0;
    size_t gpus = 0;
    for (const struct share *share = allocation->shares; share < allocation->shares + allocation->share_count;
         share++) {
        size_t own = share->stock ? share->stock->gpu_count : 0;
        subset |= 1U << share->node->index;
        gpus += own;
        ck_assert(share->size.cpus == MAX(share->tasks, own * wish->cpus_per_gpu) && (own || !wish->gpus));
        ck_assert(share->size.cpus <= machines[share->node->index].cpus);
    }
    ck_assert(subset_serves(wish, machines, subset) && gpus == wish->gpus);
    ck_assert_uint_eq(allocation_total(allocation).tasks, wish->tasks);
}

static void start_random_cluster(uint64_t *seed, struct machine *machines)
{
    AUTO_TEXT struct text lines = { 0 };
    for (int i = 0; i < NODES; i++) {
        machines[i].cpus = 1 + draw(seed, 8);
        machines[i].gpus = draw(seed, 5);
        machines[i].is_red = draw(seed, 2);
        machines[i].is_blue = draw(seed, 2);
        text_printf(&lines, "NodeName=n%d Weight=%u Gres=gpu:%u Features=any%s%s\n", i, draw(seed, 3), machines[i].gpus,
                    machines[i].is_red ? ",red" : "", machines[i].is_blue ? ",blue" : "");
    }
    text_add(&lines, "PartitionName=p Nodes=ALL Default=YES");
    start(lines.data);
    for (int i = 0; i < NODES; i++)
        enlist(world.cluster->nodes[i]->name, machines[i].cpus, 100);
}

START_TEST(with_gpus_and_counted_features_the_verdict_is_that_of_a_full_search_and_what_fits_starts)
{
    struct machine machines[NODES];
    uint64_t seed = (uint64_t)_i + 100;
    int accepted = 0;
    start_random_cluster(&seed, machines);
    for (int round = 0; round < 1500; round++) {
        AUTO_TEXT struct text options = { 0 };
        struct wish wish = random_wish(&seed, &options);
        bool is_possible = false;
        for (unsigned subset = 1; subset < 1U << NODES; subset++)
            is_possible |= subset_serves(&wish, machines, subset);
        uint32_t id = submit(options.data);
        ck_assert_msg(is_possible == (id != 0), "%s: %s", options.data, id ? "accepted" : world.err.text);
        if (!id)
            continue;
        check_placement(&wish, machines, id);
        finish(id);
        accepted++;
    }
    ck_assert(accepted > 100 && accepted < 1400);
}
END_TEST

void way_cases(TCase *cases)
{
    add_table_test(cases, a_job_runs_in_the_first_way_that_is_open_and_remembers_which, placements);
    add_table_test(cases, a_request_with_no_way_is_refused_with_its_numbers, refusals);
    tcase_add_test(cases, a_job_takes_whichever_partition_frees_first_on_that_partitions_terms);
    tcase_add_test(cases, a_preference_that_is_busy_does_not_make_a_job_wait);
    tcase_add_test(cases, enforcing_the_limits_of_all_partitions_refuses_a_job_that_breaks_any);
    tcase_add_test(cases, any_account_and_qos_pass_unless_they_are_enforced);
    tcase_add_test(cases, a_count_takes_no_more_of_the_heavy_nodes_than_it_asks_for);
    tcase_add_loop_test(cases, wide_requests_on_a_cluster_of_many_kinds_are_accepted_and_start, 0, 6);
    tcase_add_test(cases, a_search_that_uses_up_its_budget_is_refused_as_too_complex);
    tcase_add_loop_test(cases, with_gpus_and_counted_features_the_verdict_is_that_of_a_full_search_and_what_fits_starts,
                        0, 8);
}
