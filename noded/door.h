/* door.h - where srun knocks. The agent reads only the run's name; the supervisor checks the key. */
#pragma once

#include "noded/agent.h"

/* Listens on `port`, or on a socket in the spool under auth/local, and enters the place in the agent's report. */
struct door *door_create(struct agent *agent, uint32_t port, struct error *err);
/* Accepts NULL. */
void door_destroy(struct door *door);
/* This run is now here. An srun may have been quicker than the controller's order. */
void door_expect(struct door *door, const RunName *name);
