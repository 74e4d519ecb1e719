/* schemas.h - the JSON of each kind of row, under the names of version 0.0.38 of Slurm's REST interface. */
#pragma once

#include "cli/listing/document.h"

/* job_schemas.c. A JobRow needs its setup and its shares; a step is a struct step_entry. */
extern const struct schema job_schema, step_schema;
/* node_schemas.c. The first two are for a struct node_group, and the third for a ReservationRow. */
extern const struct schema node_schema, partition_schema, reservation_schema;
