/* admit.h - a submission becomes a job, or is refused with the reason. */
#pragma once

#include "ctld/sched/vet.h"

/* The cluster is settled. A refusal changes nothing. */
struct job *admit(struct cluster *cluster, const Submit *submit, const struct petition *petition, struct error *err);
