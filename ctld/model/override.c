/* override.c - a short list of keys and values. */
#include "ctld/model/override.h"

#include <stdlib.h>
#include <string.h>

static void drop_at(struct overrides *list, size_t index)
{
    struct override *item = &list->items[index];
    free(item->value);
    free(item->line_value);
    memmove(item, item + 1, (--list->count - index) * sizeof *item);
}

void overrides_clear(struct overrides *list)
{
    while (list->count)
        drop_at(list, list->count - 1);
    free(TAKE(list->items));
}

const struct override *overrides_find(const struct overrides *list, const struct key *key)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].key == key)
            return &list->items[i];
    return NULL;
}

bool overrides_drop(struct overrides *list, const struct key *key)
{
    const struct override *found = overrides_find(list, key);
    if (found)
        drop_at(list, (size_t)(found - list->items));
    return found;
}

/* An edit of the key that an override has replaced ends it too. */
static char *show_line(const struct key *key, const void *line)
{
    AUTO_FREE char *own = key_show(key, line);
    AUTO_FREE char *rival = key->rival ? key_show(key_find(partition_keys, key->rival), line) : NULL;
    return rival ? xasprintf("%s %s", own, rival) : TAKE(own);
}

void overrides_put(struct overrides *list, const struct key *key, const char *value, const void *line)
{
    overrides_drop(list, key);
    ARRAY_PUSH(list->items, list->count, (struct override){ key, xstrdup(value), show_line(key, line) });
}

bool overrides_drop_edited(struct overrides *list, const void *line)
{
    size_t before = list->count;
    for (size_t i = before; i--;) {
        AUTO_FREE char *now = show_line(list->items[i].key, line);
        if (strcmp(now, list->items[i].line_value) != 0)
            drop_at(list, i);
    }
    return list->count < before;
}

Override **overrides_describe(const struct overrides *list, size_t *count, struct arena *arena)
{
    Override **records = arena_alloc(arena, *count = list->count, sizeof(Override *));
    for (size_t i = 0; i < list->count; i++) {
        records[i] = message_new(&override__descriptor, arena);
        records[i]->key = (char *)list->items[i].key->name;
        records[i]->value = list->items[i].value;
        records[i]->line_value = list->items[i].line_value;
    }
    return records;
}

bool overrides_restore(struct overrides *list, const struct key *table, Override *const *records, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct key *key = key_find(table, records[i]->key);
        if (!key)
            return false;
        ARRAY_PUSH(list->items, list->count,
                   (struct override){ key, xstrdup(records[i]->value), xstrdup(records[i]->line_value) });
    }
    return true;
}
