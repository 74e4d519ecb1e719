/* backlog.c - one walk over the waiting jobs. Words are found once for each group, and sentences only for the first. */
#include "ctld/sched/backlog.h"

#include "ctld/model/array.h"
#include "ctld/sched/footprint.h"
#include "ctld/sched/knob.h"
#include "ctld/sched/reason.h"
#include "ctld/sched/suggest.h"
#include "ctld/sched/verdict.h"

#include <sys/param.h>

enum { MAX_JOBS_NAMED = 8, MAX_ROWS_TOLD = 100, MAX_ROWS_ADVISED = 10 };

struct group {
    WaitingRow row;
    const struct job *first[MAX_JOBS_NAMED]; /* in order of submission */
    size_t member_count;
    UT_hash_handle hh;
};

struct backlog {
    const struct cluster *cluster;
    const uint32_t *uid;
    struct group *groups;
    struct arena *arena;
};

static struct waiter waiter_of(const struct backlog *backlog, const struct job *job)
{
    return backlog->uid || job->het_id ? reason_waiter(backlog->cluster, job)
                                       : (struct waiter){ job, job->shape->standing };
}

/* As sbatch takes it, less the partition. */
static char *words_for(const struct shape *shape)
{
    struct text words = { 0 };
    for (enum knob knob = KNOB_PARTITION + 1; knob < KNOB_COUNT; knob++) {
        AUTO_FREE char *option = knob_is_given(shape->request, knob) ? knob_describe(shape->ways, knob) : NULL;
        if (option)
            text_add_option(&words, option);
    }
    if (shape->request->exclusive)
        text_add_option(&words, "--exclusive");
    return text_take(&words);
}

/* Shapes may differ only in how their memory was typed, or in a bar that makes no difference. */
static struct group *group_for(struct backlog *backlog, const struct shape *shape, const struct waiter *waiter)
{
    const char *cause = reason_cause(backlog->cluster, waiter);
    Resources plain = *shape->request;
    plain.memory_as_typed = NULL;
    AUTO_BYTES ProtobufCBinaryData packed = message_pack(&plain);
    AUTO_TEXT struct text key = { 0 };
    text_printf(&key, "%s %u ", cause, shape->verdict);
    text_add_bytes(&key, packed.data, packed.len);

    struct group *group;
    HASH_FIND(hh, backlog->groups, key.data, key.length, group);
    if (group)
        return group;
    group = arena_alloc(backlog->arena, 1, sizeof *group);
    group->row = (WaitingRow)WAITING_ROW__INIT;
    group->row.cause = (char *)cause;
    const char *kept = arena_memdup(backlog->arena, key.data, key.length);
    HASH_ADD_KEYPTR(hh, backlog->groups, kept, key.length, group);
    return group;
}

static bool is_older(const struct job *a, const struct job *b)
{
    return job_seniority(a) != job_seniority(b) ? job_seniority(a) < job_seniority(b) : a->id < b->id;
}

static void join(struct group *group, const struct job *job)
{
    size_t place = MIN(group->member_count, MAX_JOBS_NAMED);
    for (; place && is_older(job, group->first[place - 1]); place--)
        if (place < MAX_JOBS_NAMED)
            group->first[place] = group->first[place - 1];
    if (place < MAX_JOBS_NAMED)
        group->first[place] = job;
    group->member_count++;
    group->row.count += array_element_count(job);
}

static void sort_shape(struct backlog *backlog, const struct shape *shape)
{
    struct group *by_kind[REASON_KINDS] = { 0 };
    for (const struct job *job = shape->pending; job; job = job->next) {
        if (backlog->uid && job->uid != *backlog->uid)
            continue;
        struct waiter waiter = waiter_of(backlog, job);
        struct group **group = &by_kind[reason_kind(backlog->cluster, &waiter)];
        join(*group = *group ? *group : group_for(backlog, shape, &waiter), job);
    }
}

static WaitingRow *describe(const struct backlog *backlog, struct group *group, size_t place)
{
    const struct cluster *cluster = backlog->cluster;
    const struct job *job = group->first[0];
    struct shape *shape = job->shape;
    struct waiter waiter = waiter_of(backlog, job);
    struct arena *arena = backlog->arena;
    WaitingRow *row = &group->row;
    row->request = arena_take(arena, words_for(shape));
    row->partition = shape->request->partition;
    row->verdict = (char *)verdict_word(shape->verdict);
    row->oldest_ms = job->submit_ms;
    row->oldest_wait_seconds = (uint64_t)MAX(cluster->now.wall_ms - job->submit_ms, 0) / 1000;
    row->jobs = arena_alloc(arena, row->n_jobs = MIN(group->member_count, MAX_JOBS_NAMED), sizeof *row->jobs);
    for (size_t i = 0; i < row->n_jobs; i++)
        row->jobs[i] = arena_strdup(arena, job_label(group->first[i]).text);
    SET(row, has_more_jobs, group->member_count > MAX_JOBS_NAMED);
    if (place < MAX_ROWS_TOLD)
        row->summary = arena_take(arena, reason_summary(cluster, &waiter));
    if (shape->verdict != VERDICT_FITS && shape_own_verdict(shape) != VERDICT_FITS)
        row->needs = footprint_of(cluster, shape, arena);
    if (shape->verdict != VERDICT_FITS && !job->het_id && backlog->uid && place < MAX_ROWS_ADVISED) {
        struct suggestions list = suggest(cluster, shape->request, job->wishes, job_owner(job), arena);
        row->suggestions = suggestions_describe(&list, &row->n_suggestions, arena);
    }
    return row;
}

static int compare_ages(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
    return is_older(a->first[0], b->first[0]) ? -1 : 1;
}

WaitingRow **backlog_list(const struct cluster *cluster, const uint32_t *uid, size_t *count, struct arena *arena)
{
    struct backlog backlog = { cluster, uid, .arena = arena };
    for (const struct shape *shape = cluster->shapes; shape; shape = shape->hh.next)
        sort_shape(&backlog, shape);
    struct group **groups = arena_alloc(arena, HASH_COUNT(backlog.groups), sizeof(struct group *));
    *count = 0;
    for (struct group *group = backlog.groups; group; group = group->hh.next)
        groups[(*count)++] = group;
    HASH_CLEAR(hh, backlog.groups);
    qsort(groups, *count, sizeof(struct group *), compare_ages);
    WaitingRow **rows = arena_alloc(arena, *count, sizeof(WaitingRow *));
    for (size_t i = 0; i < *count; i++)
        rows[i] = describe(&backlog, groups[i], i);
    return rows;
}
