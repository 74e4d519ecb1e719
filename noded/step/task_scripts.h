/* task_scripts.h - TaskProlog and TaskEpilog, and those that srun names. The caller has the task's user and variables.
 */
#pragma once

#include "noded/step/task.h"

/* Follows the `export`, `unset` and `print` lines of each prolog. */
int task_scripts_before(const struct task_plan *plan, struct error *err);
/* Each epilog runs, however the other has gone. */
int task_scripts_after(const struct task_plan *plan, struct error *err);
