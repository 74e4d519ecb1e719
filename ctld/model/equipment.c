/* equipment.c - matches what a node's line promises with what its agent reports. */
#include "ctld/model/equipment.h"

#include <string.h>

enum likeness { SAME_TYPE, PART_OF_TYPE, NO_TYPE, LIKENESS_COUNT };

/* A line says a100 where the driver says nvidia_a100-sxm4-40gb. The closest go first, lest an a10 take an a100. */
static bool is_like(const struct gres *promised, const struct gres *found, enum likeness likeness)
{
    if (!gres_is(found, promised->name, NULL))
        return false;
    if (!promised->type || !found->type)
        return likeness == NO_TYPE;
    const char *part = strcasestr(found->type, promised->type);
    if (likeness == SAME_TYPE)
        return gres_same_type(found->type, promised->type);
    return likeness == PART_OF_TYPE && part && !strspn(part + strlen(promised->type), "0123456789");
}

/* Moves to the stock what answers to each promise, and leaves in the promises what is missing. */
static void match(struct stock *found, struct gres_list promises, bool learns_types, struct stock *stock)
{
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
        for (struct gres *promise = promises.items; promise < promises.items + promises.count; promise++) {
            for (size_t i = 0; i < found->list.count; i++) {
                struct gres wanted = found->list.items[i];
                wanted.count = wanted.count < promise->count ? wanted.count : promise->count;
                if (is_like(promise, &wanted, likeness))
                    promise->count -= stock_move_as(found, wanted, stock,
                                                    promise->type || !learns_types ? promise->type : wanted.type);
            }
        }
    }
}

static struct gres_list copy_of(struct gres_list list, struct arena *arena)
{
    return (struct gres_list){ arena_memdup(arena, list.items, list.count * sizeof *list.items), list.count };
}

/* The line counts, but the report still says which GPU is which. */
static void take_line(struct stock *stock, struct gres_list configured, struct stock *found, struct arena *arena)
{
    struct gres_list missing = copy_of(configured, arena);
    uint32_t *ids;
    match(found, missing, false, stock);
    stock_describe(found, &ids, arena);
    stock_add_list(stock, missing, ids, found->gpu_count);
}

/* Returns whether anything is missing. */
static bool take_report(struct equipment *equipment, enum size_rule rule, struct gres_list configured,
                        struct stock *found, struct arena *arena)
{
    struct stock *stock = &equipment->stock;
    struct gres_list missing = copy_of(configured, arena);
    bool is_short = false;
    match(found, missing, true, stock);
    for (struct gres *item = missing.items; item < missing.items + missing.count; item++) {
        /* An agent can see a GPU by itself, but anything else only if gres.conf lists it. */
        if (!gres_is_gpu(item->name) && !gres_mentions(found->list, item->name))
            stock_add_list(stock, (struct gres_list){ item, 1 }, NULL, 0);
        else
            is_short |= item->count > 0;
        item->count = UINT64_MAX;
    }
    if (rule == SIZE_AS_REPORTED)
        match(found, missing, true, stock);
    for (size_t i = 0; i < found->list.count; i++)
        if (rule == SIZE_AS_REPORTED || !gres_mentions(configured, found->list.items[i].name))
            equipment->uses_report |= stock_move_as(found, found->list.items[i], stock, found->list.items[i].type) > 0;
    equipment->uses_report |= is_short || (rule == SIZE_AS_REPORTED && stock->list.count);
    return is_short;
}

/* As in Slurm, no_consume holds for a name, whatever the type. */
static void mark_never_used_up(struct stock *stock, struct gres_list configured)
{
    for (size_t line = 0; line < configured.count; line++)
        for (size_t i = 0; configured.items[line].is_never_used_up && i < stock->list.count; i++)
            stock->list.items[i].is_never_used_up |= gres_is(&stock->list.items[i], configured.items[line].name, NULL);
}

static void note_what_is_open(struct equipment *equipment, const struct config *config, struct gres_list configured)
{
    AUTO_TEXT struct text names = { 0 };
    bool asks_node = config->size_rule == SIZE_AS_REPORTED;
    for (size_t i = 0; i < config->gres_type_list.count; i++)
        if (!gres_mentions(configured, config->gres_type_list.items[i].name))
            text_add_item(&names, ",", config->gres_type_list.items[i].name);
    for (size_t i = 0; i < configured.count; i++) {
        equipment->has_open_types |= !configured.items[i].type;
        if (asks_node)
            text_add_item(&names, ",", configured.items[i].name);
    }
    equipment->open_names = arena_strdup(&equipment->stock.memory, names.data);
}

void equipment_judge(struct equipment *equipment, const struct config *config, struct gres_list configured,
                     const Hardware *reported)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_STOCK struct stock found = { 0 };
    struct gres_list list;
    stock_clear(&equipment->stock);
    *equipment = (struct equipment){ 0 };
    /* An agent of the first release looks for no GPUs, and so says nothing about them. */
    bool is_known = reported && (reported->knows_gres || reported->gres) &&
                    gres_parse_node(reported->gres, &list, &arena, &(struct error){ 0 }) == 0;
    if (is_known)
        stock_add_list(&found, list, reported->gpus, reported->n_gpus);
    if (!is_known || config->size_rule == SIZE_AS_CONFIGURED) {
        take_line(&equipment->stock, configured, &found, &arena);
    } else if (take_report(equipment, config->size_rule, configured, &found, &arena)) {
        AUTO_FREE char *promised = gres_format_list(configured), *there = gres_format_list(list);
        equipment->shortfall = arena_take(&equipment->stock.memory, xasprintf("Low Gres (reported %s, configured %s)",
                                                                              there ? there : "none", promised));
    }
    mark_never_used_up(&equipment->stock, configured);
    if (!reported && config->size_rule != SIZE_AS_CONFIGURED)
        note_what_is_open(equipment, config, configured);
}
