/* users.h - names of users, groups and this host. A look-up may block on a directory service. */
#pragma once

#include "common/base/error.h"

#include <sys/types.h>

/* Takes a name or a number. */
int user_find(const char *name, uid_t *uid, struct error *err);
/* The name, or else the number. */
NEVER_NULL char *user_name(uid_t uid);
NEVER_NULL char *group_name(gid_t gid);
/* The user's own group, or `fallback` for a user with no entry. */
gid_t user_group(uid_t uid, gid_t fallback);
#define NO_GROUP ((gid_t)-1)
/* Takes a name or a number, and gives NO_GROUP if there is none such. It fails only if the name service does. */
int group_find(const char *name, gid_t *gid);
/* `gid`, and all groups that the user is in. NULL if the name service fails. */
gid_t *user_groups(uid_t uid, gid_t gid, size_t *count);

/* Gives up root for good: groups, gid, then uid, each checked. Anyone else can only stay who they are. */
int user_become(uid_t uid, gid_t gid, struct error *err);
/* Makes the C library load its name services now, so that forked children need not. */
void user_load_services(void);
/* Up to the first dot. */
NEVER_NULL char *host_short_name(void);
