/*
 * het.h - a heterogeneous job: jobs with consecutive ids that are judged, started and ended together.
 *
 * The first leads: it has the script, and it alone stands in line, once all are ready. Each has a shape to itself, with
 * the verdict on the whole. None leaves memory before all have ended. Any other job counts as its own only component.
 */
#pragma once

#include "ctld/model/job.h"

uint32_t het_size(const struct job *job);
/* `offset` is below the size. NULL only while the components are being made, restored or retired. */
struct job *het_component(const struct cluster *cluster, const struct job *job, uint32_t offset);
/* "7+1"; or the job's own id, also in an array. */
struct brief het_label(const struct job *job);
/* NULL for any other job. */
HetPart *het_describe(const struct job *job, struct arena *arena);
