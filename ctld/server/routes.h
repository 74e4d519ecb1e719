/* routes.h - the table of requests: who may make each, and what handles it. */
#pragma once

#include "ctld/server/call.h"

/* Whether it is of a kind that only agents may send. */
bool routes_is_from_agent(const Request *request);
void routes_dispatch(struct call *call);
