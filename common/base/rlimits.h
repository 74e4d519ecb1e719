/* rlimits.h - the submitter's soft resource limits, which travel to a job as SLURM_RLIMIT_* in its environment. */
#pragma once

#include "common/base/error.h"
#include "common/base/text.h"

#define RLIMITS_PREFIX "SLURM_RLIMIT_"
#define RLIMITS_ALL (~0U)

/* "ALL", "NONE" or a list such as "CORE,NOFILE", as a set of bits. */
int rlimits_parse(const char *list, unsigned *chosen, struct error *err);
/* Adds a NAME=VALUE entry for each chosen limit of this process. */
void rlimits_describe(unsigned chosen, struct strings *entries);
/* Takes those entries out of the environment and applies them, as far as the hard limits allow. */
void rlimits_adopt(void);
