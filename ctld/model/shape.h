/* shape.h - one resource request, shared by every job that makes it. Verdicts and waits belong to the shape. */
#pragma once

#include "ctld/model/demand.h"

#include <uthash.h>

enum verdict { VERDICT_UNJUDGED, VERDICT_FITS, VERDICT_UNDECIDED, VERDICT_NEVER };

/* Why a job did not start; the most hopeful first. */
enum wait {
    WAIT_BUSY,
    WAIT_PRIORITY,
    WAIT_LICENSES,
    WAIT_QUOTA,
    WAIT_RESERVATION,
    WAIT_UNAVAILABLE,
    WAIT_PARTITION_DOWN,
    WAIT_PARTITION_INACTIVE,
};

struct standing {
    enum wait wait;
    uint32_t behind;           /* a job ahead that has claimed what this one needs, or 0 */
    const struct quota *quota; /* these three for WAIT_QUOTA */
    uint64_t asked, promised;
    const ReservationRecord *reservation; /* these two as in struct prospect */
    bool fits_before;
    uint8_t component; /* of a heterogeneous job: the one that this is about */
};

/* See sched/prospect.h. */
struct prospect {
    enum wait wait;   /* WAIT_BUSY if it could start */
    bool *class_fits; /* whether a node of each class is in service and would do. NULL until it is worked out */
    uint32_t least_nodes;
    const ReservationRecord *reservation; /* its own that has not begun, or another that is in its way */
    bool fits_before;                     /* it could start, if it were over when that begins */
    uint64_t node_changes;                /* these two say for how long it holds */
    size_t overlaps;
};

/* Why no cloud nodes are started for a shape that could use some. See sched/supply.h. */
struct dearth {
    bool exists;
    Rebuff rebuff;    /* the most hopeful among its pools; none if its nodes are only being stopped */
    int64_t retry_ms; /* wall time */
    bool is_total;    /* nothing but a higher quota would let it run */
    bool is_early;    /* the provider is not in its way, but what `standing` says: other jobs, licences or a limit */
    struct standing standing;
};

/* The sentences that were last found for a shape, as any number of its jobs may ask. */
struct memo {
    char *lines; /* or NULL */
    enum error_code code;
    const char *cause;    /* or NULL */
    enum verdict verdict; /* these three say for how long it holds */
    uint64_t changes;
    int64_t period;
};

struct shape {
    ProtobufCBinaryData packed; /* the request. With the next three, which follow it in memory, it is the key */
    const char *bars;           /* a digit for the bar of each way, or nothing if none has one; see access.h */
    uint32_t uid;               /* NO_USER unless the site has accounts */
    uint32_t component;         /* the one job that has this shape, if that is part of a heterogeneous one; or 0 */
    const Resources *request;
    struct demand *ways;
    size_t way_count;
    struct arena memory, way_memory;
    size_t references;
    struct variant *usual_setup; /* the model for those of its jobs, or NULL */

    struct job *pending;       /* all of its pending jobs */
    struct heap queue;         /* those that could start now, by priority */
    struct shape *prev, *next; /* among the cluster's queued shapes */

    uint64_t headcount[HITCH_COUNT]; /* of its pending jobs */

    /* sched/ writes these. */
    enum verdict verdict, *way_verdicts; /* the first is the best of the others, or that on all components together */
    uint32_t top_tier, bottom_tier;      /* of the ways that fit */
    struct standing standing;            /* of the first job of its queue, in the latest pass */
    struct dearth dearth;
    bool holds_nodes; /* see struct supply */
    struct memo memo;
    struct prospect *prospects; /* beside the ways */
    struct plan **plans;        /* in order of start */
    size_t plan_count;
    size_t failed_place; /* one more than that for which no plan was found, or 0 */
    uint64_t failed_openings;
    uint64_t checked_node_changes;  /* of a leading component: one more than when `joint_standing` was found */
    struct standing joint_standing; /* see together_standing() */
    UT_hash_handle hh;
};

/* Finds or makes the shape of a checked request. Each of these four needs a release. */
struct shape *shape_acquire(struct cluster *cluster, const Resources *request, const char *bars, uint32_t uid);
/* The same for a stored one, with no bars and no user. NULL if it is damaged. */
struct shape *shape_acquire_packed(struct cluster *cluster, ProtobufCBinaryData packed);
/* One like it for that component alone. */
struct shape *shape_acquire_own(struct cluster *cluster, const struct shape *like, uint32_t component);
struct shape *shape_retain(const struct shape *shape);
void shape_release(struct cluster *cluster, struct shape *shape);
/* After the configuration has changed. */
void shape_compile(struct cluster *cluster, struct shape *shape);
/* The way that stands for all in a listing: the best that is not merely preferred. */
const struct demand *shape_usual_way(const struct shape *shape);
/* The best of its ways, whatever other components there are. */
enum verdict shape_own_verdict(const struct shape *shape);
/* Whether one of its partitions has AdmitInfeasible. */
bool shape_may_be_infeasible(const struct shape *shape);
/* Puts a job into the queue of its shape, or takes it out. */
void shape_set_queued(struct cluster *cluster, struct job *job, bool is_queued);
/* The job that is next in line, or NULL. */
struct job *shape_first(const struct shape *shape);
