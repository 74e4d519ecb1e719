/* disk.h - the store's database lives in memory, and each of its commits has to get past this. */
#pragma once

#include "common/wire/message.h"

extern struct disk {
    int64_t refuses_until_ms;
    uint32_t fatal_commit; /* counts down, and the process dies at the one that makes it 0 */
    bool is_fatal_one_kept;
} disk;

/* An empty one. */
void disk_begin(const char *folder);
void disk_end(void);
/* These read what has been committed, without the store's help. NULL if there is none. */
JobRecord *disk_read_job(uint32_t id, struct arena *arena);
NodeRecord *disk_read_node(const char *name, struct arena *arena);
/* The first with that id or a higher one. */
JobRecord *disk_read_job_from(uint32_t id, struct arena *arena);
