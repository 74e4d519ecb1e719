/*
 * het.h - a heterogeneous job: jobs with consecutive ids that are judged, started and ended together.
 *
 * The first leads: it has the script, and it alone stands in line, once all are ready. Each has a shape to itself, with
 * the verdict on the whole. None leaves memory before all have ended. Any other job counts as its own only component.
 */
#pragma once

#include "ctld/model/job.h"

/* The shapes of all components, in order. */
struct party {
    struct shape *shapes[WIRE_MAX_COMPONENTS];
    size_t count;
};

/* Those of the job that has this shape to itself; or else only this one. */
void het_party(const struct cluster *cluster, const struct shape *shape, struct party *party);

uint32_t het_size(const struct job *job);
/* `offset` is below the size. NULL only while the components are being made, restored or retired. */
struct job *het_component(const struct cluster *cluster, const struct job *job, uint32_t offset);
struct job *het_leader(const struct cluster *cluster, const struct job *job);
/* Whether it is a component other than the first. */
bool het_follows(const struct job *job);
/* Makes a job that has just been created or restored a component. */
void het_join(struct cluster *cluster, struct job *job, uint32_t id, uint32_t size);
/* "7+1"; or the job's own id, also in an array. */
struct brief het_label(const struct job *job);
/* NULL for any other job. */
HetPart *het_describe(const struct job *job, struct arena *arena);
