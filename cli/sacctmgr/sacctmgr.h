/* sacctmgr.h - what the parts of sacctmgr share. */
#pragma once

#include "cli/listing/rules.h"
#include "cli/listing/style.h"
#include "cli/words.h"
#include "common/base/help.h"

/* Bits, so that a table can name several. */
enum entity { ACCOUNTS = 1, USERS = 2, ASSOCIATIONS = 4, QOS_LEVELS = 8, CLUSTERS = 16 };

enum condition {
    BY_ACCOUNT,
    BY_USER,
    BY_QOS,
    BY_CLUSTER,
    BY_PARENT,
    BY_DEFAULT_ACCOUNT,
    BY_DEFAULT_QOS,
    BY_DESCRIPTION,
    BY_ORGANIZATION,
    CONDITION_COUNT,
};

struct order {
    bool is_immediate, is_quiet, with_associations;
    struct sheet_style style;

    enum entity entity;
    const char *conditions[CONDITION_COUNT]; /* lists with commas; NULL for any, and "" for those that have none */
    const char *format;
    bool as_tree, with_subaccounts, without_inherited, only_defaults;
    RuleSettings *settings;
    bool has_settings;

    struct client *client;
    struct arena memory;
};

/* select.c */
int sacctmgr_take_condition(struct order *order, struct word word, struct error *err);
/* Returns false if the word says nothing of how a listing looks. */
bool sacctmgr_take_display(struct order *order, struct word word);
void sacctmgr_add_names(struct order *order, const char *names);
/* Those that meet the conditions. Unless `with_associations`, an account comes without its users. */
const struct listed_rule **sacctmgr_select(struct order *order, bool with_associations, size_t *count,
                                           struct error *err);
bool sacctmgr_means_this_cluster(const struct order *order);

/* settings.c */
int sacctmgr_take_setting(struct order *order, struct word word, struct error *err);

/* show.c and change.c. Each returns the exit status. */
typedef int verb_fn(struct order *order);
verb_fn sacctmgr_show, sacctmgr_add, sacctmgr_modify, sacctmgr_delete;

/* These add the words of their tables, for the manual. */
tabulate_fn sacctmgr_tabulate_conditions, sacctmgr_tabulate_settings, sacctmgr_tabulate_fields;
