/*
 * line.h - what it means to wait in line.
 *
 * A job that waits for busy nodes claims those that it could use, so that smaller jobs behind it cannot starve it,
 * while jobs that go elsewhere pass. It claims its licences too. A job that waits for licences claims only those, and
 * one that waits for nodes that are out of service claims nothing.
 */
#pragma once

#include "ctld/model/job.h"
#include "ctld/model/shape.h"
#include "ctld/sched/place.h"

struct placement {
    const struct demand *way;
    struct share *shares; /* NULL if the job cannot start; or else the caller's */
    size_t count;
};

/* With nothing claimed. They live in `arena`. */
struct claims line_claims(const struct cluster *cluster, struct arena *arena);
/* The first way in which a job of that shape can start. It changes nothing. */
struct placement line_try(const struct cluster *cluster, const struct shape *shape, const struct claims *claims);
/* For a placement that no job takes. */
void line_forget(struct placement *placement);
/* For a job that cannot start: makes its claims, and says what it waits for. */
struct standing line_wait(const struct cluster *cluster, const struct job *job, struct claims *claims);
/* Claims all that the job could use, whether or not it waits for that. */
void line_claim_all(const struct cluster *cluster, const struct job *job, struct claims *claims);
/* Whether the first job of a queued shape wants any of the same, and is held up by nothing but other jobs. */
bool line_competes(const struct cluster *cluster, const struct shape *shape, const struct claims *claims);
