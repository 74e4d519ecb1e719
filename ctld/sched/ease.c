/* ease.c - amounts are searched by halves, and lists are put back item by item. */
#include "ctld/sched/ease.h"

#include "common/base/hostlist.h"
#include "ctld/sched/names.h"

#include <inttypes.h>
#include <sys/param.h>

enum { MAX_ITEMS = 64 };

/* What is given up. */
#define LOSS_OF_ALL 1.0
#define LOSS_OF_TYPE 0.5
#define LOSS_OF_LAYOUT 0.2
#define LOSS_OF_SPELLING 0.05

static bool take_if_it_fits(struct easing *easing, const Resources *request)
{
    bool fits = trial_fits(easing->trials, request);
    if (fits)
        easing->request = *request;
    return fits;
}

bool ease_restore(struct easing *easing, enum knob knob)
{
    Resources request = easing->request;
    knobs_copy(&request, easing->asked->request, knob_family(knob));
    return take_if_it_fits(easing, &request);
}

static double loss_between(uint64_t asked, uint64_t given)
{
    return LOSS_OF_ALL - (double)MIN(asked, given) / (double)MAX(MAX(asked, given), 1);
}

/* ---- Amounts */

/* Takes the largest in [low, high] that fits, and returns it; or 0. */
static uint64_t take_largest(struct easing *easing, enum knob knob, uint64_t low, uint64_t high)
{
    uint64_t best = 0;
    while (low <= high && !trials_are_spent(easing->trials)) {
        uint64_t number = low + (high - low) / 2;
        Resources request = easing->request;
        knob_set_number(&request, knob, number);
        if (take_if_it_fits(easing, &request))
            low = (best = number) + 1;
        else
            high = number - 1;
    }
    return best;
}

static double ease_amount(struct easing *easing, enum knob knob)
{
    uint64_t asked = knob_amount(easing->asked, knob), most = asked ? asked : MEMORY_MAX_MIB;
    uint64_t given = take_largest(easing, knob, knob == KNOB_TASKS ? MAX(easing->request.min_nodes, 1) : 1, most);
    if (!given && knob == KNOB_MEMORY_PER_GPU) /* the GPUs have gone */
        given = take_largest(easing, KNOB_MEMORY, 1, most);
    return asked ? loss_between(asked, given) : LOSS_OF_LAYOUT;
}

static bool range_fits(const struct easing *easing, uint32_t least, uint32_t most)
{
    Resources request = easing->request;
    SET(&request, min_nodes, least);
    SET(&request, max_nodes, most);
    return trial_fits(easing->trials, &request);
}

/* Nodes can be too few as well as too many. Only a range is sure to fit the better, the wider it is. */
static uint32_t nearest_node_count(const struct easing *easing, uint32_t asked)
{
    uint32_t all = (uint32_t)easing->trials->cluster->config->node_count, low = asked, high = all;
    if (asked <= all && range_fits(easing, asked, all)) {
        while (low < high) {
            uint32_t middle = low + (high - low) / 2;
            if (range_fits(easing, asked, middle))
                high = middle;
            else
                low = middle + 1;
        }
        return low;
    }
    for (low = 1, high = MIN(asked, all); low < high;) {
        uint32_t middle = high - (high - low) / 2;
        if (range_fits(easing, middle, all))
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static double ease_nodes(struct easing *easing)
{
    uint32_t asked = MAX(easing->asked->request->min_nodes, 1), nodes = nearest_node_count(easing, asked);
    take_largest(easing, KNOB_NODES, nodes, nodes);
    double loss = loss_between(asked, MAX(easing->request.min_nodes, 1));
    return easing->request.tasks ? loss * LOSS_OF_LAYOUT : loss;
}

/*
 * ---- Lists. A struct gres is a name, a type and a count, and so serves for a host or a feature's term as well. An
 * item with no name is left out, and one with no count has none.
 */

struct list {
    struct easing *easing;
    enum knob knob;
    struct gres *kept;
    size_t count;
};

static struct gres read_term(char *term)
{
    char *star = strrchr(term, '*');
    bool is_counted = star && !star[strspn(star, "* 0123456789")];
    uint64_t count = is_counted ? strtoull(star + 1, NULL, 10) : 0;
    if (is_counted)
        *star = '\0';
    return (struct gres){ term, .count = count };
}

static struct gres_list read_list(const char *text, enum form form, struct arena *arena)
{
    AUTO_STRINGS struct strings words = { 0 };
    struct gres_list list = { 0 };
    struct error sound;
    if (form == FORM_LICENSES)
        gres_parse_licenses(text, &list, arena, &sound);
    else if (form == FORM_GRES || form == FORM_GPUS)
        gres_parse(text, form == FORM_GPUS ? GRES_GPU : NULL, &list, arena, &sound);
    else if (form == FORM_FEATURES)
        features_split(text, &words);
    else if (hostlist_count(text) > MAX_ITEMS || hostlist_expand(text, &words, &sound) < 0)
        return list;
    if (words.count)
        list.items = arena_alloc(arena, list.count = words.count, sizeof *list.items);
    for (size_t i = 0; i < words.count; i++)
        list.items[i] = read_term(arena_strdup(arena, words.items[i]));
    return list;
}

static char *write_list(const struct list *list)
{
    enum form form = knob_form(list->knob);
    AUTO_STRINGS struct strings hosts = { 0 };
    struct text text = { 0 };
    for (const struct gres *item = list->kept; item < list->kept + list->count; item++) {
        if (!item->name)
            continue;
        if (form == FORM_HOSTS) {
            strings_add(&hosts, item->name);
        } else if (form == FORM_FEATURES) {
            text_add_item(&text, "&", item->name);
            if (item->count)
                text_printf(&text, "*%" PRIu64, item->count);
        } else {
            (form == FORM_GPUS ? gres_format_nameless : gres_format)(&text, item);
        }
    }
    return hosts.count ? hostlist_fold(hosts.items, hosts.count) : text.data;
}

static bool keep_if_it_fits(const struct list *list, size_t place, struct gres item)
{
    struct gres before = list->kept[place];
    Resources request = list->easing->request;
    list->kept[place] = item;
    knob_set_string(&request, list->knob, arena_take(list->easing->arena, write_list(list)));
    if (take_if_it_fits(list->easing, &request))
        return true;
    list->kept[place] = before;
    return false;
}

/* Returns whether any count will do. */
static bool keep_most(const struct list *list, size_t place, struct gres item)
{
    if (keep_if_it_fits(list, place, item))
        return true;
    uint64_t low = list->knob == KNOB_GPUS ? MAX(list->easing->request.min_nodes, 1) : 1;
    for (uint64_t high = item.count; low < high && !trials_are_spent(list->easing->trials);) {
        item.count = low + (high - low) / 2;
        if (keep_if_it_fits(list, place, item))
            low = item.count + 1;
        else
            high = item.count;
    }
    return list->kept[place].name;
}

static const char *if_close(struct nearest nearest)
{
    return nearest.name && nearest.distance <= strlen(nearest.word) && strcmp(nearest.name, nearest.word) != 0
               ? nearest.name
               : NULL;
}

/* The item with a slip of the pen put right. It has no name if there is none. */
static struct gres mend(const struct list *list, struct gres item)
{
    const struct cluster *cluster = list->easing->trials->cluster;
    struct arena *arena = list->easing->arena;
    enum form form = knob_form(list->knob);
    AUTO_FREE char *unknown = form == FORM_FEATURES ? names_unknown_feature(cluster, item.name) : NULL;
    const char *feature = unknown ? if_close(names_nearest_feature(cluster, unknown, arena)) : NULL;
    const char *gres = form == FORM_GRES ? if_close(names_nearest_gres(cluster, item.name)) : NULL;
    if (gres)
        item.name = gres;
    else if (feature)
        item.name = arena_take(arena, features_rename(item.name, unknown, feature));
    else if (form == FORM_LICENSES)
        item.name = if_close(names_nearest_license(cluster, item.name));
    else if (!item.type || !(item.type = if_close(names_nearest_type(cluster, &item))))
        item.name = NULL;
    return item;
}

static double ease_item(const struct list *list, size_t place, struct gres asked)
{
    if (keep_if_it_fits(list, place, asked))
        return 0;
    const struct {
        struct gres item;
        double loss;
    } choices[] = {
        { asked, 0 },
        { mend(list, asked), LOSS_OF_SPELLING },
        { { asked.type ? asked.name : NULL, .count = asked.count }, LOSS_OF_TYPE },
    };
    for (size_t turn = 0; turn < COUNT_OF(choices); turn++) {
        size_t i = list->easing->is_contrary ? COUNT_OF(choices) - 1 - turn : turn;
        if (choices[i].item.name && keep_most(list, place, choices[i].item))
            return choices[i].loss + (asked.count ? loss_between(asked.count, list->kept[place].count) : 0);
    }
    return LOSS_OF_ALL;
}

static double ease_list(struct easing *easing, enum knob knob)
{
    struct gres_list asked = read_list(knob_string(easing->asked->request, knob), knob_form(knob), easing->arena);
    struct list list = { easing, knob, arena_alloc(easing->arena, asked.count, sizeof *list.kept), asked.count };
    double loss = 0;
    if (!asked.count || asked.count > MAX_ITEMS)
        return LOSS_OF_ALL;
    for (size_t turn = 0; turn < asked.count; turn++) {
        size_t i = easing->is_contrary ? asked.count - 1 - turn : turn;
        loss += ease_item(&list, i, asked.items[i]);
    }
    return loss / (double)asked.count;
}

double ease(struct easing *easing, enum knob knob)
{
    if (ease_restore(easing, knob))
        return 0;
    if (knob == KNOB_NODES)
        return ease_nodes(easing);
    if (knob_form(knob) == FORM_WORD)
        return LOSS_OF_ALL;
    return knob_form(knob) < FORM_WORD ? ease_amount(easing, knob) : ease_list(easing, knob);
}
