/* select.c - the conditions after `where`, and the rules that meet them. */
#include "cli/sacctmgr/sacctmgr.h"

#include <string.h>

enum { IN_TREE = ACCOUNTS | USERS | ASSOCIATIONS };

static const struct {
    const char *key;
    size_t shortest;
    unsigned entities;
    enum condition condition;
} conditions[] = {
    { "Names", 1, ACCOUNTS, BY_ACCOUNT },
    { "Names", 1, USERS, BY_USER },
    { "Names", 1, QOS_LEVELS, BY_QOS },
    { "Names", 1, CLUSTERS, BY_CLUSTER },
    { "Accounts", 2, IN_TREE, BY_ACCOUNT },
    { "Acct", 4, IN_TREE, BY_ACCOUNT },
    { "Users", 1, IN_TREE, BY_USER },
    { "QOSLevel", 1, IN_TREE | QOS_LEVELS, BY_QOS },
    { "Clusters", 1, IN_TREE | QOS_LEVELS | CLUSTERS, BY_CLUSTER },
    { "Parents", 4, ACCOUNTS | ASSOCIATIONS, BY_PARENT },
    { "DefaultAccount", 8, USERS, BY_DEFAULT_ACCOUNT },
    { "DefaultQOS", 8, IN_TREE, BY_DEFAULT_QOS },
    { "Descriptions", 1, ACCOUNTS | QOS_LEVELS, BY_DESCRIPTION },
    { "Organizations", 1, ACCOUNTS, BY_ORGANIZATION },
};

void sacctmgr_tabulate_conditions(struct text *page)
{
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        help_add_word(page, "condition", conditions[i].key);
}

static void add_values(struct order *order, enum condition condition, const char *values)
{
    const char **list = &order->conditions[condition];
    *list = *list ? arena_take(&order->memory, xasprintf("%s,%s", *list, values)) : values;
}

void sacctmgr_add_names(struct order *order, const char *names)
{
    enum condition condition = BY_ACCOUNT;
    for (size_t i = 0; strcmp(conditions[i].key, "Names") == 0; i++)
        if (conditions[i].entities & order->entity)
            condition = conditions[i].condition;
    add_values(order, condition, names);
}

int sacctmgr_take_condition(struct order *order, struct word word, struct error *err)
{
    AUTO_TEXT struct text valid = { 0 };
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        if (!(conditions[i].entities & order->entity))
            continue;
        if (word_abbreviates(word.key, conditions[i].key, conditions[i].shortest)) {
            add_values(order, conditions[i].condition, word.value);
            return word_check_plain(word, err);
        }
        text_add_item(&valid, ", ", conditions[i].key);
    }
    return error_set(err, ERR_USAGE, "Unknown condition: %.80s\nthe conditions are %s; a change follows `set`",
                     word.key, valid.data);
}

bool sacctmgr_take_display(struct order *order, struct word word)
{
    bool idle; /* there are no coordinators, and nothing is kept of what was deleted */
    const struct {
        const char *word;
        size_t shortest;
        bool *flag;
    } flags[] = {
        { "WithAssociations", 5, &order->with_associations },
        { "WithSubAccounts", 5, &order->with_subaccounts },
        { "WOPLimits", 4, &order->without_inherited },
        { "OnlyDefaults", 5, &order->only_defaults },
        { "Tree", 4, &order->as_tree },
        { "WithCoordinators", 5, &idle },
        { "WithDeleted", 5, &idle },
        { "WithLimits", 5, &idle },
    };
    if (word.value && word_abbreviates(word.key, "Format", 1)) {
        order->format = arena_take(&order->memory, xasprintf("%s,%s", order->format ? order->format : "", word.value));
        return true;
    }
    for (size_t i = 0; !word.value && i < COUNT_OF(flags); i++)
        if (word_abbreviates(word.key, flags[i].word, flags[i].shortest))
            return *flags[i].flag = true;
    return false;
}

static bool meets(const struct order *order, enum condition condition, const char *value)
{
    const char *list = order->conditions[condition];
    if (!list || !value)
        return !list || !*list;
    /* As the system does, it tells Ann from ann. */
    return condition == BY_USER ? list_contains(list, value, strlen(value)) : list_contains_any_case(list, value);
}

bool sacctmgr_means_this_cluster(const struct order *order)
{
    return meets(order, BY_CLUSTER, client_config(order->client)->cluster_name);
}

static bool has_wanted_qos(const struct order *order, const struct listed_rule *rule)
{
    AUTO_STRINGS struct strings allowed = { 0 };
    strings_split(&allowed, listed_rule_qos(rule), ",");
    for (size_t i = 0; i < allowed.count; i++)
        if (meets(order, BY_QOS, allowed.items[i]))
            return true;
    return !order->conditions[BY_QOS];
}

static bool is_in_wanted_account(const struct order *order, const struct listed_rule *rule)
{
    for (; rule; rule = order->with_subaccounts ? rule->parent : NULL)
        if (meets(order, BY_ACCOUNT, rule->association->account))
            return true;
    return false;
}

static bool is_wanted_association(const struct order *order, const struct listed_rule *rule)
{
    const AssociationRecord *own = rule->association, *account = own->user ? rule->parent->association : own;
    return is_in_wanted_account(order, rule) && meets(order, BY_USER, own->user) && has_wanted_qos(order, rule) &&
           meets(order, BY_PARENT, account->parent) && meets(order, BY_DEFAULT_QOS, listed_rule_default_qos(rule)) &&
           meets(order, BY_DEFAULT_ACCOUNT, rule->usual ? rule->usual->association->account : NULL) &&
           meets(order, BY_DESCRIPTION, listed_rule_description(rule)) &&
           meets(order, BY_ORGANIZATION, listed_rule_organization(rule)) && (!order->only_defaults || own->is_default);
}

static bool is_wanted(const struct order *order, const struct listed_rule *rule, bool with_associations)
{
    if (order->entity == QOS_LEVELS)
        return rule->qos && meets(order, BY_QOS, rule->qos->name) &&
               meets(order, BY_DESCRIPTION, listed_rule_description(rule));
    if (!rule->association)
        return false;
    if (order->entity == CLUSTERS)
        return !rule->parent;
    if (rule->association->user ? order->entity == ACCOUNTS && !with_associations : order->entity == USERS)
        return false;
    return is_wanted_association(order, rule);
}

const struct listed_rule **sacctmgr_select(struct order *order, bool with_associations, size_t *count,
                                           struct error *err)
{
    struct listed_rules rules;
    if (listed_rules_fetch(order->client, &rules, &order->memory, err) < 0)
        return NULL;
    const struct listed_rule **chosen = arena_alloc(&order->memory, rules.count, sizeof(struct listed_rule *));
    *count = 0;
    for (size_t i = 0; sacctmgr_means_this_cluster(order) && i < rules.count; i++)
        if (is_wanted(order, &rules.items[i], with_associations))
            chosen[(*count)++] = &rules.items[i];
    return chosen;
}
