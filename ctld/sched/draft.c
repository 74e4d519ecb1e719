/* draft.c - keeps a copy of each record that is to change, under the key of its rule. */
#include "ctld/sched/draft.h"

void draft_clear(struct draft *draft)
{
    HASH_CLEAR(hh, draft->entries);
    arena_clear(&draft->memory);
}

static struct draft_entry *find(const struct draft *draft, const char *key)
{
    struct draft_entry *entry;
    HASH_FIND_STR(draft->entries, key, entry);
    return entry;
}

static struct draft_entry *enter(struct draft *draft, struct rule *rule, const RuleRecord *record)
{
    const char *key = arena_take(&draft->memory, rules_key(record));
    struct draft_entry *entry = find(draft, key);
    if (!entry) {
        entry = arena_alloc(&draft->memory, 1, sizeof *entry);
        entry->rule = rule;
        entry->record = message_copy(record, &draft->memory);
        HASH_ADD_KEYPTR(hh, draft->entries, key, strlen(key), entry);
    }
    return entry;
}

RuleRecord *draft_add(struct draft *draft, const RuleRecord *record)
{
    return enter(draft, NULL, record)->record;
}

RuleRecord *draft_edit(struct draft *draft, struct rule *rule)
{
    return enter(draft, rule, rule->record)->record;
}

void draft_drop(struct draft *draft, struct rule *rule)
{
    enter(draft, rule, rule->record)->is_dropped = true;
}

const RuleRecord *draft_view(const struct draft *draft, const struct rule *rule)
{
    if (!rule)
        return NULL;
    const struct draft_entry *entry = find(draft, rule->key);
    return !entry ? rule->record : entry->is_dropped ? NULL : entry->record;
}

bool draft_drops(const struct draft *draft, const struct rule *rule)
{
    return rule && !draft_view(draft, rule);
}

void draft_enact(struct draft *draft, uint32_t uid)
{
    for (const struct draft_entry *entry = draft->entries; entry; entry = entry->hh.next) {
        const char *deed = entry->is_dropped ? "deleted" : entry->rule ? "changed" : "added";
        cluster_log(draft->cluster, LEVEL_INFO, "%s: %s by uid %u", (const char *)entry->hh.key, deed, uid);
        if (entry->is_dropped)
            rules_drop(draft->cluster, entry->rule);
        else
            rules_put(draft->cluster, entry->record);
    }
    cluster_refresh(draft->cluster);
}
