/* submit.h - the requests that make and change jobs. */
#pragma once

#include "ctld/server/call.h"

void submit_job(struct call *call);
void submit_control(struct call *call);
