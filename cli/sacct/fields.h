/* fields.h - what sacct can show of a job or a step. */
#pragma once

#include "cli/listing/columns.h"
#include "common/wire/message.h"

/* What holds for all rows. */
struct outlook {
    const char *cluster;
    char unit; /* of memory: one of KMGTP, or 0 */
    bool keeps_units;
    int64_t now_ms;
    int64_t since_ms, until_ms; /* times are cut to these */
};

struct row {
    const struct outlook *outlook;
    const JobEntry *job;
    const Stint *stint;  /* the step's, or the job's */
    const JobEntry *own; /* these two are NULL in a step's row */
    const Allotment *asked;
    const Stint *step; /* these two are NULL in a job's row, and the second until the step has been measured */
    const Usage *measured;
};

enum { IS_FREE_TEXT = 1 }; /* a trait: the job's owner has chosen it */

struct sacct_field {
    struct column column; /* its name is also its heading */
    int width;            /* negative for one that stands to the left */
};

/* In alphabetical order. It ends with a NULL name. */
extern const struct sacct_field sacct_fields[];

/* For one of the job's steps, or for the job itself if `step` is NULL. */
struct row fields_row(const struct outlook *outlook, const JobEntry *job, const Stint *step);
