/* replay.h - the real model and scheduler, with agents that only wait and a clock that jumps to the next event. */
#pragma once

#include "testsuite/sim/audit.h"

extern const uint32_t account_shares[ACCOUNTS];

struct outcome {
    struct audit audit;
    size_t refused, started;
    int64_t waits_ms[JOBS];  /* in order of length */
    int64_t wide_wait_ms;    /* the longest of a job on 400 nodes or more */
    double cpu_ms[ACCOUNTS]; /* given out from the end of the first day to the end of the week */
};

/* `lines` are added to the configuration. Each user may have `most_jobs` at once, or any number for 0. */
NEVER_NULL struct outcome *replay(const char *lines, const struct work *work, uint32_t most_jobs);
