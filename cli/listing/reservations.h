/* reservations.h - the columns of a ReservationRow. */
#pragma once

#include "cli/listing/columns.h"

extern const struct column reservation_columns[];
