/* topology.c - works out the CPUs from sockets, cores and threads, or the other way round. */
#include "common/config/topology.h"

#include "common/base/indexes.h"
#include "common/base/units.h"

#include <inttypes.h>
#include <sys/param.h>

static uint64_t or_one(uint64_t count)
{
    return count ? count : 1;
}

/* CPUs=8 with 8 cores of 2 threads asks that each core be given out as one CPU. */
struct grain topology_grain(uint64_t cpus, uint32_t sockets, uint32_t cores_per_socket, uint32_t threads_per_core)
{
    bool counts_threads = cpus && cpus == or_one(sockets) * or_one(cores_per_socket) * threads_per_core;
    return (struct grain){ counts_threads ? threads_per_core : 1, (uint32_t)or_one(cpus / or_one(sockets)) };
}

uint64_t topology_reserved_cpus(const struct node_config *node, struct grain grain)
{
    AUTO_INDEXES struct indexes cpus = { 0 };
    uint64_t cores = node->reserved_cores, next_core = 0;
    if (node->reserved_cpus)
        indexes_parse(node->reserved_cpus, CONFIG_MAX_CPUS, &cpus, &(struct error){ 0 });
    for (uint32_t i = 0; i < cpus.range_count; i++) {
        for (uint32_t cpu = cpus.ranges[i].first; cpu <= cpus.ranges[i].last; cpu += cpus.ranges[i].step) {
            cores += cpu / grain.core >= next_core;
            next_core = cpu / grain.core + 1;
        }
    }
    return cores * grain.core;
}

static void check_reserved(const struct node_config *node, struct remarks *remarks)
{
    AUTO_INDEXES struct indexes cpus = { 0 };
    struct grain grain = topology_grain(node->cpus, node->sockets, node->cores_per_socket, node->threads_per_core);
    struct error err;
    if (node->reserved_cpus && node->reserved_cores)
        remark_error(remarks, node->origin, "CoreSpecCount and CpuSpecList exclude each other");
    else if (node->reserved_cpus && indexes_parse(node->reserved_cpus, CONFIG_MAX_CPUS, &cpus, &err) < 0)
        remark_error(remarks, node->origin, "CpuSpecList: '%.80s' is not a list of CPUs, such as 0-1,8",
                     node->reserved_cpus);
    else if (node->cpus && cpus.count && indexes_span(&cpus).last >= node->cpus)
        remark_error(remarks, node->origin, "CpuSpecList goes past CPUs=%u", node->cpus);
    else if (node->cpus && topology_reserved_cpus(node, grain) >= node->cpus)
        remark_error(remarks, node->origin, "%s leaves nothing of CPUs=%u",
                     node->reserved_cores ? "CoreSpecCount" : "CpuSpecList", node->cpus);
}

static void infer(struct node_config *node, uint64_t sockets)
{
    uint64_t threads = or_one(node->threads_per_core), cores = node->cores_per_socket;
    if (!sockets)
        sockets = or_one(node->cpus / (or_one(cores) * threads));
    if (!cores)
        cores = node->cpus % (sockets * threads) ? or_one(node->cpus / sockets) : node->cpus / (sockets * threads);
    node->sockets = (uint32_t)sockets;
    node->cores_per_socket = (uint32_t)cores;
    node->threads_per_core = (uint32_t)threads;
}

void topology_complete(struct node_config *node, struct remarks *remarks)
{
    uint64_t sockets = node->sockets_per_board ? node->sockets_per_board * or_one(node->boards) : node->sockets;
    uint64_t least_sockets = sockets ? sockets : or_one(node->boards);
    uint64_t product =
        saturating_multiply(least_sockets, or_one(node->cores_per_socket) * or_one(node->threads_per_core));
    if (product > CONFIG_MAX_CPUS) {
        remark_error(remarks, node->origin, "sockets, cores and threads come to more than %d CPUs", CONFIG_MAX_CPUS);
        return;
    }
    if (!node->cpus && (sockets || node->cores_per_socket)) {
        node->cpus = (uint32_t)product;
        sockets = least_sockets;
    }
    if (node->cpus)
        infer(node, sockets);
    uint64_t cores = (uint64_t)node->sockets * node->cores_per_socket;
    if (node->cpus && node->cpus != cores * node->threads_per_core && node->cpus != cores &&
        node->cpus != node->sockets)
        remark_warning(remarks, node->origin,
                       "CPUs=%u is neither the %" PRIu64 " cores nor their %" PRIu64
                       " threads; %u are given out, one by one",
                       node->cpus, cores, cores * node->threads_per_core, node->cpus);
    check_reserved(node, remarks);
}
