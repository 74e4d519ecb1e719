/* script.h - what sbatch reads in a batch script. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/text.h"

/* Whether the kernel will be able to run it. The error names the cause. */
int script_inspect(const struct text *script, struct error *err);

struct script {
    const char *text, *name;
};

/* It lives in the arena. */
struct directive {
    char **words; /* the marker first, and NULL after the last */
    int count;
    const char *origin; /* "job.sh, line 3" */
};

typedef int directive_fn(void *context, const struct directive *directive, struct error *err);
/*
 * Calls `take` for each line before the first command that begins with one of the markers, which end with NULL. It puts
 * the origin in front of an error.
 */
int script_directives(struct script script, const char *const *markers, struct arena *arena, directive_fn *take,
                      void *context, struct error *err);
/* About lines that look like #SBATCH lines, and are not read as such. */
void script_warn_of_strays(struct script script);
