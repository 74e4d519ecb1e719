/*
 * joint.h - finds nodes for all components of a job at once. The verdict and placement share this search.
 *
 * As in Slurm, each component has its nodes to itself. Only those that name the same node with --nodelist share it.
 */
#pragma once

#include "ctld/model/het.h"
#include "ctld/sched/place.h"
#include "ctld/sched/verdict.h"

struct joint {
    const struct cluster *cluster;
    const struct party *party;
    bool (*may_use)(const struct joint *joint, size_t component, size_t way);
    const void *context;

    enum outlook outlook;        /* for a verdict, which is on whole nodes */
    const struct window *window; /* for placement; or NULL. If it has `nodes`, all that are not claimed count */
    const struct claims *claims; /* or NULL */

    /* What it has found; after a failure, of the first ways that it has tried. */
    const struct demand *ways[WIRE_MAX_COMPONENTS];
    struct node *crowded;      /* one that several name, and that cannot hold them all */
    struct size crowd;         /* what they need of it */
    const struct quota *quota; /* these two for a verdict: of which all together ask `asked`, which is too much */
    const char *license;
    uint64_t asked;
    struct share *shares; /* for placement: component by component; the caller's */
    size_t count;
};

/* Returns CLAUSE_NONE, CLAUSE_PACKING, CLAUSE_TOO_COMPLEX, CLAUSE_QUOTA, CLAUSE_LICENSES or CLAUSE_UNRESERVED. */
enum clause joint_search(struct joint *joint);
/* Whether joint->ways, on the fewest nodes, are together within every limit. */
bool joint_is_within_quotas(struct joint *joint);
/* What the ways count for on the quota's meter, given what each of them asks. */
uint64_t joint_sum(const struct demand *const *ways, const struct measures *asked, size_t count,
                   const struct quota *quota);
/* Adds the licences of all. */
void joint_licenses(const struct party *party, struct stock *sum);
