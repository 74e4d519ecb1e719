/* absence.h - the nodes that matter to a shape and are not there for it. */
#pragma once

#include "ctld/model/shape.h"

enum absent {
    ABSENT_AWAY,    /* it would do, and is out of service */
    ABSENT_AWAITED, /* it may yet report enough */
    ABSENT_OVERDUE, /* the same, but RegistrationTimeout has passed */
};

/* Adds a host list of bounded length, and returns the number of nodes. */
size_t absence_add_names(const struct cluster *cluster, const struct shape *shape, enum absent kind, struct text *out);
/* The same nodes by state and reason, in a bounded number of groups. They live in `arena`. */
Absence **absence_list(const struct cluster *cluster, const struct shape *shape, enum absent kind, size_t *count,
                       struct arena *arena);
/* Whether the nodes that are away would be in service, if only their agents had ever been started. */
bool absence_is_first_start(const struct cluster *cluster, const struct shape *shape);
