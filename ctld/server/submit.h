/* submit.h - the requests that make and change jobs. */
#pragma once

#include "ctld/server/call.h"

void submit_job(struct call *call);
void submit_control(struct call *call);
/* Whether all that a Submit needs is at hand. If not, the call has ended, or `handle` will be called again. */
bool submit_is_prepared(struct call *call, void (*handle)(struct call *call), struct petition *petition);
