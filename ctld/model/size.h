/* size.h - how large a node is taken to be, from its line, its report and FastSchedule. */
#pragma once

#include "common/config/topology.h"
#include "common/wire/message.h"

struct size {
    uint64_t cpus, memory_mib;
    uint64_t tmp_mib; /* jobs do not use it up */
};

struct sizing {
    struct size total; /* as scheduled */
    struct size size;  /* the same, less what the line keeps from jobs */
    struct grain grain;
    bool cpus_open, memory_open, tmp_open; /* the node may turn out to have more */
    bool is_undersized;                    /* it has reported less than its line promises */
    bool uses_report;                      /* for its CPUs or its memory */
    bool uses_reported_tmp, uses_reported_topology;
};

/* `reported` is NULL if there is no report. */
struct sizing size_judge(const struct config *config, const struct node_config *line, const Hardware *reported);
uint64_t size_sockets(const struct sizing *sizing);
uint64_t size_socket_cores(const struct sizing *sizing);
/* "Low RealMemory (reported 8000M, configured 16000M)", for a node that is undersized. */
NEVER_NULL char *size_describe_shortfall(const struct config *config, const struct node_config *line,
                                         const Hardware *reported);
