/* outside.h - the controls of what stands in for the controller's event loop, threads, disk and programs. */
#pragma once

#include <stdbool.h>

/* Runs the work that has been handed out and the timers that are due, until there are none. */
void fake_loop_run(void);

/* The database is in memory. It outlasts any one controller, from the first of these to the second. */
void fake_disk_create(void);
void fake_disk_destroy(void);

/* How the site's programs end from now on. */
void fake_programs_exit_with(int status);
