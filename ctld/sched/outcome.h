/* outcome.h - what has become of a job that waits no longer. It reads the record, so the history serves as well. */
#pragma once

#include "ctld/model/array.h"

/* Sentences, one on each line. */
NEVER_NULL char *outcome_summary(const struct cluster *cluster, const JobRecord *job);
/* Adds what the summary leaves out. */
void outcome_add_notes(const struct cluster *cluster, const JobRecord *job, struct strings *notes);
/* "array 7 has 10 elements: 2 waiting, ..." */
NEVER_NULL char *outcome_of_array(const struct array *array);
