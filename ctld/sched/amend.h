/* amend.h - `scontrol update` and `scontrol requeue` on one job, which the asker may touch. A refusal changes nothing.
 */
#pragma once

#include "ctld/sched/vet.h"

int amend_job(struct cluster *cluster, struct job *job, const JobUpdate *update, const struct petition *petition,
              struct error *err);
int amend_requeue(struct cluster *cluster, struct job *job, bool holds, const struct petition *petition,
                  struct error *err);
