/* pattern.h - the % patterns in the names of a job's input and output files. */
#pragma once

#include "common/base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

#define PATTERN_NO_INDEX (UINT32_MAX - 1) /* what %a is in Slurm where there is no one index */

struct pattern_facts {
    uint32_t job, node_index, task;
    uint32_t array, index; /* the first is 0 for a job that is in no array */
    const char *step;      /* its number, or "batch" */
    const char *job_name, *user;
    const char *node; /* NULL leaves %N, %n and %t as they are */
};

/* For a batch job with no --output. */
const char *pattern_default_output(const struct pattern_facts *facts);
/* The file's absolute name. A relative pattern is under `folder`, in which a % means nothing. */
NEVER_NULL char *pattern_expand(const char *pattern, const char *folder, const struct pattern_facts *facts);
/* Whether the name differs between a step's nodes or tasks. */
bool pattern_is_per_task(const char *pattern);
