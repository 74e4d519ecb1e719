/* draft_associations.c - the tree is that of the cluster until the draft is enacted, so no walk of it can loop. */
#include "ctld/sched/draft_associations.h"

#include "common/base/units.h"
#include "ctld/sched/draft_qos.h"
#include "ctld/sched/draft_values.h"

static const char *label(struct draft *draft, const AssociationRecord *record)
{
    return arena_take(&draft->memory, record->user
                                          ? xasprintf("user %.200s in account %.200s", record->user, record->account)
                                          : xasprintf("account %.200s", record->account));
}

struct rule *draft_account_find(const struct cluster *cluster, const char *name, struct error *err)
{
    struct rule *account = rules_association(cluster, name, NO_USER);
    if (!account)
        error_set(err, ERR_ACCOUNT, "there is no account named %.80s", name);
    return account;
}

static struct rule *find(struct draft *draft, const AssociationRecord *target, struct error *err)
{
    struct rule *rule = rules_association(draft->cluster, target->account, target->user ? target->uid : NO_USER);
    if (!rule)
        error_set(err, ERR_ACCOUNT, "there is no %s", label(draft, target));
    return rule;
}

/* Walks all that is below `top`, from `top` itself on. */
static struct rule *next_below(const struct rule *top, const struct rule *rule)
{
    if (rule->children)
        return rule->children;
    while (rule != top && !rule->sibling)
        rule = rule->parent;
    return rule == top ? NULL : rule->sibling;
}

static const char *allowed_qos(const struct draft *draft, const AssociationRecord *record)
{
    while (!record->qos && (record->user || record->parent)) {
        const char *above = record->user ? record->account : record->parent;
        const RuleRecord *parent = draft_view(draft, rules_association(draft->cluster, above, NO_USER));
        if (!parent)
            break;
        record = parent->association;
    }
    return record->qos ? record->qos : RULES_NORMAL;
}

static int edit_qos(struct draft *draft, AssociationRecord *record, const ListEdit *edit, struct error *err)
{
    record->qos = draft_edit_list(allowed_qos(draft, record), edit, &draft->memory);
    if (!record->qos && edit->action != LIST_ACTION__REPLACE)
        return error_set(err, ERR_QOS, "%s would be left with no QOS", label(draft, record));
    return 0;
}

/* += and -= also reach those below that have lists of their own. The others inherit the change. */
static int set_qos(struct draft *draft, struct rule *rule, AssociationRecord *record, const ListEdit *edit,
                   struct error *err)
{
    for (size_t i = 0; i < edit->n_names; i++)
        if (!draft_qos_find(draft, edit->names[i], err))
            return -1;
    if (edit_qos(draft, record, edit, err) < 0)
        return -1;
    for (struct rule *below = rule; rule && edit->action != LIST_ACTION__REPLACE && (below = next_below(rule, below));)
        if (draft_view(draft, below)->association->qos &&
            edit_qos(draft, draft_edit(draft, below)->association, edit, err) < 0)
            return -1;
    return 0;
}

/* All targets get the same parent, so they form no cycle unless that is one of them or below one. */
static int set_parent(struct draft *draft, const struct rule *rule, AssociationRecord *record, const char *name,
                      struct error *err)
{
    const struct rule *parent = draft_account_find(draft->cluster, name, err);
    if (!parent)
        return -1;
    for (const struct rule *above = parent; above; above = above->parent)
        if (above == rule)
            return error_set(err, ERR_ACCOUNT, "account %s would be below itself", record->account);
    record->parent = draft_lowered(name, &draft->memory);
    return 0;
}

static void reset_usage(struct draft *draft, struct rule *top)
{
    for (struct rule *rule = top; rule; rule = next_below(top, rule)) {
        if (!rule->record->association->consumption)
            continue;
        Consumption *consumption = draft_edit(draft, rule)->association->consumption;
        consumption->cpu_seconds = 0;
        consumption->at_ms = draft->cluster->now.wall_ms;
    }
}

static int check_keys(const AssociationRecord *record, const RuleSettings *settings, struct error *err)
{
    if (settings->has_priority || settings->has_outranks_partition)
        return error_set(err, ERR_INVALID, "only a QOS has Priority and Flags");
    if (record->user && (settings->parent || settings->description || settings->organization))
        return error_set(err, ERR_INVALID, "only an account has Parent, Description and Organization");
    if (!record->user && settings->default_account)
        return error_set(err, ERR_INVALID, "only a user has a DefaultAccount");
    return draft_check_edits("a QOS", settings->qos, settings->n_qos, err);
}

/* `rule` is NULL for a new one. */
static int apply(struct draft *draft, struct rule *rule, AssociationRecord *record, const RuleSettings *settings,
                 struct error *err)
{
    const char *default_qos = settings->default_qos;
    if (check_keys(record, settings, err) < 0 ||
        draft_set_text(&record->description, "Description", settings->description, err) < 0 ||
        draft_set_text(&record->organization, "Organization", settings->organization, err) < 0 ||
        (settings->parent && set_parent(draft, rule, record, settings->parent, err) < 0) ||
        (default_qos && *default_qos && !draft_qos_find(draft, default_qos, err)))
        return -1;
    for (size_t i = 0; i < settings->n_qos; i++)
        if (set_qos(draft, rule, record, settings->qos[i], err) < 0)
            return -1;
    if (default_qos)
        record->default_qos = *default_qos ? draft_lowered(default_qos, &draft->memory) : NULL;
    if (settings->has_shares)
        SET(record, shares, settings->shares);
    if (settings->resets_usage)
        reset_usage(draft, rule);
    return draft_set_limits(&record->limits, &record->n_limits, settings, false, &draft->memory, err);
}

int draft_association_add(struct draft *draft, const RuleRecord *target, const RuleSettings *settings,
                          struct error *err)
{
    const AssociationRecord *named = target->association;
    RuleRecord record = RULE_RECORD__INIT;
    AssociationRecord association = ASSOCIATION_RECORD__INIT;
    if (draft_check_name("an account", named->account, err) < 0)
        return -1;
    record.association = &association;
    association.account = draft_lowered(named->account, &draft->memory);
    association.parent = named->user ? NULL : RULES_ROOT;
    if (named->user) {
        if (draft_check_name("a user", named->user, err) < 0 ||
            !draft_account_find(draft->cluster, named->account, err))
            return -1;
        association.user = named->user;
        SET(&association, uid, named->uid);
    }
    if (find(draft, &association, err))
        return error_set(err, ERR_ACCOUNT, "%s exists already", label(draft, &association));
    return apply(draft, NULL, draft_add(draft, &record)->association, settings, err);
}

int draft_association_modify(struct draft *draft, const RuleRecord *target, const RuleSettings *settings,
                             struct error *err)
{
    struct rule *rule = find(draft, target->association, err);
    return rule ? apply(draft, rule, draft_edit(draft, rule)->association, settings, err) : -1;
}

int draft_association_delete(struct draft *draft, const RuleRecord *target, const RuleSettings *settings,
                             struct error *err)
{
    const struct cluster *cluster = draft->cluster;
    struct rule *rule = find(draft, target->association, err);
    if (!rule)
        return -1;
    const AssociationRecord *record = rule->record->association;
    if (strcmp(record->account, RULES_ROOT) == 0 && !record->uid)
        return error_set(err, ERR_IN_USE, "%s cannot be deleted", label(draft, record));
    for (size_t i = 0; !record->user && i < cluster->reservation_count; i++) {
        const ReservationRecord *reservation = cluster->reservations[i]->record->reservation;
        if (list_contains_any_case(reservation->accounts, record->account))
            return error_set(err, ERR_IN_USE, "reservation %s is for account %s", reservation->name, record->account);
    }
    draft_drop(draft, rule);
    for (struct rule *child = rule->children; child; child = child->sibling)
        if (child->uid != NO_USER)
            draft_drop(draft, child);
    return 0;
}

static int check_remainder(struct draft *draft, struct error *err)
{
    for (const struct rule *rule = draft->cluster->rules; rule; rule = rule->hh.next) {
        const AssociationRecord *record = rule->record->association;
        if (!record || draft_drops(draft, rule))
            continue;
        if (draft_drops(draft, rule->parent))
            return error_set(err, ERR_IN_USE, "%s is below account %s; delete it too, or give it another Parent",
                             label(draft, record), rule->parent->record->association->account);
        const struct rule *usual = record->user ? rules_default_association(draft->cluster, rule->uid) : NULL;
        if (usual && draft_drops(draft, usual))
            return error_set(err, ERR_IN_USE,
                             "%s is the default account of %s; first set another, as in DefaultAccount=%s",
                             usual->record->association->account, record->user, record->account);
    }
    return 0;
}

/* The association that the user's default is to be, or NULL if the user is not in that account. */
static AssociationRecord *edit_in_account(struct draft *draft, const AssociationRecord *user, char *account)
{
    AssociationRecord named = *user;
    struct draft_entry *entry;
    named.account = account;
    AUTO_FREE char *key = rules_key(&(RuleRecord){ .association = &named });
    struct rule *rule = rules_find(draft->cluster, key);
    if (rule)
        return draft_edit(draft, rule)->association;
    HASH_FIND_STR(draft->entries, key, entry);
    return entry ? entry->record->association : NULL;
}

/* A new user's default is the first account, unless another is named. */
static int settle_default(struct draft *draft, const AssociationRecord *user, char *account, struct error *err)
{
    struct rule *before = rules_default_association(draft->cluster, user->uid);
    if (before && !account)
        return 0;
    AssociationRecord *chosen = edit_in_account(draft, user, account ? account : user->account);
    if (!chosen)
        return error_set(err, ERR_ACCOUNT, "%s is not in account %.80s, so that cannot be the default", user->user,
                         account);
    if (before)
        SET(draft_edit(draft, before)->association, is_default, false);
    SET(chosen, is_default, true);
    return 0;
}

struct settled_user {
    uint32_t uid;
    UT_hash_handle hh;
};

static int settle_defaults(struct draft *draft, char *account, struct error *err)
{
    struct settled_user *settled = NULL, *user;
    int status = 0;
    for (const struct draft_entry *entry = draft->entries; entry && !status; entry = entry->hh.next) {
        const AssociationRecord *record = entry->record->association;
        if (entry->is_dropped || !record || !record->user)
            continue;
        HASH_FIND(hh, settled, &record->uid, sizeof record->uid, user);
        if (user)
            continue;
        user = arena_alloc(&draft->memory, 1, sizeof *user);
        user->uid = record->uid;
        HASH_ADD(hh, settled, uid, sizeof user->uid, user);
        status = settle_default(draft, record, account, err);
    }
    HASH_CLEAR(hh, settled);
    return status;
}

int draft_associations_finish(struct draft *draft, const RuleSettings *settings, struct error *err)
{
    bool touches_qos = settings->default_qos || settings->n_qos;
    for (const struct draft_entry *entry = draft->entries; touches_qos && entry; entry = entry->hh.next) {
        const AssociationRecord *record = entry->record->association;
        if (record && record->default_qos && !list_contains_any_case(allowed_qos(draft, record), record->default_qos))
            return error_set(err, ERR_QOS, "the DefaultQOS of %s would be %s, which is not in its list QOS=%.200s",
                             label(draft, record), record->default_qos, allowed_qos(draft, record));
    }
    return check_remainder(draft, err) < 0 ? -1 : settle_defaults(draft, settings->default_account, err);
}
