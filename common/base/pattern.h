/* pattern.h - the % patterns in the names of a job's input and output files. */
#pragma once

#include "common/base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

#define PATTERN_DEFAULT_OUTPUT "slurm-%j.out"

struct pattern_facts {
    uint32_t job, node_index, task;
    const char *step; /* its number, or "batch" */
    const char *job_name, *user;
    const char *node; /* NULL leaves %N as it is */
};

/* The file's absolute name. A relative pattern is under `folder`, in which a % means nothing. */
NEVER_NULL char *pattern_expand(const char *pattern, const char *folder, const struct pattern_facts *facts);
/* Whether the name differs between a step's nodes or tasks. */
bool pattern_is_per_task(const char *pattern);
