/* hardware.c - asks hwloc. */
#include "noded/hardware.h"

#include "common/base/files.h"
#include "common/config/config.h"

#include <hwloc.h>
#include <inttypes.h>

/* At least 1: a virtual machine may show no packages or cores. */
static uint32_t count_of(hwloc_topology_t topology, hwloc_obj_type_t type)
{
    int count = hwloc_get_nbobjs_by_type(topology, type);
    return count > 0 ? (uint32_t)count : 1;
}

static int probe(Hardware *hardware, struct error *err)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) < 0)
        return error_errno(err, ERR_SYSTEM, "cannot start hwloc");
    int rc = hwloc_topology_load(topology) < 0 ? error_errno(err, ERR_SYSTEM, "hwloc cannot read this machine") : 0;
    if (rc == 0) {
        uint32_t cores = count_of(topology, HWLOC_OBJ_CORE);
        hardware->cpus = count_of(topology, HWLOC_OBJ_PU);
        hardware->memory_mib = hwloc_get_root_obj(topology)->total_memory >> 20;
        hardware->sockets = count_of(topology, HWLOC_OBJ_PACKAGE);
        /* Cores of several kinds cannot be written as a product, so each CPU then counts as a core. */
        bool is_regular = cores % hardware->sockets == 0 && hardware->cpus % cores == 0;
        if (!is_regular)
            hardware->sockets = 1;
        hardware->cores_per_socket = is_regular ? cores / hardware->sockets : hardware->cpus;
        hardware->threads_per_core = is_regular ? hardware->cpus / cores : 1;
    }
    hwloc_topology_destroy(topology);
    return rc;
}

Hardware *hardware_detect(const char *overrides, struct arena *arena, struct error *err)
{
    Hardware *hardware = message_new(&hardware__descriptor, arena);
    struct node_config named;
    if (config_parse_node(overrides ? overrides : "", &named, arena, err) < 0) {
        error_prefix(err, "--report");
        return NULL;
    }
    if (probe(hardware, err) < 0)
        return NULL;
    if (named.cpus) {
        hardware->cpus = named.cpus;
        hardware->sockets = named.sockets;
        hardware->cores_per_socket = named.cores_per_socket;
        hardware->threads_per_core = named.threads_per_core;
    }
    if (named.memory_mib)
        hardware->memory_mib = named.memory_mib;
    SET_UNLESS_0(hardware, tmp_mib, named.tmp_disk_mib);
    hardware->gres = (char *)named.gres;
    return hardware;
}

char *hardware_node_line(const char *name, const Hardware *hardware)
{
    return xasprintf("NodeName=%s CPUs=%u Boards=1 SocketsPerBoard=%u CoresPerSocket=%u ThreadsPerCore=%u "
                     "RealMemory=%" PRIu64 "%s%s",
                     name, hardware->cpus, hardware->sockets, hardware->cores_per_socket, hardware->threads_per_core,
                     hardware->memory_mib, hardware->gres ? " Gres=" : "", hardware->gres ? hardware->gres : "");
}

char *hardware_boot_id(struct arena *arena, struct error *err)
{
    AUTO_TEXT struct text id = { 0 };
    if (file_read("/proc/sys/kernel/random/boot_id", 64, &id, err) < 0)
        return NULL;
    return arena_take(arena, xstrndup(text_get(&id), strcspn(text_get(&id), "\n")));
}
