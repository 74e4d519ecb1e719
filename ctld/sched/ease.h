/* ease.h - gives one option of a request that fits as much as can be of what the user asked for. */
#pragma once

#include "ctld/sched/knob.h"
#include "ctld/sched/trial.h"

struct easing {
    struct trials *trials;
    const struct demand *asked; /* what the user asked for */
    Resources request;          /* it fits, before and after */
    bool is_contrary;           /* where there is a choice, take the other: keep later items, and counts before types */
    struct arena *arena;
};

/* Puts the option back as it was asked for, if that fits. */
bool ease_restore(struct easing *easing, enum knob knob);
/* Returns how much is given up: 0 for nothing, and about 1 for all. */
double ease(struct easing *easing, enum knob knob);
