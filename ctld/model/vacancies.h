/*
 * vacancies.h - from when on each node has so many CPUs free, so that a search passes over the others at a glance.
 *
 * It goes by the time limits of running jobs alone. So a node that it names may still have no room, but one that it
 * passes over has none.
 */
#pragma once

#include "ctld/model/demand.h"

/* In place of a time: at once, so that a job counts until it is gone. */
#define VACANT_NOW INT64_MIN

NEVER_NULL struct vacancies *vacancies_create(void);
void vacancies_destroy(struct vacancies *vacancies);
/* The nodes, the partitions or their order are about to change, or just have. */
void vacancies_reset(struct cluster *cluster);
/* Its size or its service has changed, or what a job holds of it and for how long. */
void vacancies_note(struct cluster *cluster, const struct node *node);
/* The first place from `from` on, among the nodes of the way's partition, that may have room by then; or SIZE_MAX. */
size_t vacancies_next(const struct cluster *cluster, const struct demand *way, size_t from, int64_t by_ms);
