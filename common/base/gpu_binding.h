/* gpu_binding.h - --gpu-bind: which of a step's GPUs on a node each task there sees. Both are counted from 0. */
#pragma once

#include "common/base/error.h"

#include <stdbool.h>
#include <stdint.h>

enum { GPU_BINDING_MAX_ITEMS = 256 };

struct gpu_binding {
    enum gpu_binding_kind {
        GPU_BIND_USUAL,
        GPU_BIND_CLOSEST, /* comes to the same, as it is not known where a GPU sits */
        GPU_BIND_NONE,
        GPU_BIND_PER_TASK,
        GPU_BIND_SINGLE,
        GPU_BIND_MAP,
        GPU_BIND_MASK,
    } kind;
    uint32_t count; /* of GPUs for a task, of tasks for a GPU, or of the items */
    uint64_t items[GPU_BINDING_MAX_ITEMS];
};

/* NULL gives GPU_BIND_USUAL. */
int gpu_binding_parse(const char *text, struct gpu_binding *binding, struct error *err);
/* Numbers past the last GPU go round again, so every task sees at least one. */
bool gpu_binding_gives(const struct gpu_binding *binding, size_t task, size_t gpu, size_t gpu_count);
