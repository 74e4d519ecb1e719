/* admin.h - `scontrol update` of nodes and partitions. */
#pragma once

#include "ctld/server/call.h"

void admin_update_nodes(struct call *call);
void admin_update_partition(struct call *call);
