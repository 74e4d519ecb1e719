/* listener.h - accepts connections and finds out who is calling. Each one that passes becomes a link. */
#pragma once

#include "ctld/server/server.h"

struct listener *listener_create(struct server *server, struct error *err);
/* After the MUNGE workers have stopped. Accepts NULL. */
void listener_destroy(struct listener *listener);
