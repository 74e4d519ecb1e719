/* lines.h - the syntax of slurm.conf: KEY=VALUE pairs, quotes, comments, continued lines and Include. */
#pragma once

#include "common/base/arena.h"
#include "common/config/remarks.h"

#include <stdbool.h>

enum { LINES_MAX_FILE_BYTES = 64 << 20 };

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
    /* Where a line's errors go; or NULL if it is of no interest, and is not even split. Without this, all are taken. */
    struct remarks *(*wants)(void *context, const char *text);
    void (*take)(void *context, const struct line *line);
    void *context;
    const char *const *cluster_name; /* for %c in Include */
    bool forgives_includes;          /* one that cannot be read gets only a warning */
};

/* Calls `take` for each line with content. Strings live in `arena`. */
void lines_read(const char *path, const struct line_handler *handler, struct arena *arena, struct remarks *remarks);
/* Whether that is the first key of a line's text. */
bool lines_begin_with(const char *text, const char *key);
/* Splits one line that has no comment. */
int lines_split(const char *text, struct line *line, struct arena *arena, struct error *err);
