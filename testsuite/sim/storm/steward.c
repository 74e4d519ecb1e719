/* steward.c - many of these are refused, as the thing is not there or is so already. */
#include "testsuite/sim/storm/steward.h"

#include "testsuite/sim/storm/commands.h"
#include "testsuite/sim/storm/lines.h"

enum { RESERVATION_MS = 10000 };

#define LIST_OF(item) arena_memdup(&storm.arena, &(item), sizeof(item))

static Setting **describe_setting(const char *key, const char *value)
{
    Setting *setting = NEW(setting);
    setting->key = (char *)key;
    setting->value = (char *)value;
    return LIST_OF(setting);
}

static UpdateNodes *describe_update(NodeAction action, const char *name)
{
    UpdateNodes *request = NEW(update_nodes);
    request->names = FORMAT("%s", name);
    request->action = action;
    request->reason = action == NODE_ACTION__DRAIN || action == NODE_ACTION__DOWN ? "for a test" : NULL;
    return request;
}

void steward_update_node(NodeAction action, const char *name)
{
    storm.has_harmed |= action == NODE_ACTION__DOWN || action == NODE_ACTION__POWER_DOWN_FORCE;
    commands_ask(0, REQUEST__BODY_UPDATE_NODES, describe_update(action, name), NULL);
}

static void override_node(const char *name)
{
    static const char *const settings[][2] = { { "Features", "fast" }, { "Features", "spot" }, { "Weight", "7" } };
    const char *const *setting = ONE_OF(settings);
    UpdateNodes *request = describe_update(NODE_ACTION__SET_REASON, name);
    request->settings = describe_setting(setting[0], setting[1]);
    request->n_settings = 1;
    commands_ask(0, REQUEST__BODY_UPDATE_NODES, request, NULL);
}

void steward_change_node(void)
{
    static const NodeAction states[] = { NODE_ACTION__DRAIN, NODE_ACTION__DOWN, NODE_ACTION__RESUME };
    static const NodeAction powers[] = { NODE_ACTION__POWER_UP, NODE_ACTION__POWER_DOWN, NODE_ACTION__POWER_DOWN_ASAP,
                                         NODE_ACTION__POWER_DOWN_FORCE };
    const struct machine *machine;
    do
        machine = &ONE_OF(machines);
    while (machine->kind == MACHINE_CLOUD ? !lines.has_cloud : !machine->is_there);
    ListNodes *deletion = NEW(list_nodes);
    CreateNodes *creation = NEW(create_nodes);
    deletion->names = creation->names = (char *)machine->name;
    creation->line = "CPUs=4 RealMemory=4000 Features=spot";
    if (one_in(6))
        override_node(machine->name);
    else if (machine->kind == MACHINE_CLOUD && !one_in(4))
        steward_update_node(ONE_OF(powers), machine->name);
    else if (machine->kind != MACHINE_DYNAMIC || one_in(3))
        steward_update_node(ONE_OF(states), machine->name);
    else if (one_in(2))
        commands_ask(0, REQUEST__BODY_DELETE_NODES, deletion, NULL);
    else
        commands_ask(0, REQUEST__BODY_CREATE_NODES, creation, NULL);
}

static void update_partition(const char *name, const char *key, const char *value)
{
    UpdatePartition *request = NEW(update_partition);
    request->name = FORMAT("%s", name);
    request->settings = describe_setting(key, value);
    request->n_settings = 1;
    commands_ask(0, REQUEST__BODY_UPDATE_PARTITION, request, NULL);
}

void steward_open_partition(const char *name)
{
    update_partition(name, "State", "UP");
}

static void change_partition(void)
{
    static const char *const settings[][2] = { { "State", "DOWN" }, { "State", "DRAIN" }, { "State", "UP" },
                                               { "MaxNodes", "2" }, { "MaxTime", "1" },   { "Nodes", "n[1-2]" } };
    const char *const *setting = ONE_OF(settings);
    update_partition(one_in(3) ? "main" : "short", setting[0], setting[1]);
}

void steward_enrol(void)
{
    ChangeRules *request = NEW(change_rules);
    request->action = RULE_ACTION__ADD_RULE;
    request->settings = NEW(rule_settings);
    request->targets = arena_alloc(&storm.arena, request->n_targets = USERS, sizeof(RuleRecord *));
    for (uint32_t i = 0; i < USERS; i++) {
        request->targets[i] = NEW(rule_record);
        AssociationRecord *user = request->targets[i]->association = NEW(association_record);
        user->account = "root";
        user->user = FORMAT("user%u", FIRST_USER + i);
        SET(user, uid, FIRST_USER + i);
    }
    commands_ask(0, REQUEST__BODY_CHANGE_RULES, request, NULL);
}

static void change_limit(void)
{
    static const struct {
        Scope scope;
        Measure measure;
        uint64_t amount;
    } limits[] = {
        { SCOPE__PER_USER, MEASURE__RUNNING_JOBS, 2 }, { SCOPE__FOR_GROUP, MEASURE__CPUS, 6 },
        { SCOPE__PER_USER, MEASURE__GPUS, 1 },         { SCOPE__FOR_GROUP, MEASURE__NODES, 3 },
        { SCOPE__PER_JOB, MEASURE__NODES, 2 },
    };
    size_t row = roll(COUNT_OF(limits));
    ChangeRules *request = NEW(change_rules);
    RuleRecord *target = NEW(rule_record);
    Limit *limit = NEW(limit);
    limit->scope = limits[row].scope;
    limit->measure = limits[row].measure;
    SET_UNLESS_0(limit, amount, one_in(4) ? 0 : limits[row].amount);
    target->qos = NEW(qos_record);
    target->qos->name = "normal";
    request->action = RULE_ACTION__MODIFY_RULE;
    request->targets = LIST_OF(target);
    request->settings = NEW(rule_settings);
    request->settings->limits = LIST_OF(limit);
    request->n_targets = request->settings->n_limits = 1;
    commands_ask(0, REQUEST__BODY_CHANGE_RULES, request, NULL);
}

static void reserve(void)
{
    static char *name = "user";
    static uint32_t uid = FIRST_USER;
    ChangeReservation *request = NEW(change_reservation);
    ListEdit *users = NEW(list_edit);
    users->action = LIST_ACTION__REPLACE;
    users->names = &name;
    users->uids = &uid;
    request->n_users = users->n_names = users->n_uids = 1;
    request->users = LIST_OF(users);
    request->action = RULE_ACTION__ADD_RULE;
    request->name = RESERVATION;
    request->nodes = one_in(2) ? "n[1-2]" : "ALL";
    SET(request, start_ms, clock_wall_ms() + some_ms(RESERVATION_MS));
    SET(request, end_ms, request->start_ms + roll(2 * RESERVATION_MS));
    SET(request, ignores_jobs, true);
    SET_UNLESS_0(request, is_maintenance, one_in(4));
    commands_ask(0, REQUEST__BODY_CHANGE_RESERVATION, request, NULL);
    lines.has_reservation = true;
}

void steward_change_policy(void)
{
    static void (*const changes[])(void) = { change_partition, reserve };
    (lines.has_accounts && one_in(2) ? change_limit : ONE_OF(changes))();
}
