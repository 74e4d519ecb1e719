/* pack.h - divides nodes among the components of a job, so that each has enough and no node goes to two. */
#pragma once

#include "ctld/sched/spread.h"

/* Nodes that are alike for each component. */
struct lot {
    uint32_t nodes;
    struct offer *offers; /* by component, with no tasks for one that cannot use them. `taken` gets the answer */
};

struct claimant {
    const struct demand *way;
    struct offer *named; /* the nodes that it has in any case, which are in no lot */
    size_t named_count;
};

struct pack {
    struct claimant *claimants;
    size_t count;
    struct lot *lots;
    size_t lot_count;
    int64_t budget; /* is used up, in looks at one lot */
};

/* Returns CLAUSE_NONE, CLAUSE_PACKING or CLAUSE_TOO_COMPLEX. */
enum clause pack_solve(struct pack *pack);
