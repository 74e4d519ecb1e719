/* directory.h - keeps the model told of who is in the groups that AllowGroups names. Without such, it does nothing. */
#pragma once

#include "ctld/server/call.h"
#include "ctld/server/workers.h"

/* Blocks until the owners of the jobs that were loaded have been looked up, or for a few seconds. */
struct directory *directory_create(struct server *server);
/* After the workers have stopped. Accepts NULL. */
void directory_destroy(struct directory *directory);

/* From now on these groups are looked up too. The list has commas, and may be NULL. */
void directory_add_groups(struct directory *directory, const char *groups);
/* Looks everyone up again, and then calls `done`, with the names of the groups that do not exist. */
typedef void directory_fn(void *context, const struct strings *missing);
void directory_refresh(struct directory *directory, directory_fn *done, void *context);
/* Adds a warning for each of `groups` that is missing. */
void directory_warn_of(const struct strings *missing, const char *groups, struct strings *warnings);
void directory_reconfigured(struct directory *directory);

/* If not, `handle` gets the call again: once it does, or when the name service has been silent for a while. */
bool directory_knows_caller(struct call *call, void (*handle)(struct call *call));
