/*
 * draft_associations.h - drafts the changes to accounts and users, and keeps their tree whole. After a failure, the
 * draft is good only to be cleared.
 */
#pragma once

#include "ctld/sched/draft.h"

int draft_association_add(struct draft *draft, const RuleRecord *target, const RuleSettings *settings,
                          struct error *err);
int draft_association_modify(struct draft *draft, const RuleRecord *target, const RuleSettings *settings,
                             struct error *err);
/* An account's users go with it. */
int draft_association_delete(struct draft *draft, const RuleRecord *target, const RuleSettings *settings,
                             struct error *err);

/* Last of all: settles each user's default, and checks what depends on more than one target. */
int draft_associations_finish(struct draft *draft, const RuleSettings *settings, struct error *err);
/* NULL if there is none. */
struct rule *draft_account_find(const struct cluster *cluster, const char *name, struct error *err);
