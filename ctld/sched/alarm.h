/* alarm.h - what happens when a moment of timing.h has come. */
#pragma once

#include "ctld/model/job.h"

/* Does all that is due for the job, which leaves its alarm set for later or not at all. */
void alarm_ring(struct cluster *cluster, struct job *job);
