/* control.h - cancel, signal, hold, release, update, requeue, suspend and resume. */
#pragma once

#include "ctld/server/call.h"

void control_jobs(struct call *call);
