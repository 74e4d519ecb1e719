/* step.h - the batch script, or the tasks of one srun, within an allocation. lifecycle.h starts and ends them. */
#pragma once

#include "ctld/model/allocation.h"

#define NO_STEP UINT32_MAX

/* A step on one node. */
struct run {
    uint32_t tasks;      /* 0 where the step does not run */
    bool is_live;        /* ordered, and not known to have ended */
    struct stock *stock; /* those of the share's that the step has, or NULL if it only sees them all */
    struct size size;    /* its part of the share's. With no memory, it only sees all of that */
};

struct step {
    uint32_t id;
    bool leads; /* the job ends with it: the batch script, or the tasks of the srun that made the job */
    bool holds; /* no other step that holds gets what its runs have */
    bool is_cancelled, is_out_of_memory;
    bool is_stuck; /* only while a step is being granted: an srun within it is waiting */
    uint32_t cpus_per_task, gpus_per_task;
    uint32_t plane;    /* ranks go round the nodes so many at a time; or 0, for one block on each */
    uint32_t *order;   /* in place of that, the share of each rank; or NULL */
    char *gpu_binding; /* as typed, or NULL */
    uint32_t minutes;  /* its own time limit, or 0 */
    uint32_t within;   /* the step in which its srun runs, or NO_STEP */
    Seat seat;         /* all 0 unless it spans components of a heterogeneous job */
    uint8_t key[WIRE_KEY_BYTES];
    struct run *runs; /* beside the allocation's shares */
    uint32_t live_count;
    RunOutcome outcome; /* these two: the worst of its runs that have ended */
    Exit exit;
    char *name, *origin;      /* NULL for the script */
    int64_t start_ms, end_ms; /* wall time; the second is the latest among its runs that have ended */
    Usage usage;              /* of those runs */
    struct step *prev, *next;
};

/* `runs` has one entry for each share, and is taken. */
struct step *step_create(struct allocation *allocation, uint32_t id, struct run *runs);
void step_destroy(struct allocation *allocation, struct step *step);
/* For runs that no step has taken. Accepts NULL. */
void runs_destroy(struct run *runs, size_t count);
struct step *step_find(const struct allocation *allocation, uint32_t id);
/* Whether it is the site's Prolog or Epilog, which users do not see and nothing interrupts. */
bool step_is_script(const struct step *step);
struct run *step_run(const struct step *step, const struct share *share);
RunName step_name(const struct cluster *cluster, const struct job *job, const struct step *step);
/* The ranks of the first share's tasks, then those of the second, and so on. */
NEVER_NULL uint32_t *step_ranks(const struct allocation *allocation, const struct step *step, struct arena *arena);
