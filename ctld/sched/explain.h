/* explain.h - why a shape does not fit, in sentences, one on each line, with the numbers. */
#pragma once

#include "ctld/model/het.h"
#include "ctld/sched/conflict.h"

/*
 * `never`: what stops it. Returns the code of Slurm's phrase for that.
 * `undecided`: what is not known to be there, and which nodes are awaited.
 * `fits`: which nodes are out of service, and why; for a shape that needs them.
 */
enum error_code explain_shape(const struct cluster *cluster, struct shape *shape, struct text *lines);
/* The same for the components of a job that need not exist, given the verdict on them all. */
enum error_code explain_party(const struct cluster *cluster, const struct party *party, enum verdict verdict,
                              struct text *lines);
/* The cause that goes with those sentences. */
const char *explain_cause(const struct cluster *cluster, struct shape *shape);
/* For one way that is `never`. */
enum error_code explain_way(const struct cluster *cluster, const struct demand *way, struct text *lines);

/* What is behind the sentences, for a shape that does not fit. They live in `arena`. */
struct conflict *explain_conflicts(const struct cluster *cluster, const struct shape *shape, size_t *count,
                                   struct arena *arena);
