/* check.h - what can be said of a site's files without touching anything, and without looking up a host or a user. */
#pragma once

#include "common/config/config.h"

/*
 * Adds to the configuration's remarks on gres.conf, the site's programs and the submit hook. It fails only if the hook
 * is asked for, is there and does not compile. Nothing is run.
 */
int check_other_files(struct config *config, struct error *err);
/* `musterctld --check`. Returns the exit status. */
int check_report(const char *path);
