/* topology.h - boards, sockets, cores, threads and CPUs, of which a node line may give any. */
#pragma once

#include "common/config/config.h"

/* Fills in what the line leaves out, unless it leaves the CPUs to the agent. */
void topology_complete(struct node_config *node, struct remarks *remarks);

/* How many CPUs make one core, and one socket. Neither is 0. */
struct grain {
    uint32_t core, socket;
};

/* Any of the counts may be 0, for unknown. */
struct grain topology_grain(uint64_t cpus, uint32_t sockets, uint32_t cores_per_socket, uint32_t threads_per_core);
/* The CPUs that CoreSpecCount or CpuSpecList keep from jobs. */
uint64_t topology_reserved_cpus(const struct node_config *node, struct grain grain);
