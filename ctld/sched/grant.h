/* grant.h - makes the step that an srun asks for, or says whether it has to wait or can never be. */
#pragma once

#include "ctld/model/job.h"

/* The requests that are waiting for room in a job. They matter only to one whose srun runs within a step. */
struct waiting_steps {
    const CreateStep **items;
    size_t count;
};

/* The request for the first component, or for one of the others. */
const CreateStep *grant_part(const CreateStep *request, size_t part);
/* The job that that part is for: `job`, or one of its fellow components. */
struct job *grant_find_job(const struct cluster *cluster, struct job *job, const CreateStep *part, struct error *err);

/*
 * Creates the step in each component that it is for, under one id, and orders its launch. Returns the first. The error
 * is ERR_NODES_BUSY if only other steps are in the way, and names them.
 */
struct step *grant_step(struct cluster *cluster, struct job *job, const CreateStep *request,
                        struct waiting_steps others, const uint8_t key[WIRE_KEY_BYTES], struct error *err);
