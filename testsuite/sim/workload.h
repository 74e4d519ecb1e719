/* workload.h - a week of mixed jobs for a cluster of 1,000 nodes, from a seed. */
#pragma once

#include "common/wire/message.h"

#define HOUR_MS INT64_C(3600000)
#define WEEK_MS (HOUR_MS * 24 * 7)
enum { NODES = 1000, GPU_NODES = 100, NODE_CPUS = 32, NODE_MIB = 128000, NODE_GPUS = 4 };
enum { JOBS = 50000, ACCOUNTS = 4, USERS_EACH = 5, FIRST_UID = 1000 };

struct work {
    int64_t submit_ms; /* from the start of the week */
    int64_t run_ms;    /* within its time limit */
    uint32_t uid;
    Resources request;
};

/* In order of submission. `load` is what they ask of the CPUs in all, as a part of what the week has. */
struct work *workload_invent(uint64_t seed, double load);
uint32_t workload_account(uint32_t uid);
