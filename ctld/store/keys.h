/* keys.h - the columns by which the history finds jobs and steps. All of them follow from the records. */
#pragma once

#include "ctld/store/database.h"

/* The migration to format 5 has these numbers. */
enum job_key {
    JOB_KEY_FAMILY,  /* the id of its array or its heterogeneous job, or its own */
    JOB_KEY_ELEMENT, /* these two: the first and the last that it stands for, or 0 */
    JOB_KEY_LAST_ELEMENT,
    JOB_KEY_UID,
    JOB_KEY_END, /* NEVER_MS until it has ended */
    JOB_KEY_COUNT,
};

/* A record that is damaged gets keys that do not hide it from a query over all jobs. */
void keys_of_job(uint32_t id, ProtobufCBinaryData record, struct value keys[JOB_KEY_COUNT]);
/* Defines job_key(id, record, key) for SQL. */
void keys_define_function(struct database *database);
/* The script comes before srun's steps. */
int64_t keys_of_step(uint32_t step);
