/* earmark.h - the nodes of a reservation that is being created or changed. */
#pragma once

#include "ctld/model/rules.h"

/*
 * Sets the nodes and the partition of `record`, whose times and flags are final, and checks that nothing is in the way.
 * `before` is NULL for a new one.
 */
int earmark_nodes(const struct cluster *cluster, ReservationRecord *record, const struct rule *before,
                  const ChangeReservation *change, struct arena *arena, struct error *err);
