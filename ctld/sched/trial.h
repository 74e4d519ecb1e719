/* trial.h - verdicts on requests that nobody has made. Explanations ask for many, within a bound on the whole effort.
 */
#pragma once

#include "ctld/model/shape.h"

struct trials {
    const struct cluster *cluster;
    struct owner owner;
    int64_t effort_left;
    int64_t time_left_ms; /* until the job's deadline */
    bool is_thorough;     /* each packing search has its full budget, and the effort is not counted */
};

struct trials trials_begin(const struct cluster *cluster, struct owner owner);
bool trials_are_spent(const struct trials *trials);

/* An unjudged shape that is in no table. NULL if the request is malformed, or the effort is spent. */
struct shape *trial_shape(struct trials *trials, const Resources *request, struct arena *arena);
/* The same for a request as a user would send it, which may be refused for its names too. */
struct shape *trial_resolve(struct trials *trials, const Resources *request, struct arena *arena);
/* For the packing searches that have been made on such a shape. */
void trial_charge(struct trials *trials, const struct shape *shape);
/* Whether a submission would be accepted, with the verdict `fits`. */
bool trial_fits(struct trials *trials, const Resources *request);
