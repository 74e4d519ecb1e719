/* job.c - the table of jobs. Whatever can be worked out from a job's state is worked out here, in job_sync(). */
#include "ctld/model/job.h"

#include "common/base/units.h"
#include "ctld/model/array.h"
#include "ctld/model/census.h"
#include "ctld/model/depend.h"
#include "ctld/model/het.h"
#include "ctld/model/plan.h"
#include "ctld/model/priority.h"
#include "ctld/model/quota.h"
#include "ctld/model/shape.h"
#include "ctld/model/timing.h"

#include <sys/param.h>
#include <utlist.h>

static const Wishes no_wishes = WISHES__INIT;

struct job *job_create(struct cluster *cluster, uint32_t id, struct shape *shape)
{
    struct job *job = pool_take(&cluster->job_memory, sizeof *job);
    job->id = id;
    job->shape = shape;
    job->wishes = &no_wishes;
    job->state = JOB_STATE__PENDING;
    job->infeasible_since_ms = job->orphan_since_ms = job->ended_since_ms = NEVER_MS;
    HASH_ADD(hh, cluster->jobs, id, sizeof job->id, job);
    return job;
}

static void set_pending(struct job *job, bool is_pending)
{
    if (is_pending && !job->prev) {
        DL_APPEND(job->shape->pending, job);
    } else if (!is_pending && job->prev) {
        DL_DELETE(job->shape->pending, job);
        job->prev = job->next = NULL;
    }
}

static void leave_shape(struct cluster *cluster, struct job *job)
{
    census_count(cluster, job, PHASE_UNCOUNTED);
    headcount_remove(cluster, job);
    quota_count(cluster, job);
    set_pending(job, false);
    shape_set_queued(cluster, job, false);
    shape_release(cluster, job->shape);
}

void job_set_shape(struct cluster *cluster, struct job *job, struct shape *shape)
{
    struct shape *own = job->het_id ? shape_acquire_own(cluster, shape, job->id) : shape_retain(shape);
    const struct job *leader = job->het_id ? het_leader(cluster, job) : NULL;
    if (leader && leader->shape->component) { /* its plan and its standing point into the old one */
        leader->shape->standing = (struct standing){ 0 };
        plan_drop_from(cluster, leader->shape, 0);
        leader->shape->failed_place = leader->shape->checked_node_changes = 0;
        cluster->needs_pass = true;
    }
    shape_release(cluster, shape);
    leave_shape(cluster, job);
    job->shape = own;
}

void job_set_name(struct cluster *cluster, struct job *job, const char *name)
{
    census_count(cluster, job, PHASE_UNCOUNTED);
    xstrset(&job->name, name);
}

void job_set_wishes(struct job *job, const Wishes *wishes)
{
    Wishes *copy = wishes && !message_is_empty(wishes) ? xmemdup(wishes, sizeof *wishes) : NULL;
    if (copy)
        copy->base = no_wishes.base; /* all else in it is a number */
    if (job->wishes != &no_wishes)
        free((Wishes *)job->wishes);
    job->wishes = copy ? copy : &no_wishes;
}

/* Jobs of one shape mostly come from one loop, and differ in an argument or a file's name if at all. */
void job_set_setup(struct job *job, ProtobufCBinaryData setup)
{
    struct variant *old = job->setup;
    job->setup = variant_create(setup.data, setup.len, &job->shape->usual_setup);
    variant_release(old);
}

ProtobufCBinaryData job_setup(const struct job *job, struct arena *arena)
{
    ProtobufCBinaryData setup;
    setup.data = variant_read(job->setup, &setup.len, arena);
    return setup;
}

struct job *job_copy(struct cluster *cluster, const struct job *job)
{
    struct job *copy = job_create(cluster, cluster->next_job_id++, shape_retain(job->shape));
    copy->uid = job->uid;
    copy->gid = job->gid;
    copy->attempt = job->attempt;
    copy->edit = job->edit;
    copy->state = job->state;
    copy->end_reason = job->end_reason;
    copy->hold = job->hold;
    copy->exit_code = job->exit_code;
    copy->is_batch = job->is_batch;
    copy->may_requeue = job->may_requeue;
    copy->has_fitted = job->has_fitted;
    copy->needs_one_dependency = job->needs_one_dependency;
    copy->name = xstrdup(job->name);
    copy->why = xstrdup(job->why);
    copy->setup = variant_copy(job->setup);
    if (job->attempts.len)
        copy->attempts = bytes_copy(job->attempts);
    copy->submit_ms = job->submit_ms;
    copy->eligible_ms = job->eligible_ms;
    copy->end_ms = job->end_ms;
    copy->infeasible_ms = job->infeasible_ms;
    copy->infeasible_since_ms = job->infeasible_since_ms;
    copy->ended_since_ms = job->ended_since_ms;
    job_set_wishes(copy, job->wishes);
    for (uint32_t i = 0; i < job->dependency_count; i++)
        ARRAY_PUSH(copy->dependencies, copy->dependency_count, job->dependencies[i]);
    return copy;
}

void job_destroy(struct cluster *cluster, struct job *job)
{
    leave_shape(cluster, job);
    array_leave(cluster, job);
    job_set_wishes(job, NULL);
    heap_remove(&cluster->job_timers, &job->timer);
    heap_remove(&cluster->alarms, &job->alarm);
    allocation_destroy(cluster, job->allocation);
    HASH_DEL(cluster->jobs, job);
    variant_release(job->setup);
    bytes_clear(&job->attempts);
    free(job->dependencies);
    free(job->dependents);
    free(job->name);
    free(job->why);
    pool_give_back(&cluster->job_memory, job, sizeof *job);
}

struct job *job_find(const struct cluster *cluster, uint32_t id)
{
    struct job *job;
    HASH_FIND(hh, cluster->jobs, &id, sizeof id, job);
    return job;
}

static void mark_changed(struct cluster *cluster, struct job *job)
{
    if (!job->is_changed)
        ARRAY_PUSH(cluster->changes.jobs, cluster->changes.job_count, job->id);
    job->is_changed = true;
}

static bool is_eligible(const struct cluster *cluster, const struct job *job)
{
    return job->state == JOB_STATE__PENDING && !job->hold && !job->dependency_count &&
           job->wishes->begin_ms <= cluster->now.wall_ms;
}

static bool belongs_in_queue(const struct cluster *cluster, const struct job *job)
{
    for (uint32_t i = 0; i < het_size(job); i++) {
        const struct job *each = het_component(cluster, job, i);
        if (!each || !is_eligible(cluster, each) || each->shape->verdict != VERDICT_FITS)
            return false;
    }
    return !array_holds_back(job);
}

static void sync_queue(struct cluster *cluster, struct job *job)
{
    bool is_pending = job->state == JOB_STATE__PENDING;
    if (is_pending && job->hold && job->eligible_ms && cluster->config->priority_type == PRIORITY_MULTIFACTOR) {
        job->eligible_ms = 0; /* no age is saved up */
        mark_changed(cluster, job);
    }
    if (is_eligible(cluster, job) && !job->eligible_ms) {
        job->eligible_ms = cluster->now.wall_ms;
        mark_changed(cluster, job);
    }
    set_pending(job, is_pending);
    if (is_pending || !job->priority)
        job->priority = priority_of(cluster, job);
    struct job *leader = het_leader(cluster, job);
    if (leader)
        shape_set_queued(cluster, leader, belongs_in_queue(cluster, leader));
}

void job_reweigh(struct cluster *cluster, struct job *job)
{
    uint32_t before = job->priority;
    job->priority = priority_of(cluster, job);
    if (job->priority != before && job->place_in_queue.position)
        shape_set_queued(cluster, job, true);
}

/* The time spent as `never` adds up over stretches, and stands still while the job is held. */
static void sync_verdict(struct cluster *cluster, struct job *job)
{
    bool is_pending = job->state == JOB_STATE__PENDING;
    if (is_pending && job->shape->verdict == VERDICT_FITS && !job->has_fitted) {
        job->has_fitted = true;
        mark_changed(cluster, job);
    }
    bool should_count =
        is_pending && !job->hold &&
        (job->shape->verdict == VERDICT_NEVER || (job->shape->dearth.is_total && job->place_in_queue.position));
    bool is_counting = job->infeasible_since_ms != NEVER_MS;
    if (should_count == is_counting)
        return;
    if (is_counting)
        job->infeasible_ms += cluster->now.service_ms - job->infeasible_since_ms;
    job->infeasible_since_ms = should_count ? cluster->now.service_ms : NEVER_MS;
    mark_changed(cluster, job);
}

static void sync_timers(struct cluster *cluster, struct job *job)
{
    int64_t deadline_ms = MIN(job_infeasible_deadline(cluster, job), job_orphan_deadline(job));
    deadline_ms = MIN(deadline_ms, job_stall_deadline(cluster, job));
    if (job_has_ended(job)) {
        uint32_t age_s = cluster->config->min_job_age_s;
        deadline_ms = age_s && !het_follows(job) ? deadline_after(job->ended_since_ms, age_s) : NEVER_MS;
    }
    deadline_set(&cluster->job_timers, &job->timer, deadline_ms);
    deadline_set(&cluster->alarms, &job->alarm, timing_next_alarm(cluster, job));
}

void job_sync(struct cluster *cluster, struct job *job)
{
    if (job_has_ended(job))
        census_count(cluster, job, PHASE_OVER);
    else
        census_count(cluster, job, job->state == JOB_STATE__PENDING ? PHASE_WAITING : PHASE_ACTIVE);
    headcount_update(cluster, job);
    quota_count(cluster, job);
    sync_queue(cluster, job);
    if (job->shape->verdict != VERDICT_UNJUDGED)
        sync_verdict(cluster, job);
    sync_timers(cluster, job);
    if (job->phase == PHASE_ACTIVE && job->allocation)
        allocation_note_end(cluster, job->allocation, timing_latest_end(job));
    if (job->member)
        array_sync(cluster, job->member->array);
}

void job_changed(struct cluster *cluster, struct job *job)
{
    mark_changed(cluster, job);
    job_sync(cluster, job);
}

int job_set_hold(struct cluster *cluster, struct job *job, Hold hold, bool by_admin, struct error *err)
{
    if (job_has_ended(job))
        return error_set(err, ERR_JOB_ENDED, "job %s has ended as %s", job_label(job).text, job_state_name(job->state));
    if (job->hold == HOLD__BY_ADMIN && !by_admin)
        return error_set(err, ERR_NOT_OWNER, "an administrator has held job %s, and only one can release it",
                         job_label(job).text);
    job->hold = hold;
    job->edit = ++cluster->last_edit;
    job_changed(cluster, job);
    return 0;
}

void job_set_attended(struct cluster *cluster, struct job *job, bool is_attended)
{
    job->orphan_since_ms = is_attended || !job_has_keeper(job) ? NEVER_MS : cluster->now.service_ms;
    job_sync(cluster, job);
}

bool job_has_keeper(const struct job *job)
{
    return !job->is_batch && job->keeper != KEEPER__NOBODY;
}

const char *job_keeper_name(const struct job *job)
{
    return job->keeper == KEEPER__SRUN ? "srun" : "salloc";
}

bool job_has_ended(const struct job *job)
{
    return job->state != JOB_STATE__PENDING && job->state != JOB_STATE__RUNNING && job->state != JOB_STATE__COMPLETING;
}

bool job_is_preparing(const struct job *job)
{
    return job->state == JOB_STATE__RUNNING && job->allocation->is_preparing;
}

bool job_is_suspended(const struct job *job)
{
    return job->allocation && job->allocation->suspend_ms;
}

JobState job_shown_state(const struct job *job)
{
    return job_is_suspended(job) ? JOB_STATE__SUSPENDED : job->state;
}

const char *job_partition(const struct job *job)
{
    return job->allocation && job->allocation->partition ? job->allocation->partition : job->shape->request->partition;
}

struct owner job_owner(const struct job *job)
{
    return (struct owner){ job->uid, job->gid };
}

uint32_t job_seniority(const struct job *job)
{
    return job->member ? job->member->array->id : job->het_id ? job->het_id : job->id;
}

uint32_t job_priority(const struct job *job)
{
    return job->hold ? 0 : job->priority;
}

struct heap_item job_place_in_line(const struct job *job)
{
    int64_t by_priority = (INT32_MAX - (int64_t)job->priority) * (INT64_C(1) << 32);
    return (struct heap_item){ by_priority + job_seniority(job), job->member ? array_first_index(job) : 0 };
}

bool job_precedes(const struct job *a, const struct job *b)
{
    struct heap_item one = job_place_in_line(a), other = job_place_in_line(b);
    return heap_precedes(&one, &other);
}

struct brief job_label(const struct job *job)
{
    return job->member ? array_label(job->member->array->id, &job->member->indexes) : het_label(job);
}

int64_t job_infeasible_deadline(const struct cluster *cluster, const struct job *job)
{
    if (job->infeasible_since_ms == NEVER_MS)
        return NEVER_MS;
    return deadline_after(job->infeasible_since_ms - job->infeasible_ms, cluster->config->infeasible_timeout_s);
}

int64_t job_orphan_deadline(const struct job *job)
{
    bool is_live = job->state == JOB_STATE__PENDING || job->state == JOB_STATE__RUNNING;
    return is_live && job->orphan_since_ms != NEVER_MS ? deadline_after(job->orphan_since_ms, JOB_ORPHAN_GRACE_S)
                                                       : NEVER_MS;
}

/* Each part of a start or an end has a deadline of its own, and this is later than all of them in a row. */
int64_t job_stall_deadline(const struct cluster *cluster, const struct job *job)
{
    const struct config *config = cluster->config;
    const uint32_t slack_s = 15, usual_silence_s = 300;
    uint32_t silence_s = config->agent_timeout_s ? config->agent_timeout_s : usual_silence_s;
    if (job_is_preparing(job))
        return deadline_after(job->allocation->waits_since_ms, config->prolog_timeout_s + silence_s + slack_s);
    if (job->state != JOB_STATE__COMPLETING)
        return NEVER_MS;
    uint32_t stopping_s = 2 * (config->kill_wait_s + config->unkillable_s);
    uint32_t scripts_s = job->allocation->is_preparing * config->prolog_timeout_s +
                         (!!config->epilog + !!config->controller_epilog) * config->epilog_timeout_s;
    return deadline_after(job->allocation->waits_since_ms, stopping_s + scripts_s + silence_s + slack_s);
}

const char *job_state_name(JobState state)
{
    return enum_name(&job_state__descriptor, state);
}

int job_refuse_stranger(const struct cluster *cluster, const struct job *job, struct error *err)
{
    if (cluster->config->secrets & SECRET_JOBS)
        return error_set(err, ERR_NOT_OWNER, "job %u belongs to another user", job->id);
    return error_set(err, ERR_NOT_OWNER, "job %s belongs to uid %u", job_label(job).text, job->uid);
}
