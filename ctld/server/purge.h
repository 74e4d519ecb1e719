/* purge.h - keeps the history to PurgeJobAfter. It looks once a minute. */
#pragma once

#include "ctld/server/server.h"

struct purge *purge_create(struct server *server);
/* Makes it look now, as it does at the start. */
void purge_wake(struct purge *purge);
/* After the disk's worker has stopped. Accepts NULL. */
void purge_destroy(struct purge *purge);
