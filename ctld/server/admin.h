/* admin.h - what administrators change: nodes, partitions, accounts, QOS and reservations. */
#pragma once

#include "ctld/server/call.h"

void admin_update_nodes(struct call *call);
void admin_create_nodes(struct call *call);
void admin_delete_nodes(struct call *call);
void admin_update_partition(struct call *call);
void admin_change_rules(struct call *call);
void admin_change_reservation(struct call *call);
