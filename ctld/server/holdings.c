/* holdings.c - writes counted resources as Slurm does, with the ids of the GPUs. */
#include "ctld/server/holdings.h"

#include "ctld/model/node.h"

#include <stdlib.h>

/* Of the GPUs of one type, in a share or in all of the list that begins with it. */
static void add_ids(struct text *text, const char *type, const struct share *shares, bool only_first)
{
    AUTO_FREE uint32_t *ids = NULL;
    size_t count = 0;
    for (const struct share *share = shares; share; share = only_first ? NULL : share->next)
        for (size_t i = 0; share->stock && i < share->stock->gpu_count; i++)
            if (gres_same_type(share->stock->gpus[i].type, type))
                ARRAY_PUSH(ids, count, node_gpu_number(share->node, share->stock->gpus[i].id));
    if (count)
        qsort(ids, count, sizeof *ids, compare_u32);
    text_add(text, count ? "(IDX:" : "(IDX:N/A");
    for (size_t first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && ids[last + 1] == ids[last] + 1;)
            last++;
        text_printf(text, "%s%u", first ? "," : "", ids[first]);
        if (last > first)
            text_printf(text, "-%u", ids[last]);
    }
    text_add(text, ")");
}

static char *with_ids(struct gres_list list, const struct share *shares, bool only_first, struct arena *arena)
{
    AUTO_TEXT struct text text = { 0 };
    for (size_t i = 0; i < list.count; i++) {
        gres_format(&text, &list.items[i]);
        if (gres_is_gpu(list.items[i].name))
            add_ids(&text, list.items[i].type, shares, only_first);
    }
    return arena_strdup(arena, text.data);
}

/* The controller only counts CPUs. Which ones a job gets is its agent's affair. */
static uint64_t cpus_before(const struct share *share)
{
    uint64_t cpus = 0;
    for (const struct share *other = share->node->load.shares; other && other != share; other = other->next)
        cpus += other->job->allocation->suspend_ms ? 0 : other->size.cpus;
    return share->job->allocation->suspend_ms ? 0 : cpus;
}

void holdings_add_shares(JobRow *row, const struct job *job, struct arena *arena)
{
    const struct allocation *allocation = job->allocation;
    row->shares = arena_alloc(arena, allocation->share_count, sizeof(ShareRow *));
    for (const struct share *share = allocation->shares; share < allocation->shares + allocation->share_count;
         share++) {
        if (!share->node)
            continue;
        ShareRow *entry = row->shares[row->n_shares++] = message_new(&share_row__descriptor, arena);
        entry->node = share->node->name;
        SET(entry, first_cpu, cpus_before(share));
        SET(entry, cpus, share->size.cpus);
        SET(entry, memory_mib, share->size.memory_mib);
        entry->gres = share->stock ? with_ids(share->stock->list, share, true, arena) : NULL;
    }
}

/* A node that has no counted resource uses none of each kind that the cluster knows. */
static char *none_of_each(const char *kinds, struct arena *arena)
{
    AUTO_STRINGS struct strings names = { 0 };
    AUTO_TEXT struct text text = { 0 };
    strings_split(&names, kinds ? kinds : "", ",");
    for (size_t i = 0; i < names.count; i++)
        gres_format(&text, &(struct gres){ names.items[i] });
    return arena_strdup(arena, text.data);
}

void holdings_add_used_gres(NodeRow *row, const struct cluster *cluster, const struct node *node, struct arena *arena)
{
    AUTO_STOCK struct stock used = { 0 };
    for (size_t i = 0; i < node->equipment.stock.list.count; i++) {
        struct gres none = node->equipment.stock.list.items[i];
        stock_add_counts(&used, (struct gres_list){ &(struct gres){ none.name, none.type }, 1 });
    }
    for (const struct share *share = node->load.shares; share; share = share->next)
        if (share->stock)
            stock_add_counts(&used, share->stock->list);
    row->used_gres = arena_take(arena, gres_format_list(used.list));
    row->used_gres_with_ids = used.list.count ? with_ids(used.list, node->load.shares, false, arena)
                                              : none_of_each(cluster->config->gres_types, arena);
}
