/* limits.h - the keys of limits, such as MaxJobsPerUser and GrpTRES, and their values. */
#pragma once

#include "cli/listing/columns.h"
#include "cli/listing/rules.h"

/* Fills in the column for a key, whose `detail` then stands for the limit. Returns false for any other word. */
bool limits_find(const char *key, struct column *column, struct arena *arena);
/* Adds the limits that the value sets or lifts. */
int limits_parse(const struct column *key, const char *value, RuleSettings *settings, struct arena *arena,
                 struct error *err);
/* Adds nothing if there is no such limit. */
void limits_render(struct text *text, const struct column *key, const struct listed_rule *rule, bool with_inherited);
/* Adds the usual spellings as the set "limit", for the manual. */
void limits_tabulate(struct text *page);
