/* test_cloud.c - which cloud nodes are started and stopped, and when, against a provider that the test plays. */
#include "common/base/hostlist.h"
#include "ctld/model/power.h"
#include "testsuite/unit/sbatch.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#define CLOUD                                                                                                          \
    "DefMemPerCPU=1\nResumeProgram=/up\nSuspendProgram=/down\nPartitionName=p Nodes=ALL Default=YES\n"                 \
    "NodeName=DEFAULT State=CLOUD CPUs=2 RealMemory=4000\n"
#define TWO_ZONES "NodeName=e[1-3] Zone=east Weight=1\nNodeName=w[1-3] Zone=west Weight=2\n"

enum { STARTED = 0, SOLD_OUT = 75, OVER_QUOTA = 77 };
enum { SEEDS = 60, STEPS = 120 };

static void answer(const char *nodes, int status)
{
    power_answer(world.cluster, nodes, status, status ? "no" : NULL);
    settle();
}

static void boot(const char *name)
{
    enlist(name, 2, 4000);
}

static const char *cause_of(uint32_t id)
{
    return explain(format_number(id).text)->cause;
}

/* "e[1-2] started; e2 given up; " */
static const char *provisions_of(uint32_t id)
{
    const Explanation *answer = explain(format_number(id).text);
    struct text all = { 0 };
    for (Provision **each = answer->provisions; each < answer->provisions + answer->n_provisions; each++)
        text_printf(&all, "%s %s; ", (*each)->nodes, (*each)->is_sequel ? "given up" : (*each)->result);
    return arena_take(&world.arena, text_take(&all));
}

START_TEST(running_nodes_are_used_first_and_only_as_many_are_started_as_are_needed)
{
    start(CLOUD TWO_ZONES "NodeName=own State=UNKNOWN Weight=9\n");
    boot("own");
    submit("c=2");
    ck_assert_str_eq(state_of(1), "RUNNING None");
    ck_assert_str_eq(calls(), "");
    submit("a=1-3");
    ck_assert_str_eq(calls(), "resume e[1-2]; ");
    submit("");
    ck_assert_str_eq(calls(), "");
    submit("c=2 a=1-2");
    ck_assert_str_eq(calls(), "resume e3; resume w1; ");
}
END_TEST

START_TEST(one_call_is_for_one_size)
{
    start(CLOUD "NodeName=a[1-2] Zone=z\nNodeName=b[1-2] Zone=z CPUs=4\n");
    submit("N=4");
    ck_assert_str_eq(calls(), "resume a[1-2]; resume b[1-2]; ");
}
END_TEST

START_TEST(a_zone_backs_off_from_15_seconds_doubling_to_5_minutes_across_restarts)
{
    static const int64_t delays_s[] = { 15, 30, 60, 120, 240, 300, 300 };
    start(CLOUD "NodeName=e1 Zone=east\n");
    submit("");
    for (size_t i = 0; i < COUNT_OF(delays_s); i++) {
        ck_assert_str_eq(calls(), "resume e1; ");
        answer("e1", SOLD_OUT);
        restart(SECOND, NULL);
        ck_assert_str_eq(cause_of(1), "capacity");
        ck_assert_int_eq(explain("1")->next_try_ms, world.now.wall_ms + (delays_s[i] - 1) * SECOND);
        pass_time((delays_s[i] - 1) * SECOND - 1);
        ck_assert_str_eq(calls(), "");
        pass_time(1);
    }
    ck_assert_uint_eq(explain("1")->n_provisions, COUNT_OF(delays_s) + 1);
}
END_TEST

START_TEST(only_the_size_that_was_refused_backs_off)
{
    start(CLOUD "NodeName=a1 Zone=z Weight=1\nNodeName=b1 Zone=z CPUs=4 Weight=2\nNodeName=c1 Zone=y Weight=3\n");
    submit("");
    answer("a1", 1);
    ck_assert_str_eq(calls(), "resume a1; resume b1; ");
}
END_TEST

START_TEST(a_call_that_a_restart_has_cut_off_is_not_made_again_before_the_machine_is_stopped)
{
    start(CLOUD "NodeName=e1\n");
    submit("");
    calls();
    restart(HOUR, NULL);
    pass_time(59 * SECOND);
    ck_assert_str_eq(calls(), "");
    pass_time(SECOND);
    ck_assert_str_eq(calls(), "fail e1; suspend e1; ");
    pass_time(30 * SECOND);
    ck_assert_str_eq(calls(), "resume e1; ");
}
END_TEST

static void refuse_for(int64_t ms, int status)
{
    for (int64_t until_ms = world.now.wall_ms + ms; world.now.wall_ms < until_ms; pass_time(SECOND))
        if (strstr(calls(), "resume e1"))
            answer("e1", status);
}

START_TEST(only_a_job_that_has_met_nothing_but_quotas_fails)
{
    start(CLOUD "InfeasibleTimeout=100\nNodeName=e1 Zone=east\nNodeName=w1 Zone=west\n");
    submit("C=east");
    refuse_for(200 * SECOND, SOLD_OUT);
    ck_assert_str_eq(state_of(1), "PENDING Resources");
    submit("C=west");
    answer("w1", STARTED);
    boot("w1");
    refuse_for(600 * SECOND, OVER_QUOTA);
    ck_assert_str_eq(cause_of(1), "quota");
    ck_assert_str_eq(state_of(1), "PENDING Resources");
    finish(2);
    update_node("w1", NODE_ACTION__POWER_DOWN);
    disconnect("w1");
    refuse_for(80 * SECOND, OVER_QUOTA);
    restart(HOUR, NULL);
    refuse_for(45 * SECOND, OVER_QUOTA);
    ck_assert_str_eq(state_of(1), "PENDING Resources");
    refuse_for(10 * SECOND, OVER_QUOTA);
    ck_assert_str_eq(state_of(1), "FAILED BadConstraints");
    assert_contains(why(1), "is over the provider's quota: no");
}
END_TEST

START_TEST(a_later_job_does_not_take_the_nodes_of_an_earlier_one_as_they_come_up)
{
    start(CLOUD "NodeName=e[1-2]\n");
    submit("N=2 c=2");
    submit("t=5");
    answer("e[1-2]", STARTED);
    boot("e1");
    ck_assert_str_eq(state_of(2), "PENDING Priority");
    boot("e2");
    ck_assert_str_eq(state_of(1), "RUNNING None");
}
END_TEST

START_TEST(a_node_that_is_held_for_a_job_is_given_out_once_its_others_are_refused)
{
    start(CLOUD "NodeName=e1\nNodeName=e2 CPUs=4\n");
    submit("N=2 c=2");
    submit("t=5 w=e1");
    answer("e1", STARTED);
    boot("e1");
    ck_assert_str_eq(state_of(2), "PENDING Priority");
    answer("e2", SOLD_OUT);
    ck_assert_str_eq(state_of(2), "RUNNING None");
}
END_TEST

START_TEST(small_jobs_cannot_keep_a_node_busy_for_ever_from_one_that_also_needs_a_node_that_is_off)
{
    start(CLOUD "NodeName=e[1-2]\n");
    submit("t=10");
    answer("e1", STARTED);
    boot("e1");
    calls();
    submit("N=2 c=2");
    ck_assert_str_eq(calls(), "");
    ck_assert_str_eq(cause_of(2), "busy");
    submit("t=20 w=e1");
    ck_assert_str_eq(state_of(3), "PENDING Priority");
    finish(1);
    ck_assert_str_eq(calls(), "resume e2; ");
    boot("e2");
    ck_assert_str_eq(state_of(2), "RUNNING None");
}
END_TEST

START_TEST(no_node_is_started_for_a_job_that_waits_for_a_licence_and_it_says_so)
{
    start(CLOUD "Licenses=tool:1\n" TWO_ZONES);
    sbatch("-Ltool -Ceast");
    boot("e1");
    calls();
    sbatch("-Ltool -Cwest");
    ck_assert_str_eq(calls(), "");
    ck_assert_str_eq(state_of(2), "PENDING Licenses");
    finish(1);
    ck_assert_str_eq(calls(), "resume w1; ");
}
END_TEST

START_TEST(a_request_that_is_only_asked_about_is_told_of_the_cloud_and_starts_nothing)
{
    start(CLOUD TWO_ZONES);
    ck_assert_str_eq(explain_request(sbatch_parse("-N2"))->summary, "cloud nodes would be started for it");
    settle();
    ck_assert_str_eq(calls(), "");
    submit("C=east");
    answer("e1", OVER_QUOTA);
    ck_assert_str_eq(explain_request(sbatch_parse("-N2 -Ceast"))->cause, "quota");
    ck_assert_str_eq(explain_request(sbatch_parse("-N2"))->cause, "provisioning");
    ck_assert_str_eq(explain_request(sbatch_parse("-N4"))->cause, "hardware");
}
END_TEST

START_TEST(no_more_than_resume_rate_are_asked_for_in_a_minute)
{
    start(CLOUD "ResumeRate=2\nResumeTimeout=600\nNodeName=e[1-5]\n");
    submit("N=5");
    ck_assert_str_eq(calls(), "resume e[1-2]; ");
    pass_time(MINUTE - 1);
    ck_assert_str_eq(calls(), "");
    pass_time(1);
    ck_assert_str_eq(calls(), "resume e[3-4]; ");
}
END_TEST

START_TEST(idle_nodes_are_stopped_after_suspend_time_but_for_so_many_of_a_list)
{
    start(CLOUD "SuspendTime=100\nSuspendExcNodes=e[1-3]:1,e4\nNodeName=e[1-5]\n");
    submit("N=5");
    for (int i = 1; i <= 5; i++)
        boot(briefly("e%d", i).text);
    pass_time(HOUR);
    finish(1);
    calls();
    pass_time(100 * SECOND - 1);
    ck_assert_str_eq(calls(), "");
    pass_time(1);
    ck_assert_str_eq(calls(), "suspend e[2-3,5]; ");
}
END_TEST

START_TEST(a_node_has_the_highest_suspend_time_of_its_partitions)
{
    start(CLOUD
          "NodeName=e[1-3]\nPartitionName=a Nodes=e[1-2] SuspendTime=10\nPartitionName=b Nodes=e2 SuspendTime=20\n");
    for (int i = 1; i <= 3; i++)
        boot(briefly("e%d", i).text);
    pass_time(10 * SECOND);
    ck_assert_str_eq(calls(), "suspend e1; ");
    pass_time(10 * SECOND);
    ck_assert_str_eq(calls(), "suspend e2; ");
    disconnect("e1");
    disconnect("e2");
    pass_time(HOUR);
    ck_assert_str_eq(calls(), "");
}
END_TEST

START_TEST(a_call_that_was_killed_or_cut_off_by_a_restart_is_not_said_to_await_its_answer)
{
    start(CLOUD TWO_ZONES);
    submit("N=2");
    boot("e1");
    pass_time(MINUTE);
    ck_assert_str_eq(provisions_of(1), "e[1-2] asked; e2 given up; w[1-2] asked; ");
    power_cut_off(world.cluster, "e[1-2]", "killed");
    restart(0, NULL);
    ck_assert_str_eq(provisions_of(1), "e[1-2] error; e2 given up; w[1-2] unknown; ");
}
END_TEST

START_TEST(a_slow_success_does_not_lift_a_back_off_that_began_after_its_call)
{
    start(CLOUD "NodeName=e[1-2]\n");
    submit("c=2");
    submit("c=2");
    pass_time(SECOND);
    answer("e2", SOLD_OUT);
    calls();
    answer("e1", STARTED);
    ck_assert_str_eq(calls(), "");
    ck_assert_str_eq(cause_of(2), "capacity");
}
END_TEST

START_TEST(a_node_that_boots_too_small_does_not_have_its_whole_pool_started)
{
    start(_i ? CLOUD TWO_ZONES "FastSchedule=0\n" : CLOUD TWO_ZONES);
    submit("mem=3900");
    calls();
    enlist("e1", 2, 3000);
    answer("e1", STARTED);
    ck_assert_str_eq(calls(), "resume w1; ");
    ck_assert_str_eq(provisions_of(1), "e1 started; e1 given up; w1 asked; ");
    assert_contains(explain("1")->provisions[1]->words, "e1 came up smaller than its line");
}
END_TEST

START_TEST(a_small_node_that_is_of_use_holds_back_no_other)
{
    start(CLOUD TWO_ZONES "FastSchedule=0\n");
    submit("N=2 c=2");
    calls();
    enlist("e1", 2, 3000);
    submit("c=2");
    ck_assert_str_eq(calls(), "resume e3; ");
}
END_TEST

START_TEST(after_a_restart_the_nodes_that_were_up_get_a_moment_to_return_before_others_are_started)
{
    start(CLOUD TWO_ZONES);
    boot("e1");
    boot("e2");
    pass_time(MINUTE);
    restart(HOUR, NULL);
    submit("c=2");
    submit("c=2");
    assert_contains(why(1), "before the controller's restart");
    boot("e1");
    ck_assert_str_eq(state_of(1), "RUNNING None");
    pass_time(5 * SECOND - 1);
    ck_assert_str_eq(calls(), "");
    pass_time(1);
    ck_assert_str_eq(calls(), "resume e3; ");
}
END_TEST

START_TEST(nodes_that_are_wanted_while_eight_calls_are_open_go_into_one)
{
    start(CLOUD "NodeName=e[1-20]\n");
    for (int i = 0; i < 20; i++)
        submit("c=2");
    ck_assert_str_eq(strstr(calls(), "resume e8"), "resume e8; ");
    answer("e3", STARTED);
    ck_assert_str_eq(calls(), "resume e[9-20]; ");
}
END_TEST

START_TEST(a_reconfigure_cannot_drop_a_machine_that_runs)
{
    start(CLOUD "NodeName=e[1-2]\n");
    update_node("e2", NODE_ACTION__POWER_UP);
    ck_assert_int_eq(reconfigure(CLOUD "NodeName=e1\n"), -1);
    boot("e2");
    ck_assert_int_eq(reconfigure(CLOUD "NodeName=e1\n"), -1);
    assert_contains(world.err.text, "node e2 cannot be removed while its machine runs");
    update_node("e2", NODE_ACTION__POWER_DOWN);
    ck_assert_int_eq(reconfigure(CLOUD "NodeName=e1\n"), 0);
}
END_TEST

START_TEST(a_stop_lifts_a_drain_only_with_idle_on_node_suspend)
{
    start(_i ? CLOUD "NodeName=e1\nSlurmctldParameters=idle_on_node_suspend\n" : CLOUD "NodeName=e1\n");
    boot("e1");
    update_node("e1", NODE_ACTION__DRAIN);
    update_node("e1", NODE_ACTION__POWER_DOWN);
    disconnect("e1");
    submit("");
    pass_time(30 * SECOND);
    ck_assert_str_eq(calls(), _i ? "suspend e1; resume e1; " : "suspend e1; ");
}
END_TEST

/* ---- A provider that answers at random */

enum { NODE_COUNT = 6 };
static const char *const names[NODE_COUNT] = { "e1", "e2", "e3", "w1", "w2", "w3" };

struct provider {
    uint64_t seed;
    bool is_kind, runs[NODE_COUNT];
};

static void take_call(struct provider *provider, const char *verb, const char *list)
{
    static const int statuses[] = { STARTED, STARTED, STARTED, SOLD_OUT, OVER_QUOTA, 1 };
    AUTO_STRINGS struct strings nodes = { 0 };
    bool starts = strcmp(verb, "resume") == 0;
    int status = provider->is_kind ? STARTED : statuses[draw(&provider->seed, COUNT_OF(statuses))];
    hostlist_expand(list, &nodes, &world.err);
    for (size_t i = 0; i < nodes.count && strcmp(verb, "fail") != 0; i++) {
        const struct node *each = node(nodes.items[i]);
        ck_assert_msg(!starts || !provider->runs[each->index], "%s is started twice", each->name);
        ck_assert_msg(starts || !each->load.shares, "%s is stopped under a job", each->name);
        ck_assert(!starts || nodes.items[i][0] == list[0]);
        provider->runs[each->index] = starts && status == STARTED;
        if (!starts && each->is_linked)
            disconnect(each->name);
    }
    if (starts && (provider->is_kind || draw(&provider->seed, 8)))
        answer(list, status);
}

static void serve(struct provider *provider)
{
    for (const char *all; *(all = calls());) {
        AUTO_STRINGS struct strings words = { 0 };
        strings_split(&words, all, "; ");
        for (size_t i = 0; i < words.count; i += 2)
            take_call(provider, words.items[i], words.items[i + 1]);
    }
    for (size_t i = 0; i < NODE_COUNT; i++)
        if (provider->runs[i] && !node(names[i])->is_linked && (provider->is_kind || !draw(&provider->seed, 3)))
            boot(names[i]);
}

/* Returns whether any has not ended. */
static bool finish_some(struct provider *provider)
{
    bool is_any = false;
    for (struct job *each = world.cluster->jobs; each; each = each->hh.next) {
        const struct allocation *held = each->state == JOB_STATE__RUNNING ? each->allocation : NULL;
        is_any |= !job_has_ended(each);
        for (size_t i = 0; held && i < held->share_count; i++)
            ck_assert_str_eq(node_zone(held->shares[i].node), node_zone(held->shares->node));
        if (held && held->shares->node->is_linked && !draw(&provider->seed, 3))
            finish(each->id);
    }
    return is_any;
}

START_TEST(whatever_the_provider_says_no_machine_starts_twice_and_in_the_end_all_jobs_run_and_all_nodes_stop)
{
    static const char *const requests[] = { "", "c=2", "N=2", "N=3 c=2", "C=west", "a=1-4", "N=2 w=e1", "N=1-3" };
    struct provider provider = { .seed = (uint64_t)_i };
    start(CLOUD TWO_ZONES "SuspendTime=40\nMinJobAge=0\nSlurmdTimeout=0\n");
    for (int step = 0; step < STEPS; step++) {
        if (!draw(&provider.seed, 3))
            submit(requests[draw(&provider.seed, COUNT_OF(requests))]);
        serve(&provider);
        if (!draw(&provider.seed, 15))
            restart(draw(&provider.seed, 100) * SECOND, NULL);
        finish_some(&provider);
        pass_time(draw(&provider.seed, 20) * SECOND);
    }
    provider.is_kind = true;
    for (int round = 0, quiet = 0; quiet < 20; round++) {
        ck_assert_int_lt(round, 2000);
        serve(&provider);
        quiet = finish_some(&provider) ? 0 : quiet + 1;
        pass_time(10 * SECOND);
    }
    for (const struct job *each = world.cluster->jobs; each; each = each->hh.next)
        ck_assert_str_eq(state_of(each->id), "COMPLETED None");
    for (size_t i = 0; i < NODE_COUNT; i++)
        ck_assert_msg(!provider.runs[i], "%s is left running", names[i]);
}
END_TEST

START_TEST(no_call_is_ordered_for_a_node_until_its_last_has_ended)
{
    world.holds_calls = true;
    start(CLOUD "NodeName=e1\n");
    submit("");
    pass_time(HOUR);
    ck_assert_str_eq(calls(), "resume e1; ");
    power_end_call(world.cluster, "e1");
    settle();
    pass_time(HOUR);
    ck_assert_str_eq(calls(), "fail e1; suspend e1; ");
    restart(0, NULL);
    ck_assert_str_eq(calls(), "suspend e1; ");
    power_end_call(world.cluster, "e1");
    settle();
    pass_time(30 * SECOND);
    ck_assert_str_eq(calls(), "resume e1; ");
}
END_TEST

static const struct {
    const char *request;
    int nodes;
} parties[] = {
    { "-n1 : -n1", 2 },
    { "-N2 : -n1", 3 },
    { "-n1 : -Crare", 2 },
    { "-N2 -we[1-2] : -we1", 2 },
};

START_TEST(each_component_of_a_heterogeneous_job_gets_nodes_of_its_own)
{
    start(CLOUD "NodeName=e1 Features=rare\nNodeName=e[2-4]\n");
    sbatch(parties[_i].request);
    ck_assert_str_eq(calls(), arena_take(&world.arena, xasprintf("resume e[1-%d]; ", parties[_i].nodes)));
    for (int i = 1; i <= parties[_i].nodes; i++)
        boot(briefly("e%d", i).text);
    ck_assert_str_eq(state_of(1), "RUNNING None");
}
END_TEST

START_TEST(a_component_keeps_to_one_zone_also_where_the_components_fit_only_when_packed)
{
    start(CLOUD "NodeName=e[1-2] Zone=east\nNodeName=w1 Zone=west Weight=2\n");
    boot("e1");
    boot("w1");
    sbatch("-n1 : -N2");
    ck_assert_str_eq(calls(), "resume e2; ");
    boot("e2");
    ck_assert_str_eq(job(1)->allocation->node_list, "w1");
    ck_assert_str_eq(job(2)->allocation->node_list, "e[1-2]");
}
END_TEST

START_TEST(components_that_would_fit_only_across_zones_are_refused)
{
    start(CLOUD "NodeName=e[1-3] Zone=east\nNodeName=w1 Zone=west\n");
    ck_assert_uint_eq(sbatch_as(USER, "-N2 : -N2"), 0);
    ck_assert_ptr_nonnull(strstr(world.err.text, "each component must have all its nodes in one zone"));
    ck_assert_uint_ne(sbatch("-N1 : -N3"), 0);
}
END_TEST

START_TEST(a_stopped_node_takes_jobs_again_only_if_its_agent_speaks_after_suspend_timeout)
{
    const bool speaks = _i;
    start(CLOUD "NodeName=e1\n");
    boot("e1");
    update_node("e1", NODE_ACTION__POWER_DOWN);
    submit("");
    pass_time(30 * SECOND - 1);
    power_note_word(world.cluster, node("e1"));
    pass_time(1);
    ck_assert_uint_eq(job(1)->state, JOB_STATE__PENDING);
    if (speaks)
        power_note_word(world.cluster, node("e1"));
    else
        disconnect("e1");
    settle();
    ck_assert_str_eq(state_of(1), speaks ? "RUNNING None" : "PENDING PowerUpNode");
}
END_TEST

START_TEST(an_element_that_has_started_before_the_answer_hears_of_it_too)
{
    start(CLOUD "NodeName=e1 CPUs=8\n");
    submit("hold a=1-2");
    submit("hold");
    submit("hold");
    control(JOB_ACTION__RELEASE, "1 2 3", "");
    enlist("e1", 8, 4000);
    answer("e1", STARTED);
    ck_assert_str_eq(explain("1_1")->provisions[0]->result, "started");
}
END_TEST

void cloud_cases(TCase *cases)
{
    tcase_add_test(cases, an_element_that_has_started_before_the_answer_hears_of_it_too);
    tcase_add_loop_test(cases, a_stopped_node_takes_jobs_again_only_if_its_agent_speaks_after_suspend_timeout, 0, 2);
    add_table_test(cases, each_component_of_a_heterogeneous_job_gets_nodes_of_its_own, parties);
    tcase_add_test(cases, a_component_keeps_to_one_zone_also_where_the_components_fit_only_when_packed);
    tcase_add_test(cases, components_that_would_fit_only_across_zones_are_refused);
    tcase_add_test(cases, no_call_is_ordered_for_a_node_until_its_last_has_ended);
    tcase_add_test(cases, running_nodes_are_used_first_and_only_as_many_are_started_as_are_needed);
    tcase_add_test(cases, one_call_is_for_one_size);
    tcase_add_test(cases, a_zone_backs_off_from_15_seconds_doubling_to_5_minutes_across_restarts);
    tcase_add_test(cases, only_the_size_that_was_refused_backs_off);
    tcase_add_test(cases, a_call_that_a_restart_has_cut_off_is_not_made_again_before_the_machine_is_stopped);
    tcase_add_test(cases, only_a_job_that_has_met_nothing_but_quotas_fails);
    tcase_add_test(cases, a_later_job_does_not_take_the_nodes_of_an_earlier_one_as_they_come_up);
    tcase_add_test(cases, a_node_that_is_held_for_a_job_is_given_out_once_its_others_are_refused);
    tcase_add_test(cases, small_jobs_cannot_keep_a_node_busy_for_ever_from_one_that_also_needs_a_node_that_is_off);
    tcase_add_test(cases, no_node_is_started_for_a_job_that_waits_for_a_licence_and_it_says_so);
    tcase_add_test(cases, a_request_that_is_only_asked_about_is_told_of_the_cloud_and_starts_nothing);
    tcase_add_test(cases, no_more_than_resume_rate_are_asked_for_in_a_minute);
    tcase_add_test(cases, idle_nodes_are_stopped_after_suspend_time_but_for_so_many_of_a_list);
    tcase_add_test(cases, a_node_has_the_highest_suspend_time_of_its_partitions);
    tcase_add_test(cases, a_call_that_was_killed_or_cut_off_by_a_restart_is_not_said_to_await_its_answer);
    tcase_add_test(cases, a_slow_success_does_not_lift_a_back_off_that_began_after_its_call);
    tcase_add_loop_test(cases, a_node_that_boots_too_small_does_not_have_its_whole_pool_started, 0, 2);
    tcase_add_test(cases, a_small_node_that_is_of_use_holds_back_no_other);
    tcase_add_test(cases, after_a_restart_the_nodes_that_were_up_get_a_moment_to_return_before_others_are_started);
    tcase_add_test(cases, nodes_that_are_wanted_while_eight_calls_are_open_go_into_one);
    tcase_add_test(cases, a_reconfigure_cannot_drop_a_machine_that_runs);
    tcase_add_loop_test(cases, a_stop_lifts_a_drain_only_with_idle_on_node_suspend, 0, 2);
    tcase_add_loop_test(
        cases, whatever_the_provider_says_no_machine_starts_twice_and_in_the_end_all_jobs_run_and_all_nodes_stop, 0,
        SEEDS);
}
