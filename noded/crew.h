/*
 * crew.h - finds a process to supervise a run.
 *
 * A fork of the agent, with the page faults that follow on both sides, costs as much as a short script. So for a moment
 * a supervisor that has seen a script to its end takes another. It has one run at a time, and is then as any other.
 */
#pragma once

#include "noded/agent.h"
#include "noded/step/task.h"

/* Returns the process, which calls supervisor_run() with copies of these; or -1. */
pid_t crew_assign(struct agent *agent, const struct site *site, const Launch *launch, int listener, struct error *err);
/* Those that have a run see it to its end. */
void crew_dismiss(struct agent *agent);
