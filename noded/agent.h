/* agent.h - the parts of a running agent. It has one thread, which is what makes it safe to fork without exec. */
#pragma once

#include "common/config/config.h"
#include "noded/cgroups.h"

#include <event2/event.h>
#include <sys/resource.h>

struct agent {
    struct event_base *base;
    const struct config *config;
    const char *name, *spool;
    const char *line;   /* what it joins with as a dynamic node; NULL for any other, and once it has been deleted */
    size_t spare_count; /* see spool.h */
    Report *report;
    struct survey *survey;   /* which has the report's hardware */
    struct rlimit job_files; /* the limit on descriptors that a job gets unless it brings its own */
    struct cgroups cgroups;
    hwloc_topology_t machine; /* NULL until a run needs CPUs of its own */

    struct health *health;
    struct shortage *shortage;
    struct run *runs;
    struct hand *crew;
    struct uplink *uplink;
    struct door *door;
    struct error fatal; /* why the loop was stopped, if not by a signal */
};
