/* cycle.h - finds jobs that would wait for each other. Only an update or a requeue can bring that about. */
#pragma once

#include "ctld/model/dependency.h"
#include "ctld/model/job.h"

/* Whether the job would wait for itself, however indirectly, if it had that name and those dependencies. */
int cycle_check(const struct cluster *cluster, struct job *job, const char *name, const struct dependency *dependencies,
                uint32_t count, struct error *err);
