/* variant.h - bytes that never change, and that share their beginning and their end with others like them. */
#pragma once

#include "common/base/arena.h"

#include <stdint.h>

struct variant;

/* *model starts as NULL, and is replaced if the bytes are too unlike it. Release that too in the end. */
NEVER_NULL struct variant *variant_create(const uint8_t *bytes, size_t length, struct variant **model);
NEVER_NULL struct variant *variant_copy(struct variant *variant);
/* Accepts NULL. */
void variant_release(struct variant *variant);
/* They last as long as both the variant and the arena. */
NEVER_NULL uint8_t *variant_read(struct variant *variant, size_t *length, struct arena *arena);
