/* control.h - cancel, signal, hold and release. */
#pragma once

#include "ctld/server/call.h"

void control_jobs(struct call *call);
