/* choice.h - the options by which the commands choose jobs. */
#pragma once

#include "common/wire/message.h"

#define CHOICE_UNFINISHED "PD,R,S,CG"

/* Comma-separated lists, as typed. */
struct job_choice {
    const char *ids, *users, *states, *names, *partitions, *nodes, *accounts, *qos, *reservations, *wckeys;
    bool mine;
};

/* With no states given, it takes the jobs that have not ended, or those in any state if `any_state` is set. */
JobFilter *choice_filter(const struct job_choice *choice, bool any_state, struct arena *arena, struct error *err);

/* The items of such a list, which may be NULL. */
NEVER_NULL char **choice_split(const char *list, size_t *count, struct arena *arena);
typedef int choice_parse_fn(const char *word, uint32_t *number, struct error *err);
/* A number for each item, with room for one more. */
uint32_t *choice_parse_list(const char *list, choice_parse_fn *parse, size_t *count, struct arena *arena,
                            struct error *err);

struct named_steps {
    struct named_step {
        const char *job, *name; /* before and after the dot */
        uint32_t step;
    } * items;
    size_t count;
};

/* What follows the dot: a number, or "batch". */
int choice_parse_step(const char *word, uint32_t *step, struct error *err);
/* Moves ids such as "7.0" out of the choice. If it had no others, its ids are then NULL. */
int choice_take_steps(struct job_choice *choice, struct named_steps *steps, struct arena *arena, struct error *err);

/* For -M: there is one cluster, so `names` must be NULL or empty, or name it or "all". */
int choice_check_clusters(const char *names, const char *cluster, struct error *err);
/* Adds the states of a job as the set "state", for the manual. */
void choice_tabulate_states(struct text *page);
