/* exporter.h - serves the metrics over HTTP. Only main.c refers to it, so the tests need not link libevent_extra. */
#pragma once

#include "ctld/server/server.h"

/* It listens if MetricsPort is set, and follows each reconfigure. Destroy it before the server. */
struct exporter *exporter_create(struct server *server, struct error *err);
/* Accepts NULL. */
void exporter_destroy(struct exporter *exporter);
