/* environment.h - the variables that a task starts with. */
#pragma once

#include "noded/step/task.h"

/* Replaces the environment of this process, which has become the user and stands in `folder`. */
void environment_set(const struct task_plan *plan, const char *user, const char *folder);
