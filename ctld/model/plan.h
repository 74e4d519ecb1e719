/*
 * plan.h - starts that are promised, with the nodes that are booked for them. Nothing here is stored.
 *
 * Plans belong to a shape, as any of its jobs can take any of them: the first is for the first job of its queue.
 */
#pragma once

#include "ctld/model/allocation.h"
#include "ctld/model/shape.h"

struct booking {
    struct plan *plan;
    const struct share *share;
    struct terms terms;
    int64_t end_ms;              /* the plan's, unless sched/ sets an earlier one for a component */
    struct booking *prev, *next; /* on its node */
};

struct plan {
    int64_t start_ms, end_ms; /* wall time; the second may be NEVER_MS */
    const struct demand *way;
    struct share *shares; /* they have no job; those of a heterogeneous one come component by component */
    struct booking *bookings;
    size_t count;

    /* sched/ writes these. */
    uint64_t round;            /* the last in which its job's turn has come */
    uint64_t doubts, openings; /* as the cluster had them when it was last checked, and last tried for sooner */
    bool is_tentative;         /* it is only for an estimate */
};

/* Takes the shares. It becomes the shape's plan at that place, instead of any that was there. */
struct plan *plan_put(struct cluster *cluster, struct shape *shape, size_t place, const struct demand *way,
                      struct share *shares, size_t count, int64_t start_ms, int64_t end_ms);
/* Those from that place on. */
void plan_drop_from(struct cluster *cluster, struct shape *shape, size_t place);
/* Its job has started. */
void plan_drop_first(struct cluster *cluster, struct shape *shape);
