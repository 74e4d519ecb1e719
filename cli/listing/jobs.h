/* jobs.h - the columns of a JobRow. */
#pragma once

#include "cli/listing/columns.h"
#include "common/wire/message.h"

enum { NEEDS_SETUP = 1, NEEDS_WHY = 2, NEEDS_START = 4 }; /* traits: what the listing must ask the controller for */

extern const struct column job_columns[];
/* "7", "7_3" or "7+1", for a JobRow. */
cell_fn job_cell_id;
/* "cpu=2,mem=1G,node=1,billing=2", for a JobRow and for an Allotment. */
cell_fn job_cell_tres, job_cell_amounts;
