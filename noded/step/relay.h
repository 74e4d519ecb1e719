/* relay.h - a supervisor's link to its srun: standard streams, signals, exits and MPI. It ends with the process. */
#pragma once

#include "noded/step/task.h"

#include <event2/event.h>

struct relay;

struct relay_handler {
    /* Once. It calls relay_plumb() for each task. */
    void (*start)(void *context, const StartTasks *start, const char *srun_address);
    void (*signal)(void *context, int signal);
    void (*abandon)(void *context, const ToTasks *message);
    void (*gone)(void *context);
};

struct relay *relay_create(struct event_base *base, const Launch *launch, const struct relay_handler *handler,
                           void *context);
/* Takes a caller's socket. The first caller to prove that it has the step's key is the srun. */
void relay_accept(struct relay *relay, int fd);
bool relay_has_had_srun(const struct relay *relay);
/* Gives a task its three pipes or its terminal, and what it needs to start MPI. Returns -1 with errno set. */
int relay_plumb(struct relay *relay, struct task_plan *plan);

void relay_task_ended(struct relay *relay, size_t index, Exit *exit, bool is_out_of_memory);
/* The step is being stopped on all of its nodes, so an MPI rank that ends now is not to blame. */
void relay_note_stop(struct relay *relay);
/* Whether any process may still write to the tasks' output. */
bool relay_has_writers(const struct relay *relay);
void relay_notice(struct relay *relay, char *text);
/* No process is left. Returns whether there is an srun, which will hang up once it has read everything. */
bool relay_finish(struct relay *relay);
