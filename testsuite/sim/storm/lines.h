/* lines.h - the site's configuration, which each seed draws anew. */
#pragma once

#include <stdbool.h>

extern struct lines {
    bool has_cloud, has_dynamic, has_accounts;
    bool has_reservation; /* one has been asked for */
} lines;

/* These two write the file. The second changes one thing in it. */
void lines_begin(void);
void lines_edit(void);
