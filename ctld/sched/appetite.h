/*
 * appetite.h - which cloud nodes the waiting jobs want.
 *
 * The queue is placed once more, on paper, over the nodes that are up, those on their way and those that could be
 * started, in that order. Each node's `supply` then says whether it is wanted, and each shape's `dearth` what it lacks.
 */
#pragma once

#include "ctld/model/job.h"

/* A job, and a node that is not up yet on which it has been placed. */
struct wish {
    uint32_t job;
    const struct node *node;
};

struct appetite {
    struct wish *wishes; /* the caller's to free */
    size_t count;
    uint64_t effort; /* in nodes looked at */
};

/* `imagined` is NULL, or a job that is not in the queue and is placed after all that are. */
struct appetite appetite_measure(struct cluster *cluster, struct job *imagined);
