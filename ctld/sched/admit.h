/* admit.h - a submission becomes a job, or is refused with the reason. */
#pragma once

#include "ctld/sched/vet.h"

/* The cluster is settled. A refusal changes nothing. */
struct job *admit(struct cluster *cluster, const Submit *submit, const struct petition *petition, struct error *err);
/* The same, but the job is in no table, and lives in `arena`. It borrows from the request. Release its shape. */
struct job *admit_imagine(struct cluster *cluster, const Submit *submit, const struct petition *petition,
                          struct arena *arena, struct error *err);
/* The first of those checks, which the request must pass as the user has sent it. */
int admit_check_request(const Submit *submit, bool is_admin, struct error *err);
/* One component of a heterogeneous job, as a request of its own. It borrows from the whole. */
Submit admit_component(const Submit *whole, size_t offset);
/* The verdict on such a job if it would be accepted, or else -1. No job is made. */
int admit_judge(struct cluster *cluster, const Submit *submit, const struct petition *petition, struct error *err);
