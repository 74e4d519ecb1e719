/* controller.h - the musterctld on PATH, as a child that is started, killed, asked and measured. */
#pragma once

#include "testsuite/bench/load/bench.h"

/* Returns once it has answered a ping. It does not outlive the generator. */
void controller_start(struct bench *bench);
void controller_kill(struct bench *bench, int signal);
JobCounts controller_count_jobs(struct bench *bench);

struct footprint {
    double cpu_s, loop_cpu_s; /* of all threads, and of the event loop's */
    double resident_bytes;
};

struct footprint controller_footprint(const struct bench *bench);

/* `sh -c`, in the background. */
pid_t shell_start(const char *command);
/* It fails if the command has. */
bool shell_has_ended(pid_t pid);
