/* fate.h - what has become of a job or an array so far, as far as those that wait for it care. */
#pragma once

#include "ctld/model/array.h"
#include "ctld/model/dependency.h"

enum { HAS_STARTED = 1, HAS_FAILED = 2, HAS_ENDED = 4 }; /* an array fails with its first element, before it ends */

struct fate {
    struct dependency subject; /* only what names it */
    unsigned events;
    int64_t start_ms;
    const char *cause; /* once it has failed or ended */
};

/* Their causes live in `arena`. */
struct fate fate_of_job(const struct job *job, struct arena *arena);
struct fate fate_of_record(const JobRecord *job, struct arena *arena);
struct fate fate_of_array(const struct array *array, struct arena *arena);
/* Of an element that has left memory, its array knows only whether it failed. */
struct fate fate_of_element(const struct cluster *cluster, const struct array *array, uint32_t index,
                            struct arena *arena);
unsigned fate_events_of_array(const struct array *array);

/* The line that a chain of dependents hands down: this job's end, or what had caused that. */
NEVER_NULL char *fate_cause(const char *label, JobState state, EndReason reason, const char *why);
NEVER_NULL char *fate_cause_of_element(const struct array *array, uint32_t index);
