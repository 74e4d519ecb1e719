/* fleet.h - agents that register, keep their heartbeat and come back as musterd does, and only pretend to run jobs. */
#pragma once

#include "testsuite/bench/load/bench.h"

/* Starts as {0}. */
struct fleet {
    struct agent **agents;
    size_t count, enlisted_count;
    bool is_frozen; /* no job ends */
};

/* It is named by the settings' prefix and that number, and dials in the next round of the loop. */
void fleet_add(struct bench *bench, uint32_t number);
void fleet_clear(struct fleet *fleet);
