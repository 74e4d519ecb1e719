/* launch.h - the order to start a run, with all that its node must know. */
#pragma once

#include "ctld/server/server.h"

/* Carries out an EFFECT_LAUNCH, for those of its nodes whose agents are connected. */
void launch_step(struct server *server, struct effect *effect);
