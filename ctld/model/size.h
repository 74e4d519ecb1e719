/* size.h - how large a node is taken to be, from its line, its report and FastSchedule. */
#pragma once

#include "common/config/config.h"

struct size {
    uint64_t cpus, memory_mib;
};

struct sizing {
    struct size size;            /* as scheduled */
    bool cpus_open, memory_open; /* the node may turn out to have more */
    bool is_undersized;          /* it has reported less than its line promises */
    bool uses_report;
};

/* A zero in `configured` was left out of the line. `reported` is NULL if there is no report. */
struct sizing size_judge(const struct config *config, struct size configured, const struct size *reported);
/* "Low RealMemory (reported 8000M, configured 16000M)", for a node that is undersized. */
NEVER_NULL char *size_describe_shortfall(const struct config *config, struct size configured, struct size reported);
