/* limits.c - a key is Max or Grp, then what is limited, then perhaps for whom. That covers all of Slurm's spellings. */
#include "cli/sacctmgr/limits.h"

#include "cli/words.h"
#include "common/base/help.h"
#include "common/base/units.h"

#include <string.h>
#include <strings.h>

enum { ALL_TRES = -1 }; /* in place of a Measure */
enum { SCOPE_DETAIL, MEASURE_DETAIL };

static const struct stem {
    const char *word, *heading;
    int measure, width;
    Scope scope; /* after Max, if the key does not say */
} stems[] = {
    { "Jobs", "Jobs", MEASURE__RUNNING_JOBS, 7, SCOPE__PER_USER },
    { "SubmitJobs", "Submit", MEASURE__SUBMITTED_JOBS, 9, SCOPE__PER_USER },
    { "WallDuration", "Wall", MEASURE__WALL_MINUTES, 11, SCOPE__PER_JOB },
    { "TRES", "TRES", ALL_TRES, 13, SCOPE__PER_JOB },
    { "CPUs", "CPUs", MEASURE__CPUS, 8, SCOPE__PER_JOB },
    { "Nodes", "Nodes", MEASURE__NODES, 8, SCOPE__PER_JOB },
    { "Memory", "Mem", MEASURE__MEMORY_MIB, 7, SCOPE__PER_JOB },
};

static const struct ending {
    const char *word, *heading;
    Scope scope;
} endings[] = {
    { "PerJob", "", SCOPE__PER_JOB },           { "PJ", "", SCOPE__PER_JOB },
    { "PerUser", "PU", SCOPE__PER_USER },       { "PU", "PU", SCOPE__PER_USER },
    { "PerAccount", "PA", SCOPE__PER_ACCOUNT }, { "PerAcct", "PA", SCOPE__PER_ACCOUNT },
    { "PA", "PA", SCOPE__PER_ACCOUNT },
};

static const struct {
    const char *name;
    Measure measure;
} resources[] = {
    { "cpu", MEASURE__CPUS },
    { "gres/gpu", MEASURE__GPUS },
    { "mem", MEASURE__MEMORY_MIB },
    { "node", MEASURE__NODES },
};

/* For what stands between Max or Grp and the ending. */
static const struct stem *find_stem(const char *text, size_t length)
{
    for (size_t i = 0; length && i < COUNT_OF(stems); i++)
        if (strncasecmp(stems[i].word, text, length) == 0)
            return &stems[i];
    return NULL;
}

static const struct ending *find_ending(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (word_abbreviates(text, endings[i].word,
                             strlen(endings[i].word) > strlen("PU") ? strlen("PerU") : strlen("PU")))
            return &endings[i];
    return NULL;
}

bool limits_find(const char *key, struct column *column, struct arena *arena)
{
    bool is_group = strncasecmp(key, "Grp", strlen("Grp")) == 0;
    if (!is_group && strncasecmp(key, "Max", strlen("Max")) != 0)
        return false;
    key += strlen("Max");
    for (size_t length = strlen(key); length; length--) {
        const struct stem *stem = find_stem(key, length);
        const struct ending *ending = is_group ? NULL : find_ending(key + length);
        if (!stem || (key[length] && !ending))
            continue;
        char *heading = arena_take(
            arena, xasprintf("%s%s%s", is_group ? "Grp" : "Max", stem->heading, ending ? ending->heading : ""));
        int width = (int)strlen(heading) > stem->width ? (int)strlen(heading) : stem->width;
        Scope scope = is_group ? SCOPE__FOR_GROUP : ending ? ending->scope : stem->scope;
        *column = (struct column){ 0, heading, heading, .width = width, .detail = { (int)scope, stem->measure } };
        return true;
    }
    return false;
}

static int parse_amount(const char *text, Limit *limit, struct error *err)
{
    uint32_t number;
    if (strcmp(text, "-1") == 0)
        return 0;
    limit->has_amount = true;
    if (limit->measure == MEASURE__MEMORY_MIB)
        return parse_memory(text, &limit->amount, err);
    if (limit->measure == MEASURE__WALL_MINUTES ? parse_minutes(text, &number, err) < 0
                                                : parse_u32(text, 0, UINT32_MAX - 1, &number, err) < 0)
        return -1;
    limit->has_amount = number != MINUTES_UNLIMITED;
    limit->amount = limit->has_amount ? number : 0;
    return 0;
}

static int add_limit(Scope scope, Measure measure, const char *text, RuleSettings *settings, struct arena *arena,
                     struct error *err)
{
    Limit **grown = arena_alloc(arena, settings->n_limits + 1, sizeof(Limit *));
    for (size_t i = 0; i < settings->n_limits; i++)
        grown[i] = settings->limits[i];
    settings->limits = grown;
    Limit *limit = grown[settings->n_limits++] = message_new(&limit__descriptor, arena);
    limit->scope = scope;
    limit->measure = measure;
    return parse_amount(text, limit, err);
}

static int add_resource(Scope scope, char *item, RuleSettings *settings, struct arena *arena, struct error *err)
{
    const char *name = strsep(&item, "=");
    for (size_t i = 0; item && i < COUNT_OF(resources); i++)
        if (strcasecmp(name, resources[i].name) == 0)
            return add_limit(scope, resources[i].measure, item, settings, arena, err);
    return error_set(err, ERR_NOT_SUPPORTED,
                     "expected cpu=, mem=, node= or gres/gpu=, not '%.80s': no other is limited", name);
}

int limits_parse(const struct column *key, const char *value, RuleSettings *settings, struct arena *arena,
                 struct error *err)
{
    AUTO_STRINGS struct strings items = { 0 };
    Scope scope = (Scope)key->detail[SCOPE_DETAIL];
    int measure = key->detail[MEASURE_DETAIL];
    if (measure == MEASURE__WALL_MINUTES && scope != SCOPE__PER_JOB)
        return error_set(err, ERR_NOT_SUPPORTED, "time is limited only for each job, by MaxWall");
    if (measure != ALL_TRES)
        return add_limit(scope, (Measure)measure, value, settings, arena, err);
    if (strcmp(value, "-1") == 0)
        for (size_t i = 0; i < COUNT_OF(resources); i++)
            strings_add_take(&items, xasprintf("%s=-1", resources[i].name));
    else
        strings_split(&items, value, ",");
    for (size_t i = 0; i < items.count; i++)
        if (add_resource(scope, items.items[i], settings, arena, err) < 0)
            return -1;
    return items.count ? 0 : error_set(err, ERR_USAGE, "expected a list such as cpu=8,mem=32G, or -1");
}

static const Limit *find_limit(const struct listed_rule *rule, Scope scope, Measure measure, bool with_inherited)
{
    for (; rule; rule = with_inherited && scope != SCOPE__FOR_GROUP ? rule->parent : NULL) {
        Limit *const *limits = rule->qos ? rule->qos->limits : rule->association->limits;
        for (size_t i = 0; i < (rule->qos ? rule->qos->n_limits : rule->association->n_limits); i++)
            if (limits[i]->scope == scope && limits[i]->measure == measure)
                return limits[i];
    }
    return NULL;
}

void limits_render(struct text *text, const struct column *key, const struct listed_rule *rule, bool with_inherited)
{
    Scope scope = (Scope)key->detail[SCOPE_DETAIL];
    int measure = key->detail[MEASURE_DETAIL];
    const Limit *limit = measure == ALL_TRES ? NULL : find_limit(rule, scope, (Measure)measure, with_inherited);
    if (limit)
        text_add(text, measure == MEASURE__WALL_MINUTES ? format_limit((uint32_t)limit->amount).text
                                                        : format_number(limit->amount).text);
    for (size_t i = 0; measure == ALL_TRES && i < COUNT_OF(resources); i++) {
        if (!(limit = find_limit(rule, scope, resources[i].measure, with_inherited)))
            continue;
        text_add_item(text, ",", resources[i].name);
        text_printf(text, "=%s",
                    (limit->measure == MEASURE__MEMORY_MIB ? format_memory : format_number)(limit->amount).text);
    }
}

void limits_tabulate(struct text *page)
{
    static const char *const forms[][2] = {
        { "Max", "" }, { "Max", "PerUser" }, { "Max", "PerAccount" }, { "Grp", "" }
    };
    for (const struct stem *stem = stems; stem < stems + COUNT_OF(stems); stem++) {
        for (size_t i = 0; i < (stem->measure == MEASURE__WALL_MINUTES ? 1 : COUNT_OF(forms)); i++) {
            AUTO_FREE char *key = xasprintf("%s%s%s", forms[i][0], stem->word, forms[i][1]);
            help_add_word(page, "limit", key);
        }
    }
}
