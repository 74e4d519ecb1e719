/* draft_values.c - bounds what comes from a command before it is stored. */
#include "ctld/sched/draft_values.h"

#include "common/base/hostlist.h"
#include "common/base/units.h"

#include <ctype.h>
#include <string.h>

enum { MAX_NAME_BYTES = 128, MAX_TEXT_BYTES = 256, MAX_CHANGES = 100 };

static bool is_printable(const char *text)
{
    AUTO_TEXT struct text printable = { 0 };
    text_add_printable(&printable, text);
    return strcmp(text, text_get(&printable)) == 0;
}

int draft_check_name(const char *kind, const char *name, struct error *err)
{
    if (!*name || strlen(name) > MAX_NAME_BYTES)
        return error_set(err, ERR_INVALID, "the name of %s has from 1 to %d bytes", kind, MAX_NAME_BYTES);
    if (!is_printable(name) || strpbrk(name, " ,|='\"") || strchr("+-", *name))
        return error_set(err, ERR_INVALID,
                         "the name of %s cannot begin with + or -, nor hold a space, a control character, a quote, "
                         "a comma, | or =",
                         kind);
    return 0;
}

char *draft_lowered(const char *name, struct arena *arena)
{
    char *copy = arena_memdup(arena, name, strlen(name) + 1);
    for (char *c = copy; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return copy;
}

int draft_set_text(char **slot, const char *key, char *value, struct error *err)
{
    if (!value)
        return 0;
    if (strlen(value) > MAX_TEXT_BYTES || !is_printable(value) || strchr(value, '|'))
        return error_set(err, ERR_INVALID, "%s has at most %d bytes, and no | or control character", key,
                         MAX_TEXT_BYTES);
    *slot = *value ? value : NULL;
    return 0;
}

static int check_limit(const Limit *limit, bool of_qos, struct error *err)
{
    bool counts_jobs = limit->measure == MEASURE__RUNNING_JOBS || limit->measure == MEASURE__SUBMITTED_JOBS;
    bool is_wall = limit->measure == MEASURE__WALL_MINUTES;
    if (!enum_name(&scope__descriptor, limit->scope) || !enum_name(&measure__descriptor, limit->measure) ||
        (limit->scope == SCOPE__PER_JOB ? counts_jobs : is_wall))
        return error_set(err, ERR_NOT_SUPPORTED, "this controller does not enforce such a limit");
    if (!of_qos && (limit->scope == SCOPE__PER_ACCOUNT || (limit->scope == SCOPE__PER_USER && !counts_jobs)))
        return error_set(err, ERR_INVALID,
                         "only a QOS has such a limit for each user or account; an association has "
                         "GrpTRES, GrpJobs and GrpSubmitJobs");
    if (limit->amount > (is_wall ? MINUTES_UNLIMITED - 1 : MEMORY_MAX_MIB))
        return error_set(err, ERR_INVALID, "a limit is too large; -1 lifts it");
    if (is_wall && limit->has_amount && !limit->amount)
        return error_set(err, ERR_INVALID, "MaxWall is at least one minute; -1 lifts it");
    return 0;
}

int draft_set_limits(Limit ***limits, size_t *count, const RuleSettings *settings, bool of_qos, struct arena *arena,
                     struct error *err)
{
    if (settings->n_limits > MAX_CHANGES)
        return error_set(err, ERR_INVALID, "a change has at most %d limits", MAX_CHANGES);
    Limit **kept = arena_alloc(arena, *count + settings->n_limits, sizeof(Limit *));
    for (size_t i = 0; i < *count; i++)
        kept[i] = (*limits)[i];
    *limits = kept;
    for (size_t i = 0; i < settings->n_limits; i++) {
        Limit *limit = settings->limits[i];
        size_t at = 0;
        if (check_limit(limit, of_qos, err) < 0)
            return -1;
        while (at < *count && (kept[at]->scope != limit->scope || kept[at]->measure != limit->measure))
            at++;
        if (at < *count)
            kept[at] = kept[--*count];
        if (limit->has_amount)
            kept[(*count)++] = limit;
    }
    return 0;
}

int draft_check_edits(const char *kind, ListEdit *const *edits, size_t count, struct error *err)
{
    for (size_t i = 0, items = 0; i < count; i++) {
        if (!enum_name(&list_action__descriptor, edits[i]->action))
            return error_set(err, ERR_PROTOCOL, "this controller is too old to change a list in that way");
        if (count > MAX_CHANGES || (items += edits[i]->n_names) > DRAFT_MAX_LIST_ITEMS)
            return error_set(err, ERR_INVALID, "a list takes at most %d changes and %d names", MAX_CHANGES,
                             DRAFT_MAX_LIST_ITEMS);
        for (size_t n = 0; n < edits[i]->n_names; n++)
            if (draft_check_name(kind, edits[i]->names[n], err) < 0)
                return -1;
    }
    return 0;
}

char *draft_edit_list(const char *list, const ListEdit *edit, struct arena *arena)
{
    AUTO_STRINGS struct strings names = { 0 }, named = { 0 };
    AUTO_TEXT struct text result = { 0 };
    bool reduces = edit->action == LIST_ACTION__REDUCE;
    if (list && edit->action != LIST_ACTION__REPLACE)
        strings_split(&names, list, ",");
    for (size_t i = 0; i < edit->n_names; i++)
        strings_add(reduces ? &named : &names, draft_lowered(edit->names[i], arena));
    hostlist_sort(&names);
    hostlist_sort(&named);
    for (size_t i = 0; i < names.count; i++)
        if (!hostlist_contains(&named, names.items[i]))
            text_add_item(&result, ",", names.items[i]);
    return result.length ? arena_strdup(arena, result.data) : NULL;
}
