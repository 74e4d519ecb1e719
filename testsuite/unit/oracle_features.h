/* oracle_features.h - the oracle's reading of --constraint. */
#pragma once

#include "testsuite/unit/sketch.h"

/* Whether these nodes, a bit for each, meet a well-formed constraint together. */
bool oracle_features_met(const struct sketch *sketch, const char *constraint, unsigned nodes);
/* How many nodes it takes if each has every feature. */
uint32_t oracle_features_least_nodes(const char *constraint);
