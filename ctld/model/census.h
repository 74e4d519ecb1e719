/* census.h - what is counted over jobs: licences in use, the members of arrays, and a user's jobs of one name. */
#pragma once

#include "ctld/model/job.h"

/* The jobs of one user and name that have not ended. */
struct namesakes {
    struct heap waiting; /* by seniority */
    uint32_t active_count;
    UT_hash_handle hh;
    char key[];
};

/* Moves the job from the counts of its phase to those of another. job_sync() calls it. */
void census_count(struct cluster *cluster, struct job *job, enum phase phase);
/* After the configuration has changed. */
void census_recount_licenses(struct cluster *cluster);

/* NULL if there are none. */
struct namesakes *census_namesakes(const struct cluster *cluster, uint32_t uid, const char *name);
/* Whether no namesake of a waiting job is active or has been waiting longer. Its own array does not count. */
bool census_is_next(const struct job *job);
/* Its place in the configuration's list of licences, or -1. */
ptrdiff_t census_license(const struct cluster *cluster, const char *name);
