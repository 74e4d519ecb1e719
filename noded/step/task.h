/* task.h - one process of a run, from fork to exec. */
#pragma once

#include "common/wire/message.h"

#include <hwloc.h>
#include <sys/resource.h>
#include <sys/types.h>

/* What the agent knows that a task needs. */
struct site {
    const char *node, *config_path;
    const char *folder; /* the run's, in the spool */
    struct rlimit files;
    hwloc_topology_t machine;  /* these three may be NULL */
    hwloc_const_bitmap_t cpus; /* the run's */
    const char *cgroup;
    bool has_memory_controller; /* in that cgroup */
};

struct task_plan {
    const struct site *site;
    const Launch *launch;
    const Setup *setup;
    ProtobufCBinaryData environment;
    const StartTasks *start; /* NULL for a batch script */
    const char *srun_address;
    bool has_terminal; /* its streams are one, and it is to control it */
    size_t index;      /* in launch->tasks */
    int streams[3];    /* for a stream that the setup gives no file: a descriptor, or -1 */
    /*
     * For a batch script, a SOCK_SEQPACKET socket; otherwise -1. The task sends its standard error, as a descriptor,
     * once it is open. If it cannot start, it sends the reason as text.
     */
    int feedback;
    /* A pipe, or -1 twice. No task runs until all have closed it, so that none truncates a file that another has begun.
     */
    int barrier[2];
    const struct strings *mpi_variables; /* NAME=VALUE, on top of all others; or NULL */
    int mpi_socket;                      /* stays open in the task, under the same number; or 0 */
};

/* Returns the pid, or -1 with errno set. The task leads a process group of its own, or with a terminal a session. */
pid_t task_start(const struct task_plan *plan);
/* The same for a process that runs the task epilogs of a task that has ended. It needs no descriptors in the plan. */
pid_t task_start_epilog(const struct task_plan *plan, pid_t task);
