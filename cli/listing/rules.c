/* rules.c - the depths of the rows give the tree. */
#include "cli/listing/rules.h"

#include <stdlib.h>

static int compare_users(const void *left, const void *right)
{
    uint32_t a = (*(const struct listed_rule *const *)left)->association->uid,
             b = (*(const struct listed_rule *const *)right)->association->uid;
    return (a > b) - (a < b);
}

static void link_defaults(struct listed_rules *rules)
{
    AUTO_FREE struct listed_rule **defaults = xcalloc(rules->count, sizeof(struct listed_rule *));
    size_t count = 0;
    for (struct listed_rule *rule = rules->items; rule < rules->items + rules->count; rule++)
        if (rule->association && rule->association->is_default)
            defaults[count++] = rule;
    qsort(defaults, count, sizeof(struct listed_rule *), compare_users);
    for (struct listed_rule *rule = rules->items; rule < rules->items + rules->count; rule++) {
        if (!rule->association || !rule->association->user)
            continue;
        struct listed_rule **found = bsearch(&rule, defaults, count, sizeof(struct listed_rule *), compare_users);
        rule->usual = found ? *found : rule;
    }
}

int listed_rules_fetch(struct client *client, struct listed_rules *rules, struct arena *arena, struct error *err)
{
    const Reply *reply = client_call(client, REQUEST__BODY_LIST_RULES, NULL, err);
    const struct listed_rule *above = NULL;
    if (!reply)
        return -1;
    *rules = (struct listed_rules){ arena_alloc(arena, reply->n_rules, sizeof *rules->items) };
    for (size_t i = 0; i < reply->n_rules; i++) {
        const RuleRow *row = reply->rules[i];
        if (!row->record->qos == !row->record->association)
            continue;
        while (above && above->row->depth >= row->depth)
            above = above->parent;
        rules->items[rules->count] = (struct listed_rule){ row, row->record->qos, row->record->association, above };
        above = &rules->items[rules->count++];
    }
    link_defaults(rules);
    return 0;
}

const char *listed_rule_qos(const struct listed_rule *association)
{
    while (association && !association->association->qos)
        association = association->parent;
    return association ? association->association->qos : "normal";
}

const char *listed_rule_default_qos(const struct listed_rule *association)
{
    const char *allowed = listed_rule_qos(association);
    for (; association; association = association->parent)
        if (association->association->default_qos &&
            list_contains_any_case(allowed, association->association->default_qos))
            return association->association->default_qos;
    return NULL;
}

static const struct listed_rule *account_of(const struct listed_rule *association)
{
    return association->association->user && association->parent ? association->parent : association;
}

const char *listed_rule_description(const struct listed_rule *rule)
{
    if (rule->qos)
        return rule->qos->description ? rule->qos->description : rule->qos->name;
    const AssociationRecord *account = account_of(rule)->association;
    return account->description ? account->description : account->account;
}

const char *listed_rule_organization(const struct listed_rule *association)
{
    const AssociationRecord *account = account_of(association)->association;
    if (account->organization)
        return account->organization;
    return account->parent && !same_string(account->parent, "root") ? account->parent : account->account;
}
