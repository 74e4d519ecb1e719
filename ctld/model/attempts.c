/* attempts.c - a job keeps them packed, as few jobs have any and only `muster why` reads them. */
#include "ctld/model/attempts.h"

#include "ctld/model/record.h"

enum { MAX_WHY_BYTES = 400 };

const char *attempts_state(const JobRecord *job)
{
    if (job->state != JOB_STATE__COMPLETING || job->outcome != JOB_STATE__PENDING)
        return job_state_name(job->state);
    return job->end_reason == END_REASON__NODE_DOWN ? job_state_name(JOB_STATE__NODE_FAIL) : "REQUEUED";
}

static Attempt *present_attempt(const JobRecord *job, struct arena *arena)
{
    Attempt *attempt = message_new(&attempt__descriptor, arena);
    attempt->number = job->attempt + 1;
    attempt->state = (char *)attempts_state(job);
    attempt->nodes = job->allocation ? job->allocation->node_list : NULL;
    SET_UNLESS_0(attempt, start_ms, job->start_ms);
    SET_UNLESS_0(attempt, end_ms, job->end_ms);
    attempt->exit = job->start_ms && job->end_ms ? job->exit : NULL;
    attempt->why = job->why ? arena_take(arena, xstrndup(job->why, MAX_WHY_BYTES)) : NULL;
    return attempt;
}

Attempts *attempts_list(const JobRecord *job, struct arena *arena)
{
    const Attempts *earlier = message_unpack(&attempts__descriptor, job->attempts, arena);
    Attempts *list = message_new(&attempts__descriptor, arena);
    list->items = arena_alloc(arena, (earlier ? earlier->n_items : 0) + 1, sizeof(Attempt *));
    for (size_t i = 0; earlier && i < earlier->n_items; i++)
        list->items[list->n_items++] = earlier->items[i];
    if (job->state != JOB_STATE__PENDING)
        list->items[list->n_items++] = present_attempt(job, arena);
    return list;
}

void attempts_close(struct job *job)
{
    AUTO_ARENA struct arena arena = { 0 };
    Attempts *list = attempts_list(record_of_job(job, &arena), &arena);
    for (; list->n_items > ATTEMPTS_KEPT; list->n_items--)
        list->items++;
    bytes_clear(&job->attempts);
    job->attempts = message_pack(list);
}
