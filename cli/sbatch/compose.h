/* compose.h - sbatch's command line, its variables and its script become a Submit. */
#pragma once

#include "cli/client.h"
#include "common/base/options.h"

/* Starts as {0}. */
struct composition {
    Submit *submit;
    struct client *client; /* whose configuration had a say */
    bool is_parsable, is_quiet, is_test, waits, names_cluster;
    struct option_log log;
    struct text script, environment;
    struct arena memory;
};

#define AUTO_COMPOSITION __attribute__((cleanup(composition_clear)))
void composition_clear(struct composition *composition);
/* With no script named, it reads standard input if `needs_script` is set, and otherwise makes one up. */
int compose(const char *program, int argc, char **argv, bool needs_script, struct composition *composition,
            struct error *err);
