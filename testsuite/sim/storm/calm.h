/*
 * calm.h - the faults stop, and whatever a job may rightly wait for comes true: machines return, the clock catches up,
 * and an administrator lifts holds, suspensions and drains, opens partitions, and cancels what has asked to outlive
 * its dependency. Then every job and command has to end.
 */
#pragma once

#include <stdbool.h>

void calm_begin(void);
bool calm_is_over(void);
