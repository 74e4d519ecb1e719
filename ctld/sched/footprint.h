/* footprint.h - what a node would need for an impossible shape, for whoever buys or starts machines. */
#pragma once

#include "ctld/model/shape.h"

/* NULL if no node would help. It lives in `arena`. */
Footprint *footprint_of(const struct cluster *cluster, struct shape *shape, struct arena *arena);
