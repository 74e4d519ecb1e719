/* filter.h - picks the jobs that a listing or a scancel is about. */
#pragma once

#include "ctld/model/array.h"

/* An id that the filter names. */
struct target {
    uint32_t id;
    struct indexes only; /* which of that array's elements; empty for all */
    uint32_t het_id;     /* if it is named as a component of that job; `id` is then its own */
    bool is_found, is_whole_het;
};

struct pick {
    uint32_t job;          /* first, for compare_u32() */
    struct target *target; /* NULL if the filter names no ids */
};

/* It lives in an arena. */
struct selection {
    struct target *targets;
    size_t target_count;
    struct pick *picks; /* in order of id, without repeats */
    size_t count;
};

int filter_select(const struct cluster *cluster, const JobFilter *filter, struct selection *selection,
                  struct arena *arena, struct error *err);
/* Whether a job that was picked earlier is still in one of the states asked for. */
bool filter_wants_state(const JobFilter *filter, const struct job *job);
/* The elements of a picked member that are meant. */
struct indexes filter_elements(struct pick pick, const struct job *job);
/* As it was named. */
struct brief filter_label(const struct target *target);

/* What is left of a walk over the jobs by id. `from` starts as 0, and is `end` when it is over. */
struct stretch {
    uint32_t from, end;
    size_t most; /* jobs to look at in one call */
};

/* As filter_select(), for the next jobs of the stretch. Those that the filter names by id come all at once. */
int filter_select_stretch(const struct cluster *cluster, const JobFilter *filter, struct stretch *stretch,
                          struct selection *selection, struct arena *arena, struct error *err);
