/* health.h - runs HealthCheckProgram, one at a time. It is for the program to drain its node. */
#pragma once

#include "noded/agent.h"

/* Does nothing while the last check is still running. `then` may be NULL, and is called when this one is over. */
void health_check(struct agent *agent, const SiteScript *script, void (*then)(struct agent *agent));
/* Stops waiting for a check. Its deadline still holds. */
void health_release(struct agent *agent);
