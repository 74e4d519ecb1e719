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

static struct gpu *find_gpu(const struct stock *stock, uint32_t number)
{
    for (size_t i = 0; i < stock->gpu_count; i++)
        if (stock->gpus[i].number == number)
            return &stock->gpus[i];
    return NULL;
}

static void add_gpu(struct stock *stock, const char *type, uint32_t number)
{
    type = add_count(stock, (struct gres){ GRES_GPU, type, 1 })->type;
    ARRAY_PUSH(stock->gpus, stock->gpu_count, (struct gpu){ type, number });
}

static void remove_gpu(struct stock *stock, struct gpu *gpu)
{
    ((struct gres *)must(find_item(stock, GRES_GPU, gpu->type)))->count--;
    memmove(gpu, gpu + 1, (size_t)(stock->gpus + --stock->gpu_count - gpu) * sizeof *gpu);
}

void stock_add_list(struct stock *stock, struct gres_list list, const uint32_t *numbers, size_t count)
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
            add_gpu(stock, item.type, next < count && !find_gpu(stock, numbers[next]) ? numbers[next] : unused);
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
        add_gpu(stock, more->gpus[i].type, more->gpus[i].number);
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
        struct gpu *gpu = find_gpu(stock, held->gpus[i].number);
        if (gpu && !((const struct gres *)must(find_item(stock, GRES_GPU, gpu->type)))->is_never_used_up)
            remove_gpu(stock, gpu);
    }
}

static uint64_t move_gpus(struct stock *from, struct gres wanted, struct stock *to, const char *type)
{
    uint64_t moved = 0;
    for (size_t i = 0; i < from->gpu_count && moved < wanted.count;) {
        struct gpu *gpu = &from->gpus[i];
        if (wanted.type && !gres_same_type(gpu->type, wanted.type)) {
            i++;
            continue;
        }
        add_gpu(to, type ? type : gpu->type, gpu->number);
        remove_gpu(from, gpu);
        moved++;
    }
    return moved;
}

uint64_t stock_move(struct stock *from, struct gres wanted, struct stock *to, const char *type)
{
    if (gres_is_gpu(wanted.name))
        return move_gpus(from, wanted, to, type);
    uint64_t moved = 0;
    for (size_t i = 0; i < from->list.count; i++) {
        struct gres *item = &from->list.items[i];
        uint64_t count = gres_is(item, wanted.name, wanted.type) ? MIN(item->count, wanted.count - moved) : 0;
        if (count)
            add_count(to, (struct gres){ item->name, type ? type : item->type, count });
        item->count -= count;
        moved += count;
    }
    return moved;
}

uint32_t *stock_numbers(const struct stock *stock, struct arena *arena)
{
    uint32_t *numbers = arena_alloc(arena, stock->gpu_count, sizeof *numbers), *next = numbers;
    for (size_t item = 0; item < stock->list.count; item++)
        for (size_t i = 0; i < stock->gpu_count && gres_is_gpu(stock->list.items[item].name); i++)
            if (gres_same_type(stock->gpus[i].type, stock->list.items[item].type))
                *next++ = stock->gpus[i].number;
    return numbers;
}
