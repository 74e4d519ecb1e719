/* layout.h - spreads the tasks of an srun over its job's allocation. */
#pragma once

#include "ctld/model/job.h"

/* Creates the step and orders its launch. Steps overlap: each may use all that the job has. */
struct step *layout_step(struct cluster *cluster, struct job *job, const CreateStep *request,
                         const uint8_t key[WIRE_KEY_BYTES], struct error *err);
