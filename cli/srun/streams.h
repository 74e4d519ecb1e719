/* streams.h - srun's end of the tasks' output: where it goes, and whole lines when there are several tasks. */
#pragma once

#include "common/wire/message.h"

struct streams;

/*
 * Opens the files of -i, -o and -e that are the same for all tasks, and removes those from `setup`. What is left
 * there is for the tasks to open on their own nodes.
 */
struct streams *streams_open(Setup *setup, const char *job_name, const StepGrant *grant, bool labels, bool unbuffered,
                             struct error *err);
/* Writes what is left of unfinished lines. Accepts NULL. */
void streams_close(struct streams *streams);

/* Blocks, which is what slows the tasks to the reader's pace. Returns -1 with errno set the first time a write fails.
 */
int streams_write(struct streams *streams, const TaskOutput *output);
/* Where the tasks' input comes from, or -1 if they open it themselves. */
int streams_input(const struct streams *streams);
/* srun has been told to stop: from now on, a reader that takes nothing for a second is given up. */
void streams_hurry(struct streams *streams);
