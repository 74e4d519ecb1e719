/* service.h - a way for the ranks on this node to start MPI. There is one for each kind of `srun --mpi`. */
#pragma once

#include "noded/step/mpi/roll.h"
#include "noded/step/mpi/world.h"
#include "noded/step/task.h"

#include <event2/event.h>

enum { SERVICE_MAX_FENCE_BYTES = 16 << 20 }; /* that one node brings to one barrier */

/* It lasts as long as the process. */
struct venue {
    struct event_base *base;
    const Launch *launch;
    const char *name; /* as 7.0, and the same in all components */
    struct world world;
    struct roll *roll;
};

struct service {
    const char *name;
    /* Before the first task. Returns `self` for the others, or NULL. */
    void *(*open)(const struct venue *venue, const StartTasks *start, struct error *err);
    /* Before each task. */
    int (*plumb)(void *self, struct task_plan *plan, struct strings *variables, struct error *err);
    void (*take_fence)(void *self, MpiFence *fence);
    /* A task has ended, and the roll must have its last words. */
    void (*catch_up)(void *self, size_t index);
    /* These may be NULL. The first comes when the last task has ended, and the second when no process is left. */
    void (*close)(void *self);
    void (*tidy)(void *self);
};

extern const struct service pmi_service, pmix_service;
