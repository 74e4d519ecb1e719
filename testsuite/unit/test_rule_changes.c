/* test_rule_changes.c - what administrators do to accounts, QOS and reservations, and what they are refused. */
#include "ctld/model/fairshare.h"
#include "ctld/sched/decree.h"
#include "testsuite/unit/suites.h"
#include "testsuite/unit/world.h"

#define NODES                                                                                                          \
    "DefMemPerCPU=1\nSlurmdTimeout=0\nPriorityDecayHalfLife=0\nNodeName=n[1-3] CPUs=1 RealMemory=100\n"                \
    "PartitionName=p Nodes=ALL Default=YES"
#define ADD RULE_ACTION__ADD_RULE
#define MODIFY RULE_ACTION__MODIFY_RULE
#define DELETE RULE_ACTION__DELETE_RULE
#define SETTINGS(...) (&(RuleSettings){ PROTOBUF_C_MESSAGE_INIT(&rule_settings__descriptor), __VA_ARGS__ })
#define RESERVATION(...) (&(ChangeReservation){ PROTOBUF_C_MESSAGE_INIT(&change_reservation__descriptor), __VA_ARGS__ })
#define EDIT(how, name)                                                                                                \
    &(ListEdit *)                                                                                                      \
    {                                                                                                                  \
        &(ListEdit)                                                                                                    \
        {                                                                                                              \
            PROTOBUF_C_MESSAGE_INIT(&list_edit__descriptor), LIST_ACTION__##how, 1, &(char *){ name }, 1, &(uint32_t)  \
            {                                                                                                          \
                USER                                                                                                   \
            }                                                                                                          \
        }                                                                                                              \
    }

static void start_nodes(const char *lines)
{
    start(lines);
    enlist("n1", 1, 100);
    enlist("n2", 1, 100);
    enlist("n3", 1, 100);
}

/* "a" is an account, "a/" is USER in it, and ":q" is a QOS. */
static RuleRecord *target_of(const char *word)
{
    RuleRecord *target = message_new(&rule_record__descriptor, &world.arena);
    if (*word == ':') {
        target->qos = message_new(&qos_record__descriptor, &world.arena);
        target->qos->name = arena_strdup(&world.arena, word + 1);
        return target;
    }
    target->association = message_new(&association_record__descriptor, &world.arena);
    target->association->account = arena_take(&world.arena, xstrndup(word, strcspn(word, "/")));
    if (strchr(word, '/')) {
        target->association->user = "ann";
        SET(target->association, uid, USER);
    }
    return target;
}

static struct rule *rule(const char *word)
{
    AUTO_FREE char *key = rules_key(target_of(word));
    return rules_find(world.cluster, key);
}

static ProtobufCBinaryData all_rules(void)
{
    struct text all = { 0 };
    for (const struct rule *each = world.cluster->rules; each; each = each->hh.next) {
        AUTO_BYTES ProtobufCBinaryData packed = message_pack(each->record);
        text_add_bytes(&all, packed.data, packed.len);
    }
    return bytes_of_text(&all);
}

/* Every refusal in this file is also checked for having changed nothing. */
static enum error_code conclude(bool is_done, ProtobufCBinaryData before)
{
    AUTO_BYTES ProtobufCBinaryData after = all_rules();
    ck_assert(is_done || (after.len == before.len && memcmp(after.data, before.data, after.len) == 0));
    settle();
    return is_done ? ERR_NONE : world.err.code;
}

static enum error_code change(RuleAction action, const char *targets, RuleSettings *settings)
{
    AUTO_STRINGS struct strings words = { 0 }, warnings = { 0 };
    AUTO_BYTES ProtobufCBinaryData before = all_rules();
    ChangeRules request = CHANGE_RULES__INIT;
    strings_split(&words, targets, " ");
    request.action = action;
    request.settings = settings ? settings : message_new(&rule_settings__descriptor, &world.arena);
    request.targets = arena_alloc(&world.arena, request.n_targets = words.count, sizeof(RuleRecord *));
    for (size_t i = 0; i < words.count; i++)
        request.targets[i] = target_of(words.items[i]);
    return conclude(decree_rules(world.cluster, &request, &(struct petition){ .warnings = &warnings }, &world.err) == 0,
                    before);
}

static void must_change(RuleAction action, const char *targets, RuleSettings *settings)
{
    ck_assert_msg(change(action, targets, settings) == ERR_NONE, "%s", world.err.text);
}

static const char *default_account(void)
{
    const struct rule *usual = rules_default_association(world.cluster, USER);
    size_t count = 0;
    for (const struct rule *each = world.cluster->rules; each; each = each->hh.next)
        count += each->uid == USER && each->record->association->is_default;
    ck_assert_uint_eq(count, usual != NULL);
    return usual ? usual->record->association->account : "";
}

START_TEST(no_account_comes_to_be_below_itself)
{
    start(NODES);
    must_change(ADD, "a c", NULL);
    must_change(ADD, "b", SETTINGS(.parent = "A"));
    ck_assert_int_eq(change(MODIFY, "c a", SETTINGS(.parent = "b")), ERR_ACCOUNT);
    ck_assert_int_eq(change(MODIFY, "a", SETTINGS(.parent = "a")), ERR_ACCOUNT);
    ck_assert_int_eq(change(MODIFY, "root", SETTINGS(.parent = "c")), ERR_ACCOUNT);
    ck_assert_int_eq(change(ADD, "d e", SETTINGS(.parent = "d")), ERR_ACCOUNT);
    must_change(MODIFY, "a", SETTINGS(.parent = "c"));
    restart(0, NULL);
    ck_assert_ptr_eq(rule("b")->parent->parent, rule("c"));
}
END_TEST

START_TEST(an_account_takes_its_users_along_but_leaves_no_orphan)
{
    start(NODES);
    must_change(ADD, "a", NULL);
    must_change(ADD, "b", SETTINGS(.parent = "a"));
    must_change(ADD, "b/", NULL);
    ck_assert_int_eq(change(DELETE, "a", NULL), ERR_IN_USE);
    ck_assert_int_eq(change(DELETE, "root a b", NULL), ERR_IN_USE);
    ck_assert_int_eq(change(DELETE, ":normal", NULL), ERR_IN_USE);
    must_change(DELETE, "a b", NULL);
    restart(0, NULL);
    ck_assert(!rule("a") && !rule("b") && !rule("b/"));
}
END_TEST

START_TEST(a_user_has_exactly_one_default)
{
    start(NODES);
    must_change(ADD, "a b c d", NULL);
    must_change(ADD, "a/ b/", NULL);
    ck_assert_str_eq(default_account(), "a");
    ck_assert_int_eq(change(MODIFY, "a/", SETTINGS(.default_account = "c")), ERR_ACCOUNT);
    must_change(ADD, "d/ c/", SETTINGS(.default_account = "C"));
    ck_assert_str_eq(default_account(), "c");
    ck_assert_int_eq(change(DELETE, "c/", NULL), ERR_IN_USE);
    ck_assert_int_eq(change(DELETE, "c", NULL), ERR_IN_USE);
    must_change(MODIFY, "a/ b/", SETTINGS(.default_account = "b"));
    must_change(DELETE, "c d/", NULL);
    ck_assert_str_eq(default_account(), "b");
    must_change(DELETE, "a/ b/", NULL);
    ck_assert_str_eq(default_account(), "");
}
END_TEST

START_TEST(an_edit_of_an_accounts_qos_reaches_all_below_it)
{
    start(NODES);
    must_change(ADD, ":high :low a", NULL);
    must_change(ADD, "b", SETTINGS(.parent = "a"));
    must_change(ADD, "b/", SETTINGS(.n_qos = 1, .qos = EDIT(REPLACE, "low")));
    must_change(MODIFY, "a", SETTINGS(.n_qos = 1, .qos = EDIT(EXTEND, "High")));
    ck_assert_str_eq(rules_allowed_qos(rule("b")), "high,normal");
    ck_assert_str_eq(rules_allowed_qos(rule("b/")), "high,low");
    ck_assert_int_eq(change(MODIFY, "a", SETTINGS(.n_qos = 1, .qos = EDIT(EXTEND, "none"))), ERR_QOS);
    must_change(MODIFY, "a", SETTINGS(.n_qos = 1, .qos = EDIT(REDUCE, "high")));
    ck_assert_int_eq(change(MODIFY, "a", SETTINGS(.n_qos = 1, .qos = EDIT(REDUCE, "low"))), ERR_QOS);
    must_change(DELETE, ":low", NULL);
    ck_assert_str_eq(rules_allowed_qos(rule("b/")), "normal");
}
END_TEST

START_TEST(what_jobs_or_partitions_use_is_not_deleted)
{
    start_nodes(NODES " QOS=own");
    must_change(ADD, ":q :own a", NULL);
    must_change(ADD, "a/", NULL);
    uint32_t id = submit("qos=q hold");
    ck_assert_int_eq(change(DELETE, ":q", NULL), ERR_IN_USE);
    ck_assert_int_eq(change(DELETE, "a/", NULL), ERR_IN_USE);
    release(id);
    ck_assert_int_eq(change(DELETE, "a", NULL), ERR_IN_USE);
    finish(id);
    must_change(DELETE, ":q a", NULL);
    ck_assert_int_eq(change(DELETE, ":own", NULL), ERR_IN_USE);
}
END_TEST

static int cpu_seconds(const char *word)
{
    fairshare_rank(world.cluster);
    return (int)rule(word)->fair.cpu_seconds;
}

START_TEST(usage_outlasts_changes_until_it_is_reset)
{
    start_nodes(NODES);
    must_change(ADD, "a", NULL);
    must_change(ADD, "a/", NULL);
    submit("t=60");
    pass_time(100 * SECOND);
    must_change(MODIFY, "a/", SETTINGS(.has_shares = true, .shares = 5));
    pass_time(20 * SECOND);
    ck_assert_int_eq(cpu_seconds("a"), 120);
    must_change(MODIFY, "a", SETTINGS(.has_resets_usage = true, .resets_usage = true));
    pass_time(7 * SECOND);
    ck_assert_int_eq(cpu_seconds("a/"), 7);
}
END_TEST

static enum error_code reserve(RuleAction action, ChangeReservation *request)
{
    AUTO_BYTES ProtobufCBinaryData before = all_rules();
    request->action = action;
    return conclude(decree_reservation(world.cluster, request, &(struct petition){ 0 }, &world.arena, &world.err),
                    before);
}

/* For USER, for ten minutes. */
static enum error_code reserve_in(int64_t delay_ms, ChangeReservation *request)
{
    ChangeReservation whole = *request;
    SET(&whole, start_ms, world.now.wall_ms + delay_ms);
    SET(&whole, minutes, 10);
    whole.users = EDIT(REPLACE, "ann");
    whole.n_users = 1;
    return reserve(ADD, &whole);
}

static const char *nodes_of(const char *name)
{
    return rules_reservation(world.cluster, name)->record->reservation->nodes;
}

START_TEST(reservations_may_touch_but_overlap_only_by_a_flag)
{
    start_nodes(NODES);
    ck_assert_int_eq(reserve_in(HOUR, RESERVATION(.name = "a", .nodes = "n[1-2]")), ERR_NONE);
    ck_assert_int_eq(reserve_in(2 * HOUR, RESERVATION(.name = "a", .nodes = "n3")), ERR_RESERVATION_NAME);
    ck_assert_int_eq(reserve_in(50 * MINUTE + SECOND, RESERVATION(.nodes = "n2")), ERR_RESERVATION_OVERLAP);
    ck_assert_int_eq(reserve_in(70 * MINUTE - SECOND, RESERVATION(.nodes = "n2")), ERR_RESERVATION_OVERLAP);
    ck_assert_int_eq(reserve_in(70 * MINUTE, RESERVATION(.nodes = "n2")), ERR_NONE);
    ck_assert_int_eq(reserve(MODIFY, RESERVATION(.name = "a", .has_more_minutes = true, .more_minutes = 1)),
                     ERR_RESERVATION_OVERLAP);
    ck_assert_int_eq(reserve_in(HOUR, RESERVATION(.nodes = "ALL", .has_may_overlap = true, .may_overlap = true)),
                     ERR_NONE);
    ck_assert_str_eq(nodes_of("ann_2"), "n[1-3]");
}
END_TEST

START_TEST(a_count_of_nodes_is_made_up_with_cloud_nodes_that_are_off)
{
    start("ResumeProgram=/up\nNodeName=c[1-4] State=CLOUD CPUs=2 RealMemory=4000\nPartitionName=p Nodes=ALL "
          "Default=YES\n");
    enlist("c4", 2, 4000);
    update_node("c1", NODE_ACTION__DRAIN);
    ck_assert_int_eq(reserve_in(HOUR, RESERVATION(.name = "a", .has_node_count = true, .node_count = 2)), ERR_NONE);
    ck_assert_str_eq(rules_reservation(world.cluster, "a")->record->reservation->nodes, "c[2,4]");
}
END_TEST

START_TEST(a_reservation_starts_no_sooner_than_a_running_jobs_limit)
{
    start_nodes(NODES);
    submit("w=n1 t=30");
    ck_assert_int_eq(reserve_in(30 * MINUTE - SECOND, RESERVATION(.nodes = "n1")), ERR_NODES_BUSY);
    ck_assert_int_eq(reserve_in(30 * MINUTE + SECOND, RESERVATION(.name = "a", .nodes = "n1")), ERR_NONE);
    ck_assert_int_eq(reserve(MODIFY, RESERVATION(.name = "a", .has_start_ms = true, .start_ms = world.now.wall_ms)),
                     ERR_NODES_BUSY);
    ck_assert_int_eq(reserve_in(0, RESERVATION(.nodes = "n1", .has_ignores_jobs = true, .ignores_jobs = true)),
                     ERR_NONE);
}
END_TEST

START_TEST(picked_nodes_are_free_and_in_service)
{
    start_nodes(NODES);
    submit("w=n1 t=30");
    update_node("n2", NODE_ACTION__DRAIN);
    ck_assert_int_eq(reserve_in(0, RESERVATION(.has_node_count = true, .node_count = 2)), ERR_NODES_BUSY);
    ck_assert_int_eq(reserve_in(0, RESERVATION(.name = "a", .has_node_count = true, .node_count = 1,
                                               .has_ignores_jobs = true, .ignores_jobs = true)),
                     ERR_NONE);
    ck_assert_str_eq(nodes_of("a"), "n3");
    ck_assert_int_eq(reserve(MODIFY, RESERVATION(.name = "a", .has_node_count = true, .node_count = 2)), ERR_NONE);
    ck_assert_str_eq(nodes_of("a"), "n[1,3]");
}
END_TEST

START_TEST(a_reservation_keeps_what_its_jobs_need)
{
    start_nodes(NODES);
    ck_assert_int_eq(reserve_in(0, RESERVATION(.name = "a", .nodes = "n[1-2]")), ERR_NONE);
    uint32_t id = submit("reservation=a w=n2 t=5");
    ck_assert_int_eq(reserve(MODIFY, RESERVATION(.name = "a", .nodes = "n1")), ERR_RESERVATION_IN_USE);
    ck_assert_int_eq(
        reserve(MODIFY, RESERVATION(.name = "a", .has_start_ms = true, .start_ms = world.now.wall_ms + HOUR)),
        ERR_RESERVATION_IN_USE);
    ck_assert_int_eq(reserve(MODIFY, RESERVATION(.name = "a", .n_users = 1, .users = EDIT(REDUCE, "ann"))),
                     ERR_RESERVATION);
    ck_assert_int_eq(reserve(MODIFY, RESERVATION(.name = "a", .has_node_count = true, .node_count = 1)), ERR_NONE);
    ck_assert_str_eq(nodes_of("a"), "n2");
    ck_assert_int_eq(reserve(DELETE, RESERVATION(.name = "a")), ERR_RESERVATION_IN_USE);
    finish(id);
    ck_assert_int_eq(reserve(DELETE, RESERVATION(.name = "a")), ERR_NONE);
}
END_TEST

START_TEST(the_accounts_of_a_reservation_exist)
{
    start_nodes(NODES);
    must_change(ADD, "a", NULL);
    ck_assert_int_eq(reserve_in(0, RESERVATION(.nodes = "n1", .n_accounts = 1, .accounts = EDIT(REPLACE, "b"))),
                     ERR_ACCOUNT);
    ck_assert_int_eq(reserve_in(0, RESERVATION(.nodes = "n1", .n_accounts = 1, .accounts = EDIT(REPLACE, "A"))),
                     ERR_NONE);
    ck_assert_int_eq(change(DELETE, "a", NULL), ERR_IN_USE);
}
END_TEST

void rule_change_cases(TCase *cases)
{
    tcase_add_test(cases, no_account_comes_to_be_below_itself);
    tcase_add_test(cases, an_account_takes_its_users_along_but_leaves_no_orphan);
    tcase_add_test(cases, a_user_has_exactly_one_default);
    tcase_add_test(cases, an_edit_of_an_accounts_qos_reaches_all_below_it);
    tcase_add_test(cases, what_jobs_or_partitions_use_is_not_deleted);
    tcase_add_test(cases, usage_outlasts_changes_until_it_is_reset);
    tcase_add_test(cases, reservations_may_touch_but_overlap_only_by_a_flag);
    tcase_add_test(cases, a_count_of_nodes_is_made_up_with_cloud_nodes_that_are_off);
    tcase_add_test(cases, a_reservation_starts_no_sooner_than_a_running_jobs_limit);
    tcase_add_test(cases, picked_nodes_are_free_and_in_service);
    tcase_add_test(cases, a_reservation_keeps_what_its_jobs_need);
    tcase_add_test(cases, the_accounts_of_a_reservation_exist);
}
