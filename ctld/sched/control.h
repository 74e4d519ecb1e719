/* control.h - cancel, signal, hold, release, update, requeue, suspend and resume. */
#pragma once

#include "ctld/sched/vet.h"

/* Fails only if the request makes no sense. The jobs that it did not work for go into `reply`, and live in `arena`. */
int control_jobs(struct cluster *cluster, const ControlJobs *request, const struct petition *petition, Reply *reply,
                 struct arena *arena, struct error *err);
