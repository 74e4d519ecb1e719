/* why.h - all that `muster why` tells of one job or request. The cluster is settled. The answers live in `arena`. */
#pragma once

#include "ctld/sched/vet.h"

/* The element that stands for a whole array: the next to start, or one that runs, or the first that failed. */
uint32_t why_telling_element(const struct array *array);
/* `past` has the job or its array if that has left memory, and likewise the element. */
Explanation *why_job(struct cluster *cluster, const ExplainJob *asked, const struct past *past, struct arena *arena,
                     struct error *err);
/* What would become of a submission. The suggestions are left in the petition's advice, for the caller to add. */
NEVER_NULL Explanation *why_request(struct cluster *cluster, const Submit *submit, const struct petition *petition,
                                    struct arena *arena);
/* For a submission that the site's hook has refused. */
NEVER_NULL Explanation *why_forbidden(const char *summary, enum error_code code, struct arena *arena);
