/*
 * probes.h - small commands at a steady rate, each on a new connection, and whether or not the last has been answered.
 *
 * They have a thread of their own, so that they do not wait behind the generator's agents.
 */
#pragma once

#include "testsuite/bench/load/bench.h"

struct latency {
    double median_ms, p99_ms, longest_ms;
};

struct latencies {
    struct latency request; /* from sending it to its answer */
    struct latency command; /* from dialling */
};

/* In turn a ping, a listing of the newest job and a submission; only pings while there are no jobs. */
struct probes *probes_start(const struct bench *bench);
/* Waits for those that are under way, and enters their jobs in the ledger. */
struct latencies probes_stop(struct probes *probes, struct ledger *ledger);
