/*
 * backfill.h - plans the starts of the first jobs that wait for nodes, so that later ones can pass them and do no harm.
 *
 * A plan stands from one round to the next, and is only ever moved to an earlier time. It is given up if a job that is
 * ahead needs its room, if a running job's limit is raised, or if a node or a rule changes.
 */
#pragma once

#include "ctld/sched/line.h"

enum purpose {
    PURPOSE_START,    /* jobs start, and plans are made, moved and dropped */
    PURPOSE_LOOK,     /* the same plans are made, but only for the length of the round */
    PURPOSE_ESTIMATE, /* and so are as many more as the effort allows */
};

struct backfill {
    struct cluster *cluster;
    struct line line;
    enum purpose purpose;
    uint32_t *depths;    /* by class: what the jobs that could use it have taken of bf_plan_depth */
    int64_t *floors_ms;  /* by class, for an estimate without backfill: the last start so far */
    size_t confirmed;    /* plans whose turn has come */
    int64_t effort_left; /* of an estimate */
};

/* It lives in `arena`. */
struct backfill backfill_begin(struct cluster *cluster, enum purpose purpose, struct arena *arena);
/* The shape's plan at that place, if it has one that still holds. */
const struct plan *backfill_check(struct backfill *backfill, struct shape *shape, size_t place);
/* For the job at that place in its shape's queue, whose turn it is: keeps, moves or makes its plan. NULL if it has
 * none. */
const struct plan *backfill_plan(struct backfill *backfill, const struct job *job, size_t place, bool is_wanted);
/* The first job of the shape has started. */
void backfill_note_start(struct backfill *backfill, struct shape *shape, const struct plan *plan);
