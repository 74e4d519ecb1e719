/*
 * array.h - job arrays.
 *
 * An array's members are jobs, each of which stands for a set of its elements. At first there is one, with the array's
 * id. A part is split off under a new id when it is to differ from the rest: to start, or to be held or cancelled. So
 * only a member that has never started has more than one element, and as in Slurm the last to start has the array's id.
 */
#pragma once

#include "common/base/indexes.h"
#include "ctld/model/job.h"

struct member {
    struct array *array;
    struct job *job;
    struct indexes indexes;
    uint32_t counted; /* how many of those the headcount has */
    struct member **list, *prev, *next;
};

/* It stays in memory as long as a member does. */
struct array {
    uint32_t id;
    uint32_t throttle; /* the most that may be active, or 0 */
    struct indexes all, failed;
    char *first_failure; /* as fate_cause() gives it */
    uint32_t lowest_code, highest_code;
    bool has_begun;
    int64_t started_ms; /* when the last of its elements left off waiting; it means nothing while any waits */

    struct member *waiting, *active, *over;
    uint32_t active_count;
    bool is_full; /* as its waiting members last heard */
    bool is_changed;

    uint32_t *dependents, *followers; /* the second are paired with it by aftercorr */
    size_t dependent_count, follower_count;
    unsigned told; /* what the dependents know */
    UT_hash_handle hh;
};

/* Reads --array: indexes, and perhaps %THROTTLE. */
int array_parse(const struct config *config, const char *text, struct indexes *indexes, uint32_t *throttle,
                struct error *err);
/* Takes the indexes. `cluster` is NULL for an array from the history, which is only to be looked at. */
struct array *array_create(struct cluster *cluster, uint32_t id, struct indexes *all);
void array_destroy(struct cluster *cluster, struct array *array);
struct array *array_find(const struct cluster *cluster, uint32_t id);
void array_changed(struct cluster *cluster, struct array *array);

/* Takes the indexes. Call job_sync() afterwards. */
void array_join(struct array *array, struct job *job, struct indexes *indexes);
/* These do nothing to a job that is in no array. */
void array_leave(struct cluster *cluster, struct job *job);
void array_count(struct job *job, enum phase phase);
void array_note_start(struct cluster *cluster, const struct job *job);
void array_note_end(struct cluster *cluster, const struct job *job);
void array_note_revival(struct cluster *cluster, const struct job *job);
/* Takes the waiting members out of their queues when the throttle is reached, and puts them back. */
void array_sync(struct cluster *cluster, struct array *array);

/* The member that has just `part`, which is some of this one's elements: the job itself, or a new one. */
struct job *array_split(struct cluster *cluster, struct job *job, const struct indexes *part);
/* The same for the element that is to start next. A job that is in no array is returned as it is. */
struct job *array_split_first(struct cluster *cluster, struct job *job);
/* These take a part that has not been stored yet. The second needs a waiting member just like it, and says if any is.
 */
void array_rejoin(struct cluster *cluster, struct job *part, struct job *whole);
bool array_rejoin_twin(struct cluster *cluster, struct job *part);

/* NULL if that element has left memory. */
struct job *array_find_element(const struct array *array, uint32_t index);
/* "7_3" or "7_[1-3]", cut short if need be. */
struct brief array_label(uint32_t id, const struct indexes *indexes);
/* For a job that has started. NULL if it is in no array. */
Element *array_describe_element(const struct job *job, struct arena *arena);
uint32_t array_first_index(const struct job *job);
/* 1 for a job that is in no array. */
uint32_t array_element_count(const struct job *job);
bool array_holds_back(const struct job *job);
bool array_has_ended(const struct array *array);
/* How many of a queued job's elements its throttle lets start now; 1 for any other job. */
uint32_t array_startable_count(const struct job *job);
/* The job of that id or, if there is none, any member of the array of that id; or NULL. */
const struct job *array_find_job(const struct cluster *cluster, uint32_t id);
