/* schemas.h - the JSON of the history. Its rows are those of fields.h. */
#pragma once

#include "cli/listing/document.h"

/* A job's "steps" is empty, for the caller to add to. */
extern const struct schema history_job_schema, history_step_schema;
