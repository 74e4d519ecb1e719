/* outside.h - the controls of what stands in for the controller's event loop, threads, state folder and programs. */
#pragma once

/* Runs the work that has been handed out and the timers that are due, until there are none. */
void fake_loop_run(void);

/* A new folder, which a finding leaves behind. The name is the caller's to free. */
char *scratch_create(void);
void scratch_remove(const char *folder);

/* How the site's programs end from now on. */
void fake_programs_exit_with(int status);
