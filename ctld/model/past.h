/* past.h - jobs and arrays that have left memory, as the edge has fetched them for one request. */
#pragma once

#include "ctld/model/array.h"

/* An array, if there was one of that id; or else a job; or neither. */
struct memory_of {
    uint32_t id; /* first, for bsearch() */
    struct array *array;
    const JobRecord *job;
    bool is_purged; /* it is neither, and may once have been */
};

/* Starts as {0}. */
struct past {
    struct memory_of *items; /* in order of id */
    size_t count;
    struct past_element {
        uint32_t array, index; /* the first is 0 unless one is wanted */
        const JobRecord *job;
    } element;
    struct arena memory;
};

#define AUTO_PAST __attribute__((cleanup(past_clear)))
void past_clear(struct past *past);
/* Starts afresh, with an empty item for each of the ids that only the history can know. */
void past_prepare(struct past *past, const struct cluster *cluster, const uint32_t *ids, size_t count);

/* `past` may be NULL. The first looks in memory too. */
struct array *past_find_array(const struct cluster *cluster, const struct past *past, uint32_t id);
const struct memory_of *past_find(const struct past *past, uint32_t id);
/* Fails with `code` if that job has been purged. */
int past_check_kept(const struct past *past, uint32_t id, enum error_code code, struct error *err);
