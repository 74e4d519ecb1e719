/* array.c - splits and joins the members of arrays, and keeps what must be known of those that have left memory. */
#include "ctld/model/array.h"

#include "ctld/model/depend.h"
#include "ctld/model/fate.h"

#include <sys/param.h>
#include <utlist.h>

int array_parse(const struct config *config, const char *text, struct indexes *indexes, uint32_t *throttle,
                struct error *err)
{
    if (strlen(text) > INDEXES_MAX_BYTES)
        return error_set(err, ERR_ARRAY, "--array is longer than %d bytes", INDEXES_MAX_BYTES);
    AUTO_FREE char *copy = xstrdup(text);
    char *list = copy + (*copy == '['), *bracket = list > copy ? strchr(list, ']') : NULL;
    if (bracket) /* as squeue prints it */
        memmove(bracket, bracket + 1, strlen(bracket));
    char *most = list;
    strsep(&most, "%");
    *throttle = 0;
    if (indexes_parse(list, config->max_array_size, indexes, err) < 0 ||
        (most && *most && parse_u32(most, 0, UINT32_MAX, throttle, err) < 0))
        return error_set(err, ERR_ARRAY, "--array=%.80s: %s", text, err->text);
    return 0;
}

struct array *array_create(struct cluster *cluster, uint32_t id, struct indexes *all)
{
    struct array *array = xcalloc(1, sizeof *array);
    *array = (struct array){ .id = id, .all = *all, .lowest_code = UINT32_MAX };
    *all = (struct indexes){ 0 };
    if (cluster) {
        HASH_ADD(hh, cluster->arrays, id, sizeof array->id, array);
        cluster->promised_ids += array->all.count;
    }
    return array;
}

void array_destroy(struct cluster *cluster, struct array *array)
{
    if (cluster) {
        HASH_DEL(cluster->arrays, array);
        cluster->promised_ids -= array->all.count;
    }
    indexes_clear(&array->all);
    indexes_clear(&array->failed);
    free(array->first_failure);
    free(array->dependents);
    free(array->followers);
    free(array);
}

struct array *array_find(const struct cluster *cluster, uint32_t id)
{
    struct array *array;
    HASH_FIND(hh, cluster->arrays, &id, sizeof id, array);
    return array;
}

void array_changed(struct cluster *cluster, struct array *array)
{
    if (!array->is_changed)
        ARRAY_PUSH(cluster->changes.arrays, cluster->changes.array_count, array->id);
    array->is_changed = true;
}

void array_join(struct array *array, struct job *job, struct indexes *indexes)
{
    job->member = xcalloc(1, sizeof *job->member);
    *job->member = (struct member){ array, job, *indexes, .counted = 1 }; /* as the job may be already */
    *indexes = (struct indexes){ 0 };
}

void array_leave(struct cluster *cluster, struct job *job)
{
    AUTO_FREE struct member *member = TAKE(job->member);
    if (!member)
        return;
    indexes_clear(&member->indexes);
    if (array_has_ended(member->array) && !member->array->over) {
        array_changed(cluster, member->array);
        array_destroy(cluster, member->array);
    }
}

void array_count(struct job *job, enum phase phase)
{
    struct member *member = job->member;
    if (!member)
        return;
    struct array *array = member->array;
    struct member **const lists[] = {
        [PHASE_WAITING] = &array->waiting,
        [PHASE_ACTIVE] = &array->active,
        [PHASE_OVER] = &array->over,
    };
    if (member->list)
        DL_DELETE(*member->list, member);
    array->active_count -= member->list == &array->active;
    array->active_count += phase == PHASE_ACTIVE;
    if ((member->list = lists[phase]))
        DL_APPEND(*member->list, member);
}

void array_note_start(struct cluster *cluster, const struct job *job)
{
    struct array *array = job->member ? job->member->array : NULL;
    if (!array || (array->has_begun && array->waiting))
        return;
    array->has_begun = true;
    array->started_ms = cluster->now.wall_ms;
    array_changed(cluster, array);
}

void array_note_end(struct cluster *cluster, const struct job *job)
{
    struct array *array = job->member ? job->member->array : NULL;
    bool has_failed = job->state != JOB_STATE__COMPLETED;
    if (!array || (!has_failed && !array->lowest_code))
        return;
    if (job->phase == PHASE_WAITING)
        array->started_ms = cluster->now.wall_ms;
    array->lowest_code = MIN(array->lowest_code, job->exit_code);
    array->highest_code = MAX(array->highest_code, job->exit_code);
    if (has_failed && !array->first_failure)
        array->first_failure = fate_cause(job_label(job).text, job->state, job->end_reason, job->why);
    if (has_failed)
        indexes_add(&array->failed, &job->member->indexes);
    array_changed(cluster, array);
}

/* Of elements that have left memory it is known only that they failed, so their codes go on counting. */
static void sum_up_failures(struct array *array, const struct job *revived)
{
    uint32_t seen = 0, highest = 0;
    xstrset(&array->first_failure, NULL);
    for (const struct member *member = array->over; member && (!seen || highest < array->highest_code);
         member = member->next) {
        const struct job *job = member->job;
        if (job == revived || job->state == JOB_STATE__COMPLETED)
            continue;
        if (!seen)
            array->first_failure = fate_cause(job_label(job).text, job->state, job->end_reason, job->why);
        seen += member->indexes.count;
        highest = MAX(highest, job->exit_code);
    }
    if (seen == array->failed.count)
        array->highest_code = highest;
    else if (!seen)
        array->first_failure = fate_cause_of_element(array, array->failed.ranges->first);
}

void array_note_revival(struct cluster *cluster, const struct job *job)
{
    struct array *array = job->member ? job->member->array : NULL;
    if (!array || job->state == JOB_STATE__COMPLETED)
        return;
    indexes_remove(&array->failed, &job->member->indexes);
    sum_up_failures(array, job);
    array_changed(cluster, array);
}

static bool is_full(const struct array *array)
{
    return array->throttle && array->active_count >= array->throttle;
}

void array_sync(struct cluster *cluster, struct array *array)
{
    if (array->is_full == is_full(array))
        return;
    array->is_full = !array->is_full;
    for (const struct member *member = array->waiting; member; member = member->next)
        job_sync(cluster, member->job);
}

struct job *array_split(struct cluster *cluster, struct job *job, const struct indexes *part)
{
    if (part->count == job->member->indexes.count)
        return job;
    struct job *split = job_copy(cluster, job);
    struct indexes indexes = indexes_copy(part);
    array_join(job->member->array, split, &indexes);
    indexes_remove(&job->member->indexes, part);
    job_changed(cluster, split);
    job_changed(cluster, job);
    return split;
}

struct job *array_split_first(struct cluster *cluster, struct job *job)
{
    if (!job->member)
        return job;
    AUTO_INDEXES struct indexes first = indexes_of_one(array_first_index(job));
    return array_split(cluster, job, &first);
}

void array_rejoin(struct cluster *cluster, struct job *part, struct job *whole)
{
    indexes_add(&whole->member->indexes, &part->member->indexes);
    cluster->next_job_id -= part->id + 1 == cluster->next_job_id; /* nobody has heard of it */
    job_destroy(cluster, part);
    job_changed(cluster, whole);
}

static bool same_bytes(ProtobufCBinaryData a, ProtobufCBinaryData b)
{
    return a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
}

static bool same_wishes(const Wishes *a, const Wishes *b)
{
    AUTO_BYTES ProtobufCBinaryData one = message_pack(a), other = message_pack(b);
    return same_bytes(one, other);
}

/* A member that others depend on must go on standing for just its element. */
static bool are_twins(const struct job *a, const struct job *b)
{
    AUTO_ARENA struct arena arena = { 0 };
    return a != b && a->shape == b->shape && a->hold == b->hold && a->attempt == b->attempt &&
           a->may_requeue == b->may_requeue && !a->dependent_count && !b->dependent_count && depend_are_alike(a, b) &&
           strcmp(a->name, b->name) == 0 && same_string(a->why, b->why) &&
           same_bytes(job_setup(a, &arena), job_setup(b, &arena)) && same_wishes(a->wishes, b->wishes);
}

bool array_rejoin_twin(struct cluster *cluster, struct job *part)
{
    if (part->state != JOB_STATE__PENDING || part->attempt)
        return false;
    for (const struct member *member = part->member->array->waiting; member; member = member->next) {
        if (are_twins(part, member->job)) {
            array_rejoin(cluster, part, member->job);
            return true;
        }
    }
    return false;
}

struct job *array_find_element(const struct array *array, uint32_t index)
{
    const struct member *const lists[] = { array->waiting, array->active, array->over };
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct member *member = lists[i]; member; member = member->next)
            if (indexes_contain(&member->indexes, index))
                return member->job;
    return NULL;
}

struct brief array_label(uint32_t id, const struct indexes *indexes)
{
    const int most = 30;
    AUTO_FREE char *list = indexes_format(indexes);
    if (indexes->count == 1)
        return briefly("%u_%s", id, list);
    return briefly("%u_[%.*s%s]", id, most, list, strlen(list) > (size_t)most ? "..." : "");
}

uint32_t array_first_index(const struct job *job)
{
    return job->member->indexes.ranges->first;
}

Element *array_describe_element(const struct job *job, struct arena *arena)
{
    if (!job->member)
        return NULL;
    Element *element = message_new(&element__descriptor, arena);
    element->array = job->member->array->id;
    element->index = array_first_index(job);
    return element;
}

uint32_t array_element_count(const struct job *job)
{
    return job->member ? job->member->indexes.count : 1;
}

bool array_holds_back(const struct job *job)
{
    return job->member && is_full(job->member->array);
}

bool array_has_ended(const struct array *array)
{
    return !array->waiting && !array->active;
}

uint32_t array_startable_count(const struct job *job)
{
    const struct array *array = job->member ? job->member->array : NULL;
    uint32_t count = array_element_count(job);
    return array && array->throttle ? MIN(count, array->throttle - array->active_count) : count;
}

const struct job *array_find_job(const struct cluster *cluster, uint32_t id)
{
    const struct job *job = job_find(cluster, id);
    const struct array *array = job ? NULL : array_find(cluster, id);
    const struct member *member = !array           ? NULL
                                  : array->waiting ? array->waiting
                                  : array->active  ? array->active
                                                   : array->over;
    return member ? member->job : job;
}
