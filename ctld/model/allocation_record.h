/* allocation_record.h - the part of a job's record that says what it holds. For record.c. */
#pragma once

#include "ctld/model/job.h"

AllocationRecord *allocation_record_describe(const struct allocation *allocation, struct arena *arena);
bool allocation_record_is_sound(const AllocationRecord *record, size_t nodes);
/* Returns the name of a node that the job held and the configuration no longer has, or NULL. */
const char *allocation_record_restore(struct cluster *cluster, struct job *job, const AllocationRecord *record,
                                      const struct strings *nodes);
