/* draft.h - changes to QOS and associations that are gathered and checked before any of them is made. */
#pragma once

#include "ctld/model/rules.h"

struct draft_entry {
    struct rule *rule;  /* NULL for a new one */
    RuleRecord *record; /* as it is to be */
    bool is_dropped;
    UT_hash_handle hh;
};

/* Starts as { cluster, warnings }. */
struct draft {
    struct cluster *cluster;
    struct strings *warnings;
    struct draft_entry *entries;
    struct arena memory; /* for what is put into the records */
};

#define AUTO_DRAFT __attribute__((cleanup(draft_clear)))
void draft_clear(struct draft *draft);

/* Each gives the draft's own copy, to be changed in place. */
NEVER_NULL RuleRecord *draft_add(struct draft *draft, const RuleRecord *record);
NEVER_NULL RuleRecord *draft_edit(struct draft *draft, struct rule *rule);
void draft_drop(struct draft *draft, struct rule *rule);

/* The rule's record as it is to be, or NULL if it is to go. Accepts NULL. */
const RuleRecord *draft_view(const struct draft *draft, const struct rule *rule);
/* Whether the rule is to go. Accepts NULL. */
bool draft_drops(const struct draft *draft, const struct rule *rule);

/* Makes the changes in the name of that user, and refreshes the cluster. */
void draft_enact(struct draft *draft, uint32_t uid);
