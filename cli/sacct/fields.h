/* fields.h - what sacct can show of a job or a step. */
#pragma once

#include "cli/listing/format.h"
#include "common/wire/message.h"

/* What holds for all rows. */
struct outlook {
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

/* In alphabetical order, so that an abbreviation finds the shortest of those with one stem. */
extern const struct column sacct_columns[];

/* "JobID,JobName%30,State%-12" or "ALL". */
int fields_choose(struct format *format, const char *list, struct arena *arena, struct error *err);
/* For one of the job's steps, or for the job itself if `step` is NULL. */
struct row fields_row(const struct outlook *outlook, const JobEntry *job, const Stint *step);
