/* test_why.c - what `muster why` and `muster demand` are told. */
#include "common/base/hostlist.h"
#include "ctld/model/node.h"
#include "ctld/sched/backlog.h"
#include "testsuite/unit/sbatch.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

static const char lab[] =
    "DefMemPerCPU=100\nMinJobAge=60\nLicenses=solver:1\nGresTypes=gpu\n"
    "NodeName=n[1-2] CPUs=4 RealMemory=4000 Features=intel\nNodeName=n3 CPUs=8 RealMemory=8000 Features=amd,ib\n"
    "NodeName=g1 CPUs=8 RealMemory=16000 Gres=gpu:t4:2\nNodeName=u1\nNodeName=late CPUs=1 RealMemory=1000\n"
    "PartitionName=main Nodes=n[1-3] Default=YES MaxTime=120\nPartitionName=gpu Nodes=g1\n"
    "PartitionName=staff Nodes=g1 AllowGroups=staff\nPartitionName=new Nodes=u1\nPartitionName=late Nodes=late\n"
    "PartitionName=off Nodes=n1 State=DOWN\nPartitionName=cloud Nodes=n1 AdmitInfeasible=YES MaxTime=10";

static void start_lab(void)
{
    start(lab);
    enlist("n1", 4, 4000);
    enlist("n2", 4, 4000);
    enlist("n3", 8, 8000);
    enlist_gpus("g1", 8, 16000, "gpu:t4:2");
}

static const char *joined(char *const *items, size_t count, const char *joint)
{
    struct text text = { 0 };
    for (size_t i = 0; i < count; i++)
        text_add_item(&text, joint, items[i]);
    return arena_take(&world.arena, text_take(&text));
}

static const char *suggestions_of(const Explanation *answer)
{
    struct text text = { 0 };
    for (size_t i = 0; i < answer->n_suggestions; i++)
        text_add_item(&text, " | ", joined(answer->suggestions[i]->options, answer->suggestions[i]->n_options, " "));
    return arena_take(&world.arena, text_take(&text));
}

static const char *conflicts_of(const Explanation *answer)
{
    struct text text = { 0 };
    for (size_t i = 0; i < answer->n_conflicts; i++)
        text_add_item(&text, " | ", joined(answer->conflicts[i]->options, answer->conflicts[i]->n_options, " "));
    return arena_take(&world.arena, text_take(&text));
}

static const char *notes_of(const Explanation *answer)
{
    return joined(answer->notes, answer->n_notes, "\n");
}

static const struct {
    const char *options, *cause, *conflicts, *suggestions;
} refusals[] = {
    { "-c2 -t5 -C intel --mem=6g", "hardware", "--mem=6g --constraint=intel", "--mem=4000M | --constraint=" },
    { "-C amd&ib&intel -c2", "hardware", "--constraint=amd&intel", "--constraint=amd&ib | --constraint=intel" },
    { "-C intle", "hardware", "--constraint=intle", "--constraint=intel" },
    { "--gres=gpu:1", "hardware", "--gres=gpu:1", "--partition=gpu | --gres=" },
    { "-p gpu --gres=gpu:t5:2", "hardware", "--gres=gpu:t5:2", "--gres=gpu:t4:2 | --gres=gpu:2" },
    { "-N1 -n12", "hardware", "--nodes=1 --ntasks=12", "--nodes=2 | --ntasks=8" },
    { "-p gpu -c9 --mem=20g", "hardware", "--cpus-per-task=9 | --mem=20g", "--cpus-per-task=8 --mem=16000M" },
    { "-c8 -t0", "policy", "--time=UNLIMITED", "--partition=gpu | --time=02:00:00" },
    { "-L solvr", "hardware", "--licenses=solvr", "--licenses=solver:1" },
    { "-p staff -G2", "policy", "", "--partition=gpu" },
    { "-p gpus -G1", "policy", "", "--partition=gpu" },
};

START_TEST(a_request_that_would_be_refused_has_its_conflicts_and_its_nearest_neighbours)
{
    start_lab();
    const Explanation *answer = explain_request(sbatch_parse(refusals[_i].options));
    ck_assert(!answer->accepted);
    ck_assert_str_eq(answer->verdict, "never");
    ck_assert_str_eq(answer->cause, refusals[_i].cause);
    ck_assert_str_eq(conflicts_of(answer), refusals[_i].conflicts);
    ck_assert_str_eq(suggestions_of(answer), refusals[_i].suggestions);
    ck_assert_uint_eq(world.cluster->next_job_id, 1);
    ck_assert_ptr_null(world.cluster->shapes);
}
END_TEST

static const struct {
    const char *options, *verdict, *cause, *state, *summary;
} waits[] = {
    { "-p gpu -G1", "fits", "busy", "PENDING Resources", "it is next in line, and job 1 holds the GPUs that it needs" },
    { "-p gpu --mem=7000", "fits", "busy", "PENDING Resources",
      "it is next in line, and job 1 holds the memory that it needs" },
    { "-L solver -w n2", "fits", "busy", "PENDING Licenses",
      "it needs 1 of licence solver; the cluster has 1, with 1 in use" },
    { "-w n1", "fits", "priority", "PENDING Priority",
      "job 3 is ahead in line, and the nodes that both could use are kept for that job" },
    { "-c8", "fits", "unavailable", "PENDING ReqNodeNotAvail",
      "it needs nodes that are out of service\nn3 is drained (since 08:00:00): by the test" },
    { "-p off", "fits", "unavailable", "PENDING PartitionDown",
      "partition off is DOWN, and starts no job until an administrator sets State=UP" },
    { "-p late", "fits", "unregistered", "PENDING ReqNodeNotAvail",
      "it needs nodes that are out of service\nlate is yet to report" },
    { "-p new --mem=9g", "undecided", "unregistered", "PENDING Resources",
      "--mem=9g needs 9G on one node; no node that it could use in partition new has reported its size\n"
      "the job waits for u1 to report, and fails if that node is too small" },
    { "-p cloud -c5", "never", "hardware", "PENDING BadConstraints", "--cpus-per-task=5 needs 5 CPUs on one node" },
    { "-p cloud -t 11", "never", "policy", "PENDING BadConstraints", "--time=00:11:00 is over the limit" },
    { "-d afterok:1", "fits", "dependency", "PENDING Dependency", "it waits for job 1 to succeed" },
    { "-H", "fits", "held", "PENDING JobHeldUser", "it is held until `scontrol release`" },
    { "-b 2999-01-01", "fits", "begin_time", "PENDING BeginTime", "it is not to start before 2999-01-01T00:00:00" },
};

START_TEST(each_wait_has_its_cause_before_and_after_submission)
{
    start_lab();
    sbatch("-p gpu -G2 --mem=10000 -L solver");
    sbatch("-w n1 -c2");
    sbatch("-w n1 -c4");
    update_node("n3", NODE_ACTION__DRAIN);
    pass_time(SECOND);
    const Explanation *before = explain_request(sbatch_parse(waits[_i].options));
    ck_assert_str_eq(state_of(sbatch(waits[_i].options)), waits[_i].state);
    const Explanation *answers[] = { before, explain("4") };
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        ck_assert_str_eq(answers[i]->verdict, waits[_i].verdict);
        ck_assert_str_eq(answers[i]->cause, waits[_i].cause);
        assert_contains(answers[i]->summary, waits[_i].summary);
        ck_assert_str_eq(answers[i]->summary, why(4));
        ck_assert(answers[i]->n_suggestions || same_string(waits[_i].verdict, "fits"));
    }
}
END_TEST

START_TEST(a_job_in_line_is_told_who_holds_what_who_is_ahead_and_when_it_should_start)
{
    start_lab();
    int64_t origin_ms = world.now.wall_ms;
    sbatch("-C intel -c4 -t60");
    sbatch("-C intel -c4 -t30");
    sbatch("-C amd -c8 -t5");
    sbatch("-C intel -N2 -c4 -t10");
    sbatch("-C amd -c8 -t5");
    submit("C=intel c=4 t=7 a=1-5");
    const Explanation *answer = explain("6_4");
    ck_assert_str_eq(answer->job, "6_4");
    ck_assert_uint_eq(answer->holder_count, 2);
    ck_assert_str_eq(answer->holders[0]->job, "2");
    ck_assert_str_eq(answer->holders[0]->holds, "4 CPUs, 400M");
    ck_assert_int_eq(answer->holders[0]->until_ms, origin_ms + 30 * MINUTE);
    ck_assert_uint_eq(answer->ahead_count, 4);
    ck_assert_str_eq(joined(answer->ahead, answer->n_ahead, " "), "4 6_[1-3]");
    ck_assert_int_eq(answer->start_ms, origin_ms + (30 + 3 * 7) * MINUTE);
}
END_TEST

START_TEST(no_start_is_promised_behind_a_job_without_a_limit)
{
    start_lab();
    sbatch("-p gpu -G2");
    sbatch("-p gpu -G1");
    ck_assert(!explain("2")->has_start_ms);
    ck_assert_str_eq(notes_of(explain("2")), "its start cannot be foreseen, as job 1 has no time limit");
}
END_TEST

START_TEST(the_nodes_are_counted_after_each_clause)
{
    AUTO_TEXT struct text stages = { 0 };
    start_lab();
    sbatch("-w n2 -c4");
    const Explanation *answer = explain_request(sbatch_parse("-C intel -x n1 --mem=1g"));
    for (size_t i = 0; i < answer->n_nodes_left; i++)
        text_printf(&stages, "%u %s; ", answer->nodes_left[i]->nodes, answer->nodes_left[i]->clause);
    ck_assert_str_eq(
        stages.data,
        "3 in partition main; 2 with the features; 1 not in --exclude; 1 with enough memory; 0 with room now; ");
}
END_TEST

START_TEST(the_ends_of_patience_are_dated)
{
    start_lab();
    int64_t origin_ms = world.now.wall_ms;
    pass_time(MINUTE);
    sbatch("-p new");
    sbatch("-p cloud -c5");
    ck_assert_str_eq(explain("1")->awaited[0]->nodes, "u1");
    ck_assert_int_eq(explain("1")->awaited[0]->until_ms, origin_ms + 10 * MINUTE);
    ck_assert_int_eq(explain("2")->fails_ms, origin_ms + MINUTE + 24 * HOUR);
}
END_TEST

START_TEST(all_that_holds_a_job_back_is_told)
{
    start_lab();
    sbatch("-t 30");
    sbatch("-H -d afterok:1 -b 2999-01-01");
    ck_assert_str_eq(notes_of(explain("2")), "besides, it waits for job 1 to succeed\n"
                                             "besides, it is not to start before 2999-01-01T00:00:00\n"
                                             "job 1 is RUNNING, at most until 08:30:00");
}
END_TEST

START_TEST(a_job_that_has_left_memory_still_has_its_attempts)
{
    start_lab();
    sbatch("-C intel");
    update_node("n1", NODE_ACTION__DOWN);
    end_script(1, RUN_OUTCOME__STOPPED, 0);
    pass_time(MINUTE);
    end_script(1, RUN_OUTCOME__EXITED, 3);
    ck_assert_str_eq(state_of(1), "FAILED NonZeroExitCode");
    commit();
    pass_time(2 * MINUTE);
    restart(0, NULL);
    ck_assert_ptr_null(job_find(world.cluster, 1));
    const Explanation *answer = explain("1");
    ck_assert_str_eq(answer->state, "FAILED");
    ck_assert_str_eq(answer->summary, "its script failed with exit code 3");
    ck_assert_uint_eq(answer->n_attempts, 2);
    ck_assert_str_eq(answer->attempts[0]->state, "NODE_FAIL");
    ck_assert_str_eq(answer->attempts[0]->nodes, "n1");
    ck_assert_str_eq(answer->attempts[1]->nodes, "n2");
    ck_assert_ptr_null(explain("2"));
    ck_assert_int_eq(world.err.code, ERR_NO_JOB);
}
END_TEST

START_TEST(a_job_that_failed_for_its_size_is_told_what_would_fit_today)
{
    start_lab();
    sbatch("-p new -c2 --mem=20g");
    enlist("u1", 2, 18000);
    const Explanation *answer = explain("1");
    ck_assert_str_eq(answer->verdict, "never");
    ck_assert_str_eq(answer->cause, "hardware");
    ck_assert_str_eq(suggestions_of(answer), "--mem=18000M");
    enlist("u1", 2, 30000);
    ck_assert_str_eq(notes_of(explain("1")), "the cluster has changed since, and the same request would fit now");
}
END_TEST

START_TEST(an_array_is_explained_by_its_most_telling_element)
{
    start_lab();
    submit("a=1-3%1");
    ck_assert_str_eq(explain("1")->job, "1_[2-3]");
    ck_assert_str_eq(explain("1")->cause, "quota");
    finish(element(1, 1));
    end_script(element(1, 2), RUN_OUTCOME__EXITED, 9);
    ck_assert_str_eq(explain("1")->job, "1_3");
    finish(element(1, 3));
    ck_assert_str_eq(explain("1")->job, "1_2");
    assert_contains(notes_of(explain("1")), "array 1 has 3 elements: 2 succeeded, 1 did not succeed (1_2)");
    commit();
    pass_time(HOUR);
    commit();
    ck_assert_str_eq(explain("1_2")->summary, "its script failed with exit code 9");
    ck_assert_ptr_null(explain("1_4"));
}
END_TEST

START_TEST(a_partition_is_not_breached_while_one_alternative_is_within_its_limits)
{
    start("EnforcePartLimits=ALL\nNodeName=n[1-2] CPUs=4 RealMemory=10 Features=intel\nNodeName=n3 CPUs=8 "
          "RealMemory=10 Features=amd\n"
          "PartitionName=main Nodes=ALL\nPartitionName=one Nodes=ALL MaxNodes=1");
    sbatch("-p one,main -n8 -C [intel|amd]");
    ck_assert_uint_eq(submit_message(sbatch_parse("-p one,main -n8 -C intel")), 0);
    assert_contains(world.err.text, "MaxNodes=1");
}
END_TEST

START_TEST(a_suggested_limit_leaves_time_to_meet_the_deadline)
{
    start_lab();
    Submit *message = sbatch_parse("-C intel -t0");
    message->wishes = message_new(&wishes__descriptor, &world.arena);
    SET(message->wishes, deadline_ms, world.now.wall_ms + HOUR);
    assert_contains(suggestions_of(explain_request(message)), "--time=00:55:00");
}
END_TEST

START_TEST(a_list_of_names_too_long_to_try_is_still_blamed_and_cleared)
{
    start_lab();
    const Explanation *answer = explain_request(sbatch_parse("-w x[1-200000] -c2 -t5"));
    ck_assert_str_eq(answer->summary, "--nodelist names x1, and there is no such node; the nearest name is g1");
    ck_assert_str_eq(suggestions_of(answer), "--nodelist=");
    ck_assert_uint_eq(hostlist_count("a,r[1-3,7]n[01-10],b[5]"), 42);
}
END_TEST

static const char *backlog(const uint32_t *uid)
{
    struct text text = { 0 };
    size_t count;
    WaitingRow **rows = backlog_list(world.cluster, uid, &count, &world.arena);
    for (size_t i = 0; i < count; i++)
        text_printf(&text, "%u %s %s %us: %s%s%s\n", (unsigned)rows[i]->count, rows[i]->verdict, rows[i]->cause,
                    (unsigned)rows[i]->oldest_wait_seconds, rows[i]->request, rows[i]->needs ? " needs " : "",
                    rows[i]->needs ? rows[i]->needs->text : "");
    return arena_take(&world.arena, text_take(&text));
}

START_TEST(demand_is_grouped_by_request_and_cause)
{
    start_lab();
    sbatch("-p gpu -G2");
    sbatch("-p gpu -G1 --mem=1g");
    pass_time(5 * SECOND);
    sbatch("-p gpu -G1 --mem=1g");
    sbatch("-p gpu -G1 --mem=1g -H");
    sbatch("-p cloud -N2 -c3 --gres=gpu:a100:2 --mem=90g -C ib");
    sbatch("-p cloud -N2 -c3 --gres=gpu:a100:2 --mem=92160 -C ib");
    submit("p=cloud n=50 a=1-1000");
    sbatch("-p cloud -t 11");
    ck_assert_str_eq(
        backlog(NULL),
        "2 fits busy 5s: --gpus=1 --mem=1g\n"
        "1 fits held 0s: --gpus=1 --mem=1g\n"
        "2 never hardware 0s: --gres=gpu:a100:2 --nodes=2 --cpus-per-task=3 --mem=90g --constraint=ib "
        "needs 2 nodes with 3 CPUs, 90G of memory, Gres=gpu:a100:2, features ib each\n"
        "1000 never hardware 0s: --ntasks=50 needs 1 or more nodes with 1 CPU, 100M of memory each; 50 CPUs in all\n"
        "1 never policy 0s: --time=00:11:00\n");
    assert_contains(backlog(&(uint32_t){ USER }), "1 fits busy 5s: --gpus=1 --mem=1g\n1 fits priority 0s");
    ck_assert_str_eq(backlog(&(uint32_t){ USER + 1 }), "");
}
END_TEST

START_TEST(demand_counts_all_the_gpus_that_may_be_spread)
{
    start_lab();
    sbatch("-p cloud -G16 --cpus-per-gpu=2");
    sbatch("-p cloud -N1 -G16");
    ck_assert_str_eq(backlog(NULL),
                     "1 never hardware 0s: --gpus=16 --cpus-per-gpu=2 needs 1 or more nodes with 2 CPUs, "
                     "200M of memory, Gres=gpu:1 each; 32 CPUs in all; 16 GPUs in all\n"
                     "1 never hardware 0s: --gpus=16 --nodes=1 needs 1 node with 1 CPU, "
                     "100M of memory, Gres=gpu:16\n");
}
END_TEST

START_TEST(a_line_is_broken_only_at_spaces)
{
    AUTO_TEXT struct text text = { 0 };
    text_add_wrapped(&text, "  one two three longer-than-a-row x", 9, 4);
    text_add_wrapped(&text, "one two three", 0, 4);
    ck_assert_str_eq(text.data, "  one two\n    three\n    longer-than-a-row\n    x\none two three\n");
}
END_TEST

void why_cases(TCase *cases)
{
    add_table_test(cases, a_request_that_would_be_refused_has_its_conflicts_and_its_nearest_neighbours, refusals);
    add_table_test(cases, each_wait_has_its_cause_before_and_after_submission, waits);
    tcase_add_test(cases, a_job_in_line_is_told_who_holds_what_who_is_ahead_and_when_it_should_start);
    tcase_add_test(cases, no_start_is_promised_behind_a_job_without_a_limit);
    tcase_add_test(cases, the_nodes_are_counted_after_each_clause);
    tcase_add_test(cases, the_ends_of_patience_are_dated);
    tcase_add_test(cases, all_that_holds_a_job_back_is_told);
    tcase_add_test(cases, a_job_that_has_left_memory_still_has_its_attempts);
    tcase_add_test(cases, a_job_that_failed_for_its_size_is_told_what_would_fit_today);
    tcase_add_test(cases, an_array_is_explained_by_its_most_telling_element);
    tcase_add_test(cases, a_partition_is_not_breached_while_one_alternative_is_within_its_limits);
    tcase_add_test(cases, a_suggested_limit_leaves_time_to_meet_the_deadline);
    tcase_add_test(cases, a_list_of_names_too_long_to_try_is_still_blamed_and_cleared);
    tcase_add_test(cases, demand_is_grouped_by_request_and_cause);
    tcase_add_test(cases, demand_counts_all_the_gpus_that_may_be_spread);
    tcase_add_test(cases, a_line_is_broken_only_at_spaces);
}
