/* words.c - splits words, and turns lists into edits. */
#include "cli/words.h"

#include <string.h>
#include <strings.h>

static char *unquoted(char *value)
{
    size_t length = strlen(value);
    if (length < 2 || !strchr("'\"", *value) || value[length - 1] != *value)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

struct word word_split(const char *text, struct arena *arena)
{
    struct word word = { arena_memdup(arena, text, strlen(text) + 1), NULL, LIST_ACTION__REPLACE };
    char *equals = strchr(word.key, '=');
    if (!equals)
        return word;
    word.value = unquoted(equals + 1);
    if (equals > word.key && strchr("+-", equals[-1]))
        word.action = *--equals == '+' ? LIST_ACTION__EXTEND : LIST_ACTION__REDUCE;
    *equals = '\0';
    return word;
}

bool word_abbreviates(const char *typed, const char *name, size_t shortest)
{
    return strlen(typed) >= shortest && strncasecmp(name, typed, strlen(typed)) == 0;
}

static ListEdit *add_edit(ListAction action, size_t room, ListEdit ***edits, size_t *count, struct arena *arena)
{
    ListEdit **grown = arena_alloc(arena, *count + 1, sizeof(ListEdit *));
    for (size_t i = 0; i < *count; i++)
        grown[i] = (*edits)[i];
    *edits = grown;
    ListEdit *edit = grown[(*count)++] = message_new(&list_edit__descriptor, arena);
    edit->action = action;
    edit->names = arena_alloc(arena, room, sizeof *edit->names);
    return edit;
}

void word_add_edits(struct word word, bool has_signs, ListEdit ***edits, size_t *count, struct arena *arena)
{
    AUTO_STRINGS struct strings items = { 0 };
    ListEdit *by_action[LIST_ACTION__REDUCE + 1] = { 0 };
    strings_split(&items, word.value, ",");
    if (!items.count)
        add_edit(word.action, 0, edits, count, arena);
    for (size_t i = 0; i < items.count; i++) {
        const char *item = items.items[i];
        bool is_signed = has_signs && word.action == LIST_ACTION__REPLACE && strchr("+-", *item);
        ListAction action = !is_signed ? word.action : *item == '+' ? LIST_ACTION__EXTEND : LIST_ACTION__REDUCE;
        if (!by_action[action])
            by_action[action] = add_edit(action, items.count, edits, count, arena);
        by_action[action]->names[by_action[action]->n_names++] = arena_strdup(arena, item + is_signed);
    }
}

int word_check_plain(struct word word, struct error *err)
{
    return word.action == LIST_ACTION__REPLACE ? 0 : error_set(err, ERR_USAGE, "%.80s takes =, not += or -=", word.key);
}
