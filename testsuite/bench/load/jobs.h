/* jobs.h - the made-up jobs, and the callers that submit them. */
#pragma once

#include "testsuite/bench/load/bench.h"

/* The number picks its shape, and makes its name and its argument differ from all others. */
void jobs_send(struct dial *dial, const struct settings *settings, uint64_t number);
/* Whether the order has a script and an environment as they are sent. */
bool jobs_is_intact(const Launch *order);
/* As many as the settings say. Each caller waits for its answer before it sends the next. */
void jobs_submit(struct bench *bench);
