/* sessions.c - allocations that last as long as their srun or salloc. */
#include "ctld/server/sessions.h"

#include "ctld/model/attempts.h"
#include "ctld/model/het.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/record.h"
#include "ctld/model/shape.h"
#include "ctld/server/rows.h"
#include "ctld/server/variables.h"
#include "ctld/server/watch.h"

static struct link *session_of(const struct server *server, uint32_t job)
{
    struct link *link;
    HASH_FIND(by_job, server->sessions, &job, sizeof job, link);
    return link;
}

static void detach(struct link *link)
{
    HASH_DELETE(by_job, link->server->sessions, link);
    link->job = 0;
}

void sessions_lost(struct link *link)
{
    struct cluster *cluster = link->server->cluster;
    struct job *job = job_find(cluster, link->job);
    detach(link);
    for (uint32_t i = 0; job && i < het_size(job); i++)
        job_lose_keeper(cluster, het_component(cluster, job, i));
}

void sessions_attach(struct link *link, struct job *job)
{
    if (link->job == job->id)
        return;
    struct link *earlier = session_of(link->server, job->id);
    if (earlier) {
        detach(earlier);
        link_close(earlier, "its srun has connected again");
    }
    if (link->job)
        sessions_lost(link);
    link->job = job->id;
    HASH_ADD(by_job, link->server->sessions, job, sizeof link->job, link);
    link_set_timeouts(link);
    for (uint32_t i = 0; i < het_size(job); i++)
        job_set_attended(link->server->cluster, het_component(link->server->cluster, job, i), true);
}

static char *with_suggestions(struct call *call, const struct job *job)
{
    struct suggestions list =
        suggest(call->server->cluster, job->shape->request, job->wishes, job_owner(job), &call->memory);
    struct error err;
    error_set(&err, ERR_HARDWARE, "%s", job->why ? job->why : "");
    suggestions_add_to_error(&list, false, &err);
    return arena_strdup(&call->memory, err.text);
}

void sessions_answer(struct call *call, const struct job *job)
{
    JobRow **rows = arena_alloc(&call->memory, 1, sizeof(JobRow *));
    rows[0] = rows_job(call->server->cluster, job, ROW_WITH_WHY, &call->memory);
    if (job->end_reason == END_REASON__BAD_CONSTRAINTS && !job->het_id)
        rows[0]->why = with_suggestions(call, job);
    call->reply.jobs = rows;
    call->reply.n_jobs = 1;
    call_succeed(call);
}

static void add_variables(struct call *call, const struct job *job)
{
    AUTO_STRINGS struct strings list = { 0 };
    variables_of_salloc(&list, call->server->cluster, job);
    call->reply.variables = arena_alloc(&call->memory, call->reply.n_variables = list.count, sizeof(char *));
    for (size_t i = 0; i < list.count; i++)
        call->reply.variables[i] = arena_strdup(&call->memory, list.items[i]);
}

/* To its keeper, a job waits until its prologs have succeeded. */
static JobState state_for_keeper(const struct job *job)
{
    bool is_returning = job->state == JOB_STATE__COMPLETING && job->outcome == JOB_STATE__PENDING;
    return job_is_preparing(job) || is_returning ? JOB_STATE__PENDING : job->state;
}

static void tell_of_setback(struct call *call, const struct job *job)
{
    const Attempts *list = attempts_list(record_of_job(job, &call->memory), &call->memory);
    for (size_t i = 0; i < list->n_items; i++)
        if (list->items[i]->number == job->attempt && list->items[i]->why)
            strings_add_take(&call->warnings, xasprintf("job %u is placed again: %s", job->id, list->items[i]->why));
}

/* The components of an srun end one by one, and it must go on keeping the rest. */
static bool answer_if_changed(struct call *call)
{
    const Await *request = call->request->await;
    const struct cluster *cluster = call->server->cluster;
    const struct job *job = job_find(cluster, request->job);
    const struct job *telling = job;
    if (request->has_attempt && request->attempt != job->attempt) {
        tell_of_setback(call, job);
        sessions_answer(call, job);
        return true;
    }
    for (uint32_t i = 0; i < het_size(job); i++) {
        const struct job *each = het_component(cluster, job, i);
        if (state_for_keeper(each) == request->leaving)
            return false;
        telling = each->end_reason == END_REASON__NODE_DOWN ? each : telling;
    }
    if (request->with_variables && job->state == JOB_STATE__RUNNING)
        add_variables(call, job);
    sessions_answer(call, telling);
    return true;
}

/* Tasks run as the job's user, so not even an administrator may start them in another's job. */
struct job *sessions_find_own_job(struct call *call, uint32_t id, struct error *err)
{
    struct job *job = job_find(call->server->cluster, id);
    if (!job)
        error_set(err, ERR_NO_JOB, "there is no job %u", id);
    else if (job->uid != call->uid)
        job_refuse_stranger(call->server->cluster, job, err);
    else
        return job;
    return NULL;
}

void sessions_await(struct call *call)
{
    struct error err;
    struct job *job = sessions_find_own_job(call, call->request->await->job, &err);
    if (!job) {
        call_fail(call, &err);
    } else if (job->is_batch) {
        call_refuse(call, ERR_INVALID, "job %u is a batch job", job->id);
    } else {
        sessions_attach(call->link, job);
        if (!answer_if_changed(call))
            watch_keep(call, het_leader(call->server->cluster, job)->id, NO_STEP, answer_if_changed);
    }
}

void sessions_relinquish(struct call *call)
{
    const Relinquish *request = call->request->relinquish;
    struct cluster *cluster = call->server->cluster;
    struct error err;
    struct job *job = sessions_find_own_job(call, request->job, &err);
    if (!job) {
        call_fail(call, &err);
    } else if (job->is_batch || job->keeper == KEEPER__SRUN) {
        call_refuse(call, ERR_INVALID, "job %u was not made by salloc", job->id);
    } else {
        for (uint32_t i = 0; i < het_size(job); i++)
            job_relinquish(cluster, het_component(cluster, job, i), request->exit);
        sessions_answer(call, job);
    }
}
