/* sentence.h - one finding in words, with the option, the amount asked and the most there is. */
#pragma once

#include "common/base/units.h"
#include "ctld/sched/verdict.h"

/* For a finding that has a clause. Returns the code of Slurm's phrase for it. */
enum error_code sentence_tell(const struct cluster *cluster, const struct demand *demand, const struct finding *finding,
                              struct text *lines);
/* A feature that the expression names and no node of the cluster has, or NULL. */
char *sentence_unknown_feature(const struct cluster *cluster, const char *constraint);
