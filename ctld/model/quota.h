/* quota.h - what jobs count for under the limits of accounts and QOS. No count is stored, so none can drift. */
#pragma once

#include "ctld/model/job.h"
#include "ctld/model/rules.h"

/* The jobs that one limit is about, such as those of one user in one QOS. It lasts as long as the cluster. */
struct meter {
    struct measures used;
    struct measures promised; /* to jobs whose start is planned, in that round of the scheduler */
    uint64_t round;
    UT_hash_handle hh;
    char key[];
};

NEVER_NULL struct meter *quota_meter(const struct cluster *cluster, const struct rule *rule, const char *whose);

/* The least that a job of that way counts for on that many nodes. */
struct measures quota_least(const struct demand *way, uint64_t nodes);
struct measures quota_of_shares(const struct share *shares, size_t count);
/* The most nodes on which it is within every limit by itself. */
uint32_t quota_most_nodes(const struct demand *way);
/* A limit that it would break by itself, or NULL. */
const struct quota *quota_breach(const struct demand *way, struct measures asked);

/* Brings the meters and the fair share in line with the job's phase. job_sync() calls it. */
void quota_count(struct cluster *cluster, struct job *job);
/* Whether the job counts on that meter. */
bool quota_counts(const struct job *job, const struct meter *meter);
/* For cluster.c: no job counts until it is synced again. */
void quota_restart(struct cluster *cluster);
void quota_destroy_all(struct cluster *cluster);
