/* draft_qos.c - a QOS has only its own settings, but associations and partitions name it. */
#include "ctld/sched/draft_qos.h"

#include "ctld/sched/draft_values.h"

struct rule *draft_qos_find(const struct draft *draft, const char *name, struct error *err)
{
    struct rule *qos = rules_qos(draft->cluster, name);
    if (!qos)
        error_set(err, ERR_QOS, "there is no QOS named %.80s", name);
    return qos;
}

static int apply(struct draft *draft, QosRecord *qos, const RuleSettings *settings, struct error *err)
{
    if (settings->organization || settings->parent || settings->has_shares || settings->n_qos ||
        settings->default_qos || settings->default_account || settings->resets_usage)
        return error_set(err, ERR_INVALID, "a QOS has only Description, Priority, Flags and limits");
    if (settings->has_priority)
        SET_UNLESS_0(qos, priority, settings->priority);
    if (settings->has_outranks_partition)
        SET_UNLESS_0(qos, outranks_partition, settings->outranks_partition);
    if (draft_set_text(&qos->description, "Description", settings->description, err) < 0)
        return -1;
    return draft_set_limits(&qos->limits, &qos->n_limits, settings, true, &draft->memory, err);
}

int draft_qos_add(struct draft *draft, const RuleRecord *target, const RuleSettings *settings, struct error *err)
{
    RuleRecord record = RULE_RECORD__INIT;
    QosRecord qos = QOS_RECORD__INIT;
    if (draft_check_name("a QOS", target->qos->name, err) < 0)
        return -1;
    record.qos = &qos;
    qos.name = draft_lowered(target->qos->name, &draft->memory);
    if (rules_qos(draft->cluster, qos.name))
        return error_set(err, ERR_QOS, "there is a QOS named %s already", qos.name);
    return apply(draft, draft_add(draft, &record)->qos, settings, err);
}

int draft_qos_modify(struct draft *draft, const RuleRecord *target, const RuleSettings *settings, struct error *err)
{
    struct rule *qos = draft_qos_find(draft, target->qos->name, err);
    return qos ? apply(draft, draft_edit(draft, qos)->qos, settings, err) : -1;
}

static void strike_from(struct draft *draft, struct rule *association, char *name)
{
    const ListEdit edit = { .action = LIST_ACTION__REDUCE, .n_names = 1, .names = &name };
    const RuleRecord *seen = draft_view(draft, association);
    if (!seen ||
        (!list_contains_any_case(seen->association->qos, name) && !same_string(seen->association->default_qos, name)))
        return;
    AssociationRecord *record = draft_edit(draft, association)->association;
    if (same_string(record->default_qos, name))
        record->default_qos = NULL;
    if (record->qos && !(record->qos = draft_edit_list(record->qos, &edit, &draft->memory)))
        strings_add_take(draft->warnings, xasprintf("%s%saccount %s had no QOS but %s, and now inherits its list",
                                                    record->user ? record->user : "", record->user ? " in " : "",
                                                    record->account, name));
}

int draft_qos_delete(struct draft *draft, const RuleRecord *target, const RuleSettings *settings, struct error *err)
{
    const struct cluster *cluster = draft->cluster;
    struct rule *qos = draft_qos_find(draft, target->qos->name, err);
    if (!qos)
        return -1;
    char *name = qos->record->qos->name;
    if (strcmp(name, RULES_NORMAL) == 0)
        return error_set(err, ERR_IN_USE, "the QOS " RULES_NORMAL " cannot be deleted");
    for (size_t i = 0; i < cluster->config->partition_count; i++)
        if (list_contains_any_case(cluster->partitions[i].config->own_qos, name))
            return error_set(err, ERR_IN_USE, "%s is the QOS of partition %s", name,
                             cluster->partitions[i].config->name);
    draft_drop(draft, qos);
    for (struct rule *rule = cluster->rules; rule; rule = rule->hh.next)
        if (rule->record->association)
            strike_from(draft, rule, name);
    return 0;
}
