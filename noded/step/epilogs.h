/* epilogs.h - the task epilogs that a supervisor owes, and those that it waits for. All of these accept NULL. */
#pragma once

#include "noded/step/task.h"

struct epilogs;

/* NULL if the run has none. It copies what it needs. */
struct epilogs *epilogs_create(const struct task_plan *plan);
void epilogs_destroy(struct epilogs *epilogs);
/* The task with that index has ended. */
void epilogs_owe(struct epilogs *epilogs, size_t index, pid_t task);
/* Starts all that are owed, and returns whether there were any. */
bool epilogs_start(struct epilogs *epilogs);
/* A child has been reaped. Returns whether it was the last of them that was running. */
bool epilogs_note_end(struct epilogs *epilogs, pid_t pid);
/* The longest that they can take, or 0 if none is running. */
int64_t epilogs_patience_ms(const struct epilogs *epilogs);
