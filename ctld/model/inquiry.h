/* inquiry.h - which jobs and steps a ListHistory asks for. It needs no cluster, so any thread may use it. */
#pragma once

#include "common/base/indexes.h"
#include "common/wire/message.h"

enum { INQUIRY_MAX_ITEMS = 100000 }; /* in all of its lists together */

/* One item of --jobs. */
struct quarry {
    uint32_t family;         /* the id of an array or a heterogeneous job, or of any other; first, for qsort() */
    struct indexes elements; /* empty for all */
    const HistoryTarget *target;
};

/* Starts as {0}. */
struct inquiry {
    const ListHistory *request;
    int64_t since_ms, until_ms;
    struct strings nodes;    /* sorted */
    struct quarry *quarries; /* beside the request's targets, until they are sorted */
    size_t quarry_count;
};

/* What is wanted of one job. */
struct portion {
    struct indexes elements;
    bool has_all_elements;
    bool is_whole;   /* the job and all of its steps */
    uint32_t *steps; /* or else only these */
    size_t step_count;
};

#define AUTO_INQUIRY __attribute__((cleanup(inquiry_clear)))
void inquiry_clear(struct inquiry *inquiry);
/* Borrows the request. Each quarry's family is the id that was named. */
int inquiry_prepare(struct inquiry *inquiry, const ListHistory *request, struct error *err);

#define AUTO_PORTION __attribute__((cleanup(portion_clear)))
void portion_clear(struct portion *portion);
/* The quarries are all those of the job's family. With none, all of the job is wanted. Returns whether anything is. */
bool inquiry_choose_portion(const struct quarry *quarries, size_t count, const JobRecord *record,
                            struct portion *portion);

/* By all but the targets. */
bool inquiry_wants_job(const struct inquiry *inquiry, const JobEntry *job);
bool inquiry_wants_step(const struct inquiry *inquiry, const struct portion *portion, const Stint *step);
