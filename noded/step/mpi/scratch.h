/* scratch.h - a private folder, in memory if it can be, for the files that MPI's ranks share on a node. */
#pragma once

#include "common/base/error.h"

#include <stdbool.h>
#include <sys/types.h>

/* Returns the path of a new folder that belongs to that user, or NULL. */
char *scratch_create(const char *step, uid_t uid, gid_t gid, struct error *err);
/* Whether a path is that of such a folder, of any step. */
bool scratch_is(const char *path);
/* With all that is in it. Call it as its owner. */
void scratch_remove(const char *path);
/* The same for anyone, by a child that becomes the owner. It waits for the child. */
void scratch_remove_as(const char *path, uid_t uid, gid_t gid);
