/* supervisor.h - the process that watches over one run. It needs neither the agent nor the controller. */
#pragma once

#include "noded/step/task.h"

/*
 * Call it in a child that has left the agent. Agents connect to `listener`, a SOCK_SEQPACKET socket that it takes, and
 * send packed Orders or srun's sockets. It is over when no process of the run is left and the status is in the spool.
 * It returns only after a script that has ended by itself, and has then let go of everything. Otherwise it exits.
 */
void supervisor_run(const struct site *site, const Launch *launch, int listener);
