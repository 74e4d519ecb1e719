/* control.c - applies one action to each chosen job, and lists those for which it failed. */
#include "ctld/sched/control.h"

#include "ctld/model/depend.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/signalling.h"
#include "ctld/sched/amend.h"
#include "ctld/sched/filter.h"

#include <signal.h>

enum { MAX_FAILURES_LISTED = 1000, MAX_FAILURES_ADVISED = 10, MAX_WARNINGS = 20 };

struct control {
    struct cluster *cluster;
    const ControlJobs *request;
    const struct rulings *rulings;
    struct petition petition;
    Reply *reply;
    struct arena *memory;
    struct selection selection;
    struct outcome {
        bool has_worked;
        bool has_missed;    /* an element had started already, and so goes on without the update */
        JobFailure *excuse; /* a member was in no state for it, which matters only if that holds for all */
    } * outcomes;           /* beside the targets */
    uint32_t *parts;        /* that were split off for it */
    size_t part_count;
    const JobUpdate *update; /* for the job at hand */
};

/* Leaves *step NULL if the request is about the whole job. */
static int find_step(const struct control *control, const struct job *job, struct step **step, struct error *err)
{
    const JobFilter *filter = control->request->filter;
    *step = filter->has_step && job->allocation ? step_find(job->allocation, filter->step) : NULL;
    *step = *step && step_is_script(*step) ? NULL : *step;
    if (filter->has_step && !*step)
        return error_set(err, job->allocation && filter->step < job->allocation->next_step ? ERR_JOB_ENDED : ERR_NO_JOB,
                         "job %s has no such step running", job_label(job).text);
    return 0;
}

static int cancel(struct control *control, struct job *job, struct error *err)
{
    AUTO_FREE char *why = xasprintf(JOB_CANCELLED_BY "%u", control->petition.uid);
    struct step *step;
    if (find_step(control, job, &step, err) < 0)
        return -1;
    if (het_follows(job) && job->state == JOB_STATE__PENDING)
        return error_set(err, ERR_COMPONENT, "job %s is waiting, and can only be cancelled with all of job %u",
                         job_label(job).text, job->het_id);
    if (step)
        job_cancel_step(control->cluster, job, step);
    if (step || job_stop(control->cluster, job, JOB_CANCELLED, why))
        return 0;
    return error_set(err, ERR_JOB_ENDED, "job %s is %s", job_label(job).text, job_state_name(job->state));
}

static int send_signal(struct control *control, struct job *job, struct error *err)
{
    struct step *step;
    if (find_step(control, job, &step, err) < 0)
        return -1;
    return job_signal(control->cluster, job, step, control->request->signal, control->request->reach, err);
}

static int update(struct control *control, struct job *job, struct error *err)
{
    struct strings *told = control->petition.warnings;
    AUTO_STRINGS struct strings warnings = { 0 };
    struct petition petition = control->petition;
    struct advice advice = { control->memory };
    petition.warnings = &warnings;
    petition.advice = control->reply->n_job_failures < MAX_FAILURES_ADVISED && !job->het_id ? &advice : NULL;
    int rc = amend_job(control->cluster, job, control->update, &petition, err);
    if (advice.is_given)
        suggestions_add_to_error(&advice.list, true, err);
    for (size_t i = 0; i < warnings.count && told->count < MAX_WARNINGS; i++)
        if (!strings_contain(told->items, told->count, warnings.items[i]))
            strings_add(told, warnings.items[i]);
    return rc;
}

/* The hook has seen it as a change of priority, and may have undone that or added to it. */
static int apply_ruling(struct control *control, struct job *job, bool *stands, struct error *err)
{
    JobUpdate *rest = message_copy(control->update, control->memory);
    uint32_t asked = control->request->action == JOB_ACTION__RELEASE ? UINT32_MAX : 0;
    if ((*stands = rest->wishes && rest->wishes->has_priority && rest->wishes->priority == asked)) {
        SET_UNLESS_0(rest->wishes, priority, 0);
        rest->wishes = message_is_empty(rest->wishes) ? NULL : rest->wishes;
    }
    control->update = rest;
    return message_is_empty(rest) ? 0 : update(control, job, err);
}

static int set_hold(struct control *control, struct job *job, struct error *err)
{
    bool is_admin = control->petition.is_admin;
    Hold hold = control->request->action == JOB_ACTION__HOLD && is_admin ? HOLD__BY_ADMIN : HOLD__BY_USER;
    bool stands = true;
    if (control->rulings && !job_has_ended(job) && apply_ruling(control, job, &stands, err) < 0)
        return -1;
    if (!stands)
        return 0;
    return job_set_hold(control->cluster, job, control->request->action == JOB_ACTION__RELEASE ? HOLD__NOT_HELD : hold,
                        is_admin, err);
}

static int requeue(struct control *control, struct job *job, struct error *err)
{
    const ControlJobs *request = control->request;
    bool holds = request->action == JOB_ACTION__REQUEUE_HOLD;
    if (amend_requeue(control->cluster, job, holds, &control->petition, err) < 0)
        return -1;
    if (job->id == request->from_job && job->state == JOB_STATE__COMPLETING && !holds)
        job_pause_after_requeue(control->cluster, job);
    return 0;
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

static JobFailure *describe_failure(struct control *control, uint32_t job, const char *label, const struct error *err)
{
    JobFailure *entry = message_new(&job_failure__descriptor, control->memory);
    entry->job = job;
    entry->label = arena_strdup(control->memory, label);
    entry->failure = message_new(&failure__descriptor, control->memory);
    entry->failure->code = err->code;
    entry->failure->text = arena_strdup(control->memory, err->text);
    return entry;
}

static void list_failure(struct control *control, JobFailure *failure)
{
    Reply *reply = control->reply;
    if (!reply->job_failures)
        reply->job_failures = arena_alloc(control->memory, MAX_FAILURES_LISTED, sizeof(JobFailure *));
    if (reply->n_job_failures < MAX_FAILURES_LISTED)
        reply->job_failures[reply->n_job_failures++] = failure;
}

/* `err` is NULL if the action has worked. */
static void note_outcome(struct control *control, struct pick pick, const struct job *job, const struct error *err)
{
    struct outcome *outcome = pick.target ? &control->outcomes[pick.target - control->selection.targets] : NULL;
    bool is_untimely = err && (err->code == ERR_JOB_ENDED || err->code == ERR_NO_JOB || err->code == ERR_JOB_PENDING ||
                               err->code == ERR_NOT_SUSPENDED);
    if (outcome && err && err->code == ERR_JOB_STARTED) {
        if (outcome->has_missed)
            return;
        outcome->has_missed = true;
    }
    if (outcome && !err)
        outcome->has_worked = true;
    if (!err || control->reply->n_job_failures == MAX_FAILURES_LISTED || (is_untimely && outcome && outcome->excuse))
        return;
    JobFailure *failure = describe_failure(control, pick.job, job_label(job).text, err);
    if (is_untimely && outcome)
        outcome->excuse = failure;
    else
        list_failure(control, failure);
}

/* A member that was split off while the hook ran goes by what holds for its array. */
static const struct ruling *find_ruling(const struct rulings *rulings, const struct job *job)
{
    const struct ruling *found = bsearch(&job->id, rulings->items, rulings->count, sizeof *found, compare_u32);
    for (size_t i = 0; !found && job->member && i < rulings->count; i++)
        found = rulings->items[i].seniority == job_seniority(job) ? &rulings->items[i] : NULL;
    return found;
}

static int heed_hook(struct control *control, const struct job *job, struct error *err)
{
    control->update = control->request->update;
    if (!control->rulings || job_has_ended(job))
        return 0;
    const struct ruling *ruling = find_ruling(control->rulings, job);
    if (!ruling || ruling->edit != job->edit)
        return error_set(err, ERR_HOOK, "job %s has changed while the submit hook ran; try again", job_label(job).text);
    if (ruling->refusal)
        return error_set(err, ruling->refusal, "the submit hook, " CONFIG_HOOK_FILE ", has refused that for job %s",
                         job_label(job).text);
    control->update = ruling->update;
    return 0;
}

static void act(struct control *control, struct pick pick)
{
    const JobFilter *filter = control->request->filter;
    struct job *whole = job_find(control->cluster, pick.job), *job = whole;
    struct error err;
    if (job->uid != control->petition.uid && !control->petition.is_admin) {
        job_refuse_stranger(control->cluster, job, &err);
        if (filter->n_ids || filter->n_uids) /* `scancel -n NAME` means one's own jobs of that name */
            note_outcome(control, pick, job, &err);
        return;
    }
    if (actions[control->request->action] == requeue && het_follows(job) && pick.target && pick.target->is_whole_het)
        return; /* it has gone with the first */
    AUTO_INDEXES struct indexes meant = job->member ? filter_elements(pick, job) : (struct indexes){ 0 };
    if (job->member && !meant.count)
        return;
    if (heed_hook(control, job, &err) < 0) {
        note_outcome(control, pick, job, &err);
        return;
    }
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
        if (outcome->excuse && !outcome->has_worked && !outcome->has_missed)
            list_failure(control, outcome->excuse);
        if (target->is_found || control->reply->n_job_failures == MAX_FAILURES_LISTED)
            continue;
        struct brief label = filter_label(target);
        struct error err;
        error_set(&err, ERR_NO_JOB, "there is no job %s", label.text);
        list_failure(control, describe_failure(control, target->id, label.text, &err));
    }
}

static int check_request(const ControlJobs *request, bool is_admin, struct error *err)
{
    if (!enum_name(&job_action__descriptor, request->action) || !enum_name(&signal_reach__descriptor, request->reach) ||
        (request->action == JOB_ACTION__UPDATE && !request->update))
        return error_set(err, ERR_PROTOCOL, "this controller does not know that action");
    if (request->filter->has_step && request->action != JOB_ACTION__CANCEL && request->action != JOB_ACTION__SIGNAL)
        return error_set(err, ERR_INVALID, "a step can only be cancelled or signalled");
    if (request->update && request->update->admin_comment && !is_admin)
        return error_set(err, ERR_NOT_OWNER, "only root and SlurmUser may set AdminComment");
    if (request->action == JOB_ACTION__SIGNAL && (!request->signal || request->signal >= NSIG))
        return error_set(err, ERR_INVALID, "there is no signal %u", request->signal);
    return 0;
}

static int compare_seniority(const void *left, const void *right, void *cluster)
{
    const struct pick *a = left, *b = right;
    uint32_t one = job_seniority(job_find(cluster, a->job)), other = job_seniority(job_find(cluster, b->job));
    return one == other ? compare_u32(a, b) : compare_u32(&one, &other);
}

int control_jobs(struct cluster *cluster, const ControlJobs *request, const struct rulings *rulings,
                 const struct petition *petition, Reply *reply, struct arena *arena, struct error *err)
{
    struct control control = { cluster, request, rulings, *petition, reply, arena };
    struct selection *selection = &control.selection;
    if (check_request(request, petition->is_admin, err) < 0 ||
        filter_select(cluster, request->filter, selection, arena, err) < 0)
        return -1;
    /* All of an array waits again before a job that depends on it looks, though its elements may have later ids. */
    if (actions[request->action] == requeue && selection->count)
        qsort_r(selection->picks, selection->count, sizeof *selection->picks, compare_seniority, cluster);
    control.outcomes = arena_alloc(arena, selection->target_count, sizeof *control.outcomes);
    for (size_t i = 0; i < selection->count; i++)
        act(&control, selection->picks[i]);
    /* Only now, lest elements join a member whose turn is still to come, and are changed twice. */
    while (control.part_count)
        array_rejoin_twin(cluster, job_find(cluster, control.parts[--control.part_count]));
    free(control.parts);
    report_targets(&control);
    return 0;
}
