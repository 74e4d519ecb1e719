/* values.c - reads and prints each type of configuration value. */
#include "common/config/keys.h"

#include "common/base/units.h"

#include <assert.h>
#include <string.h>
#include <strings.h>

static const struct choice truths[] = {
    { "YES", 1 }, { "NO", 0 }, { "TRUE", 1 }, { "FALSE", 0 }, { "1", 1 }, { "0", 0 }, { 0 },
};

const struct key *key_find(const struct key *table, const char *name)
{
    for (; table->name; table++)
        if (strcasecmp(table->name, name) == 0 || (table->old_name && strcasecmp(table->old_name, name) == 0))
            return table;
    return NULL;
}

const char *choice_word(const struct choice *choices, uint32_t value)
{
    while (choices->word && choices->value != value)
        choices++;
    return choices->word;
}

static int parse_choice(const struct choice *choices, const char *word, uint32_t *value, struct error *err)
{
    AUTO_TEXT struct text valid = { 0 };
    for (const struct choice *choice = choices; choice->word; choice++) {
        if (strcasecmp(choice->word, word) == 0) {
            *value = choice->value;
            return 0;
        }
        if (choice_word(choices, choice->value) == choice->word)
            text_add_item(&valid, ", ", choice->word);
    }
    return error_set(err, ERR_CONFIG, "'%.80s' is not one of %s", word, text_get(&valid));
}

static bool means_no_limit(const char *word)
{
    return strcasecmp(word, "UNLIMITED") == 0 || strcasecmp(word, "INFINITE") == 0;
}

static int parse_word(const struct key *key, const char *value, uint32_t *number, struct error *err)
{
    if (key->type == KEY_BOOL || key->type == KEY_CHOICE)
        return parse_choice(key->type == KEY_BOOL ? truths : key->choices, value, number, err);
    if (key->type == KEY_MINUTES && strcasecmp(value, "NONE") == 0 && !key->fallback)
        return 0;
    if (key->type == KEY_MINUTES)
        return parse_minutes(value, number, err);
    if (means_no_limit(value) && (key->type == KEY_LIMIT || (key->type == KEY_SECONDS && !key->max))) {
        *number = key->type == KEY_LIMIT ? 0 : SECONDS_INFINITE;
        return 0;
    }
    return parse_u32(value, key->min, key->max ? key->max : UINT32_MAX, number, err);
}

int key_set(const struct key *key, void *target, const char *value, struct error *err)
{
    void *field = (char *)target + key->offset;
    uint32_t number = 0;
    uint64_t mib = 0;
    if (!value || !*value)
        value = key->fallback;

    switch (key->type) {
    case KEY_IGNORED:
        return 0;
    case KEY_STRING:
    case KEY_PATH:
        *(const char **)field = value;
        return 0;
    case KEY_MEMORY:
        if (value && !means_no_limit(value) && parse_memory(value, &mib, err) < 0)
            return error_prefix(err, "%s", key->name);
        *(uint64_t *)field = mib;
        return 0;
    default:
        if (value && parse_word(key, value, &number, err) < 0)
            return error_prefix(err, "%s", key->name);
        if (key->type == KEY_BOOL)
            *(bool *)field = number;
        else
            *(uint32_t *)field = number;
        return 0;
    }
}

int key_set_all(const struct key *table, const char *kind, void *target, const struct pair *pairs, size_t count,
                struct error *err)
{
    for (const struct pair *pair = pairs; pair < pairs + count; pair++) {
        const struct key *key = key_find(table, pair->key);
        if (!pair->value)
            return error_set(err, ERR_CONFIG, "expected KEY=VALUE, not '%.80s'; a value with spaces needs quotes",
                             pair->key);
        if (!key)
            return error_set(err, ERR_CONFIG, "unknown key '%.80s' on a %s line", pair->key, kind);
        if (key_set(key, target, pair->value, err) < 0)
            return -1;
    }
    return 0;
}

void key_set_defaults(const struct key *table, void *target)
{
    for (struct error err; table->name; table++) {
        int rc = key_set(table, target, NULL, &err);
        assert(rc == 0);
    }
}

char *key_show(const struct key *key, const void *target)
{
    const void *field = (const char *)target + key->offset;
    const char *const *string = field;
    const uint32_t *number = field;
    const uint64_t *mib = field;
    switch (key->type) {
    case KEY_STRING:
    case KEY_PATH:
        return xasprintf("%s", *string ? *string : "(null)");
    case KEY_BOOL:
        return xasprintf("%d", *(const bool *)field);
    case KEY_NUMBER:
    case KEY_LIMIT:
        return xasprintf("%u", *number);
    case KEY_SECONDS:
        return *number == SECONDS_INFINITE ? xasprintf("INFINITE") : xasprintf("%u sec", *number);
    case KEY_MINUTES:
        return xasprintf("%s", format_limit(*number).text);
    case KEY_MEMORY:
        return xasprintf("%s", *mib ? format_number(*mib).text : "UNLIMITED");
    case KEY_CHOICE:
        return xasprintf("%s", choice_word(key->choices, *number));
    case KEY_IGNORED:
        break;
    }
    return xasprintf("N/A");
}
