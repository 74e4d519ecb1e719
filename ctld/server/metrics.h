/* metrics.h - the controller's figures, in the text format of Prometheus. */
#pragma once

#include "ctld/server/server.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* The cluster is settled. The cost follows the shapes and the nodes, and not the jobs. */
void metrics_write(const struct server *server, struct text *out);
