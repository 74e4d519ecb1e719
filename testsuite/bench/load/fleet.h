/* fleet.h - agents that register, keep their heartbeat and come back as musterd does, and only pretend to run jobs. */
#pragma once

#include "testsuite/bench/load/bench.h"

/* Starts as {0}. */
struct fleet {
    struct agent **agents;
    size_t count, enlisted_count;
    bool is_frozen; /* no job ends */
};

/* As many as the settings say, named by their prefix and a number from 1. All dial at once. */
void fleet_add(struct bench *bench);
void fleet_clear(struct fleet *fleet);
