/* settings.c - the keys after `set`. The controller checks which entity may have which. */
#include "cli/sacctmgr/limits.h"
#include "cli/sacctmgr/sacctmgr.h"
#include "common/base/units.h"

#include <string.h>
#include <strings.h>

struct setting_key;
typedef int setting_fn(struct order *order, const struct setting_key *key, struct word word, struct error *err);

struct setting_key {
    const char *name;
    size_t shortest;
    setting_fn *set;
    size_t offset; /* of a string */
    bool is_list;
};

static int set_string(struct order *order, const struct setting_key *key, struct word word, struct error *err)
{
    *(char **)(void *)((char *)order->settings + key->offset) = word.value;
    return 0;
}

static int set_default_qos(struct order *order, const struct setting_key *key, struct word word, struct error *err)
{
    order->settings->default_qos = strcmp(word.value, "-1") == 0 ? "" : word.value;
    return 0;
}

static int set_shares(struct order *order, const struct setting_key *key, struct word word, struct error *err)
{
    SET(order->settings, shares, 1);
    if (strcasecmp(word.value, "parent") == 0)
        return error_set(err, ERR_NOT_SUPPORTED, "each association has shares of its own; give a number");
    return strcmp(word.value, "-1") == 0 ? 0 : parse_u32(word.value, 0, INT32_MAX, &order->settings->shares, err);
}

static int set_priority(struct order *order, const struct setting_key *key, struct word word, struct error *err)
{
    SET(order->settings, priority, 0);
    return strcmp(word.value, "-1") == 0 ? 0 : parse_u32(word.value, 0, UINT32_MAX, &order->settings->priority, err);
}

static int set_qos(struct order *order, const struct setting_key *key, struct word word, struct error *err)
{
    word_add_edits(word, true, &order->settings->qos, &order->settings->n_qos, &order->memory);
    return 0;
}

static int set_flags(struct order *order, const struct setting_key *key, struct word word, struct error *err)
{
    AUTO_STRINGS struct strings flags = { 0 };
    strings_split(&flags, strcmp(word.value, "-1") == 0 ? "" : word.value, ",");
    if (order->entity != QOS_LEVELS)
        return error_set(err, ERR_USAGE, "only a QOS has flags");
    if (word.action == LIST_ACTION__REPLACE)
        SET(order->settings, outranks_partition, false);
    for (size_t i = 0; i < flags.count; i++) {
        if (word_abbreviates(flags.items[i], "OverPartQOS", 2))
            SET(order->settings, outranks_partition, word.action != LIST_ACTION__REDUCE);
        else if (!word_abbreviates(flags.items[i], "DenyOnLimit", 2))
            return error_set(err, ERR_NOT_SUPPORTED, "the flags that Muster has are OverPartQOS and DenyOnLimit");
        else if (word.action == LIST_ACTION__REDUCE)
            return error_set(err, ERR_NOT_SUPPORTED, "a job that breaks a limit by itself is always refused");
    }
    return 0;
}

static int reset_usage(struct order *order, const struct setting_key *key, struct word word, struct error *err)
{
    SET(order->settings, resets_usage, true);
    return strcmp(word.value, "0") == 0 ? 0 : error_set(err, ERR_USAGE, "usage can only be set to 0");
}

#define STRING(field) set_string, offsetof(RuleSettings, field)
static const struct setting_key keys[] = {
    { "DefaultAccount", 8, STRING(default_account) },
    { "DefaultQOS", 8, set_default_qos },
    { "Description", 1, STRING(description) },
    { "FairShare", 1, set_shares },
    { "Shares", 1, set_shares },
    { "Flags", 2, set_flags, .is_list = true },
    { "Organization", 1, STRING(organization) },
    { "Parent", 4, STRING(parent) },
    { "Priority", 3, set_priority },
    { "QOSLevel", 1, set_qos, .is_list = true },
    { "RawUsage", 4, reset_usage },
};

static int refuse_key(const char *key, struct error *err)
{
    static const struct {
        const char *part, *cause;
    } causes[] = {
        { "Mins", "use over time is not limited; fair share weighs it" },
        { "Partition", "an association holds in all partitions; give the partition a QOS, or AllowAccounts" },
        { "Admin", "the administrators are root and SlurmUser" },
        { "Preempt", "no job is preempted" },
        { "GraceTime", "no job is preempted" },
        { "PerNode", "limits are for a job, a user, an account or a group" },
    };
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (strcasestr(key, causes[i].part))
            return error_set(err, ERR_NOT_SUPPORTED, "%.80s is not supported: %s", key, causes[i].cause);
    return error_set(err, ERR_USAGE,
                     "%.80s is not a setting that Muster has\nthey are Parent, Fairshare, QOS, DefaultQOS, "
                     "DefaultAccount, Description, Organization, Priority, Flags, RawUsage, MaxWall, and Max or Grp "
                     "with Jobs, SubmitJobs or TRES",
                     key);
}

void sacctmgr_tabulate_settings(struct text *page)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        help_add_word(page, "setting", keys[i].name);
    limits_tabulate(page);
}

int sacctmgr_take_setting(struct order *order, struct word word, struct error *err)
{
    const struct setting_key *key = keys;
    struct column limit;
    while (key < keys + COUNT_OF(keys) && !word_abbreviates(word.key, key->name, key->shortest))
        key++;
    bool is_limit = key == keys + COUNT_OF(keys);
    if (is_limit && !limits_find(word.key, &limit, &order->memory))
        return refuse_key(word.key, err);
    if ((is_limit || !key->is_list) && word_check_plain(word, err) < 0)
        return -1;
    order->has_settings = true;
    if (is_limit ? limits_parse(&limit, word.value, order->settings, &order->memory, err) < 0
                 : key->set(order, key, word, err) < 0)
        return error_prefix(err, "%.80s=%.80s", word.key, word.value);
    return 0;
}
