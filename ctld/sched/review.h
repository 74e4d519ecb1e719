/* review.h - the life of a verdict: judged again whenever the cluster changes, and acted on. */
#pragma once

#include "ctld/model/job.h"

/* Judges every shape again. Jobs that now fit enter the queue, and jobs that no longer do leave it, or end. */
void review_run(struct cluster *cluster);
/* Ends a job that has used up InfeasibleTimeout. */
void review_give_up(struct cluster *cluster, struct job *job);
