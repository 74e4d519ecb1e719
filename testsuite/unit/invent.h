/* invent.h - random small clusters, and requests that lie near the edge of what they hold. */
#pragma once

#include "testsuite/unit/sketch.h"

struct sketch invent_cluster(uint64_t *seed);
/* What an agent might find on a node with that line, and no less than the line expects. */
struct amounts invent_good_report(uint64_t *seed, const struct amounts *line);
/* Options for sbatch_parse(). The world's arena owns them. */
const char *invent_request(uint64_t *seed, const struct sketch *sketch);
