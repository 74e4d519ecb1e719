/* commands.h - runs a command's own code, with no controller, no terminal and no end to the process. */
#pragma once

/* Returns when `command` does, or else when it exits or goes to sleep. */
void command_run(void (*command)(void *context), void *context);
