/* hosts.h - lists of nodes as users give them: in files, with repeats, and as the order of ranks. */
#pragma once

#include "cli/request.h"

/* Leaves plain lists in the resources. Under --distribution=arbitrary it fills in `hosts`, and the counts to match. */
int hosts_resolve(struct request_options *options, struct arena *arena, struct error *err);
