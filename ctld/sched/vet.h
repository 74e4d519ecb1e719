/* vet.h - the checks that a submission and an update both must pass. The cluster is settled, and they change nothing.
 */
#pragma once

#include "ctld/model/het.h"
#include "ctld/model/past.h"
#include "ctld/model/shape.h"
#include "ctld/sched/suggest.h"

struct advice {
    struct arena *memory;
    struct suggestions list;
    bool is_given; /* the request itself was at fault, though there may be nothing to suggest */
};

/* Who asks, and what goes with the asking. */
struct petition {
    uint32_t uid, gid;
    bool is_admin;
    const struct past *past;  /* the jobs that its dependency names and that have left memory, or NULL */
    struct strings *warnings; /* gets what the user should know */
    struct advice *advice;    /* unless NULL, gets what would be accepted if a request is not */
};

/* Each returns a reference to the shape, which has been judged. The first takes any verdict. */
struct shape *vet_shape(struct cluster *cluster, const Resources *request, struct owner owner, struct error *err);
struct shape *vet_request(struct cluster *cluster, const Resources *request, const Wishes *wishes, struct owner owner,
                          bool is_batch, const struct petition *petition, struct error *err);
/* For shapes that have each passed. Returns the verdict on them together, or -1. */
int vet_party(const struct cluster *cluster, const struct party *party, struct strings *warnings, struct error *err);
/* `before` is what the job had so far, for an update, and otherwise NULL. */
int vet_wishes(const Wishes *wishes, const Wishes *before, bool is_admin, struct error *err);
int vet_deadline(const struct cluster *cluster, const Resources *request, const Wishes *wishes, struct error *err);
/* Its name and its surroundings. */
int vet_setup(const char *name, const Setup *setup, struct strings *warnings, struct error *err);
