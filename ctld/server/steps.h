/* steps.h - what srun asks of the controller about its step. */
#pragma once

#include "ctld/server/call.h"

void steps_create(struct call *call);
void steps_await(struct call *call);
/* The link is closing. It need not be an srun's. */
void steps_lost(struct link *link);
