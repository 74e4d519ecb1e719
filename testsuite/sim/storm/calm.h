/*
 * calm.h - the faults stop, and whatever a job may rightly wait for comes true. Machines return and the clock catches
 * up. An administrator lifts holds, suspensions and drains, opens partitions, and cancels the scripts that never end
 * and the jobs that have asked to outlive their dependency. Then every job and command has to end.
 */
#pragma once

#include <stdbool.h>

void calm_begin(void);
bool calm_is_over(void);
