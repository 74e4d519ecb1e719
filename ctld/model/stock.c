/* stock.c - keeps the counts and the single GPUs in step. */
#include "ctld/model/stock.h"

#include "common/base/units.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

void stock_clear(struct stock *stock)
{
    free(stock->list.items);
    free(stock->gpus);
    arena_clear(&stock->memory);
    *stock = (struct stock){ 0 };
}

static struct gres *find_item(const struct stock *stock, const char *name, const char *type)
{
    for (size_t i = 0; i < stock->list.count; i++)
        if (gres_is(&stock->list.items[i], name, NULL) && gres_same_type(stock->list.items[i].type, type))
            return &stock->list.items[i];
    return NULL;
}

static struct gres *add_count(struct stock *stock, struct gres gres)
{
    struct gres *item = find_item(stock, gres.name, gres.type);
    if (item) {
        item->count = saturating_add(item->count, gres.count);
        return item;
    }
    gres.name = arena_strdup(&stock->memory, gres.name);
    gres.type = arena_strdup(&stock->memory, gres.type);
    ARRAY_PUSH(stock->list.items, stock->list.count, gres);
    return &stock->list.items[stock->list.count - 1];
}

static struct gpu *find_gpu(const struct stock *stock, uint32_t id)
{
    for (size_t i = 0; i < stock->gpu_count; i++)
        if (stock->gpus[i].id == id)
            return &stock->gpus[i];
    return NULL;
}

static void add_gpu(struct stock *stock, const char *type, uint32_t id)
{
    type = add_count(stock, (struct gres){ GRES_GPU, type, 1 })->type;
    ARRAY_PUSH(stock->gpus, stock->gpu_count, (struct gpu){ type, id });
}

static void remove_gpu(struct stock *stock, struct gpu *gpu)
{
    ((struct gres *)must(find_item(stock, GRES_GPU, gpu->type)))->count--;
    memmove(gpu, gpu + 1, (size_t)(stock->gpus + --stock->gpu_count - gpu) * sizeof *gpu);
}

void stock_destroy(struct stock *stock)
{
    if (stock)
        stock_clear(stock);
    free(stock);
}

void stock_add_list(struct stock *stock, struct gres_list list, const uint32_t *ids, size_t count)
{
    uint32_t unused = 0;
    for (size_t i = 0, next = 0; i < list.count; i++) {
        struct gres item = list.items[i];
        uint64_t gpus = gres_is_gpu(item.name) ? item.count : 0;
        item.count -= gpus;
        add_count(stock, item);
        for (; gpus; gpus--, next++) {
            while (find_gpu(stock, unused))
                unused++;
            add_gpu(stock, item.type, next < count && !find_gpu(stock, ids[next]) ? ids[next] : unused);
        }
    }
}

void stock_add(struct stock *stock, const struct stock *more)
{
    for (size_t i = 0; i < more->list.count; i++) {
        struct gres item = more->list.items[i];
        item.count = gres_is_gpu(item.name) ? 0 : item.count;
        add_count(stock, item);
    }
    for (size_t i = 0; i < more->gpu_count; i++)
        add_gpu(stock, more->gpus[i].type, more->gpus[i].id);
}

void stock_add_counts(struct stock *stock, struct gres_list list)
{
    for (size_t i = 0; i < list.count; i++)
        add_count(stock, list.items[i]);
}

void stock_subtract(struct stock *stock, const struct stock *held)
{
    for (size_t i = 0; i < held->list.count; i++) {
        const struct gres *taken = &held->list.items[i];
        struct gres *item = find_item(stock, taken->name, taken->type);
        if (item && !item->is_never_used_up && !gres_is_gpu(item->name))
            item->count -= MIN(item->count, taken->count);
    }
    for (size_t i = 0; i < held->gpu_count; i++) {
        struct gpu *gpu = find_gpu(stock, held->gpus[i].id);
        if (gpu && !((const struct gres *)must(find_item(stock, GRES_GPU, gpu->type)))->is_never_used_up)
            remove_gpu(stock, gpu);
    }
}

static uint64_t move_gpus(struct stock *from, struct gres wanted, bool is_exact, struct stock *to, const char *type)
{
    uint64_t moved = 0;
    for (size_t i = 0; i < from->gpu_count && moved < wanted.count;) {
        struct gpu *gpu = &from->gpus[i];
        if ((wanted.type || is_exact) && !gres_same_type(gpu->type, wanted.type)) {
            i++;
            continue;
        }
        add_gpu(to, is_exact ? type : gpu->type, gpu->id);
        remove_gpu(from, gpu);
        moved++;
    }
    return moved;
}

uint64_t stock_move_as(struct stock *from, struct gres wanted, struct stock *to, const char *type)
{
    if (gres_is_gpu(wanted.name))
        return move_gpus(from, wanted, true, to, type);
    struct gres *item = find_item(from, wanted.name, wanted.type);
    uint64_t count = item ? MIN(item->count, wanted.count) : 0;
    if (count) {
        add_count(to, (struct gres){ item->name, type, count });
        item->count -= count;
    }
    return count;
}

uint64_t stock_move(struct stock *from, struct gres wanted, struct stock *to)
{
    if (gres_is_gpu(wanted.name))
        return move_gpus(from, wanted, false, to, NULL);
    uint64_t moved = 0;
    for (size_t i = 0; i < from->list.count; i++) {
        const struct gres *item = &from->list.items[i];
        if (gres_is(item, wanted.name, wanted.type))
            moved += stock_move_as(from, (struct gres){ item->name, item->type, wanted.count - moved }, to, item->type);
    }
    return moved;
}

char *stock_describe(const struct stock *stock, uint32_t **ids, struct arena *arena)
{
    AUTO_TEXT struct text list = { 0 };
    *ids = arena_alloc(arena, stock->gpu_count, sizeof **ids);
    for (size_t item = 0, next = 0; item < stock->list.count; item++) {
        if (!gres_is_gpu(stock->list.items[item].name))
            gres_format(&list, &stock->list.items[item]);
        while (gres_is_gpu(stock->list.items[item].name) && next < stock->gpu_count) {
            struct gres run = { GRES_GPU, stock->gpus[next].type };
            for (; next < stock->gpu_count && gres_same_type(stock->gpus[next].type, run.type); next++, run.count++)
                (*ids)[next] = stock->gpus[next].id;
            gres_format(&list, &run);
        }
    }
    return arena_strdup(arena, text_get(&list));
}
