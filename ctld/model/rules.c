/* rules.c - one table for all three kinds, whose keys begin with the kind. */
#include "ctld/model/rules.h"

#include "common/base/hostlist.h"
#include "ctld/model/node.h"

#include <ctype.h>
#include <sys/param.h>

enum { FIRST_RULE_COUNT = 3 };

static char *lowered(char *key)
{
    for (char *c = key; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return key;
}

static char *qos_key(const char *name)
{
    return lowered(xasprintf("qos %s", name));
}

static char *association_key(const char *account, uint32_t uid)
{
    return lowered(uid == NO_USER ? xasprintf("account %s", account) : xasprintf("user %u %s", uid, account));
}

static char *reservation_key(const char *name)
{
    return xasprintf("reservation %s", name);
}

char *rules_key(const RuleRecord *record)
{
    if (record->association)
        return association_key(record->association->account,
                               record->association->user ? record->association->uid : NO_USER);
    return record->qos ? qos_key(record->qos->name) : reservation_key(record->reservation->name);
}

struct rule *rules_find(const struct cluster *cluster, const char *key)
{
    struct rule *rule;
    HASH_FIND_STR(cluster->rules, key, rule);
    return rule;
}

static struct rule *find_and_free(const struct cluster *cluster, char *key)
{
    AUTO_FREE char *owned = key;
    return rules_find(cluster, owned);
}

struct rule *rules_qos(const struct cluster *cluster, const char *name)
{
    return find_and_free(cluster, qos_key(name));
}

struct rule *rules_association(const struct cluster *cluster, const char *account, uint32_t uid)
{
    return find_and_free(cluster, association_key(account, uid));
}

struct rule *rules_reservation(const struct cluster *cluster, const char *name)
{
    return find_and_free(cluster, reservation_key(name));
}

struct rule *rules_default_association(const struct cluster *cluster, uint32_t uid)
{
    struct rule *rule;
    HASH_FIND(by_uid, cluster->default_associations, &uid, sizeof uid, rule);
    return rule;
}

bool rules_are_sound(const RuleRecord *record)
{
    return !!record->qos + !!record->association + !!record->reservation == 1;
}

static struct rule *enter(struct cluster *cluster, const RuleRecord *record)
{
    AUTO_FREE char *key = rules_key(record);
    struct rule *rule = rules_find(cluster, key);
    if (!rule) {
        rule = xcalloc(1, sizeof *rule);
        rule->key = TAKE(key);
        HASH_ADD_KEYPTR(hh, cluster->rules, rule->key, strlen(rule->key), rule);
    }
    AUTO_ARENA struct arena old = rule->memory; /* the new record may borrow from it */
    rule->memory = (struct arena){ 0 };
    rule->record = message_copy(record, &rule->memory);
    rule->uid = rule->record->association && rule->record->association->user ? rule->record->association->uid : NO_USER;
    return rule;
}

void rules_restore(struct cluster *cluster, const RuleRecord *record)
{
    enter(cluster, record);
}

void rules_changed(struct cluster *cluster, struct rule *rule)
{
    if (!rule->is_changed)
        strings_add(&cluster->changes.rules, rule->key);
    rule->is_changed = true;
}

void rules_forget_changes(struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->changes.rules.count; i++) {
        struct rule *rule = rules_find(cluster, cluster->changes.rules.items[i]);
        if (rule)
            rule->is_changed = false;
    }
    strings_clear(&cluster->changes.rules);
}

struct rule *rules_put(struct cluster *cluster, const RuleRecord *record)
{
    struct rule *rule = enter(cluster, record);
    rules_changed(cluster, rule);
    return rule;
}

static void destroy(struct rule *rule)
{
    arena_clear(&rule->memory);
    free(rule->nodes);
    free(rule->key);
    free(rule);
}

void rules_drop(struct cluster *cluster, struct rule *rule)
{
    rules_changed(cluster, rule);
    HASH_CLEAR(by_uid, cluster->default_associations);
    HASH_DEL(cluster->rules, rule);
    destroy(rule);
}

void rules_destroy_all(struct cluster *cluster)
{
    struct rule *rule = cluster->rules;
    HASH_CLEAR(by_uid, cluster->default_associations);
    HASH_CLEAR(hh, cluster->rules);
    for (struct rule *next; rule; rule = next) {
        next = rule->hh.next;
        destroy(rule);
    }
    strings_clear(&cluster->changes.rules);
    free(cluster->reservations);
}

void rules_create_first(struct cluster *cluster)
{
    RuleRecord record = RULE_RECORD__INIT;
    QosRecord normal = QOS_RECORD__INIT;
    AssociationRecord root = ASSOCIATION_RECORD__INIT;
    normal.name = RULES_NORMAL;
    record.qos = &normal;
    enter(cluster, &record);

    root.account = RULES_ROOT;
    record.qos = NULL;
    record.association = &root;
    enter(cluster, &record);

    root.user = RULES_ROOT;
    SET(&root, uid, 0);
    SET(&root, is_default, true);
    enter(cluster, &record);
}

static void link_association(struct cluster *cluster, struct rule *rule)
{
    const AssociationRecord *record = rule->record->association;
    const char *above = record->user ? record->account : record->parent;
    rule->parent = above ? rules_association(cluster, above, NO_USER) : NULL;
    if (rule->parent) {
        rule->sibling = rule->parent->children;
        rule->parent->children = rule;
    }
    if (record->is_default && !rules_default_association(cluster, rule->uid))
        HASH_ADD(by_uid, cluster->default_associations, uid, sizeof rule->uid, rule);
}

static void link_reservation(struct cluster *cluster, struct rule *rule)
{
    AUTO_STRINGS struct strings names = { 0 };
    hostlist_expand(rule->record->reservation->nodes, &names, &(struct error){ 0 });
    hostlist_sort(&names);
    free(TAKE(rule->nodes));
    rule->node_count = 0;
    for (size_t i = 0; i < names.count; i++) {
        struct node *node = cluster_find_node(cluster, names.items[i]);
        if (node) {
            ARRAY_PUSH(rule->nodes, rule->node_count, node);
            ARRAY_PUSH(node->reservations, node->reservation_count, rule->record->reservation);
        }
    }
}

static int compare_starts(const void *left, const void *right)
{
    const ReservationRecord *a = (*(struct rule *const *)left)->record->reservation,
                            *b = (*(struct rule *const *)right)->record->reservation;
    return a->start_ms == b->start_ms ? strcmp(a->name, b->name) : a->start_ms < b->start_ms ? -1 : 1;
}

static void unlink_all(struct cluster *cluster)
{
    HASH_CLEAR(by_uid, cluster->default_associations);
    free(TAKE(cluster->reservations));
    cluster->reservation_count = cluster->top_qos_priority = 0;
    for (struct rule *rule = cluster->rules; rule; rule = rule->hh.next)
        rule->children = rule->sibling = NULL;
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        free(TAKE(cluster->nodes[i]->reservations));
        cluster->nodes[i]->reservation_count = 0;
    }
}

void rules_link(struct cluster *cluster)
{
    unlink_all(cluster);
    for (struct rule *rule = cluster->rules; rule; rule = rule->hh.next) {
        if (rule->record->association)
            link_association(cluster, rule);
        else if (rule->record->qos)
            cluster->top_qos_priority = MAX(cluster->top_qos_priority, rule->record->qos->priority);
        else
            ARRAY_PUSH(cluster->reservations, cluster->reservation_count, rule);
    }
    if (cluster->reservations)
        qsort(cluster->reservations, cluster->reservation_count, sizeof(struct rule *), compare_starts);
    for (size_t i = 0; cluster->reservations && i < cluster->reservation_count; i++)
        link_reservation(cluster, cluster->reservations[i]);
    cluster->has_accounts = cluster->config->enforces_accounts ||
                            HASH_COUNT(cluster->rules) > FIRST_RULE_COUNT + cluster->reservation_count;
}

uint64_t rules_limit(const struct rule *rule, Scope scope, Measure measure)
{
    const RuleRecord *record = rule->record;
    Limit *const *limits = record->qos ? record->qos->limits : record->association->limits;
    for (size_t i = 0; i < (record->qos ? record->qos->n_limits : record->association->n_limits); i++)
        if (limits[i]->scope == scope && limits[i]->measure == measure && limits[i]->has_amount)
            return limits[i]->amount;
    return NO_LIMIT;
}

const char *rules_allowed_qos(const struct rule *association)
{
    while (association && !association->record->association->qos)
        association = association->parent;
    return association ? association->record->association->qos : RULES_NORMAL;
}

/* One that is not allowed is passed over. With none, it is the only one that is allowed, or else `normal`. */
const char *rules_default_qos(const struct rule *association)
{
    const char *allowed = rules_allowed_qos(association);
    for (; association; association = association->parent) {
        const char *name = association->record->association->default_qos;
        if (name && list_contains_any_case(allowed, name))
            return name;
    }
    return *allowed && !strchr(allowed, ',') ? allowed : RULES_NORMAL;
}
