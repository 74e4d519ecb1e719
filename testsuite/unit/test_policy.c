/* test_policy.c - priority, fair share, and the limits of accounts and QOS. */
#include "ctld/model/fairshare.h"
#include "ctld/model/shape.h"
#include "testsuite/unit/sbatch.h"
#include "testsuite/unit/site.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

enum { FRIEND = USER + 1, STRANGER };

/* USER and FRIEND are in the account team, which is under dept. */
static void start_site(const char *lines)
{
    start(arena_take(
        &world.arena,
        xasprintf("DefMemPerCPU=100\nMinJobAge=0\nGresTypes=gpu\nNodeName=n[1-4] CPUs=4 RealMemory=4000 Gres=gpu:2\n"
                  "PartitionName=main Nodes=ALL Default=YES\n%s",
                  lines)));
    for (int i = 1; i <= 4; i++)
        enlist_gpus(briefly("n%d", i).text, 4, 4000, "gpu:2");
    site_add_qos("wide", 10);
    site_add_account("dept", "root", 1);
    site_add_account("team", "dept", 1);
    site_add_user("team", USER, "normal,wide");
    site_add_user("team", FRIEND, NULL);
}

static struct rule *holder(const char *name)
{
    if (same_string(name, "user"))
        return rules_association(world.cluster, "team", USER);
    return rules_qos(world.cluster, name) ? rules_qos(world.cluster, name)
                                          : rules_association(world.cluster, name, NO_USER);
}

static const struct {
    const char *holder;
    Scope scope;
    Measure measure;
    uint64_t amount;
    const char *within, *beyond, *refusal;
} breaches[] = {
    { "normal", SCOPE__PER_JOB, MEASURE__WALL_MINUTES, 60, "-t60", "-t61",
      "--time=01:01:00 is over the limit of QOS normal, MaxWall=01:00:00\nit would fit with --qos=wide\nor with "
      "--time=01:00:00" },
    { "dept", SCOPE__PER_JOB, MEASURE__CPUS, 6, "-n6", "-n7",
      "it needs 7 CPUs, which is over the limit of account dept, MaxTRES=cpu=6, given --ntasks=7\nit would fit with "
      "--ntasks=6" },
    { "user", SCOPE__FOR_GROUP, MEASURE__MEMORY_MIB, 2048, "-N2 --mem=1g", "-N3 --mem=1g",
      "it needs 3G of memory, which is over the limit of user u1000 in account team, GrpTRES=mem=2G" },
    { "normal", SCOPE__PER_USER, MEASURE__NODES, 2, "-n8", "-n9",
      "it needs 3 nodes, which is over the limit of QOS normal, MaxTRESPerUser=node=2" },
    { "normal", SCOPE__PER_ACCOUNT, MEASURE__GPUS, 3, "-G3", "-N2 --gres=gpu:2",
      "it needs 4 GPUs, which is over the limit of QOS normal, MaxTRESPerAccount=gres/gpu=3" },
    { "team", SCOPE__PER_JOB, MEASURE__CPUS, 3, "-c3", "--exclusive",
      "as it takes all (--exclusive) of a node such as n1, it needs 4 CPUs, which is over the limit of account team" },
};

START_TEST(a_request_that_breaks_a_limit_by_itself_is_refused)
{
    start_site("AccountingStorageEnforce=limits");
    site_limit(holder(breaches[_i].holder), breaches[_i].scope, breaches[_i].measure, breaches[_i].amount);
    ck_assert_uint_eq(sbatch_as(USER, breaches[_i].beyond), 0);
    ck_assert_int_eq(world.err.code, ERR_POLICY);
    assert_contains(world.err.text, breaches[_i].refusal);
    ck_assert_str_eq(explain_request(sbatch_parse(breaches[_i].beyond))->cause, "policy");
    ck_assert_str_eq(state_of(sbatch(breaches[_i].within)), "RUNNING None");
    ck_assert_int_eq(
        reconfigure("NodeName=n[1-4] CPUs=4 RealMemory=4000 Gres=gpu:2\nPartitionName=main Nodes=ALL Default=YES"), 0);
    sbatch(breaches[_i].beyond);
}
END_TEST

static const struct {
    const char *holder;
    Scope scope;
    Measure measure;
    uint64_t amount;
    const char *state, *summary;
    bool binds_friend;
} quotas[] = {
    { "normal", SCOPE__PER_USER, MEASURE__RUNNING_JOBS, 1, "PENDING QOSMaxJobsPerUserLimit",
      "QOS normal, MaxJobsPerUser=1: 1 running job used, 1 asked, 1 allowed" },
    { "dept", SCOPE__PER_USER, MEASURE__RUNNING_JOBS, 1, "PENDING AssocMaxJobsLimit",
      "account dept, MaxJobs=1: 1 running job used" },
    { "dept", SCOPE__FOR_GROUP, MEASURE__CPUS, 5, "PENDING AssocGrpCpuLimit",
      "account dept, GrpTRES=cpu=5: 3 CPUs used, 3 asked, 5 allowed", true },
    { "normal", SCOPE__PER_ACCOUNT, MEASURE__GPUS, 1, "PENDING MaxGRESPerAccount", "1 GPU used, 1 asked, 1 allowed",
      true },
    { "normal", SCOPE__FOR_GROUP, MEASURE__MEMORY_MIB, 500, "PENDING QOSGrpMemLimit",
      "300M used, 300M asked, 500M allowed", true },
    { "user", SCOPE__FOR_GROUP, MEASURE__NODES, 1, "PENDING AssocGrpNodeLimit", "1 node used, 1 asked, 1 allowed" },
};

START_TEST(a_job_waits_for_its_quota_also_after_a_restart_and_holds_up_no_other)
{
    start_site("AccountingStorageEnforce=limits");
    site_limit(holder(quotas[_i].holder), quotas[_i].scope, quotas[_i].measure, quotas[_i].amount);
    sbatch("-c3 -G1");
    sbatch("-c3 -G1");
    restart(0, NULL);
    for (int i = 2; i <= 4; i++)
        enlist_gpus(briefly("n%d", i).text, 4, 4000, "gpu:2");
    ck_assert_str_eq(state_of(2), quotas[_i].state);
    ck_assert_str_eq(explain("2")->cause, "quota");
    assert_contains(why(2), quotas[_i].summary);
    ck_assert_str_eq(state_of(sbatch_as(FRIEND, "-c3 -G1")),
                     quotas[_i].binds_friend ? quotas[_i].state : "RUNNING None");
    ck_assert_str_eq(state_of(sbatch_as(0, "-q wide")), "RUNNING None");
    finish(1);
    ck_assert_str_eq(state_of(2), "RUNNING None");
}
END_TEST

START_TEST(each_element_counts_as_a_submitted_job_until_it_ends)
{
    start_site("AccountingStorageEnforce=limits");
    site_limit(holder("team"), SCOPE__PER_USER, MEASURE__SUBMITTED_JOBS, 5);
    ck_assert_uint_eq(submit("a=1-6"), 0);
    ck_assert_str_eq(
        world.err.text,
        "too many jobs would wait or run for account team, MaxSubmitJobs=5: 0 jobs used, 6 asked, 5 allowed");
    ck_assert_uint_eq(submit("a=1-5%2"), 1);
    ck_assert_uint_eq(submit(""), 0);
    ck_assert_str_eq(explain_request(sbatch_parse(""))->cause, "quota");
    finish(element(1, 1));
    ck_assert_uint_ne(submit(""), 0);
    ck_assert_uint_eq(submit(""), 0);
}
END_TEST

START_TEST(a_partitions_qos_decides_before_the_jobs_and_that_before_the_association)
{
    start_site("AccountingStorageEnforce=limits\nPartitionName=small Nodes=ALL QOS=small");
    site_limit(site_add_qos("small", 0), SCOPE__PER_JOB, MEASURE__CPUS, 2);
    site_limit(holder("wide"), SCOPE__PER_JOB, MEASURE__CPUS, 4);
    site_limit(holder("user"), SCOPE__PER_JOB, MEASURE__CPUS, 1);
    ck_assert_uint_eq(sbatch_as(USER, "-c2"), 0);
    sbatch("-c4 -q wide");
    sbatch("-c2 -p small");
    ck_assert_uint_eq(sbatch_as(USER, "-c4 -q wide -p small"), 0);
}
END_TEST

START_TEST(a_limit_cuts_the_default_time_and_a_range_of_nodes)
{
    start_site("AccountingStorageEnforce=limits");
    site_limit(holder("normal"), SCOPE__PER_JOB, MEASURE__WALL_MINUTES, 30);
    site_limit(holder("normal"), SCOPE__PER_JOB, MEASURE__CPUS, 5);
    const struct job *started = job(sbatch("-N1-4 -c2"));
    ck_assert_uint_eq(started->allocation->terms.minutes, 30);
    ck_assert_uint_eq(started->allocation->share_count, 2);
}
END_TEST

START_TEST(a_tightened_limit_is_an_accident_like_any_other)
{
    start_site("AccountingStorageEnforce=limits");
    sbatch("-H -c3");
    site_limit(holder("team"), SCOPE__PER_JOB, MEASURE__CPUS, 2);
    release(1);
    ck_assert_str_eq(state_of(1), "PENDING BadConstraints");
    site_limit(holder("user"), SCOPE__PER_JOB, MEASURE__CPUS, 3);
    ck_assert_str_eq(state_of(1), "RUNNING None");
}
END_TEST

START_TEST(enforcement_takes_only_known_users_with_their_own_accounts_and_qos)
{
    start_site("AccountingStorageEnforce=qos");
    ck_assert_str_eq(job(sbatch("-A TEAM"))->shape->request->account, "team");
    ck_assert_str_eq(job(sbatch(""))->shape->request->qos, "normal");
    ck_assert(!sbatch_as(STRANGER, "") && world.err.code == ERR_ACCOUNT);
    ck_assert(!sbatch_as(USER, "-A dept") && world.err.code == ERR_ACCOUNT);
    ck_assert(!sbatch_as(USER, "-q none") && world.err.code == ERR_QOS);
    ck_assert(!sbatch_as(FRIEND, "-q wide") && world.err.code == ERR_QOS);
    assert_contains(world.err.text, "--qos=wide is not open to it; in account team, uid 1001 may use normal");
}
END_TEST

#define WEIGHED                                                                                                        \
    "PriorityType=priority/multifactor PriorityMaxAge=100\nPartitionName=top Nodes=ALL PriorityJobFactor=4\n"

static const struct {
    const char *lines, *options;
    uint32_t priority;
} weighings[] = {
    { WEIGHED "PriorityWeightAge=1000", "", 300 },
    { WEIGHED "PriorityWeightQOS=1000", "-q wide --nice=7", 993 },
    { WEIGHED "PriorityWeightPartition=1000", "", 250 },
    { WEIGHED "PriorityWeightJobSize=1000", "-N2 -c2", 375 },
    { WEIGHED "PriorityWeightJobSize=1000", "-G4 --cpus-per-gpu=2", 375 },
    { WEIGHED "PriorityWeightJobSize=1000 PriorityFavorSmall=YES", "-N2 -c2", 625 },
    { WEIGHED "PriorityWeightFairshare=900", "", 600 },
};

START_TEST(a_priority_is_the_sum_of_its_weighted_factors)
{
    start_site(weighings[_i].lines);
    sbatch_as(FRIEND, "-N4 -c4");
    sbatch(weighings[_i].options);
    pass_time(30 * MINUTE);
    ck_assert_uint_eq(job_priority(job(2)), weighings[_i].priority);
}
END_TEST

START_TEST(who_has_used_less_goes_first)
{
    start_site(WEIGHED "PriorityWeightFairshare=1000");
    sbatch("-N4 -c4");
    sbatch("-N4 -c4");
    sbatch_as(FRIEND, "-N4 -c4");
    pass_time(MINUTE);
    finish(1);
    ck_assert_str_eq(state_of(3), "RUNNING None");
    ck_assert_str_eq(state_of(2), "PENDING Resources");
}
END_TEST

static double used_by_team(void)
{
    fairshare_rank(world.cluster);
    return holder("team")->fair.cpu_seconds;
}

START_TEST(use_outlasts_a_restart_and_halves_with_each_half_life)
{
    start_site("PriorityDecayHalfLife=1-0\nSlurmdTimeout=0");
    sbatch("-c4");
    pass_time(10 * SECOND);
    restart(10 * SECOND, NULL);
    pass_time(5 * SECOND);
    finish(1);
    ck_assert_double_eq_tol(used_by_team(), 100, 0.1);
    restart(48 * HOUR, NULL);
    ck_assert_double_eq_tol(used_by_team(), 25, 0.1);
}
END_TEST

START_TEST(a_higher_tier_goes_first_and_only_on_its_own_nodes)
{
    start_site("PartitionName=urgent Nodes=n1 PriorityTier=5");
    sbatch("-N4 -c4 -t10");
    sbatch("-c4 -t10 -w n2");
    sbatch("-c4 -t10 -w n1");
    sbatch("-c4 -t10 -p urgent");
    sbatch("-c4 -t10 -p main,urgent -w n2");
    ck_assert_str_eq(state_of(4), "PENDING Resources");
    ck_assert_str_eq(state_of(3), "PENDING Priority");
    finish(1);
    ck_assert_str_eq(state_of(4), "RUNNING None");
    ck_assert_str_eq(state_of(2), "RUNNING None");
    ck_assert_str_eq(state_of(5), "PENDING Resources");
}
END_TEST

START_TEST(a_range_of_nodes_is_cut_to_the_quota_that_is_left)
{
    start_site("AccountingStorageEnforce=limits");
    site_limit(holder("team"), SCOPE__FOR_GROUP, MEASURE__NODES, 3);
    sbatch("");
    ck_assert_uint_eq(job(sbatch("-N1-3"))->allocation->share_count, 2);
}
END_TEST

START_TEST(a_requeue_is_a_submission_to_the_limits)
{
    start_site("AccountingStorageEnforce=limits");
    site_limit(holder("team"), SCOPE__PER_USER, MEASURE__SUBMITTED_JOBS, 1);
    finish(sbatch(""));
    sbatch("");
    ck_assert(requeue(1) < 0 && world.err.code == ERR_POLICY);
    ck_assert_int_eq(requeue(2), 0);
}
END_TEST

START_TEST(a_user_cannot_keep_the_priority_of_a_qos_or_save_up_age)
{
    start_site(WEIGHED "PriorityWeightQOS=1000 PriorityWeightAge=100");
    sbatch("-N4 -c4");
    sbatch("-q wide");
    ck_assert_int_eq(update(2, "priority=1000"), 0);
    ck_assert_int_eq(update(2, "qos=normal"), 0);
    ck_assert_uint_eq(job_priority(job(2)), 1);
    control(JOB_ACTION__USER_HOLD, "2", "");
    pass_time(HOUR);
    release(2);
    ck_assert_uint_eq(job_priority(job(2)), 1);
}
END_TEST

START_TEST(a_held_job_that_loses_its_age_to_a_reconfigure_does_not_regain_it)
{
    const char *lines = "NodeName=n1 CPUs=1 RealMemory=100\nPartitionName=p Nodes=ALL Default=YES\n";
    start(lines);
    submit("");
    control(JOB_ACTION__HOLD, "1", "");
    commit();
    reconfigure(arena_take(&world.arena, xasprintf("%sPriorityType=priority/multifactor", lines)));
    restart(0, lines);
    ck_assert_int_eq(job(1)->eligible_ms, 0);
}
END_TEST

void policy_cases(TCase *cases)
{
    tcase_add_test(cases, a_held_job_that_loses_its_age_to_a_reconfigure_does_not_regain_it);
    add_table_test(cases, a_request_that_breaks_a_limit_by_itself_is_refused, breaches);
    add_table_test(cases, a_job_waits_for_its_quota_also_after_a_restart_and_holds_up_no_other, quotas);
    tcase_add_test(cases, each_element_counts_as_a_submitted_job_until_it_ends);
    tcase_add_test(cases, a_partitions_qos_decides_before_the_jobs_and_that_before_the_association);
    tcase_add_test(cases, a_limit_cuts_the_default_time_and_a_range_of_nodes);
    tcase_add_test(cases, a_tightened_limit_is_an_accident_like_any_other);
    tcase_add_test(cases, enforcement_takes_only_known_users_with_their_own_accounts_and_qos);
    add_table_test(cases, a_priority_is_the_sum_of_its_weighted_factors, weighings);
    tcase_add_test(cases, who_has_used_less_goes_first);
    tcase_add_test(cases, use_outlasts_a_restart_and_halves_with_each_half_life);
    tcase_add_test(cases, a_higher_tier_goes_first_and_only_on_its_own_nodes);
    tcase_add_test(cases, a_range_of_nodes_is_cut_to_the_quota_that_is_left);
    tcase_add_test(cases, a_requeue_is_a_submission_to_the_limits);
    tcase_add_test(cases, a_user_cannot_keep_the_priority_of_a_qos_or_save_up_age);
}
