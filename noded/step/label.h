/* label.h - `srun --label` for a file that a task opens itself. */
#pragma once

#include "common/base/error.h"

/* In the task, as its user: from now on, what it writes to `stream` gets its rank before each line. */
int label_stream(int stream, int width, unsigned rank, struct error *err);
