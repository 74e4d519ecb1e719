/* admin.h - what only an administrator may ask. */
#pragma once

#include "ctld/server/call.h"

void admin_update_nodes(struct call *call);
void admin_reconfigure(struct call *call);
/* The same for SIGHUP, with the outcome only in the log. */
void admin_reload(struct server *server);
