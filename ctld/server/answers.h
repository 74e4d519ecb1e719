/* answers.h - the requests of `muster why` and `muster demand`. */
#pragma once

#include "ctld/server/call.h"

void answers_job(struct call *call);
void answers_request(struct call *call);
void answers_waiting(struct call *call);
