/* gpu_binding.c - a kind, and after a colon its count or its list. */
#include "common/base/gpu_binding.h"

#include "common/base/text.h"
#include "common/base/units.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const kinds[] = {
    [GPU_BIND_USUAL] = "verbose",     [GPU_BIND_CLOSEST] = "closest", [GPU_BIND_NONE] = "none",
    [GPU_BIND_PER_TASK] = "per_task", [GPU_BIND_SINGLE] = "single",   [GPU_BIND_MAP] = "map_gpu",
    [GPU_BIND_MASK] = "mask_gpu",
};

static int read_items(const char *list, struct gpu_binding *binding, struct error *err)
{
    AUTO_STRINGS struct strings items = { 0 };
    bool are_masks = binding->kind == GPU_BIND_MASK;
    strings_split(&items, list, ",");
    for (size_t i = 0; i < items.count; i++) {
        char *times = items.items[i], *item = strsep(&times, "*"), *end;
        uint32_t repeats = 1;
        errno = 0;
        uint64_t number = strtoull(item, &end, are_masks ? 16 : 10);
        if (!isxdigit((unsigned char)*item) || *end || errno || (are_masks && !number))
            return error_set(err, ERR_USAGE, "'%.80s' is not a %s", item, are_masks ? "mask of GPUs" : "GPU's number");
        if (times && parse_u32(times, 1, GPU_BINDING_MAX_ITEMS, &repeats, err) < 0)
            return -1;
        if (binding->count + repeats > GPU_BINDING_MAX_ITEMS)
            return error_set(err, ERR_USAGE, "the list is for more than %d tasks on a node", GPU_BINDING_MAX_ITEMS);
        while (repeats--)
            binding->items[binding->count++] = number;
    }
    return binding->count ? 0 : error_set(err, ERR_USAGE, "%s: lists nothing", kinds[binding->kind]);
}

int gpu_binding_parse(const char *text, struct gpu_binding *binding, struct error *err)
{
    *binding = (struct gpu_binding){ GPU_BIND_USUAL };
    if (!text)
        return 0;
    AUTO_FREE char *copy = xstrdup(text + (starts_with(text, "verbose,") ? strlen("verbose,") : 0));
    char *rest = copy, *word = strsep(&rest, ":");
    while (binding->kind < GPU_BIND_MASK && strcasecmp(word, kinds[binding->kind]) != 0)
        binding->kind++;
    if (strcasecmp(word, kinds[binding->kind]) != 0 || !rest != (binding->kind < GPU_BIND_PER_TASK))
        return error_set(err, ERR_USAGE,
                         "'%.80s' is not none, closest, per_task:N, single:N, map_gpu:LIST or mask_gpu:LIST", text);
    if (!rest)
        return 0;
    return binding->kind >= GPU_BIND_MAP ? read_items(rest, binding, err)
                                         : parse_u32(rest, 1, INT32_MAX, &binding->count, err);
}

static bool is_in_mask(uint64_t mask, size_t gpu, size_t gpu_count)
{
    for (size_t bit = gpu; bit < sizeof mask * CHAR_BIT; bit += gpu_count)
        if (mask >> bit & 1)
            return true;
    return false;
}

bool gpu_binding_gives(const struct gpu_binding *binding, size_t task, size_t gpu, size_t gpu_count)
{
    switch (binding->kind) {
    case GPU_BIND_PER_TASK:
        return (gpu + gpu_count - task * binding->count % gpu_count) % gpu_count < binding->count;
    case GPU_BIND_SINGLE:
        return gpu == task / binding->count % gpu_count;
    case GPU_BIND_MAP:
        return gpu == binding->items[task % binding->count] % gpu_count;
    case GPU_BIND_MASK:
        return is_in_mask(binding->items[task % binding->count], gpu, gpu_count);
    default:
        return true;
    }
}
