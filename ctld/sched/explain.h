/* explain.h - a verdict in sentences, one on each line, with the numbers. */
#pragma once

#include "ctld/sched/verdict.h"

/*
 * For a shape whose verdict is `never`: what stops it, and a smaller request that would fit if there is one. Returns
 * the code of Slurm's phrase for that.
 */
enum error_code explain_never(const struct cluster *cluster, const struct shape *shape, struct text *lines);
/* For one that is `undecided`: what is not known to be there, and which nodes are awaited. */
void explain_undecided(const struct cluster *cluster, const struct shape *shape, struct text *lines);
/* For one that fits, but not on the nodes in service: which nodes are away. */
void explain_unavailable(const struct cluster *cluster, const struct shape *shape, struct text *lines);
