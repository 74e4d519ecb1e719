/* machine.h - the computers of the site. Each runs the real agent's uplink.c and runs.c. */
#pragma once

#include "noded/agent.h"
#include "testsuite/sim/storm/storm.h"

enum { MACHINE_COUNT = 8, MACHINE_CPUS = 4, MACHINE_MEMORY_MIB = 4000, MACHINE_GPUS = 2 };

struct machine {
    const char *name;
    enum machine_kind { MACHINE_FIXED, MACHINE_DYNAMIC, MACHINE_CLOUD } kind;
    bool has_gpus;
    bool is_there; /* the site has it; or, in the cloud, pays for it */
    bool is_shrunk, is_spool_full, dies_at_fork;
    uint32_t boots, spools;
    struct host host;
    struct event_base kernel, process; /* the second is the agent */
    struct agent agent;                /* it runs if it has an uplink */
    struct event *revival;
};

extern struct machine machines[MACHINE_COUNT];

void machines_begin(void);
void machines_end(void);
/* Clears away those that have died in the last step. They are started again. */
void machines_bury_agents(void);
struct machine *machine_find(const char *name);
/* One that is on, or NULL. */
struct machine *machine_any(void);

/* Its jobs run on. The next agent starts after that time. */
void machine_restart_agent(struct machine *machine, int64_t outage_ms);
/* It loses power, and with it all processes and some of its spool. */
void machine_halt(struct machine *machine);
/* After that time it boots, if it is off, and starts an agent, if it has none. */
void machine_revive(struct machine *machine, int64_t delay_ms);
/* After machine_halt() or machine_restart_agent(). */
void machine_wipe_spool(struct machine *machine);
