/* values.c - reads and prints each type of configuration value. */
#include "common/config/keys.h"

#include "common/base/units.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>
#include <strings.h>

static const struct choice truths[] = {
    { "YES", 1 }, { "NO", 0 }, { "TRUE", 1 }, { "FALSE", 0 }, { "1", 1 }, { "0", 0 }, { "UP", 1 }, { "DOWN", 0 }, { 0 },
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

void choices_list(const struct choice *choices, struct text *list)
{
    for (const struct choice *choice = choices; choice && choice->word; choice++)
        if (choice_word(choices, choice->value) == choice->word)
            text_add_item(list, ", ", choice->word);
}

static size_t plain_length(const struct key *key, const char *value)
{
    return key->traits & PLAIN ? strcspn(value, ":-") : strlen(value);
}

const struct choice *key_choice(const struct key *key, const char *word)
{
    AUTO_FREE char *plain = xstrndup(word, plain_length(key, word));
    for (const struct choice *each = key->type == KEY_BOOL ? truths : key->choices; each && each->word; each++)
        if (strcasecmp(each->word, plain) == 0 || strcasecmp(basename(each->word), plain) == 0)
            return each;
    return NULL;
}

static int parse_choice(const struct key *key, const char *word, uint32_t *value, struct error *err)
{
    const struct choice *found = key_choice(key, word), *choices = key->type == KEY_BOOL ? truths : key->choices;
    AUTO_TEXT struct text valid = { 0 };
    if (found) {
        *value = found->value;
        return 0;
    }
    choices_list(choices, &valid);
    return error_set(err, ERR_CONFIG, "'%.80s' is not one of %s", word, text_get(&valid));
}

static bool means_no_limit(const char *word)
{
    return list_contains_any_case("UNLIMITED,INFINITE,-1", word);
}

/* As in Slurm, 10k is 10240. */
static int parse_number(const struct key *key, const char *value, uint32_t *number, struct error *err)
{
    size_t length = plain_length(key, value);
    uint32_t factor =
        length > 1 && isdigit((unsigned char)value[length - 2]) && strchr("kK", value[length - 1]) ? 1024 : 1;
    AUTO_FREE char *digits = xstrndup(value, length - (factor > 1));
    if (parse_u32(digits, key->min, (key->max ? key->max : UINT32_MAX) / factor, number, err) < 0)
        return -1;
    *number *= factor;
    return 0;
}

/* A month is the longest there is, so that nothing is taken for older than the calendar has it. */
static const struct age_unit {
    const char *word;
    uint32_t hours;
} age_units[] = { { "months", 31 * 24 }, { "days", 24 }, { "hours", 1 } };

static int parse_age(const char *value, uint32_t *hours, struct error *err)
{
    const uint32_t most = 1000000;
    const char *word = value + strspn(value, "0123456789");
    AUTO_FREE char *digits = xstrndup(value, (size_t)(word - value));
    if (means_no_limit(value) || strcasecmp(value, "NONE") == 0)
        return 0;
    for (const struct age_unit *unit = age_units; unit < age_units + COUNT_OF(age_units); unit++) {
        if (strncasecmp(unit->word, word, strlen(word)) == 0 && parse_u32(digits, 1, most, hours, err) == 0) {
            *hours *= unit->hours;
            return 0;
        }
    }
    return error_set(err, ERR_CONFIG, "'%.80s' is not an age, such as 12months, 30days or 6hours", value);
}

static char *show_age(uint32_t hours)
{
    const struct age_unit *unit = age_units;
    while (hours % unit->hours)
        unit++;
    return hours ? xasprintf("%u %s", hours / unit->hours, unit->word) : xasprintf("NONE");
}

static int parse_word(const struct key *key, const char *value, uint32_t *number, struct error *err)
{
    if (key->type == KEY_BOOL || key->type == KEY_CHOICE)
        return parse_choice(key, value, number, err);
    if (key->type == KEY_AGE)
        return parse_age(value, number, err);
    if (key->type == KEY_MINUTES && strcasecmp(value, "NONE") == 0 && !key->fallback)
        return 0;
    if (key->type == KEY_SECONDS && strcasecmp(value, "NONE") == 0) /* as Slurm's `scontrol show config` has it */
        value = "INFINITE";
    if (key->type == KEY_SPAN && !value[strspn(value, "0:-")])
        return 0;
    if (key->type == KEY_MINUTES || key->type == KEY_SPAN)
        return parse_minutes(value, number, err);
    if (!means_no_limit(value) || (key->max && !(key->traits & ZERO_IS_NEVER)))
        return parse_number(key, value, number, err);
    *number = key->type == KEY_LIMIT || key->max ? 0 : UINT32_MAX;
    return 0;
}

int key_set(const struct key *key, void *target, const char *value, struct error *err)
{
    void *field = (char *)target + key->offset;
    uint32_t number = 0;
    uint64_t mib = 0;
    if (!value || !*value)
        value = key->fallback;

    switch (key->type) {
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
        /* As Slurm shows it: JobRequeue as a number, and most others as a word. */
        return same_string(key->fallback, "1") ? xasprintf("%d", *(const bool *)field)
                                               : xasprintf("%s", choice_word(truths, *(const bool *)field));
    case KEY_NUMBER:
        return xasprintf("%u", *number);
    case KEY_LIMIT:
        return xasprintf("%s", *number ? format_number(*number).text : "UNLIMITED");
    case KEY_SECONDS:
        return *number == SECONDS_INFINITE ? xasprintf("INFINITE") : xasprintf("%u sec", *number);
    case KEY_MINUTES:
        return xasprintf("%s", *number ? format_limit(*number).text : "NONE");
    case KEY_SPAN:
        return xasprintf("%s", format_limit(*number).text);
    case KEY_AGE:
        return show_age(*number);
    case KEY_MEMORY:
        return xasprintf("%s", *mib ? format_number(*mib).text : "UNLIMITED");
    case KEY_CHOICE:
        break;
    }
    return xasprintf("%s", choice_word(key->choices, *number));
}

bool key_is_set(const struct key *key, const void *target)
{
    const void *field = (const char *)target + key->offset;
    if (key->type == KEY_STRING || key->type == KEY_PATH)
        return *(const char *const *)field;
    if (key->type == KEY_MEMORY)
        return *(const uint64_t *)field;
    return key->type != KEY_NUMBER || key->fallback || *(const uint32_t *)field;
}
