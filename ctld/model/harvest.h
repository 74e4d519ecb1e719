/* harvest.h - what asking each zone for cloud nodes has yielded since the controller started. It is not stored. */
#pragma once

#include "ctld/model/cluster.h"

#include <uthash.h>

struct harvest {
    uint64_t calls[REBUFF__BROKEN + 1]; /* of ResumeProgram, by their outcome */
    uint64_t written_off;               /* nodes that did not come up in time, or came up too small */
    UT_hash_handle hh;
    char zone[];
};

/* It is made if need be. `zone` is NULL or "" for the nodes that have none. */
NEVER_NULL struct harvest *harvest_of(struct cluster *cluster, const char *zone);
void harvest_forget_all(struct cluster *cluster);
