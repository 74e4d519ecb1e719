/* control.h - cancel, signal, hold, release, update, requeue, suspend and resume. */
#pragma once

#include "ctld/sched/vet.h"

/* What the submit hook has made of a request, for each job. */
struct rulings {
    struct ruling {
        uint32_t job, seniority, edit;
        const JobUpdate *update;
        enum error_code refusal;
    } * items; /* in order of job */
    size_t count;
};

/* `rulings` is NULL without a hook.
 * Fails only if the request makes no sense. The jobs that it did not work for go into `reply`, and live in `arena`. */
int control_jobs(struct cluster *cluster, const ControlJobs *request, const struct rulings *rulings,
                 const struct petition *petition, Reply *reply, struct arena *arena, struct error *err);
