/* job_state.h - the states of a job, by their names and by their codes. */
#pragma once

#include "common/wire/message.h"

/* "PD", or NULL for a state that this release does not know. */
const char *job_state_code(JobState state);
/* By "PENDING" or "PD", in any letter case. It is 0 for any other word. */
JobState job_state_find(const char *word);
