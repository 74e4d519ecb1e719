/* submit.h - the request that makes a job. */
#pragma once

#include "ctld/server/call.h"

void submit_job(struct call *call);
