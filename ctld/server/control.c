/* control.c - applies one action to each chosen job, and lists those for which it failed. */
#include "ctld/server/control.h"

#include "ctld/model/lifecycle.h"
#include "ctld/server/filter.h"

#include <signal.h>

enum { MAX_FAILURES_LISTED = 1000 };

static int act(struct call *call, struct job *job, struct error *err)
{
    const ControlJobs *request = call->request->control_jobs;
    struct cluster *cluster = call->server->cluster;
    uint32_t uid = call->link->identity.uid;
    bool is_admin = link_is_admin(call->link);
    if (job->uid != uid && !is_admin)
        return error_set(err, ERR_NOT_OWNER, "job %u belongs to uid %u", job->id, job->uid);

    switch (request->action) {
    case JOB_ACTION__CANCEL: {
        AUTO_FREE char *why = xasprintf("it was cancelled by uid %u", uid);
        if (job_stop(cluster, job, JOB_CANCELLED, why))
            return 0;
        return error_set(err, ERR_JOB_ENDED, "job %u is %s", job->id, job_state_name(job->state));
    }
    case JOB_ACTION__SIGNAL:
        return job_signal(cluster, job, request->signal, request->reach, err);
    case JOB_ACTION__HOLD:
        return job_set_hold(cluster, job, is_admin ? HOLD__BY_ADMIN : HOLD__BY_USER, is_admin, err);
    case JOB_ACTION__USER_HOLD:
        return job_set_hold(cluster, job, HOLD__BY_USER, is_admin, err);
    default:
        return job_set_hold(cluster, job, HOLD__NOT_HELD, is_admin, err);
    }
}

static void note_failure(struct call *call, uint32_t job, const struct error *err)
{
    Reply *reply = &call->reply;
    if (!reply->job_failures)
        reply->job_failures = arena_alloc(&call->memory, MAX_FAILURES_LISTED, sizeof(JobFailure *));
    if (reply->n_job_failures == MAX_FAILURES_LISTED)
        return;
    JobFailure *entry = reply->job_failures[reply->n_job_failures++] =
        message_new(&job_failure__descriptor, &call->memory);
    entry->job = job;
    entry->failure = message_new(&failure__descriptor, &call->memory);
    entry->failure->code = err->code;
    entry->failure->text = arena_strdup(&call->memory, err->text);
}

static int check_request(const ControlJobs *request, struct error *err)
{
    if (!enum_name(&job_action__descriptor, request->action) || !enum_name(&signal_reach__descriptor, request->reach))
        return error_set(err, ERR_PROTOCOL, "this controller does not know that action");
    if (request->action == JOB_ACTION__SIGNAL && (!request->signal || request->signal >= NSIG))
        return error_set(err, ERR_INVALID, "there is no signal %u", request->signal);
    return 0;
}

void control_jobs(struct call *call)
{
    const JobFilter *filter = call->request->control_jobs->filter;
    struct cluster *cluster = call->server->cluster;
    struct error err;
    size_t count;
    const uint32_t *ids;
    if (check_request(call->request->control_jobs, &err) < 0 ||
        !(ids = filter_select(cluster, filter, &count, &call->memory, &err))) {
        call_fail(call, &err);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct job *job = job_find(cluster, ids[i]);
        /* `scancel -n NAME` means one's own jobs of that name. */
        bool is_bystander =
            !filter->n_ids && !filter->n_uids && job->uid != call->link->identity.uid && !link_is_admin(call->link);
        if (!is_bystander && act(call, job, &err) < 0)
            note_failure(call, job->id, &err);
    }
    for (size_t i = 0; i < filter->n_ids; i++) {
        if (!job_find(cluster, filter->ids[i])) {
            error_set(&err, ERR_NO_JOB, "there is no job %u", filter->ids[i]);
            note_failure(call, filter->ids[i], &err);
        }
    }
    call_succeed(call);
}
