/* exits.h - tells the user which tasks failed, in as few lines as it can. */
#pragma once

#include "common/wire/message.h"

/* Starts as {0}. */
struct exits {
    struct task_end *untold;
    size_t untold_count;
    size_t count;
    uint32_t worst_status;
};

/* Borrows the node's name. */
void exits_add(struct exits *exits, const char *node, const TaskExit *exit);
/* Prints the failures that have come since the last call. Call it at the end too, as it frees them. */
void exits_tell(struct exits *exits);
