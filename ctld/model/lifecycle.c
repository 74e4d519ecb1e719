/* lifecycle.c - callers report what happened, and the table here says what follows. */
#include "ctld/model/lifecycle.h"

#include "common/base/units.h"
#include "ctld/model/annals.h"
#include "ctld/model/array.h"
#include "ctld/model/attempts.h"
#include "ctld/model/het.h"
#include "ctld/model/node.h"
#include "ctld/model/notice.h"
#include "ctld/model/scripts.h"
#include "ctld/model/shape.h"
#include "ctld/model/signalling.h"
#include "ctld/model/timing.h"

#include <assert.h>
#include <sys/param.h>

enum { MAX_DELAY_STEPS = 4 };
enum { OUT_OF_MEMORY_SIGNAL = 125 }; /* no signal, but what Slurm shows in its place */

#define IN(state) (1U << JOB_STATE__##state)

static const struct ending {
    unsigned from; /* the states in which the event ends a job */
    JobState outcome;
    EndReason reason;
    unsigned overrides; /* the outcomes of a completing job that it still replaces */
} endings[] = {
    /* A job that had ended by itself has not timed out or lost its node, however late the controller hears of it. */
    [JOB_SUCCEEDED] = { IN(RUNNING), JOB_STATE__COMPLETED, END_REASON__NO_REASON,
                        IN(TIMEOUT) | IN(NODE_FAIL) | IN(PENDING) },
    [JOB_FAILED] = { IN(RUNNING), JOB_STATE__FAILED, END_REASON__NON_ZERO_EXIT, IN(TIMEOUT) },
    [JOB_UNLAUNCHABLE] = { IN(RUNNING), JOB_STATE__FAILED, END_REASON__LAUNCH_FAILURE, IN(TIMEOUT) },
    [JOB_CANCELLED] = { IN(PENDING) | IN(RUNNING), JOB_STATE__CANCELLED, END_REASON__NO_REASON,
                        IN(PENDING) | IN(FAILED) },
    [JOB_TIMED_OUT] = { IN(RUNNING), JOB_STATE__TIMEOUT, END_REASON__OUT_OF_TIME },
    [JOB_LOST_NODE] = { IN(RUNNING), JOB_STATE__NODE_FAIL, END_REASON__NODE_DOWN },
    /* A script often notices a dead step before the controller does, and ends because of it. */
    [JOB_LOST_RUN] = { IN(RUNNING), JOB_STATE__NODE_FAIL, END_REASON__NODE_DOWN, IN(FAILED) | IN(COMPLETED) },
    [JOB_IMPOSSIBLE] = { IN(PENDING), JOB_STATE__FAILED, END_REASON__BAD_CONSTRAINTS },
    [JOB_OVER_PROVIDER_QUOTA] = { IN(PENDING), JOB_STATE__FAILED, END_REASON__PROVIDER_QUOTA },
    [JOB_DEPENDENCY_DIED] = { IN(PENDING), JOB_STATE__CANCELLED, END_REASON__DEAD_DEPENDENCY },
    [JOB_MISSED_DEADLINE] = { IN(PENDING), JOB_STATE__DEADLINE, END_REASON__MISSED_DEADLINE },
    /* A script may ask for this from its trap, as it is being ended for any other reason. */
    [JOB_REQUEUED] = { IN(RUNNING), JOB_STATE__PENDING, END_REASON__REQUEUE_ASKED, ~0U },
    [JOB_PROLOG_FAILED] = { IN(RUNNING), JOB_STATE__FAILED, END_REASON__PROLOG_FAILURE },
    [JOB_OUT_OF_MEMORY] = { IN(RUNNING), JOB_STATE__OUT_OF_MEMORY, END_REASON__MEMORY_EXCEEDED,
                            IN(FAILED) | IN(COMPLETED) | IN(TIMEOUT) },
};

static void wake(struct cluster *cluster, const struct job *job, uint32_t step)
{
    cluster_emit(cluster, (struct effect){ .kind = EFFECT_WAKE, .run.job = job->id, .run.step = step });
}

/* The components leave memory together, by the leader's clock. */
static void keep_leader(struct cluster *cluster, const struct job *job)
{
    struct job *leader = het_leader(cluster, job);
    if (leader != job && job_has_ended(leader)) {
        leader->ended_since_ms = cluster->now.service_ms;
        job_sync(cluster, leader);
    }
}

static void enter(struct cluster *cluster, struct job *job, JobState state)
{
    JobCounts *tally = &cluster->tally;
    job->state = state;
    tally->started += state == JOB_STATE__RUNNING;
    if (job_has_ended(job)) {
        *(state == JOB_STATE__COMPLETED   ? &tally->completed
          : state == JOB_STATE__CANCELLED ? &tally->cancelled
                                          : &tally->failed) += array_element_count(job);
        job->ended_since_ms = cluster->now.service_ms;
        array_note_end(cluster, job);
        keep_leader(cluster, job);
        cluster_log(cluster, LEVEL_INFO, "job %s ended as %s, ExitCode=%u:%u%s%.*s", job_label(job).text,
                    job_state_name(state), job->exit_code, job->exit_signal, job->why ? ": " : "",
                    job->why ? (int)strcspn(job->why, "\n") : 0, job->why ? job->why : "");
    }
    if (job->dependent_count || job->member)
        ARRAY_PUSH(cluster->news, cluster->news_count, job->id);
    if (!job->is_batch || job_has_ended(job) || (job->allocation && job->allocation->next_step))
        wake(cluster, job, NO_STEP);
    for (const struct step *step = job->allocation ? job->allocation->steps : NULL; step; step = step->next)
        if (!step->leads)
            wake(cluster, job, step->id);
    job_changed(cluster, job);
    if (job_has_ended(job))
        notice_end(cluster, job);
}

struct step *job_add_step(struct cluster *cluster, struct job *job, uint32_t id, struct run *runs)
{
    assert(job->state == JOB_STATE__RUNNING);
    for (size_t i = 0; i < job->allocation->share_count; i++)
        runs[i].is_live = runs[i].tasks;
    struct step *step = step_create(job->allocation, id, runs);
    step->start_ms = cluster->now.wall_ms;
    cluster_emit(cluster, (struct effect){ .kind = EFFECT_LAUNCH, .run = step_name(cluster, job, step) });
    if (job_is_suspended(job))
        job_order_step_suspension(cluster, job->allocation, step);
    job_changed(cluster, job);
    return step;
}

static void launch_script(struct cluster *cluster, struct job *job)
{
    if (!job->is_batch || het_follows(job))
        return;
    struct run *runs = xcalloc(job->allocation->share_count, sizeof *runs);
    runs[0] = (struct run){ .tasks = 1, .size.cpus = job->allocation->shares->size.cpus };
    struct step *script = job_add_step(cluster, job, STEP_BATCH, runs);
    script->leads = true;
    annals_note_step(cluster, job, script);
}

static void open_if_prepared(struct cluster *cluster, const struct job *job)
{
    if (scripts_hold_back(cluster, job))
        return;
    for (uint32_t i = 0; i < het_size(job); i++) {
        struct job *each = het_component(cluster, job, i);
        if (!job_is_preparing(each))
            continue;
        each->allocation->is_preparing = false;
        launch_script(cluster, each);
        wake(cluster, each, NO_STEP);
        job_changed(cluster, each);
    }
}

void job_start(struct cluster *cluster, struct job *job, const struct demand *way, struct share *shares, size_t count)
{
    assert(job->state == JOB_STATE__PENDING);
    AUTO_FREE char *node_list = shares_node_list(shares, count);
    job->allocation = allocation_create(job, shares, count, node_list, allocation_terms(way, shares));
    job->allocation->terms.minutes = timing_minutes_granted(cluster, job, way->terms.minutes);
    if (strchr(job->shape->request->partition, ','))
        job->allocation->partition = xstrdup(way->partition_name);
    job->start_ms = cluster->now.wall_ms;
    cluster_log(cluster, LEVEL_INFO, "job %s started on %s", job_label(job).text, node_list);
    enter(cluster, job, JOB_STATE__RUNNING);
    notice_start(cluster, job);
    array_note_start(cluster, job);
    job->infeasible_ms = 0;
    job->allocation->waits_since_ms = cluster->now.service_ms;
    job->allocation->is_preparing = scripts_begin(cluster, job);
    if (job->allocation->is_preparing)
        job_sync(cluster, job);
    else
        launch_script(cluster, job);
}

static void requeue(struct cluster *cluster, struct job *job)
{
    cluster_log(cluster, LEVEL_INFO, "job %s is requeued: %s", job_label(job).text,
                job->why ? job->why : "its node failed");
    notice_send(cluster, job, MAIL_EVENT__ON_REQUEUE);
    allocation_destroy(cluster, TAKE(job->allocation));
    xstrset(&job->why, NULL);
    job->attempt++;
    cluster->needs_review |= job->shape->verdict == VERDICT_UNJUDGED;
    job->end_reason = END_REASON__NO_REASON;
    job->exit_code = job->exit_signal = 0;
    job->eligible_ms = job->start_ms = job->end_ms = 0;
}

static void revive(struct cluster *cluster, struct job *job, const char *why)
{
    assert(job_has_ended(job));
    annals_note_attempt(cluster, job);
    attempts_close(job);
    xstrset(&job->why, why);
    array_note_revival(cluster, job);
    requeue(cluster, job);
    job->losses = 0;
    job->infeasible_ms = 0;
    job->ended_since_ms = NEVER_MS;
    enter(cluster, job, JOB_STATE__PENDING);
}

void job_pause_after_requeue(struct cluster *cluster, struct job *job)
{
    enum { PAUSE_MS = 5000 };
    Wishes wishes = *job->wishes;
    SET(&wishes, begin_ms, cluster->now.wall_ms + PAUSE_MS);
    job_set_wishes(job, &wishes);
    job_changed(cluster, job);
}

static void finish_if_quiet(struct cluster *cluster, struct job *job)
{
    if (job->state != JOB_STATE__COMPLETING || job->allocation->steps || !scripts_finish(cluster, job))
        return;
    if (job->outcome == JOB_STATE__PENDING) {
        annals_note_attempt(cluster, job);
        attempts_close(job);
        if (job->end_reason == END_REASON__REQUEUE_ASKED && job->wishes->begin_ms > job->end_ms)
            job_pause_after_requeue(cluster, job); /* anew, as stopping may have used it up */
        requeue(cluster, job);
    }
    enter(cluster, job, job->outcome);
}

static void order_stop(struct cluster *cluster, const struct share *share, const struct step *step, StopCause cause)
{
    cluster_emit(cluster, (struct effect){ .kind = EFFECT_STOP,
                                           .node = share->node,
                                           .run = step_name(cluster, share->job, step),
                                           .cause = cause });
}

void job_order_stop(struct cluster *cluster, const struct share *share, const struct step *step)
{
    static const StopCause causes[] = {
        [JOB_STATE__PENDING] = STOP_CAUSE__NODE_FAILURE,       [JOB_STATE__NODE_FAIL] = STOP_CAUSE__NODE_FAILURE,
        [JOB_STATE__COMPLETED] = STOP_CAUSE__JOB_OVER,         [JOB_STATE__FAILED] = STOP_CAUSE__JOB_OVER,
        [JOB_STATE__CANCELLED] = STOP_CAUSE__JOB_CANCELLED,    [JOB_STATE__TIMEOUT] = STOP_CAUSE__TIME_LIMIT,
        [JOB_STATE__DEADLINE] = STOP_CAUSE__JOB_CANCELLED, /* that of a fellow component, after a requeue */
        [JOB_STATE__OUT_OF_MEMORY] = STOP_CAUSE__MEMORY_LIMIT,
    };
    const struct job *job = share->job;
    if (step->is_cancelled)
        order_stop(cluster, share, step, STOP_CAUSE__STEP_CANCELLED);
    else if (job->end_reason == END_REASON__REQUEUE_ASKED)
        order_stop(cluster, share, step, STOP_CAUSE__JOB_REQUEUED);
    else
        order_stop(cluster, share, step, causes[job->outcome]);
}

bool job_is_stopping(const struct job *job, const struct step *step)
{
    return (job->state == JOB_STATE__COMPLETING || step->is_cancelled) && !step_is_script(step);
}

void job_cancel_step(struct cluster *cluster, struct job *job, struct step *step)
{
    step->is_cancelled = true;
    for (size_t i = 0; i < job->allocation->share_count; i++)
        if (step->runs[i].is_live)
            job_order_stop(cluster, &job->allocation->shares[i], step);
    job_changed(cluster, job);
}

static void begin_completing(struct cluster *cluster, struct job *job)
{
    struct allocation *allocation = job->allocation;
    job_end_suspension(cluster, allocation);
    allocation->waits_since_ms = cluster->now.service_ms;
    enter(cluster, job, JOB_STATE__COMPLETING);
    for (struct share *share = allocation->shares; share < allocation->shares + allocation->share_count; share++) {
        for (const struct step *step = allocation->steps; step; step = step->next)
            if (step_run(step, share)->is_live && !step_is_script(step))
                job_order_stop(cluster, share, step);
        scripts_leave_node(cluster, share);
    }
}

static bool applies(const struct ending *ending, const struct job *job)
{
    if (job->end_reason == END_REASON__REQUEUE_ASKED && ending->outcome != JOB_STATE__CANCELLED)
        return false; /* however the script ends, as it may right after asking */
    return job->state == JOB_STATE__COMPLETING ? ending->overrides & 1U << job->outcome
                                               : ending->from & 1U << job->state;
}

static void seal(struct cluster *cluster, struct job *job, JobState outcome, EndReason reason, const char *why)
{
    job->outcome = outcome;
    job->end_reason = reason;
    job->end_ms = cluster->now.wall_ms;
    xstrset(&job->why, why);
    if (job->state == JOB_STATE__PENDING)
        enter(cluster, job, job->outcome);
    else if (job->state == JOB_STATE__RUNNING)
        begin_completing(cluster, job);
    else
        job_changed(cluster, job);
}

/* What has an outcome of its own keeps it, unless all are to run again. */
static void share_fate(struct cluster *cluster, const struct job *job, JobState outcome, const char *why)
{
    for (uint32_t i = 0; i < het_size(job); i++) {
        struct job *other = het_component(cluster, job, i);
        bool is_settled =
            job_has_ended(other) || (other->state == JOB_STATE__COMPLETING && other->outcome != JOB_STATE__PENDING);
        if (other == job || (outcome == JOB_STATE__PENDING ? other->state == outcome : is_settled))
            continue;
        if (job_has_ended(other)) {
            revive(cluster, other, why);
            continue;
        }
        other->exit_code = job->exit_code;
        other->exit_signal = job->exit_signal;
        seal(cluster, other, outcome, job->end_reason, why);
        finish_if_quiet(cluster, other);
    }
}

void job_revive(struct cluster *cluster, struct job *job, const char *why)
{
    revive(cluster, job, why);
    share_fate(cluster, job, JOB_STATE__PENDING, why);
}

/* What is not the job's own doing, so that it may go better on other nodes. */
static bool is_setback(enum job_event event)
{
    return endings[event].outcome == JOB_STATE__NODE_FAIL || event == JOB_PROLOG_FAILED;
}

/* A running component that is cancelled or runs out of time ends alone, and so does each of an srun's when it is done.
 */
static bool takes_others_along(const struct job *job, enum job_event event)
{
    bool is_done = !job->is_batch && job->keeper == KEEPER__SRUN && (event == JOB_SUCCEEDED || event == JOB_FAILED);
    JobState next = job->state == JOB_STATE__COMPLETING ? job->outcome : job->state;
    return next == JOB_STATE__PENDING || is_setback(event) || (!het_follows(job) && !is_done);
}

/* Settles the outcome, but leaves the allocation in place for a caller that is still using it. */
static bool decide_alone(struct cluster *cluster, struct job *job, enum job_event event, const char *why)
{
    const struct ending *ending = &endings[event];
    if (!applies(ending, job))
        return false;
    bool may_repeat = job_is_preparing(job) || (job->is_batch && job->may_requeue);
    bool tries_again =
        is_setback(event) && may_repeat && job->losses <= cluster->config->max_losses && !het_follows(job);
    if (event == JOB_IMPOSSIBLE || event == JOB_OVER_PROVIDER_QUOTA || (event == JOB_PROLOG_FAILED && !tries_again))
        job->exit_code = 1;
    if (event == JOB_OUT_OF_MEMORY) {
        job->exit_code = 0;
        job->exit_signal = OUT_OF_MEMORY_SIGNAL;
    }
    seal(cluster, job, tries_again ? JOB_STATE__PENDING : ending->outcome, ending->reason, why);
    return true;
}

/* The same, with what follows for the other components. Whether a batch job runs again is up to the first. */
static bool decide(struct cluster *cluster, struct job *job, enum job_event event, const char *why)
{
    bool spreads = job->het_id && takes_others_along(job, event);
    bool is_leaders = het_follows(job) && (job->is_batch || job_is_preparing(job)) && is_setback(event);
    if (!decide_alone(cluster, job, event, why))
        return false;
    struct job *source = is_leaders ? het_leader(cluster, job) : job;
    if (!spreads || (is_leaders && !decide_alone(cluster, source, event, why)))
        return true;
    AUTO_FREE char *passed =
        why && event != JOB_IMPOSSIBLE ? xasprintf("job %s: %s", job_label(job).text, why) : xstrdup(why);
    share_fate(cluster, source, source->outcome, passed);
    if (is_leaders)
        finish_if_quiet(cluster, source);
    return true;
}

bool job_stop(struct cluster *cluster, struct job *job, enum job_event event, const char *why)
{
    bool has_effect = decide(cluster, job, event, why);
    if (job->het_id) /* its prolog may have gone with its node */
        open_if_prepared(cluster, job);
    finish_if_quiet(cluster, job);
    return has_effect;
}

static void date_end(const struct cluster *cluster, struct job *job, int64_t at_ms)
{
    job->end_ms = MAX(job->start_ms, MIN(at_ms, cluster->now.wall_ms));
}

static void conclude(struct cluster *cluster, struct job *job, const struct step *lead, const RunEnded *last)
{
    if (job->end_reason == END_REASON__MEMORY_EXCEEDED)
        return;
    job->exit_code = lead->exit.code;
    job->exit_signal = lead->exit.signal;
    if (lead->outcome != RUN_OUTCOME__EXITED) {
        const char *why = lead->outcome == RUN_OUTCOME__ABANDONED ? "its srun was interrupted or has gone" : NULL;
        why = lead->is_cancelled ? "its leading step was cancelled" : why;
        if (job->state == JOB_STATE__RUNNING)
            decide(cluster, job, JOB_CANCELLED, last->trouble ? last->trouble : why);
        return;
    }
    /* What came after the outcome was decided may be its consequence: the job's steps were being killed. */
    if (job->state == JOB_STATE__COMPLETING && last->at_ms > job->end_ms)
        return;
    enum job_event event = exit_status(&lead->exit) ? JOB_FAILED : JOB_SUCCEEDED;
    if (decide(cluster, job, last->trouble ? JOB_UNLAUNCHABLE : event, last->trouble))
        date_end(cluster, job, last->at_ms);
}

/* Whichever of a loss and the script's success happened first decides, in whatever order the two are reported. */
static void lose_run(struct cluster *cluster, struct job *job, const RunEnded *end)
{
    const int64_t noticing_ms = 1000; /* an agent may notice a loss a little later than the script does */
    int64_t lost_ms = end->at_ms > noticing_ms ? end->at_ms - noticing_ms : NEVER_MS;
    bool came_after =
        job->state == JOB_STATE__COMPLETING && job->outcome == JOB_STATE__COMPLETED && lost_ms > job->end_ms;
    if (came_after || !applies(&endings[JOB_LOST_RUN], job))
        return;
    /* Only an agent's own report has a time. A run that was written off with its node is not the job's doing. */
    het_leader(cluster, job)->losses += end->outcome == RUN_OUTCOME__LOST && end->at_ms;
    job_changed(cluster, het_leader(cluster, job));
    decide(cluster, job, JOB_LOST_RUN, end->trouble);
    date_end(cluster, job, lost_ms);
}

static void fail_prolog(struct cluster *cluster, struct job *job, const char *trouble)
{
    if (job->state != JOB_STATE__RUNNING)
        return;
    uint32_t losses = ++het_leader(cluster, job)->losses, most = cluster->config->max_losses;
    AUTO_FREE char *why =
        losses > most ? xasprintf("%s; MaxBatchRequeue=%u allows no further attempt", trouble, most) : xstrdup(trouble);
    decide(cluster, job, JOB_PROLOG_FAILED, why);
}

/* No node is to blame, so the next attempt would meet the same: it comes after 1 s, then 4 s, 16 s and so on. */
static void put_off(struct cluster *cluster, struct job *leader)
{
    Wishes wishes = *leader->wishes;
    SET(&wishes, begin_ms, cluster->now.wall_ms + (INT64_C(1000) << 2 * MIN(leader->losses, MAX_DELAY_STEPS)));
    job_set_wishes(leader, &wishes);
    job_changed(cluster, leader);
}

void job_end_controller_script(struct cluster *cluster, struct job *job, const char *trouble)
{
    bool is_prolog = job->allocation->script == CONTROLLER_SCRIPT__IN_PROLOG;
    job->allocation->script = is_prolog ? CONTROLLER_SCRIPT__NO_SCRIPT : CONTROLLER_SCRIPT__PAST_EPILOG;
    if (trouble)
        cluster_log(cluster, LEVEL_WARNING, "job %s: %s", job_label(job).text, trouble);
    if (job_is_preparing(job) && trouble) {
        put_off(cluster, het_leader(cluster, job));
        fail_prolog(cluster, job, trouble);
    } else if (job_is_preparing(job)) {
        job->allocation->waits_since_ms = cluster->now.service_ms;
        scripts_order_prolog(cluster, job);
    }
    open_if_prepared(cluster, job);
    job_changed(cluster, job);
    finish_if_quiet(cluster, job);
}

/* How an epilog has gone is the node's affair, and changes nothing for the job. */
static void end_script_run(struct cluster *cluster, struct share *share, struct step *step, const RunEnded *end)
{
    struct job *job = share->job;
    bool is_prolog = step->id == STEP_PROLOG;
    if (!step->live_count)
        step_destroy(job->allocation, step);
    if (!is_prolog)
        allocation_release(cluster, share);
    else if (end->outcome == RUN_OUTCOME__UNSTARTED)
        fail_prolog(cluster, job, end->trouble ? end->trouble : "its prolog has failed");
    else if (end->outcome == RUN_OUTCOME__LOST && job->state == JOB_STATE__RUNNING)
        lose_run(cluster, job, end);
    if (is_prolog)
        open_if_prepared(cluster, job);
}

/* A step that has gone over a smaller limit of its own fails alone. */
static void exceed_memory(struct cluster *cluster, const struct share *share, struct step *step, const Excess *excess)
{
    step->is_out_of_memory = true;
    step->exit.code = 0;
    step->exit.signal = OUT_OF_MEMORY_SIGNAL;
    if (!excess->is_jobs && !step->leads)
        return;
    AUTO_FREE char *why = xasprintf(
        "it went over its memory limit of %s on %s, with a peak of %s%s\n--mem or --mem-per-cpu asks for more",
        format_memory_roughly(excess->limit_mib).text, share->node->name,
        format_memory_roughly(excess->peak_kib / 1024 + (excess->peak_kib % 1024 > 0)).text,
        excess->is_sampled ? "" : " when the kernel refused it more");
    decide(cluster, share->job, JOB_OUT_OF_MEMORY, why);
}

static void end_step_run(struct cluster *cluster, struct share *share, struct step *step, const RunEnded *end)
{
    struct job *job = share->job;
    if (end->excess)
        exceed_memory(cluster, share, step, end->excess);
    step->outcome = MAX(step->outcome, end->outcome);
    exit_keep_worst(&step->exit, end->exit);
    annals_note_run(cluster, share, step, end);

    if (end->outcome >= RUN_OUTCOME__LOST)
        lose_run(cluster, job, end);
    if (step->holds) /* another may be waiting for what the run had */
        wake(cluster, job, NO_STEP);
    if (!step->live_count) {
        if (step->leads)
            conclude(cluster, job, step, end);
        else
            wake(cluster, job, step->id);
        step_destroy(job->allocation, step);
    }
}

void job_end_run(struct cluster *cluster, struct share *share, struct step *step, const RunEnded *end)
{
    struct job *job = share->job;
    step_run(step, share)->is_live = false;
    step->live_count--;
    (step_is_script(step) ? end_script_run : end_step_run)(cluster, share, step, end);
    if (job->state == JOB_STATE__COMPLETING)
        scripts_leave_node(cluster, share);
    job_changed(cluster, job);
    finish_if_quiet(cluster, job);
}

/* The supervisors know best: srun may have ended well, or have lost only its link to the controller. */
void job_lose_srun(struct cluster *cluster, const struct job *job, const struct step *step)
{
    for (size_t i = 0; i < job->allocation->share_count; i++)
        if (step->runs[i].is_live)
            order_stop(cluster, &job->allocation->shares[i], step, STOP_CAUSE__SRUN_GONE);
}

void job_lose_keeper(struct cluster *cluster, struct job *job)
{
    if (job_has_ended(job) || !job_has_keeper(job))
        return;
    const struct step *first = job->state == JOB_STATE__PENDING ? NULL : step_find(job->allocation, 0);
    if (first && first->leads) {
        job_lose_srun(cluster, job, first);
        job_set_attended(cluster, job, false);
    } else if (job->state != JOB_STATE__COMPLETING || job->outcome == JOB_STATE__PENDING) {
        AUTO_FREE char *why = xasprintf("its %s has gone", job_keeper_name(job));
        job_stop(cluster, job, JOB_CANCELLED, why);
    }
}

void job_relinquish(struct cluster *cluster, struct job *job, const Exit *exit)
{
    if (job->state != JOB_STATE__RUNNING)
        return;
    if (exit) {
        job->exit_code = exit->code;
        job->exit_signal = exit->signal;
        job_stop(cluster, job, exit_status(exit) ? JOB_FAILED : JOB_SUCCEEDED, NULL);
    } else {
        job->keeper = KEEPER__NOBODY;
        job->orphan_since_ms = NEVER_MS;
        job_changed(cluster, job);
    }
}

void job_retire(struct cluster *cluster, struct job *job)
{
    for (uint32_t i = 0; i < het_size(job); i++) {
        const struct job *each = het_component(cluster, job, i);
        /* Its last record is made from memory, so it stays until that has been collected. */
        if (each->is_changed || !job_has_ended(each)) {
            job->ended_since_ms = cluster->now.service_ms;
            job_sync(cluster, job);
            return;
        }
    }
    for (uint32_t first = job->id, id = first + het_size(job); id-- > first;) {
        ARRAY_PUSH(cluster->changes.jobs, cluster->changes.job_count, id);
        job_destroy(cluster, job_find(cluster, id));
    }
}
