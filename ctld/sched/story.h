/* story.h - a finding that is being put into words, and the parts of its request as the user would type them. */
#pragma once

#include "common/base/units.h"
#include "ctld/sched/verdict.h"

struct story {
    const struct cluster *cluster;
    const struct demand *demand;
    const Resources *request;
    struct finding finding;
    struct text *out, *postscript; /* the second goes on a line of its own */
    unsigned knobs;                /* of the conflict */
};

/* An option whose value is 0 was not given, and is left out. */
void story_add_option(struct text *options, const char *name, uint32_t value);
void story_add_task_options(const struct story *story, struct text *options);
void story_add_gres_options(const struct story *story, bool only_gpus, struct text *options);
void story_add_memory_option(const struct story *story, struct text *out);
NEVER_NULL char *story_cpu_options(const struct story *story);
/* "t4 GPUs" */
struct brief story_things(const struct need *need, uint64_t count);
/* " (as reported, less MemSpecLimit)": how the sizes of the partition's nodes are known. */
void story_add_source(const struct story *story);
/* "MaxTime=01:00:00", and whether `scontrol update` has set that. */
void story_add_limit(const struct story *story, const char *key, struct brief value);
