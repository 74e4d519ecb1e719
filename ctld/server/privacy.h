/* privacy.h - what PrivateData keeps from a caller. Administrators see everything. */
#pragma once

#include "ctld/server/call.h"

/* Whether any of those, which are of enum secret, holds against the caller. */
bool privacy_hides(const struct call *call, unsigned secrets);
/* Cuts a request's list of users, where none means any, down to those whose jobs the caller may see. */
void privacy_narrow(struct call *call, uint32_t **uids, size_t *count);
/* For a job or an array that is in memory or in call->past. A hidden one fails as if there were none. */
int privacy_check_job(const struct call *call, uint32_t id, struct error *err);
bool privacy_hides_association(const struct call *call, const AssociationRecord *association);
bool privacy_hides_reservation(const struct call *call, const ReservationRecord *reservation);
