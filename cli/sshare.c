/* sshare.c - lists the tree of associations, with what each may use and has used. */
#include "cli/choice.h"
#include "cli/commands.h"
#include "cli/listing/rules.h"
#include "cli/listing/style.h"
#include "cli/listing/table.h"
#include "common/base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct settings {
    struct sheet_style style;
    const char *accounts, *users, *format, *clusters;
    bool all_users, only_users, is_long;
};

#define AT(field) .offset = offsetof(struct settings, field)
static const struct cli_option options[] = {
    { OPTION_GROUP("Choosing rows") },
    { "all", 'a', NULL, option_flag, AT(all_users), NULL, "list all users, and not only yourself" },
    { "accounts", 'A', "NAMES", option_string, AT(accounts), NULL, "only these accounts" },
    { "users", 'u', "USERS", option_string, AT(users), NULL, "list these users" },
    { "Users", 'U', NULL, option_flag, AT(only_users), NULL, "leave out the rows of accounts" },
    { OPTION_GROUP("Output") },
    { "long", 'l', NULL, option_flag, AT(is_long), NULL, "show more fields" },
    { "format", 'o', "FIELDS", option_string, AT(format), NULL, "choose fields, as in Account%-30,FairShare" },
    { 0 },
};

static tabulate_fn tabulate;

static const struct cli_syntax syntax = {
    .program = "sshare",
    .summary = "Lists the shares and the usage of accounts and users.",
    .version = SLURM_VERSION_LINE,
    .tabulate = tabulate,
    .tables = { { options },
                { sheet_option_rows, offsetof(struct settings, style) },
                { cluster_option_rows, offsetof(struct settings, clusters) } },
};

struct share {
    const struct listed_rule *rule;
    double all_cpu_seconds;
    int indent;
};

static void account(struct cell *cell, const void *row)
{
    const struct share *share = row;
    text_printf(&cell->text, "%*s%s", share->indent, "", share->rule->association->account);
}

static void user(struct cell *cell, const void *row)
{
    const char *name = ((const struct share *)row)->rule->association->user;
    text_add(&cell->text, name ? name : "");
}

enum figure { RAW_SHARES, NORM_SHARES, RAW_USAGE, NORM_USAGE, EFFECTIVE_USAGE, FAIR_SHARE, LEVEL };

static double part(double own, double all)
{
    return all > 0 ? own / all : 0;
}

static void figure(struct cell *cell, const void *row)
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
    enum figure which = cell->column->detail[0];
    if (figures[which].is_shown)
        text_printf(&cell->text, "%.*f", figures[which].decimals, figures[which].value);
}

#define FIGURE(which) figure, .detail = { which }
static const struct column columns[] = {
    { 0, "Account", "Account", account, .width = -20, .shortest = 1 },
    { 0, "User", "User", user, .width = 10, .shortest = 1 },
    { 0, "Cluster", "Cluster", cell_cluster, .width = 10, .shortest = 1 },
    { 0, "RawShares", "RawShares", FIGURE(RAW_SHARES), .width = 10, .shortest = 4 },
    { 0, "NormShares", "NormShares", FIGURE(NORM_SHARES), .width = 11, .shortest = 5 },
    { 0, "RawUsage", "RawUsage", FIGURE(RAW_USAGE), .width = 11, .shortest = 4 },
    { 0, "NormUsage", "NormUsage", FIGURE(NORM_USAGE), .width = 11, .shortest = 5 },
    { 0, "EffectvUsage", "EffectvUsage", FIGURE(EFFECTIVE_USAGE), .width = 13, .shortest = 1 },
    { 0, "FairShare", "FairShare", FIGURE(FAIR_SHARE), .width = 10, .shortest = 1 },
    { 0, "LevelFS", "LevelFS", FIGURE(LEVEL), .width = 10, .shortest = 1 },
    { 0, "Partition", "Partition", .width = 12, .shortest = 1 },
    { 0, "GrpTRESMins", "GrpTRESMins", .width = 30, .shortest = 1 },
    { 0, "TRESRunMins", "TRESRunMins", .width = 30, .shortest = 1 },
    { 0 },
};

static void tabulate(struct text *page)
{
    columns_tabulate(columns, "field", page);
}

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
    struct format format;
    struct error err;
    if (options_parse(&syntax, argc, argv, &settings, &err) < 0 ||
        format_parse_sheet(&format, chosen_format(&settings), format_find_in_table, (void *)columns, &arena, &err) <
            0 ||
        !(client = client_open("sshare", NULL, &err)) ||
        choice_check_clusters(settings.clusters, client_config(client)->cluster_name, &err) < 0 ||
        listed_rules_fetch(client, &rules, &arena, &err) < 0)
        return client_report("sshare", &err, NULL);
    format_delimit(&format, settings.style.parsability, "|");
    format.manner.cluster = client_config(client)->cluster_name;
    int *indents_below = arena_alloc(&arena, rules.count, sizeof *indents_below);
    if (!settings.style.no_heading)
        table_print_heading(&format);
    for (size_t i = 0; i < rules.count; i++) {
        const struct listed_rule *rule = &rules.items[i];
        if (!rule->association || !is_wanted(&settings, rule->association))
            continue;
        struct share share = { rule, rules.items->row->cpu_seconds,
                               rule->parent ? indents_below[rule->parent - rules.items] : 0 };
        indents_below[i] = share.indent + 1;
        table_print_row(&format, &share);
    }
    return EXIT_SUCCESS;
}
