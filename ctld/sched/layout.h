/* layout.h - spreads the tasks of an srun over its job's allocation. It changes nothing. */
#pragma once

#include "ctld/model/job.h"

/* The steps whose CPUs, memory and GPUs a new one must keep off. */
enum rivals {
    RIVALS_NONE,
    RIVALS_STUCK, /* those that are marked so */
    RIVALS_ALL,
};

/* Starts as {0}. */
struct drawing {
    struct run *runs; /* beside the job's shares */
    size_t count;
    uint32_t *order;        /* as in struct step */
    uint32_t gpus_per_task; /* that each is to have to itself */
};

#define AUTO_DRAWING __attribute__((cleanup(drawing_clear)))
void drawing_clear(struct drawing *drawing);

/* For a running job and a checked request. The error is true only for RIVALS_NONE. */
int layout_draw(const struct cluster *cluster, const struct job *job, const CreateStep *request, enum rivals rivals,
                struct drawing *drawing, struct error *err);
bool layout_is_rival(const struct step *step, enum rivals rivals);
/* Whether the step takes all of the job's counted resources, as it names none itself. */
bool layout_inherits_gres(const struct job *job, const Resources *request);
/* Whether it takes only the CPUs that its tasks need. As in Slurm, -c and --exclusive imply --exact. */
bool layout_is_exact(const CreateStep *request);
