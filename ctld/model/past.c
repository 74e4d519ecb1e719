/* past.c - finds what was fetched. */
#include "ctld/model/past.h"

void past_clear(struct past *past)
{
    for (size_t i = 0; i < past->count; i++)
        if (past->items[i].array)
            array_destroy(NULL, past->items[i].array);
    arena_clear(&past->memory);
    *past = (struct past){ 0 };
}

void past_prepare(struct past *past, const struct cluster *cluster, const uint32_t *ids, size_t count)
{
    past_clear(past);
    if (!count)
        return;
    AUTO_FREE uint32_t *sorted = xmemdup(ids, count * sizeof *ids);
    qsort(sorted, count, sizeof *sorted, compare_u32);
    past->items = arena_alloc(&past->memory, count, sizeof *past->items);
    for (size_t i = 0; i < count; i++) {
        uint32_t id = sorted[i];
        bool is_gone = id && id < cluster->next_job_id && !job_find(cluster, id) && !array_find(cluster, id);
        if (is_gone && (!i || id != sorted[i - 1]))
            past->items[past->count++].id = id;
    }
}

const struct memory_of *past_find(const struct past *past, uint32_t id)
{
    return past && past->count ? bsearch(&id, past->items, past->count, sizeof *past->items, compare_u32) : NULL;
}

struct array *past_find_array(const struct cluster *cluster, const struct past *past, uint32_t id)
{
    struct array *array = array_find(cluster, id);
    const struct memory_of *memory = array ? NULL : past_find(past, id);
    return memory ? memory->array : array;
}

int past_check_kept(const struct past *past, uint32_t id, enum error_code code, struct error *err)
{
    const struct memory_of *memory = past_find(past, id);
    if (!memory || !memory->is_purged)
        return 0;
    return error_set(err, code, "job %u ended long ago, and PurgeJobAfter has removed the record of how", id);
}
