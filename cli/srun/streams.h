/* streams.h - srun's end of the tasks' output: where it goes, and whole lines when there are several tasks. */
#pragma once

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
 */
struct streams *streams_open(const struct streams_plan *plan, StartTasks *start, struct error *err);
/* Writes what is left of unfinished lines. Accepts NULL. */
void streams_close(struct streams *streams);

/* Blocks, which is what slows the tasks to the reader's pace. Returns -1 with errno set the first time a write fails.
 */
int streams_write(struct streams *streams, const TaskOutput *output);
/* Where the tasks' input comes from, or -1 if they open it themselves. */
int streams_input(const struct streams *streams);
/* srun has been told to stop: from now on, a reader that takes nothing for a second is given up. */
void streams_hurry(struct streams *streams);
