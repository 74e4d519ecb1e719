/* sshare.c - lists the tree of associations, with what each may use and has used. */
#include "cli/commands.h"
#include "cli/listing/rules.h"
#include "cli/listing/sheet.h"
#include "common/base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct settings {
    struct sheet_style style;
    const char *accounts, *users, *format;
    bool all_users, only_users, is_long;
};

#define AT(field) .offset = offsetof(struct settings, field)
static const struct cli_option options[] = {
    { "all", 'a', NULL, option_flag, AT(all_users), NULL, "list all users, and not only yourself" },
    { "accounts", 'A', "NAMES", option_string, AT(accounts), NULL, "only these accounts" },
    { "users", 'u', "USERS", option_string, AT(users), NULL, "list these users" },
    { "Users", 'U', NULL, option_flag, AT(only_users), NULL, "leave out the rows of accounts" },
    { "long", 'l', NULL, option_flag, AT(is_long), NULL, "show more fields" },
    { "format", 'o', "FIELDS", option_string, AT(format), NULL, "choose fields, as in Account%-30,FairShare" },
    { 0 },
};

static const struct cli_syntax syntax = {
    .program = "sshare",
    .summary = "Lists the shares and the usage of accounts and users.",
    .version = SLURM_VERSION_LINE,
    .tables = { { options }, { sheet_option_rows, offsetof(struct settings, style) } },
};

struct share {
    const struct listed_rule *rule;
    const char *cluster;
    double all_cpu_seconds;
    int indent;
};

static void account(struct text *text, const void *row, const struct sheet_column *column)
{
    const struct share *share = row;
    text_printf(text, "%*s%s", share->indent, "", share->rule->association->account);
}

static void user(struct text *text, const void *row, const struct sheet_column *column)
{
    const char *name = ((const struct share *)row)->rule->association->user;
    text_add(text, name ? name : "");
}

static void cluster(struct text *text, const void *row, const struct sheet_column *column)
{
    text_add(text, ((const struct share *)row)->cluster);
}

enum figure { RAW_SHARES, NORM_SHARES, RAW_USAGE, NORM_USAGE, EFFECTIVE_USAGE, FAIR_SHARE, LEVEL };

static double part(double own, double all)
{
    return all > 0 ? own / all : 0;
}

static void figure(struct text *text, const void *row, const struct sheet_column *column)
{
    const struct share *share = row;
    const RuleRow *fair = share->rule->row;
    bool has_siblings = share->rule->parent;
    double of_all = part(fair->cpu_seconds, share->all_cpu_seconds);
    const struct {
        bool is_shown;
        int decimals;
        double value;
    } figures[] = {
        [RAW_SHARES] = { has_siblings, 0, share->rule->association->shares },
        [NORM_SHARES] = { true, 6, fair->shares },
        [RAW_USAGE] = { true, 0, fair->cpu_seconds },
        [NORM_USAGE] = { has_siblings, 6, of_all },
        [EFFECTIVE_USAGE] = { true, 6, has_siblings ? fair->usage : of_all },
        [FAIR_SHARE] = { share->rule->association->user, 6, fair->factor },
        [LEVEL] = { has_siblings, 6,
                    fair->shares > 0 && fair->usage <= 0 ? INFINITY : part(fair->shares, fair->usage) },
    };
    enum figure which = column->detail[0];
    if (figures[which].is_shown)
        text_printf(text, "%.*f", figures[which].decimals, figures[which].value);
}

#define FIGURE(which) figure, .detail = { which }
static const struct sheet_column columns[] = {
    { "Account", 1, "Account", -20, account },
    { "User", 1, "User", 10, user },
    { "Cluster", 1, "Cluster", 10, cluster },
    { "RawShares", 4, "RawShares", 10, FIGURE(RAW_SHARES) },
    { "NormShares", 5, "NormShares", 11, FIGURE(NORM_SHARES) },
    { "RawUsage", 4, "RawUsage", 11, FIGURE(RAW_USAGE) },
    { "NormUsage", 5, "NormUsage", 11, FIGURE(NORM_USAGE) },
    { "EffectvUsage", 1, "EffectvUsage", 13, FIGURE(EFFECTIVE_USAGE) },
    { "FairShare", 1, "FairShare", 10, FIGURE(FAIR_SHARE) },
    { "LevelFS", 1, "LevelFS", 10, FIGURE(LEVEL) },
    { "Partition", 1, "Partition", 12 },
    { "GrpTRESMins", 1, "GrpTRESMins", 30 },
    { "TRESRunMins", 1, "TRESRunMins", 30 },
    { 0 },
};

static const char *chosen_format(const struct settings *settings)
{
    if (settings->format)
        return settings->format;
    return settings->is_long ? "Account,User,RawShares,NormShares,RawUsage,NormUsage,EffectvUsage,FairShare,LevelFS,"
                               "GrpTRESMins,TRESRunMins"
                             : "Account,User,RawShares,NormShares,RawUsage,EffectvUsage,FairShare";
}

static bool is_wanted(const struct settings *settings, const AssociationRecord *record)
{
    struct brief uid = format_number(record->uid);
    if (settings->accounts && !list_contains_any_case(settings->accounts, record->account))
        return false;
    if (!record->user)
        return !settings->only_users;
    if (settings->all_users || !settings->users)
        return settings->all_users || record->uid == geteuid();
    return list_contains(settings->users, record->user, strlen(record->user)) ||
           list_contains(settings->users, uid.text, strlen(uid.text));
}

int sshare_main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_CLIENT struct client *client = NULL;
    struct settings settings = { 0 };
    struct listed_rules rules;
    struct sheet sheet;
    struct error err;
    if (options_parse(&syntax, argc, argv, &settings, &err) < 0 ||
        sheet_parse(&sheet, chosen_format(&settings), sheet_find, columns, &arena, &err) < 0 ||
        !(client = client_open("sshare", NULL, &err)) || listed_rules_fetch(client, &rules, &arena, &err) < 0)
        return client_report("sshare", &err, NULL);
    int *indents_below = arena_alloc(&arena, rules.count, sizeof *indents_below);
    sheet_print_heading(&sheet, &settings.style);
    for (size_t i = 0; i < rules.count; i++) {
        const struct listed_rule *rule = &rules.items[i];
        if (!rule->association || !is_wanted(&settings, rule->association))
            continue;
        struct share share = { rule, client_config(client)->cluster_name, rules.items->row->cpu_seconds,
                               rule->parent ? indents_below[rule->parent - rules.items] : 0 };
        indents_below[i] = share.indent + 1;
        sheet_print_row(&sheet, &settings.style, &share);
    }
    return EXIT_SUCCESS;
}
