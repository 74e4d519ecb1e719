/* check.h - what can be said of a site's files without touching anything, and without looking up a host or a user. */
#pragma once

#include "common/config/config.h"

/* Adds to the configuration's remarks. */
void check_gres_file(struct config *config);
/* Compiles the submit hook, if one is asked for, and does not run it. A missing one is only remarked on. */
int check_hook_file(struct config *config, struct error *err);
/* `musterctld --check`. Returns the exit status. */
int check_report(const char *path);
/* Warns of the site's programs that would not run. */
void check_programs(struct config *config);
