/* dependency.c - reads and writes --dependency. */
#include "ctld/model/dependency.h"

#include "common/base/indexes.h"
#include "ctld/model/job.h"

#include <ctype.h>
#include <strings.h>
#include <sys/param.h>

static const char *const words[] = {
    [CONDITION__AFTER_OK] = "afterok",
    [CONDITION__AFTER_NOT_OK] = "afternotok",
    [CONDITION__AFTER_ANY] = "afterany",
    [CONDITION__AFTER_START] = "after",
    [CONDITION__AFTER_CORRESPONDING] = "aftercorr",
    [CONDITION__AFTER_BURST_BUFFER] = "afterburstbuffer",
    [CONDITION__SINGLETON] = "singleton",
};

void dependencies_clear(struct dependencies *list)
{
    free(list->items);
    *list = (struct dependencies){ 0 };
}

/* ID, ID_INDEX or ID_*, and for `after` perhaps +MINUTES. */
static int parse_subject(char *word, struct dependency *dependency, struct error *err)
{
    char *delay = word, *index = strsep(&delay, "+");
    strsep(&index, "_");
    if (parse_u32(word, 1, JOB_MAX_ID, &dependency->job, err) < 0)
        return -1;
    if (index && strcmp(index, "*") != 0) {
        dependency->array = dependency->job;
        if (parse_u32(index, 0, INDEXES_LIMIT, &dependency->index, err) < 0)
            return -1;
    }
    if (delay && dependency->condition != CONDITION__AFTER_START)
        return error_set(err, ERR_DEPENDENCY, "only `after` takes a delay");
    return delay ? parse_u32(delay, 0, INT32_MAX, &dependency->delay_minutes, err) : 0;
}

static int refuse_too_many(struct error *err)
{
    return error_set(err, ERR_DEPENDENCY, "a job can depend on at most %d others", DEPEND_MAX_JOBS);
}

static int add(struct dependencies *list, struct dependency dependency, struct error *err)
{
    if (list->count == DEPEND_MAX_JOBS)
        return refuse_too_many(err);
    ARRAY_PUSH(list->items, list->count, dependency);
    return 0;
}

static int parse_clause(const char *clause, struct dependencies *list, struct error *err)
{
    AUTO_STRINGS struct strings parts = { 0 };
    AUTO_TEXT struct text valid = { 0 };
    Condition condition = CONDITION__AFTER_ANY; /* as a bare id means */
    size_t first = 0;
    strings_split(&parts, clause, ": ");
    for (size_t i = CONDITION__AFTER_OK; i < COUNT_OF(words); i++) {
        text_add_item(&valid, ", ", words[i]);
        if (parts.count && strcasecmp(words[i], parts.items[0]) == 0) {
            condition = (Condition)i;
            first = 1;
        }
    }
    if (condition == CONDITION__SINGLETON && parts.count == 1)
        return add(list, (struct dependency){ condition }, err);
    if (first == parts.count)
        return error_set(err, ERR_DEPENDENCY, "'%.80s' names no job", clause);
    if (condition == CONDITION__SINGLETON)
        return error_set(err, ERR_DEPENDENCY, "singleton takes no ids");
    if (!first && !strspn(parts.items[0], "0123456789"))
        return error_set(err, ERR_DEPENDENCY, "'%.80s' is not one of %s", parts.items[0], valid.data);
    for (size_t i = first; i < parts.count; i++) {
        struct dependency dependency = { condition };
        if (parse_subject(parts.items[i], &dependency, err) < 0)
            return error_prefix(err, "%.80s", clause);
        if (add(list, dependency, err) < 0)
            return -1;
    }
    return 0;
}

/* Turns 7_[1,3]+5 into 7_1+5:7_3+5. */
static int spell_out(const char *text, struct text *plain, struct error *err)
{
    size_t count = 0;
    for (const char *open, *close; (open = strstr(text, "_[")) && (close = strchr(open, ']'));) {
        AUTO_FREE char *inside = xstrndup(open + 2, (size_t)(close - open) - 2);
        AUTO_INDEXES struct indexes set = { 0 };
        const char *id = open, *rest = close + 1 + strspn(close + 1, "+0123456789");
        while (id > text && isdigit((unsigned char)id[-1]))
            id--;
        if (indexes_parse(inside, INDEXES_LIMIT, &set, err) < 0)
            return -1;
        if ((count += set.count) > DEPEND_MAX_JOBS)
            return refuse_too_many(err);
        text_printf(plain, "%.*s", (int)(id - text), text);
        for (const struct index_range *range = set.ranges; range < set.ranges + set.range_count; range++)
            for (uint32_t index = range->first; index <= range->last; index += range->step)
                text_printf(plain, ":%.*s_%u%.*s", (int)MIN(open - id, 20), id, index, (int)MIN(rest - close - 1, 20),
                            close + 1);
        text = rest;
    }
    text_add(plain, text);
    return 0;
}

int dependencies_parse(const char *text, struct dependencies *list, struct error *err)
{
    AUTO_STRINGS struct strings clauses = { 0 };
    if (!text || strcmp(text, "0") == 0)
        return 0;
    if (strlen(text) > (size_t)DEPEND_MAX_JOBS * 48)
        return refuse_too_many(err);
    AUTO_TEXT struct text plain = { 0 };
    if (spell_out(text, &plain, err) < 0)
        return error_set(err, ERR_DEPENDENCY, "--dependency: %s", err->text);
    text = text_get(&plain);
    if ((list->needs_one = strchr(text, '?')) && strchr(text, ','))
        return error_set(err, ERR_DEPENDENCY, "--dependency joins its parts either with , or with ?, not with both");
    strings_split(&clauses, text, ",?");
    for (size_t i = 0; i < clauses.count; i++)
        if (parse_clause(clauses.items[i], list, err) < 0)
            return error_set(err, ERR_DEPENDENCY, "--dependency: %s", err->text);
    return 0;
}

struct brief dependency_subject(const struct dependency *dependency)
{
    if (dependency->array)
        return briefly("%u_%u", dependency->array, dependency->index);
    return briefly("%u%s", dependency->job, dependency->is_array ? "_*" : "");
}

struct brief dependency_text(const struct dependency *dependency)
{
    const char *word = words[dependency->condition];
    if (dependency->condition == CONDITION__SINGLETON)
        return briefly("%s", word);
    if (dependency->delay_minutes)
        return briefly("%s:%s+%u", word, dependency_subject(dependency).text, dependency->delay_minutes);
    return briefly("%s:%s", word, dependency_subject(dependency).text);
}
