/* health.h - tells each agent when to run HealthCheckProgram. */
#pragma once

#include "ctld/server/link.h"

/* For an agent's link, when it has enlisted and after a reconfigure. */
void health_schedule(struct link *link);
