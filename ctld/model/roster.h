/*
 * roster.h - the dynamic nodes: those that an agent or `scontrol create` has added to the file's.
 *
 * The cluster's configuration is the file's with their lines added, so all else treats them like any other. A change
 * here takes effect when the cluster is next refreshed, which sched_settle() sees to.
 */
#pragma once

#include "ctld/model/cluster.h"

/* Whether an agent that offers this line needs roster_put() first. "" offers whatever line the node has. */
bool roster_lacks(const struct cluster *cluster, const char *name, const char *line);
/* Whether that many more nodes with this line would be taken. */
int roster_check(const struct cluster *cluster, const char *name, const char *line, size_t more, struct error *err);
/* Adds a node or changes its line, as checked before or as stored. */
void roster_put(struct cluster *cluster, const char *name, const char *line);
void roster_drop(struct cluster *cluster, const char *name);

/* For cluster.c. The result is `file` if there are no dynamic nodes. A line of the file replaces a dynamic one. */
const struct config *roster_extend(struct cluster *cluster, const struct config *file, struct arena *arena);
void roster_destroy(struct cluster *cluster);
