/* resolve.h - what a request must pass before its verdict is asked for. */
#pragma once

#include "ctld/model/shape.h"
#include "ctld/sched/verdict.h"

/*
 * Whether it is well formed, and its names exist. The result lists just those of its partitions that take new jobs. It
 * has the default account and QOS. It borrows from the request and the cluster, and lives in `arena`.
 */
Resources *resolve_request(const struct cluster *cluster, const Resources *request, struct owner owner,
                           struct arena *arena, struct error *err);
/* For a judged shape: the first way, not merely preferred, that would fit but for its partition's limits or rules. */
const struct demand *resolve_breach(const struct cluster *cluster, const struct shape *shape);
/* The same, if that is enough to refuse a job that another partition would take. */
const struct demand *resolve_veto(const struct cluster *cluster, const struct shape *shape);
