/* gres.c - reads and writes lists of counted things. */
#include "common/config/gres.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_WORD_BYTES = 128, MAX_ITEMS = 2048 };

static const char suffixes[] = "KMGTP";

/* "2080ti" and "1g.5gb" are types, though they begin as numbers do. */
static bool looks_like_count(const char *word)
{
    const char *rest = word + strspn(word, "0123456789");
    return rest > word && (!*rest || (!rest[1] && strchr(suffixes, toupper((unsigned char)*rest))));
}

int gres_parse_count(const char *text, uint64_t *count, struct error *err)
{
    char *suffix;
    if (!looks_like_count(text))
        return error_set(err, ERR_INVALID, "'%.80s' is not a count", text);
    *count = strtoull(text, &suffix, 10);
    if (*suffix)
        *count = saturating_multiply(
            *count, UINT64_C(1024) << 10 * (strchr(suffixes, toupper((unsigned char)*suffix)) - suffixes));
    return *count > INT64_MAX ? error_set(err, ERR_INVALID, "%.80s is too large a count", text) : 0;
}

/* Words end up in lists, listings and variables. */
int gres_check_word(const char *word, struct error *err)
{
    bool is_plain = (isalnum((unsigned char)*word) || *word == '_') && strlen(word) <= MAX_WORD_BYTES;
    for (const char *c = word; *c; c++)
        is_plain &= isalnum((unsigned char)*c) || strchr("-_.+@/", *c);
    return is_plain ? 0 : error_set(err, ERR_INVALID, "'%.80s' is neither a name nor a count", word);
}

static int parse_item(char *rest, const char *name, struct gres *gres, struct error *err)
{
    if (!name && (starts_with(rest, "gres:") || starts_with(rest, "gres/")))
        rest += strlen("gres:");
    *gres = (struct gres){ .name = name ? name : strsep(&rest, ":"), .count = 1 };
    if (gres_check_word(gres->name, err) < 0)
        return -1;
    if (strcasecmp(gres->name, GRES_GPU) == 0)
        gres->name = GRES_GPU;
    for (const char *word; (word = strsep(&rest, ":"));) {
        if (!rest && (gres->type || looks_like_count(word)))
            return gres_parse_count(word, &gres->count, err);
        if (strcasecmp(word, "no_consume") == 0)
            gres->is_never_used_up = true;
        else if (gres->type)
            return error_set(err, ERR_INVALID, "expected NAME[:TYPE][:COUNT], and found more after '%.80s'", word);
        else if (gres_check_word(gres->type = word, err) < 0)
            return -1;
    }
    return 0;
}

int gres_parse(const char *text, const char *name, struct gres_list *list, struct arena *arena, struct error *err)
{
    AUTO_STRINGS struct strings items = { 0 };
    *list = (struct gres_list){ 0 };
    if (text && strlen(text) > GRES_MAX_BYTES)
        return error_set(err, ERR_INVALID, "the list is longer than %d bytes", GRES_MAX_BYTES);
    if (!text || strcasecmp(text, "none") == 0)
        return 0;
    strings_split(&items, text, ", ");
    if (items.count > MAX_ITEMS)
        return error_set(err, ERR_INVALID, "the list has more than %d items", MAX_ITEMS);
    list->items = arena_alloc(arena, items.count, sizeof *list->items);
    for (; list->count < items.count; list->count++)
        if (parse_item(arena_strdup(arena, items.items[list->count]), name, &list->items[list->count], err) < 0)
            return -1;
    return 0;
}

static int add_up_repeats(struct gres_list *list, struct error *err)
{
    size_t kept = 0;
    for (const struct gres *item = list->items; item && item < list->items + list->count; item++) {
        struct gres *same = list->items;
        while (same < list->items + kept &&
               !(gres_is(same, item->name, NULL) && gres_same_type(same->type, item->type)))
            same++;
        if (same == list->items + kept)
            list->items[kept++] = *item;
        else if ((same->count += item->count) > INT64_MAX)
            return error_set(err, ERR_INVALID, "the counts of %s add up to too large a count", same->name);
    }
    list->count = kept;
    return 0;
}

int gres_parse_node(const char *text, struct gres_list *list, struct arena *arena, struct error *err)
{
    AUTO_FREE char *plain = xstrdup(text);
    /* As pasted from `scontrol show node`, with the sockets: gpu:2(S:0,1). */
    for (char *open = plain, *close; open && (open = strstr(open, "(S:")) && (close = strchr(open, ')'));)
        memmove(open, close + 1, strlen(close + 1) + 1);
    if (gres_parse(plain, NULL, list, arena, err) < 0 || add_up_repeats(list, err) < 0)
        return -1;
    if (list->count > GRES_MAX_NODE_ITEMS || gres_count(*list, GRES_GPU, NULL) > GRES_MAX_GPUS)
        return error_set(err, ERR_INVALID, "a node has at most %d kinds of resource, and %d GPUs", GRES_MAX_NODE_ITEMS,
                         GRES_MAX_GPUS);
    return 0;
}

int gres_parse_licenses(const char *text, struct gres_list *list, struct arena *arena, struct error *err)
{
    AUTO_FREE char *usual = xstrdup(text);
    for (char *old = usual; old && (old = strpbrk(old, "*;"));)
        *old = *old == '*' ? ':' : ','; /* the older spellings */
    if (gres_parse(usual, NULL, list, arena, err) < 0)
        return -1;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].type)
            return error_set(err, ERR_INVALID, "'%.80s' is not a count", list->items[i].type);
    return add_up_repeats(list, err);
}

struct brief gres_format_count(uint64_t count)
{
    int power = 0;
    for (; count && count % 1024 == 0 && suffixes[power]; power++)
        count /= 1024;
    return power ? briefly("%" PRIu64 "%c", count, suffixes[power - 1]) : format_number(count);
}

void gres_format(struct text *list, const struct gres *gres)
{
    /* Such a name would be read back as the prefix that any item may have. */
    bool needs_prefix = strcmp(gres->name, "gres") == 0 || starts_with(gres->name, "gres/");
    text_printf(list, "%s%s%s", list->length ? "," : "", needs_prefix ? "gres:" : "", gres->name);
    if (gres->type)
        text_printf(list, ":%s", gres->type);
    text_printf(list, "%s:%s", gres->is_never_used_up ? ":no_consume" : "", gres_format_count(gres->count).text);
}

void gres_format_nameless(struct text *list, const struct gres *gres)
{
    text_printf(list, "%s%s%s%" PRIu64, list->length ? "," : "", gres->type ? gres->type : "", gres->type ? ":" : "",
                gres->count);
}

char *gres_format_list(struct gres_list list)
{
    struct text text = { 0 };
    for (size_t i = 0; i < list.count; i++)
        gres_format(&text, &list.items[i]);
    return text.data;
}

bool gres_is_gpu(const char *name)
{
    return strcmp(name, GRES_GPU) == 0;
}

bool gres_same_type(const char *a, const char *b)
{
    return a && b ? strcasecmp(a, b) == 0 : a == b;
}

bool gres_is(const struct gres *gres, const char *name, const char *type)
{
    return strcmp(gres->name, name) == 0 && (!type || gres_same_type(gres->type, type));
}

uint64_t gres_count(struct gres_list list, const char *name, const char *type)
{
    uint64_t count = 0;
    for (size_t i = 0; i < list.count; i++)
        if (gres_is(&list.items[i], name, type))
            count = saturating_add(count, list.items[i].count);
    return count;
}

bool gres_mentions(struct gres_list list, const char *name)
{
    for (size_t i = 0; i < list.count; i++)
        if (gres_is(&list.items[i], name, NULL))
            return true;
    return false;
}
