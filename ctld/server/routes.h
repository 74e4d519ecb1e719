/* routes.h - the table of requests: who may make each, and what handles it. */
#pragma once

#include "ctld/server/call.h"

void routes_dispatch(struct call *call);
