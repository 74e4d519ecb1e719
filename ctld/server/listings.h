/* listings.h - the requests that only read. */
#pragma once

#include "ctld/server/call.h"

void listings_jobs(struct call *call);
void listings_nodes(struct call *call);
void listings_partitions(struct call *call);
void listings_licenses(struct call *call);
void listings_settings(struct call *call);
