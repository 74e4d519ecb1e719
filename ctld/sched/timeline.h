/* timeline.h - what a node has to spare throughout a stretch of time, beside jobs, plans and reservations. */
#pragma once

#include "ctld/model/plan.h"
#include "ctld/sched/fit.h"

struct window {
    int64_t from_ms, until_ms; /* wall time; the second may be NEVER_MS */
    bool is_now;               /* so that a job counts until it is gone, and not only until its limit */
    bool is_idle;              /* only reservations count; not with `is_now` */
    uint64_t round;            /* only the plans whose turn has come in it count; or all, for 0 */
    const struct plan *except;
    struct node *const *nodes; /* NULL, or those that place() chooses from, in place of those in service */
    size_t node_count;
};

/* When a job of that way that starts then is over at the latest. */
int64_t timeline_end(const struct demand *way, int64_t start_ms);
/* Whether its own reservation has yet to begin then. */
bool timeline_is_early(const struct demand *way, int64_t at_ms);
/* The part of the window in which such a job would run. */
struct window timeline_window_for(const struct demand *way, const struct window *window);
/* Whether that reservation keeps the way off its nodes during the window. */
bool timeline_is_barred_by(const struct demand *way, const ReservationRecord *reservation, const struct window *window);
bool timeline_is_reserved(const struct demand *way, const struct node *node, const struct window *window);
struct fit timeline_fit(const struct demand *way, const struct node *node, const struct window *window);
/* The most that is in use at once, and the counted resources that never are. `spare` may be NULL. */
struct size timeline_spare(const struct node *node, const struct window *window, struct stock *spare);
/* What the node holds of the demand beside the jobs that are on it. */
struct fit timeline_fit_now(const struct demand *way, const struct node *node);
