/* needs.c - one row for each option that asks for counted resources. */
#include "ctld/model/needs.h"

#include "common/base/units.h"

#include <inttypes.h>
#include <sys/param.h>

enum { MAX_NEEDS = 32 };
enum scope { PER_NODE, PER_TASK, IN_ALL };

static const struct source {
    const char *option;
    size_t offset;
    const char *name; /* that its items leave out */
    enum scope scope;
} sources[] = {
    { "gres", offsetof(Resources, gres), NULL, PER_NODE },
    { "gpus-per-node", offsetof(Resources, gpus_per_node), GRES_GPU, PER_NODE },
    { "gpus-per-task", offsetof(Resources, gpus_per_task), GRES_GPU, PER_TASK },
    { "gpus", offsetof(Resources, gpus), GRES_GPU, IN_ALL },
};

static const char *text_of(const struct source *source, const Resources *request)
{
    return *(char *const *)(const void *)((const char *)request + source->offset);
}

static bool could_be(const struct need *need, const struct gres *item)
{
    return gres_is(item, need->name, NULL) && (!need->type || !item->type || gres_same_type(need->type, item->type));
}

/* An item without a type goes neither with a typed one of the same option, nor with two types. */
static bool mixes_types(const struct need *need, const struct gres *item, size_t source)
{
    if (!could_be(need, item))
        return need->untyped_sources && gres_is(item, need->name, NULL);
    bool was_untyped = need->untyped_sources >> source & 1;
    return need->source == source && was_untyped != !item->type;
}

/* "--gres=gpu:t4:2 --gpus-per-task=1" speaks twice of the same GPUs. */
static struct need *find_or_add(struct needs *needs, const struct gres *item, size_t source, struct error *err)
{
    struct need *found = NULL;
    for (struct need *need = needs->items; need < needs->items + needs->count; need++) {
        bool is_same = could_be(need, item);
        if ((is_same && found) || mixes_types(need, item, source)) {
            error_set(err, ERR_GRES, "%s is named both with a type and without one", item->name);
            return NULL;
        }
        found = is_same ? need : found;
    }
    if (!found && needs->count == MAX_NEEDS) {
        error_set(err, ERR_GRES, "a job can ask for at most %d kinds of resource", MAX_NEEDS);
        return NULL;
    }
    return found ? found : &needs->items[needs->count++];
}

static int add_item(struct needs *needs, const struct gres *item, size_t source, const char *option,
                    struct arena *arena, struct error *err)
{
    if (gres_is_gpu(item->name) && item->count > WIRE_MAX_COUNT)
        return error_set(err, ERR_GRES, "counts of GPUs end at %d", WIRE_MAX_COUNT);
    struct need *need = find_or_add(needs, item, source, err);
    if (!need)
        return -1;
    if (!need->options || need->source != source)
        need->options = need->options ? arena_take(arena, xasprintf("%s %s", need->options, option)) : option;
    need->name = item->name;
    need->type = item->type ? item->type : need->type;
    need->source = source;
    need->untyped_sources |= (unsigned)!item->type << source;
    uint64_t *const amounts[] = {
        [PER_NODE] = &need->per_node, [PER_TASK] = &need->per_task, [IN_ALL] = &needs->total_gpus
    };
    *amounts[sources[source].scope] = MAX(*amounts[sources[source].scope], item->count);
    if (sources[source].scope == IN_ALL)
        needs->spread = need;
    return 0;
}

static int read_source(const Resources *request, size_t source, struct needs *needs, struct arena *arena,
                       struct error *err)
{
    const char *text = text_of(&sources[source], request);
    const char *option = arena_take(arena, xasprintf("--%s=%.200s", sources[source].option, text));
    struct gres_list list;
    int rc = gres_parse(text, sources[source].name, &list, arena, err);
    if (!needs->items)
        needs->items = arena_alloc(arena, MAX_NEEDS, sizeof *needs->items);
    for (size_t i = 0; rc == 0 && i < list.count; i++)
        rc = list.items[i].count ? add_item(needs, &list.items[i], source, option, arena, err) : 0;
    return rc < 0 ? error_set(err, ERR_GRES, "%s: %s", option, err->text) : 0;
}

int needs_read(const Resources *request, struct needs *needs, struct arena *arena, struct error *err)
{
    *needs = (struct needs){ 0 };
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (text_of(&sources[i], request) && read_source(request, i, needs, arena, err) < 0)
            return -1;
    for (size_t i = 0; needs->spread && i < needs->count; i++)
        if (&needs->items[i] != needs->spread && gres_is_gpu(needs->items[i].name))
            return error_set(err, ERR_GRES, "--gpus goes with one type of GPU; for several, use --gpus-per-node alone");
    return 0;
}

uint64_t need_amount(const struct need *need, uint64_t tasks)
{
    return need->per_node ? need->per_node : saturating_multiply(need->per_task, tasks);
}

uint64_t needs_gpus(const struct needs *needs, uint64_t tasks)
{
    uint64_t gpus = 0;
    for (size_t i = 0; i < needs->count; i++)
        if (gres_is_gpu(needs->items[i].name))
            gpus = saturating_add(gpus, need_amount(&needs->items[i], tasks));
    return gpus;
}

uint32_t needs_gpus_of_task(const struct needs *needs)
{
    uint64_t gpus = 0;
    for (size_t i = 0; i < needs->count; i++)
        gpus += needs->items[i].per_task;
    return (uint32_t)gpus;
}

struct stock *needs_take(const struct needs *needs, uint32_t tasks, uint32_t spread_gpus, struct stock *from)
{
    struct stock *taken = xcalloc(1, sizeof *taken);
    const struct need *end = needs->count ? needs->items + needs->count : needs->items;
    /* Task by task, so that each task's GPUs lie side by side, whatever their types. */
    for (uint32_t task = 0; task < tasks && needs_gpus_of_task(needs); task++)
        for (const struct need *need = needs->items; need < end; need++)
            stock_move(from, (struct gres){ need->name, need->type, need->per_task }, taken);
    for (const struct need *need = needs->items; need < end; need++) {
        uint64_t rest = need == needs->spread ? spread_gpus : need_amount(need, tasks) - need->per_task * tasks;
        stock_move(from, (struct gres){ need->name, need->type, rest }, taken);
    }
    return taken;
}

void needs_rescale(Resources *request, uint64_t from_nodes, uint64_t to_nodes, struct arena *arena)
{
    for (const struct source *source = sources; source < sources + COUNT_OF(sources); source++) {
        struct text text = { 0 };
        struct gres_list list;
        if (source->scope != PER_NODE ||
            gres_parse(text_of(source, request), source->name, &list, arena, &(struct error){ 0 }) < 0)
            continue;
        for (size_t i = 0; i < list.count; i++) {
            list.items[i].count =
                howmany(MIN(saturating_multiply(list.items[i].count, from_nodes), INT64_MAX), to_nodes);
            (source->name ? gres_format_nameless : gres_format)(&text, &list.items[i]);
        }
        if (list.count)
            *(char **)(void *)((char *)request + source->offset) = arena_take(arena, text.data);
    }
}
