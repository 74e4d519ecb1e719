/* exporter.h - serves the metrics over HTTP. Nothing in the server refers to it, so only musterctld links libevent's.
 */
#pragma once

#include "ctld/server/server.h"

/* It listens if MetricsPort is set, and follows each reconfigure. Destroy it before the server. */
struct exporter *exporter_create(struct server *server, struct error *err);
/* Accepts NULL. */
void exporter_destroy(struct exporter *exporter);
