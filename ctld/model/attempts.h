/* attempts.h - what became of each time that a job was tried. */
#pragma once

#include "ctld/model/job.h"

enum { ATTEMPTS_KEPT = 20 };
#define ATTEMPTS_ASKED "asked"

/* Of the present one. For a job that is completing in order to wait again, it is REQUEUED or NODE_FAIL. */
const char *attempts_state(const JobRecord *job);
/* The latest that are over, and then the present one if it has started or ended. They live in `arena`. */
NEVER_NULL Attempts *attempts_list(const JobRecord *job, struct arena *arena);
/* For a job that is about to wait again. */
void attempts_close(struct job *job);
/* An answer takes the place of the entry that was asked for the same nodes. Returns whether anything has changed, as
 * nothing is added for a job that waits no longer. */
bool attempts_note_provision(struct job *job, const Provision *news);
