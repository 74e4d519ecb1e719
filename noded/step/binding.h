/* binding.h - binds a task to its part of the run's CPUs, under task/affinity. */
#pragma once

#include "noded/step/task.h"

/* Call it in the task, once its streams and its environment are set. */
int binding_apply(const struct task_plan *plan, struct error *err);
