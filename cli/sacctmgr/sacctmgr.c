/* sacctmgr.c - reads the verb and the entity, and sorts the other words into conditions and settings. */
#include "cli/sacctmgr/sacctmgr.h"

#include "cli/commands.h"

#include <stdlib.h>
#include <strings.h>

#define AT(field) .offset = offsetof(struct order, field)
static const struct cli_option options[] = {
    { "immediate", 'i', NULL, option_flag, AT(is_immediate), NULL, "make changes without asking" },
    { "associations", 's', NULL, option_flag, AT(with_associations), NULL, "show accounts and users with these" },
    { "quiet", 'Q', NULL, option_flag, AT(is_quiet), NULL, "do not list what has changed" },
    { 0 },
};

static tabulate_fn tabulate;

static const struct cli_syntax syntax = {
    .program = "sacctmgr",
    .summary = "Shows and changes accounts, users and qualities of service.",
    .operands = "COMMAND",
    .version = SLURM_VERSION_LINE,
    .tabulate = tabulate,
    .epilogue = "Commands, for the entities account, user, association, qos and cluster:\n"
                "  show ENTITY [NAMES] [where KEY=VALUES...] [withassoc] [tree] [format=FIELD[%WIDTH],...]\n"
                "  add ENTITY NAMES [KEY=VALUE...]\n"
                "  modify ENTITY [NAMES] [where KEY=VALUES...] set KEY=VALUE...\n"
                "  delete ENTITY [NAMES] [where KEY=VALUES...]\n",
    .tables = { { options }, { sheet_option_rows, offsetof(struct order, style) } },
};

static const struct verb {
    const char *word;
    size_t shortest;
    verb_fn *run;
} verbs[] = {
    { "add", 2, sacctmgr_add },       { "create", 2, sacctmgr_add },    { "modify", 1, sacctmgr_modify },
    { "update", 1, sacctmgr_modify }, { "delete", 3, sacctmgr_delete }, { "remove", 3, sacctmgr_delete },
    { "show", 3, sacctmgr_show },     { "list", 3, sacctmgr_show },
};

static const struct verb *find_verb(const char *word, struct error *err)
{
    for (size_t i = 0; word && i < COUNT_OF(verbs); i++)
        if (word_abbreviates(word, verbs[i].word, verbs[i].shortest))
            return &verbs[i];
    error_set(err, ERR_USAGE, "expected add, modify, delete or show, not '%.80s'", word ? word : "");
    return NULL;
}

static const struct {
    const char *word;
    size_t shortest;
    enum entity entity;
} entities[] = {
    { "accounts", 1, ACCOUNTS }, { "acct", 4, ACCOUNTS },  { "associations", 2, ASSOCIATIONS },
    { "users", 1, USERS },       { "qos", 1, QOS_LEVELS }, { "clusters", 2, CLUSTERS },
};

static int find_entity(const char *word, enum entity *entity, struct error *err)
{
    for (size_t i = 0; word && i < COUNT_OF(entities); i++) {
        if (word_abbreviates(word, entities[i].word, entities[i].shortest)) {
            *entity = entities[i].entity;
            return 0;
        }
    }
    return error_set(err, ERR_USAGE, "expected account, user, association, qos or cluster, not '%.80s'",
                     word ? word : "");
}

static void tabulate(struct text *page)
{
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        help_add_word(page, "command", verbs[i].word);
    for (size_t i = 0; i < COUNT_OF(entities); i++)
        if (!i || entities[i].entity != entities[i - 1].entity)
            help_add_word(page, "entity", entities[i].word);
    sacctmgr_tabulate_conditions(page);
    sacctmgr_tabulate_settings(page);
    sacctmgr_tabulate_fields(page);
}

/* What says which ones to add. All else is a setting. */
static bool names_addition(const struct order *order, struct word word)
{
    return word_abbreviates(word.key, "Names", 1) || word_abbreviates(word.key, "Clusters", 1) ||
           (order->entity != QOS_LEVELS &&
            (word_abbreviates(word.key, "Accounts", 2) || word_abbreviates(word.key, "Acct", 4))) ||
           (order->entity & (USERS | ASSOCIATIONS) && word_abbreviates(word.key, "Users", 1));
}

static int take_word(struct order *order, verb_fn *run, bool is_setting, struct word word, struct error *err)
{
    if (run == sacctmgr_show && sacctmgr_take_display(order, word))
        return 0;
    if (!word.value && run == sacctmgr_modify && is_setting)
        return error_set(err, ERR_USAGE, "expected KEY=VALUE after set, not '%.80s'", word.key);
    if (!word.value) {
        sacctmgr_add_names(order, word.key);
        return 0;
    }
    if (run == sacctmgr_add ? !names_addition(order, word) : is_setting)
        return sacctmgr_take_setting(order, word, err);
    return sacctmgr_take_condition(order, word, err);
}

static const struct verb *read_order(struct order *order, char **words, struct error *err)
{
    const struct verb *verb = find_verb(words[0], err);
    bool is_setting = false;
    if (!verb || find_entity(words[1], &order->entity, err) < 0)
        return NULL;
    for (words += 2; *words; words++) {
        if (strcasecmp(*words, "where") == 0)
            is_setting = false;
        else if (strcasecmp(*words, "set") == 0)
            is_setting = verb->run == sacctmgr_modify;
        else if (take_word(order, verb->run, is_setting, word_split(*words, &order->memory), err) < 0)
            return NULL;
    }
    return verb;
}

int sacctmgr_main(int argc, char **argv)
{
    RuleSettings settings = RULE_SETTINGS__INIT;
    struct order order = { .settings = &settings };
    struct error err;
    int operand = options_parse(&syntax, argc, argv, &order, &err);
    const struct verb *verb = operand < 0 ? NULL : read_order(&order, argv + operand, &err);
    order.client = verb ? client_open("sacctmgr", NULL, &err) : NULL;
    int status = order.client ? verb->run(&order) : client_report("sacctmgr", &err, NULL);
    client_close(&order.client);
    arena_clear(&order.memory);
    return status;
}
