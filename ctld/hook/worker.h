/* worker.h - a process that runs the submit hook: musterctld's own program, started under another name. */
#pragma once

#define WORKER_NAME "muster-hook"
enum { WORKER_FD = 3 }; /* HookTask comes in on it, and HookNews goes out */

int worker_main(void);
