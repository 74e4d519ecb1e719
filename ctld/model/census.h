/* census.h - what is counted over jobs: licences in use, the members of arrays, and a user's jobs of one name. */
#pragma once

#include "ctld/model/job.h"

/* The jobs of one user and name that have not ended. Until there are two, the one is only listed as a loner. */
struct namesakes {
    struct heap waiting; /* by seniority */
    uint32_t active_count, uid;
    char name[];
};

/* Moves the job from the counts of its phase to those of another. job_sync() calls it. */
void census_count(struct cluster *cluster, struct job *job, enum phase phase);
/* After the configuration has changed. */
void census_recount_licenses(struct cluster *cluster);

/* Whether the user has a job of that name that has not ended. */
bool census_knows_name(const struct cluster *cluster, uint32_t uid, const char *name);
/* Of those there is either one job, or else namesakes. Each is NULL otherwise. */
struct job *census_loner(const struct cluster *cluster, uint32_t uid, const char *name);
struct namesakes *census_namesakes(const struct cluster *cluster, uint32_t uid, const char *name);
/* Whether no namesake of a waiting job is active or has been waiting longer. Its own array does not count. */
bool census_is_next(const struct job *job);
/* Its place in the configuration's list of licences, or -1. */
ptrdiff_t census_license(const struct cluster *cluster, const char *name);
