/* audit.h - keeps its own books on what the scheduler gives out and promises, and notes each thing that is wrong. */
#pragma once

#include "ctld/model/job.h"
#include "testsuite/sim/workload.h"

/* Starts as {0}. */
struct audit {
    struct {
        uint64_t cpus, memory_mib;
        unsigned gpus; /* a bit for each */
    } nodes[NODES];
    int64_t promised_ms[JOBS + 1]; /* by id, or 0 */
    size_t overallocations;
    size_t kept, displaced, delayed; /* of plans: the second by a job ahead, and the third by none */
};

void audit_start(struct audit *audit, const struct job *job);
void audit_end(struct audit *audit, const struct job *job);
/* After each step, and after the starts that it has made. */
void audit_plans(struct audit *audit, const struct cluster *cluster, struct job *const *started, size_t count);
