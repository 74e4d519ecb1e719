/* threads.h - stands in for workers.h. Work is done at one instant, and its `done` runs at a later one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct workers;

/* The longest that one piece of work usually takes. */
extern int64_t threads_slowness_ms;

/* For work that is being done: it takes this much longer. */
void threads_linger(int64_t delay_ms);
bool threads_are_idle(const struct workers *workers);
