/* backups.h - makes a copy of the state on a thread, and sends it a piece at a time. */
#pragma once

#include "ctld/server/call.h"

NEVER_NULL struct backups *backups_create(struct server *server);
/* Before the store closes. Accepts NULL. */
void backups_destroy(struct backups *backups);
void backups_send(struct call *call);
