/* rule_rows.h - the listings of accounts, QOS and reservations, and what they add to other rows. */
#pragma once

#include "ctld/server/call.h"

void rule_rows_list(struct call *call);
void rule_rows_reservations(struct call *call);
/* Says whether the node is in a reservation now. */
void rule_rows_mark_node(const struct cluster *cluster, const struct node *node, NodeRow *row);
/* Of the job's priority, if it waits. */
void rule_rows_add_factors(const struct cluster *cluster, const struct job *job, JobRow *row, struct arena *arena);
