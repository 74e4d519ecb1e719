/* reason.h - why a job is where it is. Worked out when asked, so that it is true from the first instant. */
#pragma once

#include "ctld/model/job.h"

/* The cluster is settled. This is Slurm's word, as squeue prints it. */
const char *reason_word(const struct cluster *cluster, const struct job *job);
/* The same in sentences, one on each line. NULL for a job that runs, or that simply ended. */
char *reason_sentences(const struct cluster *cluster, const struct job *job);
