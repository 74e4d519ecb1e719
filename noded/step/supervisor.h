/* supervisor.h - the process that watches over one run. It needs neither the agent nor the controller. */
#pragma once

#include "noded/step/task.h"

/*
 * Call it in a freshly forked child of the agent. Agents connect to `listener`, a SOCK_SEQPACKET socket, and send
 * packed Orders or srun's sockets. The process ends when no process of the run is left and the status is in the spool.
 */
_Noreturn void supervisor_run(const struct site *site, const Launch *launch, int listener);
