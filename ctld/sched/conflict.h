/* conflict.h - the options of a request that cannot hold together, and of which none can be left out. */
#pragma once

#include "ctld/sched/knob.h"
#include "ctld/sched/trial.h"
#include "ctld/sched/verdict.h"

enum { CONFLICTS_MAX = 3 };

struct conflict {
    const struct demand *way; /* of the request less all other options */
    struct finding finding;   /* of that */
    unsigned knobs;           /* none if the partition has no room for any job */
};

/*
 * For a way, and its fellows in the same partition, that fail under that outlook. No two conflicts share an option, and
 * the first is about what the verdict met first. Returns their count. They live in `arena`.
 */
size_t conflict_find(struct trials *trials, const struct demand *way, enum outlook outlook,
                     struct conflict conflicts[CONFLICTS_MAX], struct arena *arena);
