/* vocabulary.c - sorts a pair into one of the three kinds. */
#include "common/config/vocabulary.h"

#include "common/base/nearest.h"

#include <strings.h>

static const char *const first_words[] = { "NodeName", "PartitionName", "NodeSet", "DownNodes", "Include" };

static const struct caution *find_caution(const struct vocabulary *vocabulary, const char *name)
{
    for (const struct caution *caution = vocabulary->cautions; caution && caution->name; caution++)
        if (strcasecmp(caution->name, name) == 0)
            return caution;
    return NULL;
}

/* Its proper spelling, or NULL if it is not among the keys without effect. */
static const char *find_idle(const struct vocabulary *vocabulary, const char *name)
{
    const struct caution *caution = find_caution(vocabulary, name);
    const char *const *idle = vocabulary->idle;
    while (*idle && strcasecmp(*idle, name) != 0)
        idle++;
    return caution ? caution->name : *idle;
}

static const char *nearest_name(const struct vocabulary *vocabulary, const char *name)
{
    struct nearest nearest = { name };
    for (const struct key *key = vocabulary->keys; key->name; key++)
        nearest_offer(&nearest, key->name);
    for (const struct key *key = vocabulary->keys; key->name; key++)
        if (key->old_name)
            nearest_offer(&nearest, key->old_name);
    for (const struct caution *caution = vocabulary->cautions; caution && caution->name; caution++)
        nearest_offer(&nearest, caution->name);
    for (const char *const *idle = vocabulary->idle; *idle; idle++)
        nearest_offer(&nearest, *idle);
    for (size_t i = 0; !vocabulary->kind && i < COUNT_OF(first_words); i++)
        nearest_offer(&nearest, first_words[i]);
    return nearest.name;
}

static void refuse_unknown(const struct vocabulary *vocabulary, const char *name, const char *origin,
                           struct remarks *remarks)
{
    static const struct {
        const struct vocabulary *vocabulary;
        const char *line;
    } homes[] = {
        { &node_vocabulary, "a NodeName line" },
        { &partition_vocabulary, "a PartitionName line" },
        { &cluster_vocabulary, "a line of its own" },
    };
    AUTO_TEXT struct text text = { 0 };
    if (is_any_of(name, first_words, COUNT_OF(first_words))) {
        remark_error(remarks, origin, "%s must begin a line", name);
        return;
    }
    text_printf(&text, "unknown key '%.80s'", name);
    if (vocabulary->kind)
        text_printf(&text, " on a %s line", vocabulary->kind);
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        if (key_find(homes[i].vocabulary->keys, name) || find_idle(homes[i].vocabulary, name)) {
            remark_error(remarks, origin, "%s; it belongs on %s", text.data, homes[i].line);
            return;
        }
    }
    remark_error(remarks, origin, "%s; the nearest is %s", text.data, nearest_name(vocabulary, name));
}

static void pass_over(const struct vocabulary *vocabulary, struct pair pair, const char *origin,
                      struct remarks *remarks)
{
    const struct caution *caution = find_caution(vocabulary, pair.key);
    remark_idle(remarks, "%s", find_idle(vocabulary, pair.key));
    if (caution && *pair.value && !list_contains_any_case(caution->harmless, pair.value))
        remark_warning(remarks, origin, "%s is NOT HONOURED: %s", caution->name, caution->consequence);
}

const struct key *vocabulary_take(const struct vocabulary *vocabulary, void *target, struct pair pair,
                                  const char *origin, struct remarks *remarks)
{
    const struct key *key = key_find(vocabulary->keys, pair.key);
    struct error err;
    if (!pair.value) {
        remark_error(remarks, origin, "expected KEY=VALUE, not '%.80s'; a value with spaces needs quotes", pair.key);
    } else if (!key && find_idle(vocabulary, pair.key)) {
        pass_over(vocabulary, pair, origin, remarks);
    } else if (!key) {
        refuse_unknown(vocabulary, pair.key, origin, remarks);
    } else if (key_set(key, target, pair.value, &err) < 0) {
        remark_error(remarks, origin, "%s", err.text);
    } else {
        const struct choice *choice = key_choice(key, pair.value);
        if (choice && choice->caution)
            remark_warning(remarks, origin, "%s=%s is NOT HONOURED: %s", key->name, choice->word, choice->caution);
        if (find_idle(vocabulary, key->name))
            pass_over(vocabulary, pair, origin, remarks);
        return key;
    }
    return NULL;
}

bool vocabulary_take_line(const struct vocabulary *vocabulary, void *target, const struct line *line, size_t first,
                          struct remarks *remarks)
{
    size_t before = remarks->errors.count;
    for (size_t i = first; i < line->count && !remarks_are_full(remarks); i++) {
        /* Of several stray words in a row, the first says it all. */
        if (line->pairs[i].value || i == first || line->pairs[i - 1].value)
            vocabulary_take(vocabulary, target, line->pairs[i], line->origin, remarks);
    }
    return remarks->errors.count == before;
}
