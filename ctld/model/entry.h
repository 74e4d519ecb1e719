/* entry.h - a stored job as the history lists it. It needs no cluster, so any thread may use it. */
#pragma once

#include "common/base/indexes.h"
#include "ctld/model/job.h"

/*
 * Of the record's own attempt, without its steps and its part of an array. `is_earlier` says that another attempt has
 * followed. It borrows from the record, and is NULL if that is damaged.
 */
JobEntry *entry_of_record(const JobRecord *record, bool is_earlier, int64_t now_ms, struct arena *arena);
/* Says which of the record's elements the entry stands for. */
void entry_set_elements(JobEntry *entry, const JobRecord *record, const struct indexes *shown, bool are_all,
                        struct arena *arena);
/* A step whose nodes have left the configuration is never heard of again. It ends with its job. */
void entry_close_step(const JobEntry *entry, Stint *step);
