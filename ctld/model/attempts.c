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
    list->provisions = earlier ? earlier->provisions : NULL;
    list->n_provisions = earlier ? earlier->n_provisions : 0;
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

bool attempts_note_provision(struct job *job, const Provision *news)
{
    AUTO_ARENA struct arena arena = { 0 };
    Attempts *list = message_unpack(&attempts__descriptor, job->attempts, &arena);
    list = list ? list : message_new(&attempts__descriptor, &arena);
    Provision **all = arena_alloc(&arena, list->n_provisions + 1, sizeof(Provision *)), entry = *news;
    size_t place = list->n_provisions;
    for (size_t i = 0; i < list->n_provisions; i++) {
        all[i] = list->provisions[i];
        if (!news->is_sequel && !all[i]->is_sequel && same_string(all[i]->nodes, news->nodes))
            place = same_string(all[i]->result, ATTEMPTS_ASKED) && !same_string(news->result, ATTEMPTS_ASKED)
                        ? i
                        : list->n_provisions;
    }
    if (place < list->n_provisions)
        entry.at_ms = all[place]->at_ms;
    else if (job->state == JOB_STATE__PENDING)
        list->n_provisions++;
    else
        return false;
    all[place] = &entry;
    for (list->provisions = all; list->n_provisions > ATTEMPTS_KEPT; list->n_provisions--)
        list->provisions++;
    bytes_clear(&job->attempts);
    job->attempts = message_pack(list);
    return true;
}
