/* supervisor.h - stands in for all beneath the agent's runs.c: the spool, and the supervisors that outlive agents. */
#pragma once

#include "testsuite/sim/storm/machine.h"

/* A folder in a spool, and its process. */
struct supervisor {
    struct machine *machine;
    char *folder;
    Launch *launch;
    int fd; /* by which an agent knows it */
    bool has_claimed, is_alive, has_started, is_stopping;
    bool is_endless; /* so that an order to stop it that is lost, or never given, is missed */
    int64_t left_ms; /* of its work, while it is suspended; or -1 */
    RunEnded status; /* in the spool once `has_status` */
    bool has_status;
    Exit exit;
    struct event *timer;
    struct supervisor *next;
};

extern struct supervisor *supervisors;

void supervisors_end(void);
void supervisors_halt(const struct machine *machine);
void supervisors_wipe(const struct machine *machine);
/* One dies and leaves no status, if any is alive. */
void supervisors_kill_one(void);
/* An srun has got that step, or has gone. */
void supervisors_meet_srun(const RunName *name);
void supervisors_lose_srun(const RunName *name);
