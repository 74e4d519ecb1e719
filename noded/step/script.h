/* script.h - the site's scripts that run as the agent's user, each in a freshly forked child of the agent. */
#pragma once

#include "noded/step/task.h"

/* Blocks. The script gets `environment`, to which this adds what the node knows, and nothing of the agent's own. */
int script_run(const SiteScript *script, const char *node, const char *config_path, struct strings *environment,
               struct error *err);
/* In place of a supervisor, for a run that is a Prolog or an Epilog. Only its deadline ends it early. */
_Noreturn void script_supervise(const struct site *site, const Launch *launch, int claim);
