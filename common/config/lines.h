/* lines.h - the syntax of slurm.conf: KEY=VALUE pairs, quotes, comments, continued lines and Include. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

#include <stdbool.h>

struct pair {
    const char *key;
    const char *value; /* NULL for a word with no '=' */
};

struct line {
    const char *origin; /* "FILE:LINE" */
    struct pair *pairs;
    size_t count;
};

struct line_handler {
    /* Whether a line that begins with this key is of any interest. If not, it is not even split. */
    bool (*wants)(void *context, const char *key);
    int (*take)(void *context, const struct line *line, struct error *err);
};

/* Calls `take` for each line with content, and puts the origin in front of its errors. Strings live in `arena`. */
int lines_read(const char *path, struct arena *arena, const struct line_handler *handler, void *context,
               struct error *err);
/* Splits one line that has no comment. */
int lines_split(const char *text, struct line *line, struct arena *arena, struct error *err);
