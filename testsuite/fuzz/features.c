/* features.c - feature expressions. The first line is one, and the rest is what a node has. */
#include "ctld/model/features.h"

#include "testsuite/fuzz/fuzz.h"

#include <string.h>

/* What an alternative makes of a node, as one number. */
static unsigned judge(const char *expression, uint32_t alternative, const char *features)
{
    struct feature_rule rule;
    struct error err;
    unsigned groups;
    REQUIRE(features_read(expression, alternative, &rule, &err) == 0, "%s: %s", expression, err.text);
    bool holds = features_match(&rule, features, &groups);
    REQUIRE(groups >> rule.group_count == 0, "%s", expression);
    for (unsigned i = 0; i < rule.group_count; i++) {
        REQUIRE(rule.groups[i].start + rule.groups[i].length < strlen(expression), "%s", expression);
        REQUIRE(features_nodes_for(&rule, ~0U) >= rule.groups[i].count, "%s", expression);
    }
    return groups << 1 | holds;
}

static char *join(const struct strings *items, const char *separator)
{
    struct text text = { 0 };
    for (size_t i = 0; i < items->count; i++)
        text_add_item(&text, separator, items->items[i]);
    return text_take(&text);
}

void fuzz_one(char *text, size_t size)
{
    AUTO_STRINGS struct strings names = { 0 }, terms = { 0 };
    const char *expression = strsep(&text, "\n");
    struct feature_rule rule;
    for (uint32_t i = 0; !i || i < rule.alternative_count; i++)
        if (features_read(expression, i, &rule, &(struct error){ 0 }) < 0)
            return;
    features_names(expression, &names);
    features_split(expression, &terms);
    REQUIRE(names.count, "%s", expression);
    AUTO_FREE char *all = join(&names, ","), *joined = join(&terms, "&");
    AUTO_FREE char *renamed = features_rename(expression, names.items[0], names.items[0]);
    REQUIRE_SAME(expression, renamed);
    for (uint32_t i = 0; i < rule.alternative_count && i < 8; i++) {
        REQUIRE(judge(expression, i, all) & 1, "%s is not met by %s", expression, all);
        REQUIRE(judge(expression, i, text) == judge(joined, i, text), "%s and %s", expression, joined);
    }
}
