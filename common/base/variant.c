/* variant.c - a model has all of its bytes. Any other has only those between the head and the tail of its model. */
#include "common/base/variant.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct variant {
    union {
        size_t references; /* of a model */
        struct variant *model;
    };
    uint32_t length;
    uint16_t head, tail; /* both 0 in a model */
    uint8_t bytes[];
};

static bool is_model(const struct variant *variant)
{
    return !variant->head && !variant->tail;
}

static struct variant *with_bytes(const uint8_t *bytes, size_t length)
{
    struct variant *variant = xcalloc(1, sizeof *variant + length);
    variant->length = (uint32_t)length;
    if (length)
        memcpy(variant->bytes, bytes, length);
    return variant;
}

static struct variant *retain(struct variant *model)
{
    model->references++;
    return model;
}

/* NULL if less than half would be shared. */
static struct variant *derive(const uint8_t *bytes, size_t length, struct variant *model)
{
    size_t most = MIN(length, model->length), head = 0, tail = 0;
    while (head < most && bytes[head] == model->bytes[head])
        head++;
    if (head == length && head == model->length)
        return retain(model);
    head = MIN(head, UINT16_MAX);
    while (tail < MIN(most - head, UINT16_MAX) && bytes[length - tail - 1] == model->bytes[model->length - tail - 1])
        tail++;
    if (head + tail <= length / 2)
        return NULL;
    struct variant *variant = with_bytes(bytes + head, length - head - tail);
    variant->model = retain(model);
    variant->head = (uint16_t)head;
    variant->tail = (uint16_t)tail;
    return variant;
}

struct variant *variant_create(const uint8_t *bytes, size_t length, struct variant **model)
{
    struct variant *variant = *model ? derive(bytes, length, *model) : NULL;
    if (variant)
        return variant;
    variant_release(*model);
    *model = retain(with_bytes(bytes, length));
    return retain(*model);
}

struct variant *variant_copy(struct variant *variant)
{
    if (is_model(variant))
        return retain(variant);
    retain(variant->model);
    return xmemdup(variant, sizeof *variant + variant->length);
}

void variant_release(struct variant *variant)
{
    if (!variant)
        return;
    struct variant *model = is_model(variant) ? variant : variant->model;
    if (model != variant)
        free(variant);
    if (!--model->references)
        free(model);
}

uint8_t *variant_read(struct variant *variant, size_t *length, struct arena *arena)
{
    *length = (size_t)variant->head + variant->length + variant->tail;
    if (is_model(variant))
        return variant->bytes;
    const struct variant *model = variant->model;
    uint8_t *bytes = arena_alloc(arena, *length, 1), *end = mempcpy(bytes, model->bytes, variant->head);
    end = mempcpy(end, variant->bytes, variant->length);
    memcpy(end, model->bytes + model->length - variant->tail, variant->tail);
    return bytes;
}
