/* together.h - the verdict on all components of a heterogeneous job, and the words for it. */
#pragma once

#include "ctld/model/het.h"
#include "ctld/model/shape.h"

/* For shapes that have each been judged. It changes nothing. */
enum verdict together_verdict(const struct cluster *cluster, const struct party *party);
/* Judges the shapes of a job that exists, and gives each the verdict on the whole. */
void together_judge(const struct cluster *cluster, const struct party *party);
/* Whether a partition of some component has AdmitInfeasible, and one of each that is `never` by itself. */
bool together_may_be_infeasible(const struct party *party);
/* For a job that fits: WAIT_BUSY if the nodes and partitions that are in service would hold it. */
struct standing together_standing(const struct cluster *cluster, const struct party *party);
/* Whether each component alone has a better verdict than that on the whole. */
bool together_is_at_fault(const struct party *party, enum verdict verdict);
/* Then, why they do not fit together. Returns the code of Slurm's phrase for that. */
enum error_code together_explain(const struct cluster *cluster, const struct party *party, enum verdict verdict,
                                 struct text *lines);
