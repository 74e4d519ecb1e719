/* oracle_sizes.h - the oracle's reading of "A node's size" in docs/verdicts.md. */
#pragma once

#include "testsuite/unit/sketch.h"

/* What jobs can have of a node. */
struct room {
    struct amounts amounts;
    uint32_t nics;
    bool types_are_open; /* its untyped GPUs may turn out to be of any type */
};

/* With `hopes`, whatever is still awaited is as large as need be. */
struct room oracle_room(const struct sketch *sketch, uint32_t index, bool hopes);
