/* holders.h - the running jobs that have what a waiting one needs. */
#pragma once

#include "ctld/model/job.h"
#include "ctld/model/shape.h"

struct holders {
    const struct job **jobs; /* those that must end soonest come first */
    size_t count;
    struct strings things; /* "CPUs", "memory", "t4 GPUs" */
};

#define AUTO_HOLDERS __attribute__((cleanup(holders_clear)))
void holders_clear(struct holders *holders);
struct holders holders_of_nodes(const struct cluster *cluster, const struct shape *shape);
struct holders holders_of_licenses(const struct cluster *cluster, const struct shape *shape);

/* "jobs 3, 4 and 12 more hold the CPUs and memory", for at least one job. */
void holders_tell(const struct holders *holders, struct text *out);
NEVER_NULL Holder *holders_describe(const struct job *job, struct arena *arena);
