/* describe.h - messages as text, for the trace and for failures. */
#pragma once

#include "common/base/text.h"
#include "testsuite/sim/fake/loop.h"

/* Adds the fields that it has, as in `launch{run{job=1}}`. */
void describe_message(const void *message, struct text *text);
/* Traces it, unless it is a heartbeat. */
void describe_arrival(const void *message, const struct host *from);
