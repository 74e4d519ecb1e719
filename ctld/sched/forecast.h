/* forecast.h - when jobs would start, if every job ran to its time limit and no other came. The cluster is settled. */
#pragma once

#include "ctld/sched/reason.h"

struct forecast {
    uint32_t job;     /* first, for bsearch() */
    int64_t start_ms; /* NEVER_MS if it cannot be told */
    char *nodes, *partition;
    uint64_t cpus;
    bool is_too_far; /* the effort has run out, and not the ends of jobs */
};

/* What a pass would find for an imagined job that is in line. `forecast` is filled in if it would start. */
struct waiter forecast_imagine(struct cluster *cluster, const struct job *job, struct forecast *forecast,
                               struct arena *arena);
/* For a job that is in line, or waits only for its --begin. `elements` of its own go first. */
struct forecast forecast_start(struct cluster *cluster, const struct job *job, uint32_t elements, struct arena *arena);
/* Those that can be told, in order of job. */
struct forecast *forecast_all(struct cluster *cluster, size_t *count, struct arena *arena);
/* The longest time limit with which the job would start now, or 0. */
uint32_t forecast_shorter_limit(struct cluster *cluster, const struct job *job);
/* The whole minutes in that time, less what it takes to type a command. */
uint32_t forecast_minutes_in(int64_t ms);
