/* test_site.c - access rules, what `scontrol update` lays over the file, and the preview of a reconfigure. */
#include "ctld/model/access.h"
#include "ctld/model/node.h"
#include "ctld/sched/decree.h"
#include "ctld/sched/preview.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#define NODES "DefMemPerCPU=1\nSlurmdTimeout=0\nNodeName=n[1-2] CPUs=1 RealMemory=100\n"
#define OPEN "PartitionName=open Nodes=n2\n"

static const char *with_rules(const char *rules)
{
    return arena_take(&world.arena, xasprintf(NODES OPEN "PartitionName=p Nodes=n1 Default=YES %s", rules));
}

static void join(const char *groups)
{
    access_learn(world.cluster, (struct owner){ USER, USER }, groups);
    access_review(world.cluster);
    settle();
}

static Setting **settings_of(const char *pairs, size_t *count)
{
    AUTO_STRINGS struct strings words = { 0 };
    strings_split(&words, pairs, " ");
    Setting **settings = arena_alloc(&world.arena, *count = words.count, sizeof(Setting *));
    for (size_t i = 0; i < words.count; i++) {
        settings[i] = message_new(&setting__descriptor, &world.arena);
        settings[i]->value = arena_strdup(&world.arena, words.items[i]);
        settings[i]->key = strsep(&settings[i]->value, "=");
    }
    return settings;
}

static int decree(const char *name, const char *pairs)
{
    AUTO_STRINGS struct strings warnings = { 0 };
    const struct petition petition = { .is_admin = true, .warnings = &warnings };
    UpdatePartition partition = { .name = (char *)name };
    partition.settings = settings_of(pairs, &partition.n_settings);
    UpdateNodes nodes = { .names = (char *)name,
                          .action = NODE_ACTION__SET_REASON,
                          .n_settings = partition.n_settings,
                          .settings = partition.settings };
    int rc = *name == 'n' ? decree_nodes(world.cluster, &nodes, &petition, &world.err)
                          : decree_partition(world.cluster, &partition, &petition, &world.err);
    settle();
    return rc;
}

static const struct partition_config *partition(const char *name)
{
    return cluster_find_partition(world.cluster, name)->config;
}

static const struct {
    const char *rules, *options;
    enum error_code code;
} entries[] = {
    { "AllowGroups=staff,chem", "" },
    { "AllowGroups=all", "" },
    { "AllowGroups=staff,all", "", ERR_GROUP },
    { "AllowGroups=\"\"", "", ERR_GROUP },
    { "AllowGroups=staff", "", ERR_GROUP },
    { "AllowGroups=che,chemistry", "", ERR_GROUP },
    { "AllowGroups=staff AdmitInfeasible=YES", "", ERR_GROUP },
    { "AllowGroups=staff\nEnforcePartLimits=NO", "", ERR_GROUP },
    { "AllowGroups=staff", "p=p,open" },
    { "AllowGroups=staff\nEnforcePartLimits=ALL", "p=p,open", ERR_GROUP },
    { "AllowAccounts=a,b", "account=B" },
    { "AllowAccounts=a,b", "account=c", ERR_ACCOUNT },
    { "AllowAccounts=a,b", "", ERR_ACCOUNT },
    { "DenyAccounts=a", "account=a", ERR_ACCOUNT },
    { "DenyAccounts=a", "" },
    { "AllowAccounts=a DenyAccounts=a", "account=a" },
    { "AllowQos=normal", "" },
    { "AllowQos=high", "", ERR_QOS },
    { "DenyQos=low", "qos=low", ERR_QOS },
    { "RootOnly=YES", "", ERR_NOT_OWNER },
    { "ReqResv=YES", "", ERR_NOT_OWNER },
    { "DisableRootJobs=YES", "" },
    { "State=DRAIN", "", ERR_PARTITION_CLOSED },
};

START_TEST(a_partition_takes_only_those_whom_its_rules_let_in)
{
    start(with_rules(entries[_i].rules));
    join("chem");
    uint32_t id = submit(entries[_i].options);
    ck_assert_int_eq(id ? ERR_NONE : world.err.code, entries[_i].code);
}
END_TEST

START_TEST(a_job_never_runs_in_a_partition_that_bars_it)
{
    start(with_rules("AllowGroups=staff"));
    enlist("n1", 1, 100);
    uint32_t id = submit("p=p,open");
    restart(0, NULL);
    enlist("n1", 1, 100);
    ck_assert_str_eq(state_of(id), "PENDING ReqNodeNotAvail");
    ck_assert_int_eq(update(id, "p=p"), -1);
    join("staff");
    ck_assert_str_eq(job_partition(job(id)), "p");
}
END_TEST

START_TEST(a_tighter_rule_stops_waiting_jobs_and_leaves_running_ones)
{
    start(with_rules(""));
    enlist("n1", 1, 100);
    uint32_t running = submit(""), waiting = submit(""), interactive = submit("srun");
    ck_assert_int_eq(reconfigure(with_rules("RootOnly=YES")), 0);
    ck_assert_str_eq(state_of(interactive), "FAILED BadConstraints");
    finish(running);
    ck_assert_str_eq(state_of(running), "COMPLETED None");
    assert_contains(why(waiting), "partition p is for root alone: RootOnly is set\nthe job goes on if that changes");
    ck_assert_int_eq(requeue(running), 0);
    ck_assert_str_eq(state_of(running), "PENDING BadConstraints");
    decree("p", "RootOnly=NO");
    ck_assert_str_eq(state_of(running), "RUNNING None");
}
END_TEST

START_TEST(a_change_stands_until_that_key_of_that_line_is_edited)
{
    start(with_rules("MaxTime=10 MaxNodes=2"));
    ck_assert_int_eq(decree("p", "maxtime=20 MaxNodes=1 State=DOWN Nodes=n[1-2] AllowGroups=staff"), 0);
    restart(0, NULL);
    ck_assert_int_eq(reconfigure(with_rules("MaxTime=0:10:00 MaxNodes=3")), 0);
    ck_assert_uint_eq(partition("p")->max_minutes, 20);
    ck_assert_uint_eq(partition("p")->max_nodes, 3);
    ck_assert_uint_eq(partition("p")->member_count, 2);
    ck_assert_str_eq(partition("p")->groups, "staff");
    restart(0, with_rules("MaxTime=11 MaxNodes=2"));
    restart(0, with_rules("MaxTime=10 MaxNodes=2"));
    ck_assert_uint_eq(partition("p")->max_minutes, 10);
    ck_assert_uint_eq(partition("p")->max_nodes, 2);
    ck_assert_uint_eq(partition("p")->state, PARTITION_DOWN);

    restart(0, NODES OPEN);
    restart(0, with_rules(""));
    ck_assert_uint_eq(partition("p")->state, PARTITION_UP);
}
END_TEST

START_TEST(a_change_outlives_a_node_that_it_names)
{
    start(NODES "NodeName=n3\nPartitionName=p Nodes=n1");
    decree("p", "Nodes=n[2-3]");
    restart(0, NODES "PartitionName=p Nodes=n1");
    ck_assert_str_eq(cluster_find_partition(world.cluster, "p")->node_list, "n2");
}
END_TEST

START_TEST(there_is_one_default_and_one_unit_of_memory)
{
    start(with_rules("DefMemPerNode=5"));
    decree("open", "Default=YES");
    decree("p", "DefMemPerCPU=3");
    restart(0, NULL);
    ck_assert_str_eq(partition(NULL)->name, "open");
    ck_assert(!partition("p")->is_default);
    ck_assert_uint_eq(partition("p")->memory.per_node_mib, 0);
    reconfigure(with_rules("DefMemPerNode=6"));
    ck_assert_uint_eq(partition("p")->memory.per_node_mib, 6);
    decree("p", "Default=YES");
    ck_assert(partition("p")->is_default && !partition("open")->is_default);
}
END_TEST

static const char *const slips[][3] = {
    { "p", "MaxTime=20 MaxTme=5", "the nearest is MaxTime" },
    { "p", "MaxTime=20 State=SIDEWAYS", "not one of UP, DOWN, DRAIN, INACTIVE" },
    { "p", "MaxTime=20 Nodes=n[1-4]", "names nodes n[3-4], which have no NodeName line" },
    { "q", "MaxTime=20", "no partition is named q" },
    { "n1", "Weight=5 RealMemory=1", "RealMemory is changed only by editing the line" },
    { "n1", "Weight=5 Gres=gpu:x:y:z", "Gres" },
    { "n1", "Weight=5 NodeAddr=a[1-2]", "2 values for 1 node" },
    { "n[1-3]", "Weight=5", "no node is named n3" },
};

START_TEST(an_update_with_one_fault_changes_nothing)
{
    start(with_rules("MaxTime=10"));
    ck_assert_int_eq(decree(slips[_i][0], slips[_i][1]), -1);
    assert_contains(world.err.text, slips[_i][2]);
    ck_assert_uint_eq(partition("p")->max_minutes, 10);
    ck_assert_uint_eq(node("n1")->config->weight, 1);
}
END_TEST

START_TEST(changes_to_nodes_count_at_once_and_stand_too)
{
    start(NODES "PartitionName=p Nodes=ALL Default=YES");
    ck_assert_int_eq(decree("n1", "Weight=9"), 0);
    ck_assert_int_eq(decree("n2,n1", "Features=fast NodeAddr=a[7-8]"), 0);
    restart(0, NULL);
    enlist("n1", 1, 100);
    enlist("n2", 1, 100);
    ck_assert_str_eq(job(submit("C=fast"))->allocation->node_list, "n2");
    ck_assert_str_eq(node("n1")->config->address, "a8");
    reconfigure("NodeName=n[1-2] Features=slow\nPartitionName=p Nodes=ALL Default=YES");
    ck_assert_str_eq(node("n1")->config->features, "slow");
    ck_assert_uint_eq(node("n1")->config->weight, 9);
}
END_TEST

START_TEST(a_state_on_a_line_applies_when_it_is_edited)
{
    start(with_rules(""));
    enlist("n1", 1, 100);
    enlist("n2", 1, 100);
    uint32_t id = submit("");
    update_node("n2", NODE_ACTION__DRAIN);
    reconfigure(with_rules("\nDownNodes=n[1-2] Reason=fan"));
    ck_assert(node("n1")->down && node("n2")->down);
    ck_assert_str_eq(state_of(id), "RUNNING None");
    restart(0, with_rules(""));
    ck_assert(!node("n1")->down && !node("n1")->reason && node("n2")->is_drained && !node("n2")->down);

    reconfigure(with_rules("\nDownNodes=n1 State=DRAIN"));
    ck_assert_int_eq(update_node("n1", NODE_ACTION__RESUME), 0);
    restart(0, NULL);
    ck_assert(!node("n1")->is_drained);
}
END_TEST

static const char *preview_of(const char *lines)
{
    AUTO_PREVIEW struct preview preview = { 0 };
    struct config *config = read_config(lines);
    struct text text = { 0 };
    const struct strings *const parts[] = { &preview.changes, &preview.delays, &preview.losses, &preview.gains };
    if (preview_make(world.cluster, config, &preview, &world.err) < 0)
        text_add(&text, world.err.text);
    for (size_t part = 0; !world.err.code && part < COUNT_OF(parts); part++)
        for (size_t i = 0; i < parts[part]->count; i++)
            text_add_item(&text, "\n", parts[part]->items[i]);
    config_destroy(config);
    world.err.code = ERR_NONE;
    return arena_take(&world.arena, text_take(&text));
}

START_TEST(a_preview_names_the_changes_and_the_jobs_and_is_what_then_happens)
{
    const char *next = "DefMemPerCPU=1\nSlurmdTimeout=0\nSlurmdPort=7\nNodeName=n1 CPUs=1 "
                       "RealMemory=50\nNodeName=n[3-4] CPUs=2 RealMemory=50\n"
                       "PartitionName=p Nodes=ALL Default=YES MaxTime=9\nPartitionName=new";
    start(with_rules("AdmitInfeasible=YES MaxTime=5"));
    decree("p", "MaxTime=30");
    uint32_t large = submit("mem=100 t=1"), wide = submit("c=2 t=1");
    submit("mem=100 t=1 a=1-9");
    submit("t=1");
    submit("p=open");
    ck_assert_str_eq(preview_of(with_rules("AdmitInfeasible=YES MaxTime=5")), "");
    ck_assert_str_eq(preview_of(next),
                     "SlurmdPort: 6818 -> 7\n"
                     "node n2: removed\n"
                     "node n1: RealMemory: 100 -> 50\n"
                     "nodes n[3-4]: added\n"
                     "partition open: removed\n"
                     "partition p: Nodes: n1 -> n[1,3-4]\n"
                     "partition p: AdmitInfeasible: YES -> NO\n"
                     "partition p: MaxTime: 00:30:00 -> 00:09:00, in place of what `scontrol update` had set\n"
                     "partition new: added, with Nodes=none\n"
                     "the new SlurmdPort takes effect when an agent is next started\n"
                     "jobs 1, 3_[1-9] become impossible: --mem=100 needs 100M on one node; the largest in partition p "
                     "has 50M (n1, as configured)\n"
                     "job 5 becomes impossible: partition open is no longer in the configuration\n"
                     "job 2 becomes possible");
    ck_assert_str_eq(state_of(large), "PENDING ReqNodeNotAvail");
    ck_assert_uint_eq(partition("p")->max_minutes, 30);
    reconfigure(next);
    ck_assert_str_eq(state_of(large), "PENDING BadConstraints");
    ck_assert_str_eq(state_of(wide), "PENDING ReqNodeNotAvail");
}
END_TEST

START_TEST(a_preview_goes_by_reports_and_refuses_what_a_reconfigure_would)
{
    start("NodeName=n1\nPartitionName=p Nodes=n1 Default=YES");
    enlist("n1", 1, 100);
    submit("");
    submit("mem=100");
    ck_assert_str_eq(preview_of("NodeName=n1 CPUs=1 Weight=2\nPartitionName=p Nodes=n1 Default=YES"),
                     "node n1: CPUs: not set -> 1; CoresPerSocket: not set -> 1; Sockets: not set -> 1; "
                     "ThreadsPerCore: not set -> 1; Weight: 1 -> 2");
    assert_contains(preview_of("PartitionName=p"), "node n1 cannot be removed while job 1 runs on it");
    assert_contains(preview_of("SlurmctldPort=9\nNodeName=n1"), "SlurmctldPort: 6817 -> 9, which takes a restart");
}
END_TEST

START_TEST(a_users_groups_are_remembered_for_a_start_at_which_nobody_can_tell)
{
    start(with_rules("AllowGroups=staff"));
    join("staff");
    uint32_t id = submit("");
    restart(0, NULL);
    ck_assert_str_eq(state_of(id), "PENDING ReqNodeNotAvail");
}
END_TEST

void site_cases(TCase *cases)
{
    add_table_test(cases, a_partition_takes_only_those_whom_its_rules_let_in, entries);
    tcase_add_test(cases, a_job_never_runs_in_a_partition_that_bars_it);
    tcase_add_test(cases, a_tighter_rule_stops_waiting_jobs_and_leaves_running_ones);
    tcase_add_test(cases, a_change_stands_until_that_key_of_that_line_is_edited);
    tcase_add_test(cases, a_change_outlives_a_node_that_it_names);
    tcase_add_test(cases, there_is_one_default_and_one_unit_of_memory);
    add_table_test(cases, an_update_with_one_fault_changes_nothing, slips);
    tcase_add_test(cases, changes_to_nodes_count_at_once_and_stand_too);
    tcase_add_test(cases, a_state_on_a_line_applies_when_it_is_edited);
    tcase_add_test(cases, a_preview_names_the_changes_and_the_jobs_and_is_what_then_happens);
    tcase_add_test(cases, a_preview_goes_by_reports_and_refuses_what_a_reconfigure_would);
    tcase_add_test(cases, a_users_groups_are_remembered_for_a_start_at_which_nobody_can_tell);
}
