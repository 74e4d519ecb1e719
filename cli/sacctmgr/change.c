/* change.c - add, modify and delete. Each names its targets one by one, so what was confirmed is what is changed. */
#include "cli/sacctmgr/sacctmgr.h"
#include "common/base/hostlist.h"
#include "common/base/users.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { ANSWER_TIMEOUT_MS = 30000, MAX_ADDITIONS = 100000 };

static const struct {
    const char *ahead, *done, *idle;
} wordings[] = {
    [RULE_ACTION__ADD_RULE] = { "To be added", "Added", "Nothing new added." },
    [RULE_ACTION__MODIFY_RULE] = { "To be modified", "Modified", "Nothing modified" },
    [RULE_ACTION__DELETE_RULE] = { "To be deleted", "Deleted", "Nothing deleted" },
};

static int refuse(const char *text)
{
    report_lines("sacctmgr", "error", text);
    return EXIT_FAILURE;
}

static char *label_of(const RuleRecord *target)
{
    const AssociationRecord *association = target->association;
    if (target->qos)
        return xasprintf("QOS %s", target->qos->name);
    return association->user ? xasprintf("user %s in account %s", association->user, association->account)
                             : xasprintf("account %s", association->account);
}

static void list_targets(const char *heading, const ChangeRules *change)
{
    printf(" %s:\n", heading);
    for (size_t i = 0; i < change->n_targets; i++) {
        AUTO_FREE char *label = label_of(change->targets[i]);
        AUTO_TEXT struct text line = { 0 };
        text_add_printable(&line, label);
        printf("  %s\n", text_get(&line));
    }
}

/* Scripts pipe a y in. One that has forgotten -i must not hang on an input that nobody writes to. */
static bool is_confirmed(void)
{
    char answer[16];
    fputs("Go ahead? (N/y): ", stdout);
    fflush(stdout);
    bool is_answered =
        poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, ANSWER_TIMEOUT_MS) > 0 && fgets(answer, sizeof answer, stdin);
    if (!is_answered || !isatty(STDIN_FILENO))
        putchar('\n');
    return is_answered && (*answer == 'y' || *answer == 'Y');
}

static int carry_out(struct order *order, RuleAction action, RuleRecord **targets, size_t count)
{
    ChangeRules change = CHANGE_RULES__INIT;
    struct error err;
    change.action = action;
    change.settings = order->settings;
    change.targets = targets;
    change.n_targets = count;
    if (!count) {
        printf(" %s\n", wordings[action].idle);
        return EXIT_FAILURE;
    }
    if (!order->is_immediate) {
        list_targets(wordings[action].ahead, &change);
        if (!is_confirmed())
            return refuse("nothing was changed; -i makes changes without asking");
    }
    if (!client_call(order->client, REQUEST__BODY_CHANGE_RULES, &change, &err))
        return client_report("sacctmgr", &err, NULL);
    if (order->is_immediate && !order->is_quiet)
        list_targets(wordings[action].done, &change);
    return EXIT_SUCCESS;
}

static int change_chosen(struct order *order, RuleAction action)
{
    struct error err;
    size_t count;
    /* Those who confirm a deletion should see the users that go with an account. */
    const struct listed_rule **rules = sacctmgr_select(order, action == RULE_ACTION__DELETE_RULE, &count, &err);
    if (!rules)
        return client_report("sacctmgr", &err, NULL);
    RuleRecord **targets = arena_alloc(&order->memory, count, sizeof(RuleRecord *));
    const struct listed_rule *account = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (rules[i]->association && !rules[i]->association->user)
            account = rules[i];
        if (order->entity != ACCOUNTS || order->conditions[BY_USER] || rules[i] == account ||
            rules[i]->parent == account)
            targets[kept++] = rules[i]->row->record;
    }
    return carry_out(order, action, targets, kept);
}

static bool has_conditions(const struct order *order)
{
    for (enum condition condition = 0; condition < CONDITION_COUNT; condition++)
        if (order->conditions[condition])
            return true;
    return false;
}

int sacctmgr_modify(struct order *order)
{
    if (!order->has_settings)
        return refuse("expected `set` and what to change");
    if (!has_conditions(order) && order->entity != CLUSTERS)
        return refuse("expected names, or `where` and conditions; `where cluster=NAME` chooses all");
    return change_chosen(order, RULE_ACTION__MODIFY_RULE);
}

int sacctmgr_delete(struct order *order)
{
    if (order->entity == CLUSTERS)
        return refuse("a controller has one cluster, which cannot be deleted");
    if (!has_conditions(order))
        return refuse("expected names, or `where` and conditions");
    /* With an unset variable, `where account=a user=$name` would choose the account itself. */
    for (enum condition condition = 0; condition < CONDITION_COUNT; condition++)
        if (same_string(order->conditions[condition], ""))
            return refuse("a condition of a deletion cannot be empty");
    return change_chosen(order, RULE_ACTION__DELETE_RULE);
}

struct additions {
    struct order *order;
    struct strings present; /* the labels of what there is, sorted */
    RuleRecord **targets;
    size_t count;
};

static char *lowered(const char *name, struct arena *arena)
{
    char *copy = arena_strdup(arena, name);
    for (char *c = copy; *c; c++)
        if (*c >= 'A' && *c <= 'Z')
            *c += 'a' - 'A';
    return copy;
}

/* `name` is that of the QOS or of the account. */
static void offer(struct additions *additions, const char *name, char *user, uint32_t uid)
{
    struct arena *arena = &additions->order->memory;
    RuleRecord *target = message_new(&rule_record__descriptor, arena);
    if (additions->order->entity == QOS_LEVELS) {
        target->qos = message_new(&qos_record__descriptor, arena);
        target->qos->name = lowered(name, arena);
    } else {
        target->association = message_new(&association_record__descriptor, arena);
        target->association->account = lowered(name, arena);
        target->association->user = user;
        target->association->has_uid = user != NULL;
        target->association->uid = uid;
    }
    AUTO_FREE char *label = label_of(target);
    if (!hostlist_contains(&additions->present, label))
        ARRAY_PUSH(additions->targets, additions->count, target);
}

static int gather(struct additions *additions, const struct strings *names, const struct strings *users,
                  struct error *err)
{
    struct order *order = additions->order;
    struct listed_rules rules;
    if (names->count * users->count > MAX_ADDITIONS)
        return error_set(err, ERR_USAGE, "one command adds at most %d associations", MAX_ADDITIONS);
    if (listed_rules_fetch(order->client, &rules, &order->memory, err) < 0)
        return -1;
    for (size_t i = 0; i < rules.count; i++)
        strings_add_take(&additions->present, label_of(rules.items[i].row->record));
    hostlist_sort(&additions->present);
    for (size_t i = 0; !users->count && i < names->count; i++)
        offer(additions, names->items[i], NULL, 0);
    for (size_t u = 0; u < users->count; u++) {
        uid_t uid;
        if (user_find(users->items[u], &uid, err) < 0)
            return -1;
        char *user = arena_take(&order->memory, user_name(uid));
        for (size_t i = 0; i < names->count; i++)
            offer(additions, names->items[i], user, uid);
    }
    return 0;
}

/* Set-up scripts do this before any controller runs. */
static int add_cluster(struct order *order)
{
    if (!order->conditions[BY_CLUSTER])
        return refuse("expected the name of the cluster");
    if (order->has_settings)
        return change_chosen(order, RULE_ACTION__MODIFY_RULE);
    if (!sacctmgr_means_this_cluster(order))
        report("sacctmgr", "warning", "the one cluster here is %s, by ClusterName, and it need not be added",
               client_config(order->client)->cluster_name);
    return EXIT_SUCCESS;
}

int sacctmgr_add(struct order *order)
{
    AUTO_STRINGS struct strings names = { 0 }, users = { 0 };
    const char *list = order->conditions[order->entity == QOS_LEVELS ? BY_QOS : BY_ACCOUNT];
    struct additions additions = { order };
    struct error err;
    if (order->entity == CLUSTERS)
        return add_cluster(order);
    if (!list && order->entity == USERS)
        list = order->settings->default_account;
    strings_split(&names, list ? list : "", ",");
    hostlist_sort(&names); /* as in Slurm, a new user's default is then the first by name */
    strings_split(&users, order->conditions[BY_USER] ? order->conditions[BY_USER] : "", ",");
    if (!names.count || (order->entity == USERS && !users.count))
        return refuse(order->entity == USERS ? "expected the names of users, and Account=" : "expected names to add");
    if (!sacctmgr_means_this_cluster(order))
        return refuse("Cluster= must be this one, as ClusterName has it");
    int status = gather(&additions, &names, &users, &err) < 0
                     ? client_report("sacctmgr", &err, NULL)
                     : carry_out(order, RULE_ACTION__ADD_RULE, additions.targets, additions.count);
    strings_clear(&additions.present);
    free(additions.targets);
    return status;
}
