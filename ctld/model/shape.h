/* shape.h - one resource request, shared by every job that makes it. Verdicts and waits belong to the shape. */
#pragma once

#include "ctld/model/demand.h"

#include <uthash.h>

enum verdict { VERDICT_UNJUDGED, VERDICT_FITS, VERDICT_UNDECIDED, VERDICT_NEVER };

/* Why the first job of the shape's queue did not start in the latest pass. */
enum wait { WAIT_BUSY, WAIT_PRIORITY, WAIT_UNAVAILABLE, WAIT_PARTITION_DOWN, WAIT_PARTITION_INACTIVE };

struct shape {
    ProtobufCBinaryData key; /* the packed request */
    struct arena memory;
    struct demand demand;
    size_t references;

    struct job *pending;       /* all of its pending jobs */
    struct heap queue;         /* those that could start now, by priority */
    struct shape *prev, *next; /* among the cluster's queued shapes */

    /* sched/ writes these. */
    enum verdict verdict;
    enum wait wait;
    struct heap_item turn;
    UT_hash_handle hh;
};

/* Finds or makes the shape of a checked request. Each acquire needs a release. */
struct shape *shape_acquire(struct cluster *cluster, const Resources *request);
void shape_release(struct cluster *cluster, struct shape *shape);
/* After the configuration has changed. */
void shape_compile(struct cluster *cluster, struct shape *shape);
/* Puts a job into the queue of its shape, or takes it out. */
void shape_set_queued(struct cluster *cluster, struct job *job, bool is_queued);
/* The job that is next in line, or NULL. */
struct job *shape_first(const struct shape *shape);
