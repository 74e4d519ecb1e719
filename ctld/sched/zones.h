/* zones.h - what there is to say of cloud nodes, by zone and size. */
#pragma once

#include "ctld/model/job.h"

/* For NULL, all. Otherwise those that a shape of the job could use. They live in `arena`. */
ZoneRow **zones_list(const struct cluster *cluster, const struct job *job, size_t *count, struct arena *arena);
/* Whether cloud nodes are on their way for a job that waits. */
bool zones_provide_for(const struct cluster *cluster, const struct job *job);
/* A job does not wait for nodes that are off if a limit or a licence keeps them from being started. */
struct standing zones_standing(const struct shape *shape, struct standing standing);
/* For a job that is provided for; and for one whose shape has a dearth. */
void zones_tell_coming(const struct cluster *cluster, const struct job *job, struct text *lines);
void zones_tell_refusals(const struct cluster *cluster, const struct job *job, struct text *lines);
