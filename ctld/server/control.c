/* control.c - applies one action to each chosen job, and lists those for which it failed. */
#include "ctld/server/control.h"

#include "ctld/model/depend.h"
#include "ctld/model/lifecycle.h"
#include "ctld/sched/amend.h"
#include "ctld/server/filter.h"
#include "ctld/server/history.h"

#include <signal.h>

enum { MAX_FAILURES_LISTED = 1000, MAX_WARNINGS = 20 };

struct control {
    struct call *call;
    struct cluster *cluster;
    const ControlJobs *request;
    struct petition petition;
    struct selection selection;
    struct outcome {
        bool has_worked;
        JobFailure *excuse; /* a member was in no state for it, which matters only if that holds for all */
    } * outcomes;           /* beside the targets */
    uint32_t *parts;        /* that were split off for it */
    size_t part_count;
};

static int cancel(struct control *control, struct job *job, struct error *err)
{
    AUTO_FREE char *why = xasprintf("it was cancelled by uid %u", control->petition.uid);
    if (job_stop(control->cluster, job, JOB_CANCELLED, why))
        return 0;
    return error_set(err, ERR_JOB_ENDED, "job %s is %s", job_label(job).text, job_state_name(job->state));
}

static int send_signal(struct control *control, struct job *job, struct error *err)
{
    return job_signal(control->cluster, job, control->request->signal, control->request->reach, err);
}

static int set_hold(struct control *control, struct job *job, struct error *err)
{
    bool is_admin = control->petition.is_admin;
    Hold hold = control->request->action == JOB_ACTION__HOLD && is_admin ? HOLD__BY_ADMIN : HOLD__BY_USER;
    return job_set_hold(control->cluster, job, control->request->action == JOB_ACTION__RELEASE ? HOLD__NOT_HELD : hold,
                        is_admin, err);
}

static int update(struct control *control, struct job *job, struct error *err)
{
    struct strings *told = &control->call->warnings;
    AUTO_STRINGS struct strings warnings = { 0 };
    struct petition petition = control->petition;
    petition.warnings = &warnings;
    int rc = amend_job(control->cluster, job, control->request->update, &petition, err);
    for (size_t i = 0; i < warnings.count && told->count < MAX_WARNINGS; i++)
        if (!strings_contain(told->items, told->count, warnings.items[i]))
            strings_add(told, warnings.items[i]);
    return rc;
}

static int requeue(struct control *control, struct job *job, struct error *err)
{
    return amend_requeue(control->cluster, job, control->request->action == JOB_ACTION__REQUEUE_HOLD,
                         &control->petition, err);
}

static int suspend(struct control *control, struct job *job, struct error *err)
{
    bool suspends = control->request->action == JOB_ACTION__SUSPEND;
    if (!control->petition.is_admin)
        return error_set(err, ERR_NOT_OWNER, "only root and SlurmUser may suspend and resume jobs");
    if (job->state != JOB_STATE__RUNNING)
        return error_set(err, job->state == JOB_STATE__PENDING ? ERR_JOB_PENDING : ERR_JOB_ENDED, "job %s is %s",
                         job_label(job).text, job_state_name(job->state));
    if (!suspends && !job_is_suspended(job))
        return error_set(err, ERR_NOT_SUSPENDED, "job %s is RUNNING", job_label(job).text);
    job_suspend(control->cluster, job, suspends);
    return 0;
}

static int (*const actions[])(struct control *control, struct job *job, struct error *err) = {
    [JOB_ACTION__CANCEL] = cancel,      [JOB_ACTION__SIGNAL] = send_signal,   [JOB_ACTION__HOLD] = set_hold,
    [JOB_ACTION__USER_HOLD] = set_hold, [JOB_ACTION__RELEASE] = set_hold,     [JOB_ACTION__UPDATE] = update,
    [JOB_ACTION__REQUEUE] = requeue,    [JOB_ACTION__REQUEUE_HOLD] = requeue, [JOB_ACTION__SUSPEND] = suspend,
    [JOB_ACTION__CONTINUE] = suspend,
};

static JobFailure *describe_failure(struct call *call, uint32_t job, const char *label, const struct error *err)
{
    JobFailure *entry = message_new(&job_failure__descriptor, &call->memory);
    entry->job = job;
    entry->label = arena_strdup(&call->memory, label);
    entry->failure = message_new(&failure__descriptor, &call->memory);
    entry->failure->code = err->code;
    entry->failure->text = arena_strdup(&call->memory, err->text);
    return entry;
}

static void list_failure(struct call *call, JobFailure *failure)
{
    Reply *reply = &call->reply;
    if (!reply->job_failures)
        reply->job_failures = arena_alloc(&call->memory, MAX_FAILURES_LISTED, sizeof(JobFailure *));
    if (reply->n_job_failures < MAX_FAILURES_LISTED)
        reply->job_failures[reply->n_job_failures++] = failure;
}

/* `err` is NULL if the action has worked. */
static void note_outcome(struct control *control, struct pick pick, const struct job *job, const struct error *err)
{
    struct outcome *outcome = pick.target ? &control->outcomes[pick.target - control->selection.targets] : NULL;
    bool is_untimely = err && (err->code == ERR_JOB_ENDED || err->code == ERR_JOB_PENDING ||
                               err->code == ERR_JOB_STARTED || err->code == ERR_NOT_SUSPENDED);
    if (outcome && !err)
        outcome->has_worked = true;
    if (!err || control->call->reply.n_job_failures == MAX_FAILURES_LISTED ||
        (is_untimely && outcome && outcome->excuse))
        return;
    JobFailure *failure = describe_failure(control->call, pick.job, job_label(job).text, err);
    if (is_untimely && outcome)
        outcome->excuse = failure;
    else
        list_failure(control->call, failure);
}

static void act(struct control *control, struct pick pick)
{
    const JobFilter *filter = control->request->filter;
    struct job *whole = job_find(control->cluster, pick.job), *job = whole;
    struct error err;
    if (job->uid != control->petition.uid && !control->petition.is_admin) {
        error_set(&err, ERR_NOT_OWNER, "job %s belongs to uid %u", job_label(job).text, job->uid);
        if (filter->n_ids || filter->n_uids) /* `scancel -n NAME` means one's own jobs of that name */
            note_outcome(control, pick, job, &err);
        return;
    }
    AUTO_INDEXES struct indexes meant = job->member ? filter_elements(pick, job) : (struct indexes){ 0 };
    if (job->member && !meant.count)
        return;
    if (job->member && (job = array_split(control->cluster, whole, &meant)) != whole)
        depend_enter(control->cluster, job);
    int rc = actions[control->request->action](control, job, &err);
    note_outcome(control, pick, job, rc < 0 ? &err : NULL);
    if (job != whole && rc < 0)
        array_rejoin(control->cluster, job, whole);
    else if (job != whole)
        ARRAY_PUSH(control->parts, control->part_count, job->id);
}

static void report_targets(struct control *control)
{
    for (size_t i = 0; i < control->selection.target_count; i++) {
        const struct target *target = &control->selection.targets[i];
        const struct outcome *outcome = &control->outcomes[i];
        if (outcome->excuse && !outcome->has_worked)
            list_failure(control->call, outcome->excuse);
        if (target->is_found || control->call->reply.n_job_failures == MAX_FAILURES_LISTED)
            continue;
        struct brief label = target->only.count ? array_label(target->id, &target->only) : format_number(target->id);
        struct error err;
        error_set(&err, ERR_NO_JOB, "there is no job %s", label.text);
        list_failure(control->call, describe_failure(control->call, target->id, label.text, &err));
    }
}

static int check_request(const ControlJobs *request, struct error *err)
{
    if (!enum_name(&job_action__descriptor, request->action) || !enum_name(&signal_reach__descriptor, request->reach) ||
        (request->action == JOB_ACTION__UPDATE && !request->update))
        return error_set(err, ERR_PROTOCOL, "this controller does not know that action");
    if (request->action == JOB_ACTION__SIGNAL && (!request->signal || request->signal >= NSIG))
        return error_set(err, ERR_INVALID, "there is no signal %u", request->signal);
    return 0;
}

void control_jobs(struct call *call)
{
    const ControlJobs *request = call->request->control_jobs;
    struct control control = { call, call->server->cluster, request, call_petition(call) };
    struct error err;
    if (request->update && !history_covers_dependency(call, request->update->dependency, control_jobs))
        return;
    if (check_request(request, &err) < 0 ||
        filter_select(control.cluster, request->filter, &control.selection, &call->memory, &err) < 0) {
        call_fail(call, &err);
        return;
    }
    control.outcomes = arena_alloc(&call->memory, control.selection.target_count, sizeof *control.outcomes);
    for (size_t i = 0; i < control.selection.count; i++)
        act(&control, control.selection.picks[i]);
    /* Only now, lest elements join a member whose turn is still to come, and are changed twice. */
    while (control.part_count)
        array_rejoin_twin(control.cluster, job_find(control.cluster, control.parts[--control.part_count]));
    free(control.parts);
    report_targets(&control);
    call_succeed(call);
}
