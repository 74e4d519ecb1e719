/* names.h - what a name that the cluster does not know was most likely meant to be. Each borrows the word. */
#pragma once

#include "common/base/nearest.h"
#include "ctld/model/cluster.h"

/* A feature that the expression names and no node of the cluster has, or NULL. */
char *names_unknown_feature(const struct cluster *cluster, const char *expression);
/* Adds "; the nearest name is amd", unless no node has any feature. */
void names_add_feature_hint(const struct cluster *cluster, const char *word, struct text *out);

/* The name that these find lives in `arena`, or in the cluster. */
struct nearest names_nearest_feature(const struct cluster *cluster, const char *word, struct arena *arena);
struct nearest names_nearest_gres(const struct cluster *cluster, const char *word);
struct nearest names_nearest_type(const struct cluster *cluster, const struct gres *asked);
struct nearest names_nearest_license(const struct cluster *cluster, const char *word);
struct nearest names_nearest_node(const struct cluster *cluster, const char *word);
struct nearest names_nearest_partition(const struct cluster *cluster, const char *word);
