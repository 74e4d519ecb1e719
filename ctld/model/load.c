/* load.c - the only place where a node's used CPUs and memory change. */
#include "ctld/model/load.h"

#include <utlist.h>

void load_count(struct load *load, const struct share *share, struct terms terms, bool is_suspended, int sign)
{
    if (!is_suspended) {
        load->used.cpus += (uint64_t)sign * share->size.cpus;
        load->exclusive_count += (uint32_t)sign * terms.is_exclusive;
    }
    load->used.memory_mib += (uint64_t)sign * share->size.memory_mib;
    load->all_memory_count += (uint32_t)sign * (terms.memory_kind == MEMORY_ALL && share->size.memory_mib);
}

void load_add(struct load *load, struct share *share, struct terms terms, bool is_suspended)
{
    DL_APPEND(load->shares, share);
    load_count(load, share, terms, is_suspended, 1);
}

void load_remove(struct load *load, struct share *share, struct terms terms, bool is_suspended)
{
    DL_DELETE(load->shares, share);
    load_count(load, share, terms, is_suspended, -1);
}

void load_spare_stock(const struct load *load, const struct stock *all, struct stock *spare)
{
    stock_add(spare, all);
    for (const struct share *share = load->shares; share; share = share->next)
        if (share->stock)
            stock_subtract(spare, share->stock);
}
