/*
 * parley.h - what a supervisor and its `muster-pmix NODE_INDEX` say to each other.
 *
 * On PARLEY_SOCKET, the supervisor sends a ToTasks whose `start` has the world and a scratch folder. It gets a
 * FromTasks for each of the node's tasks, in which `output` is that task's variables; or one with a `notice` of what
 * went wrong. After that, `fence`, `abort` and `fenced` pass as they do to and from srun, until the supervisor hangs
 * up.
 */
#pragma once

#include <stdint.h>

enum { PARLEY_SOCKET = 3, PARLEY_PIPE = 4 };

/* Written to PARLEY_PIPE before the rank goes on, so that it is there by the time that the task has ended. */
struct parley_presence {
    uint32_t index; /* among the node's tasks */
    uint32_t is_inside;
};
