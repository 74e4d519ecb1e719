/* job.h - one job, and the queues and timers that follow from its state. lifecycle.h changes that state. */
#pragma once

#include "common/base/units.h"
#include "common/base/variant.h"
#include "ctld/model/step.h"

#include <uthash.h>

enum {
    JOB_ORPHAN_GRACE_S = 60, /* for an srun or salloc to find the controller again */
    JOB_MAX_NAME_BYTES = 1024,
};
/* Before the uid in a job's `why`. The history reads it back from stored records, so it must not change. */
#define JOB_CANCELLED_BY "it was cancelled by uid "
#define JOB_MAX_ID UINT32_C(0xfffffff0)

#define JOB_TOP_PRIORITY UINT32_C(0xffff0000) /* as in Slurm; it leaves room for a negative --nice */

/* The part of its life in which the counts of census.h have a job. */
enum phase { PHASE_UNCOUNTED, PHASE_WAITING, PHASE_ACTIVE, PHASE_OVER };

/* There may be millions, so it is kept small. */
struct job {
    uint32_t id, uid, gid;
    uint32_t het_id;       /* see het.h; 0 for most */
    uint32_t attempt;      /* from 0 */
    uint32_t priority;     /* if it is not held */
    uint32_t losses;       /* attempts whose prolog failed or whose supervisor vanished */
    uint32_t edit;         /* a new number with each update, by which the submit hook's ruling is known to be stale */
    uint32_t supply_round; /* the last in which cloud nodes were on their way for it */
    JobState state;
    JobState outcome; /* while COMPLETING, the next state: PENDING means a requeue */
    uint32_t exit_code, exit_signal;
    uint8_t end_reason, hold, keeper; /* an EndReason, a Hold and, unless it is a batch job, a Keeper */
    bool is_batch, may_requeue;
    bool has_fitted;           /* its verdict has been `fits` at some time */
    bool needs_one_dependency; /* and not all of them */
    bool is_changed, is_visited;
    uint8_t phase, het_size;
    uint8_t slot; /* see headcount.c; 0 while it is not counted */

    char *name;
    char *why;                   /* how it ended or why it never can start, where its state does not say enough */
    const Wishes *wishes;        /* never NULL */
    struct member *member;       /* NULL unless it is part of an array */
    struct namesakes *namesakes; /* NULL once it has ended, and as long as it has had none */
    struct shape *shape;
    struct charge *charge;         /* see quota.h; NULL for most */
    struct variant *setup;         /* see job_setup() */
    ProtobufCBinaryData attempts;  /* see attempts.h */
    struct allocation *allocation; /* of the current or the last attempt; NULL while pending */

    int64_t submit_ms, eligible_ms, start_ms, end_ms; /* wall time, or 0 */
    int64_t infeasible_ms;                            /* spent as `never` in stretches that are over */
    /* In service time, and NEVER_MS when they do not apply. */
    int64_t infeasible_since_ms, orphan_since_ms, ended_since_ms;

    struct dependency *dependencies; /* those not yet met */
    uint32_t *dependents;
    uint32_t dependency_count, dependent_count;

    struct job *prev, *next; /* among its shape's pending jobs; prev is NULL otherwise */
    struct heap_item place_in_queue, place_among_namesakes, timer, alarm;
    UT_hash_handle hh;
};

/* A pending job with nothing filled in. It takes the reference to `shape`. Fill it in, then call job_changed(). */
struct job *job_create(struct cluster *cluster, uint32_t id, struct shape *shape);
void job_destroy(struct cluster *cluster, struct job *job);
struct job *job_find(const struct cluster *cluster, uint32_t id);
/* A copy under the next id, of a job that has never started. It is in no array yet, and no job knows it as a dependent.
 */
struct job *job_copy(struct cluster *cluster, const struct job *job);

/* Call job_changed() after these. The first takes the reference to `shape`, and `wishes` may be NULL. */
void job_set_shape(struct cluster *cluster, struct job *job, struct shape *shape);
void job_set_name(struct cluster *cluster, struct job *job, const char *name);
void job_set_wishes(struct job *job, const Wishes *wishes);
/* A packed Setup. The first copies it, and what the second returns lasts as long as both the job and the arena. */
void job_set_setup(struct job *job, ProtobufCBinaryData setup);
ProtobufCBinaryData job_setup(const struct job *job, struct arena *arena);

/* Brings its queue, timers and clocks in line with its state and its shape's verdict. */
void job_sync(struct cluster *cluster, struct job *job);
/* Only its priority and its place in its queue. */
void job_reweigh(struct cluster *cluster, struct job *job);
/* As job_sync(), after a change that must be stored. */
void job_changed(struct cluster *cluster, struct job *job);

/* An administrator's hold is the administrator's to release. */
int job_set_hold(struct cluster *cluster, struct job *job, Hold hold, bool by_admin, struct error *err);
/* Whether its keeper is connected. */
void job_set_attended(struct cluster *cluster, struct job *job, bool is_attended);

/* Whether it lasts only as long as an srun or an salloc. */
bool job_has_keeper(const struct job *job);
/* "srun" or "salloc". */
const char *job_keeper_name(const struct job *job);
bool job_has_ended(const struct job *job);
/* Whether it has nodes, and its prologs keep it from using them. */
bool job_is_preparing(const struct job *job);
bool job_is_suspended(const struct job *job);
/* Its state, or SUSPENDED. */
JobState job_shown_state(const struct job *job);
/* The one that it runs in, or all that it asks for. */
const char *job_partition(const struct job *job);
struct owner job_owner(const struct job *job);
/* The id of its array or its first component, or its own: what counts as the order of submission. */
uint32_t job_seniority(const struct job *job);
/* Larger goes first; 0 while held. */
uint32_t job_priority(const struct job *job);
/* Its key and rank in a heap, for that order. Ties go by submission, and an array's elements by index. */
struct heap_item job_place_in_line(const struct job *job);
bool job_precedes(const struct job *a, const struct job *b);
/* "7", "7+1", or as array_label() has it. */
struct brief job_label(const struct job *job);
/* In service time, or NEVER_MS. */
int64_t job_infeasible_deadline(const struct cluster *cluster, const struct job *job);
int64_t job_orphan_deadline(const struct job *job);
int64_t job_stall_deadline(const struct cluster *cluster, const struct job *job);
const char *job_state_name(JobState state);
/* Fails with ERR_NOT_OWNER, and says whose it is unless PrivateData hides that. */
int job_refuse_stranger(const struct cluster *cluster, const struct job *job, struct error *err);
