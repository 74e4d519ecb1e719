/* prospect.h - whether a way that fits could start if no other job were there. A shape remembers the answer. */
#pragma once

#include "ctld/model/shape.h"

NEVER_NULL const struct prospect *prospect_of(const struct cluster *cluster, struct shape *shape, size_t way);
