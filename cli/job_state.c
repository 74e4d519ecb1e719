/* job_state.c - the names are those of muster.proto, and the codes are Slurm's. */
#include "cli/job_state.h"

#include <strings.h>

static const char *const state_codes[] = {
    [JOB_STATE__PENDING] = "PD",   [JOB_STATE__RUNNING] = "R",         [JOB_STATE__COMPLETING] = "CG",
    [JOB_STATE__COMPLETED] = "CD", [JOB_STATE__FAILED] = "F",          [JOB_STATE__CANCELLED] = "CA",
    [JOB_STATE__TIMEOUT] = "TO",   [JOB_STATE__NODE_FAIL] = "NF",      [JOB_STATE__SUSPENDED] = "S",
    [JOB_STATE__DEADLINE] = "DL",  [JOB_STATE__OUT_OF_MEMORY] = "OOM",
};

const char *job_state_code(JobState state)
{
    return (size_t)state < COUNT_OF(state_codes) ? state_codes[state] : NULL;
}

JobState job_state_find(const char *word)
{
    for (JobState state = JOB_STATE__PENDING; job_state_code(state); state++)
        if (strcasecmp(word, enum_name(&job_state__descriptor, (int)state)) == 0 ||
            strcasecmp(word, job_state_code(state)) == 0)
            return state;
    return 0;
}
