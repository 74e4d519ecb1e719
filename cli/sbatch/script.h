/* script.h - what sbatch reads in a batch script. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/text.h"

/* Whether the kernel will be able to run it. The error names the cause. */
int script_check(const struct text *script, struct error *err);

/* `argv[0]` is "#SBATCH". The words live in the arena. */
typedef int directive_fn(void *context, int argc, char **argv, struct error *err);
/* Calls `take` for each #SBATCH line before the first command, and puts `name` and the line in front of its errors. */
int script_directives(const char *script, const char *name, struct arena *arena, directive_fn *take, void *context,
                      struct error *err);
