/* streams.h - srun's end of the tasks' output: where it goes, and whole lines when there are several tasks. */
#pragma once

#include "common/base/signals.h"
#include "common/wire/message.h"

struct streams;

struct streams_plan {
    const StepGrant *grant; /* of the first component */
    const char *job_name;
    uint32_t task_count;
    bool labels, is_unbuffered, has_terminal;
};

/*
 * Opens the files of -i, -o and -e that are the same for all tasks, and removes those from start->setup. What is left
 * there is for the tasks to open on their own nodes. It tells `start` what else the nodes must know of the streams.
 * Until they are closed, what is printed to stderr never blocks: if need be it is kept for the next write.
 */
struct streams *streams_open(const struct streams_plan *plan, StartTasks *start, struct error *err);
/* Writes what is left of unfinished lines, and returns -1 if that fails. Accepts NULL. */
int streams_close(struct streams *streams);

/* Blocks, which is what slows the tasks to the reader's pace. The first time a write fails, it says so and returns -1.
 */
int streams_write(struct streams *streams, const TaskOutput *output);
/* Where the tasks' input comes from, or -1 if they open it themselves. */
int streams_input(const struct streams *streams);
/* These signals, or none, are handled even while a write blocks. This and the next accept NULL. */
void streams_attend_to(struct streams *streams, struct signals *signals);
/* srun has been told to stop: from now on, a reader that takes nothing for a second is given up. */
void streams_hurry(struct streams *streams);
