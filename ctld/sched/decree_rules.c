/* decree_rules.c - what sacctmgr asks for. All of it is drafted and checked before any is done. */
#include "ctld/model/job.h"
#include "ctld/sched/decree.h"
#include "ctld/sched/draft_associations.h"
#include "ctld/sched/draft_qos.h"

enum { MAX_TARGETS = 100000, MAX_RULES = 1000000 };

typedef int drafting_fn(struct draft *draft, const RuleRecord *target, const RuleSettings *settings, struct error *err);

static const struct {
    drafting_fn *qos, *association;
} actions[] = {
    [RULE_ACTION__ADD_RULE] = { draft_qos_add, draft_association_add },
    [RULE_ACTION__MODIFY_RULE] = { draft_qos_modify, draft_association_modify },
    [RULE_ACTION__DELETE_RULE] = { draft_qos_delete, draft_association_delete },
};

static int check_form(const struct cluster *cluster, const ChangeRules *change, struct error *err)
{
    if (!enum_name(&rule_action__descriptor, change->action) || change->settings->base.n_unknown_fields)
        return error_set(err, ERR_PROTOCOL, "this controller is too old to make that change");
    if (change->n_targets > MAX_TARGETS)
        return error_set(err, ERR_INVALID, "one command changes at most %d QOS and associations", MAX_TARGETS);
    if (change->action == RULE_ACTION__ADD_RULE && HASH_COUNT(cluster->rules) + change->n_targets > MAX_RULES)
        return error_set(err, ERR_INVALID, "a cluster has at most %d QOS and associations", MAX_RULES);
    if (change->action == RULE_ACTION__DELETE_RULE && !message_is_empty(change->settings))
        return error_set(err, ERR_INVALID, "a deletion takes no settings");
    for (size_t i = 0; i < change->n_targets; i++) {
        const RuleRecord *target = change->targets[i];
        const AssociationRecord *named = target->association;
        if (!rules_are_sound(target) || target->reservation ||
            (named && named->user && (!named->has_uid || named->uid == NO_USER)))
            return error_set(err, ERR_INVALID, "expected a QOS, an account, or a user with a uid");
    }
    return 0;
}

/* What the job would lose by the draft, or NULL. */
static const char *loss_of(const struct draft *draft, const struct job *job)
{
    const struct cluster *cluster = draft->cluster;
    const Resources *request = job->shape->request;
    if (draft_drops(draft, request->qos ? rules_qos(cluster, request->qos) : job->shape->ways->qos))
        return "QOS";
    if (!request->account)
        return draft_drops(draft, job->shape->ways->association) ? "account" : NULL;
    return draft_drops(draft, rules_association(cluster, request->account, job->uid)) ||
                   draft_drops(draft, rules_association(cluster, request->account, NO_USER))
               ? "account"
               : NULL;
}

static int check_jobs(const struct draft *draft, struct error *err)
{
    const struct job *checked = NULL;
    for (const struct job *job = draft->cluster->jobs; job; job = job->hh.next) {
        if (job_has_ended(job) || (checked && checked->shape == job->shape && checked->uid == job->uid))
            continue;
        const char *loss = loss_of(draft, checked = job);
        if (loss)
            return error_set(err, ERR_IN_USE, "job %s has that %s; cancel such jobs, or let them end",
                             job_label(job).text, loss);
    }
    return 0;
}

int decree_rules(struct cluster *cluster, const ChangeRules *change, const struct petition *petition, struct error *err)
{
    AUTO_STRINGS struct strings warnings = { 0 };
    AUTO_DRAFT struct draft draft = { cluster, &warnings };
    if (check_form(cluster, change, err) < 0)
        return -1;
    for (size_t i = 0; i < change->n_targets; i++) {
        const RuleRecord *target = change->targets[i];
        drafting_fn *act = target->qos ? actions[change->action].qos : actions[change->action].association;
        if (act(&draft, target, change->settings, err) < 0)
            return -1;
    }
    if (draft_associations_finish(&draft, change->settings, err) < 0 ||
        (change->action == RULE_ACTION__DELETE_RULE && check_jobs(&draft, err) < 0))
        return -1;
    for (size_t i = 0; i < warnings.count; i++)
        strings_add(petition->warnings, warnings.items[i]);
    draft_enact(&draft, petition->uid);
    return 0;
}
