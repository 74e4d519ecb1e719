/* admit.h - a submission becomes a job, or is refused with the reason. */
#pragma once

#include "ctld/model/depend.h"

struct submission {
    const Submit *submit;
    uint32_t uid, gid;
    const struct fate *fates; /* from the history, of the jobs that admit_needs_history() named */
    size_t fate_count;
};

/* The jobs that the submission depends on and that have left memory. */
uint32_t *admit_needs_history(const struct cluster *cluster, const Submit *submit, size_t *count);
/* The cluster is settled. What the submitter should know is added to `warnings`. A refusal changes nothing. */
struct job *admit(struct cluster *cluster, const struct submission *submission, struct strings *warnings,
                  struct error *err);
