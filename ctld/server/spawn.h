/* spawn.h - starts a program in a process group of its own, with none of the controller's files and signal settings. */
#pragma once

#include "common/base/error.h"

#include <sys/types.h>

struct spawn {
    const char *program;
    char *const *arguments, *const *environment;
    int passed; /* becomes its descriptor 3, unless this is 0 */
};

/* Returns its id, or -1. Any thread may call it. */
pid_t spawn_program(struct spawn spawn, struct error *err);
