/* allowance.h - the limits of accounts and QOS in words: whose, how much is allowed, how much is used, and how much
 * asked. */
#pragma once

#include "ctld/model/job.h"
#include "ctld/model/shape.h"

/* "it needs 8 CPUs, which is over the limit of QOS short, MaxTRESPerJob=cpu=4" */
void allowance_tell_breach(const struct quota *quota, uint64_t asked, struct text *out);
/* For a standing of WAIT_QUOTA. The second gives Slurm's word. */
void allowance_tell_wait(const struct standing *standing, struct text *out);
const char *allowance_word(const struct quota *quota);
/* Whether that many more jobs of the shape may wait. `job` is one that is being changed to it, or NULL. */
int allowance_check_count(const struct shape *shape, uint32_t count, const struct job *job, struct error *err);
