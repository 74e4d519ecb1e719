/* terms.h - what the configuration makes of a request: its defaults, its limits on memory, and its unit of CPUs. */
#pragma once

#include "ctld/model/demand.h"

/* For a demand whose counts have been derived. */
void terms_apply(struct demand *demand, const struct config *config);
