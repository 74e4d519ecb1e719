/* statistics.h - how much the controller has done and how long that took, for sdiag and metrics. None is stored. */
#pragma once

#include "ctld/server/call.h"

#include <uthash.h>

enum { SERIES_BUCKETS = 40 };

struct series {
    uint32_t id;
    uint64_t count, total_us, last_us, max_us;
    uint64_t below[SERIES_BUCKETS]; /* of those that are below 2^n microseconds, and not below half of that */
    UT_hash_handle hh;
};

/* Open to read. */
struct statistics {
    int64_t since_ms;
    struct series *requests, *users; /* by id */
    struct series scheduling, commits;
    uint64_t committed_records, throttled;
};

NEVER_NULL struct statistics *statistics_create(void);
void statistics_destroy(struct statistics *statistics);

/* From its arrival until its answer was made. The wait for the commit is not in that. */
void statistics_note_request(struct statistics *statistics, Request__BodyCase kind, uint32_t uid, int64_t us);
void statistics_note_scheduling(struct statistics *statistics, int64_t us);
void statistics_note_commit(struct statistics *statistics, size_t records, int64_t us);
void statistics_note_throttled(struct statistics *statistics);

/* For the id of a series in `requests`. */
const char *statistics_request_name(uint32_t id);
void statistics_send(struct call *call);
void statistics_reset(struct call *call);
