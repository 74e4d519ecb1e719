/*
 * access.h - who may use which partition.
 *
 * What bars a job from each of its ways is part of its shape. So a rule that is tightened gives the waiting jobs a new
 * verdict, as any other change does, while the jobs of all users whom nothing bars still share one shape. Only
 * accounts, with their limits and shares, give each user shapes of their own.
 */
#pragma once

#include "ctld/model/shape.h"

/* What the edge has looked up. Whoever has no entry is in no group. */
struct membership {
    struct owner owner;
    char *groups;       /* those that AllowGroups names and the owner is in, with commas */
    int64_t learned_ms; /* service time */
    UT_hash_handle hh;
};

const struct membership *access_find(const struct cluster *cluster, struct owner owner);
/* Returns whether that is news, in which case access_review() is due. */
bool access_learn(struct cluster *cluster, struct owner owner, const char *groups);
void access_forget_all(struct cluster *cluster);

/* What keeps the owner out of a partition, whatever the job. */
enum bar access_bar(const struct cluster *cluster, const struct partition_config *partition, struct owner owner);
/* The same for one way, whose partition exists. */
enum bar access_bar_to_way(const struct cluster *cluster, const struct demand *way, struct owner owner);
/* The uid that the shapes of that owner have. */
uint32_t access_user(const struct cluster *cluster, struct owner owner);
/* A new reference to the shape of the same request, as it is for that owner. */
struct shape *access_shape(struct cluster *cluster, const struct shape *shape, struct owner owner);
/* Whether it is certain, without a look at any job, that every owner would have this very shape. */
bool access_is_open_to_all(const struct cluster *cluster, const struct shape *shape);
/* Gives each job the shape that suits its owner now. */
void access_review(struct cluster *cluster);
/* Why a way is barred. */
enum error_code access_explain(const struct demand *way, struct text *out);
