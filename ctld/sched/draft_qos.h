/* draft_qos.h - drafts the changes to a QOS. After a failure, the draft is good only to be cleared. */
#pragma once

#include "ctld/sched/draft.h"

int draft_qos_add(struct draft *draft, const RuleRecord *target, const RuleSettings *settings, struct error *err);
int draft_qos_modify(struct draft *draft, const RuleRecord *target, const RuleSettings *settings, struct error *err);
int draft_qos_delete(struct draft *draft, const RuleRecord *target, const RuleSettings *settings, struct error *err);

/* NULL if there is none. */
struct rule *draft_qos_find(const struct draft *draft, const char *name, struct error *err);
