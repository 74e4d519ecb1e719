/* job.c - the table of jobs. Whatever can be worked out from a job's state is worked out here, in job_sync(). */
#include "ctld/model/job.h"

#include "common/base/units.h"
#include "ctld/model/shape.h"

#include <sys/param.h>
#include <utlist.h>

struct job *job_create(struct cluster *cluster, uint32_t id, struct shape *shape)
{
    struct job *job = xcalloc(1, sizeof *job);
    job->id = id;
    job->shape = shape;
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

void job_destroy(struct cluster *cluster, struct job *job)
{
    set_pending(job, false);
    shape_set_queued(cluster, job, false);
    heap_remove(&cluster->job_timers, &job->timer);
    allocation_destroy(cluster, job->allocation);
    shape_release(cluster, job->shape);
    HASH_DEL(cluster->jobs, job);
    bytes_clear(&job->setup);
    free(job->dependencies);
    free(job->dependents);
    free(job->name);
    free(job->why);
    free(job);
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

static void sync_queue(struct cluster *cluster, struct job *job)
{
    bool is_pending = job->state == JOB_STATE__PENDING;
    bool is_eligible = is_pending && !job->hold && !job->dependency_count;
    if (is_eligible && !job->eligible_ms) {
        job->eligible_ms = cluster->now.wall_ms;
        mark_changed(cluster, job);
    }
    set_pending(job, is_pending);
    shape_set_queued(cluster, job, is_eligible && job->shape->verdict == VERDICT_FITS);
}

/* The time spent as `never` adds up over stretches, and stands still while the job is held. */
static void sync_verdict(struct cluster *cluster, struct job *job)
{
    bool is_pending = job->state == JOB_STATE__PENDING;
    if (is_pending && job->shape->verdict == VERDICT_FITS && !job->has_fitted) {
        job->has_fitted = true;
        mark_changed(cluster, job);
    }
    bool should_count = is_pending && !job->hold && job->shape->verdict == VERDICT_NEVER;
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
    if (job_has_ended(job)) {
        uint32_t age_s = cluster->config->min_job_age_s;
        deadline_ms = age_s ? deadline_after(job->ended_since_ms, age_s) : NEVER_MS;
    }
    deadline_set(&cluster->job_timers, &job->timer, deadline_ms);

    struct allocation *allocation = job->allocation;
    if (!allocation)
        return;
    bool is_timed = job->state == JOB_STATE__RUNNING && allocation->terms.minutes != MINUTES_UNLIMITED;
    deadline_set(&cluster->time_limits, &allocation->time_limit,
                 is_timed ? job->start_ms + allocation->terms.minutes * INT64_C(60000) : NEVER_MS);
}

void job_sync(struct cluster *cluster, struct job *job)
{
    sync_queue(cluster, job);
    if (job->shape->verdict != VERDICT_UNJUDGED)
        sync_verdict(cluster, job);
    sync_timers(cluster, job);
}

void job_changed(struct cluster *cluster, struct job *job)
{
    mark_changed(cluster, job);
    job_sync(cluster, job);
}

int job_set_hold(struct cluster *cluster, struct job *job, Hold hold, bool by_admin, struct error *err)
{
    if (job_has_ended(job))
        return error_set(err, ERR_JOB_ENDED, "job %u has ended as %s", job->id, job_state_name(job->state));
    if (job->hold == HOLD__BY_ADMIN && !by_admin)
        return error_set(err, ERR_NOT_OWNER, "an administrator has held job %u, and only one can release it", job->id);
    job->hold = hold;
    job_changed(cluster, job);
    return 0;
}

void job_set_attended(struct cluster *cluster, struct job *job, bool is_attended)
{
    job->orphan_since_ms = is_attended ? NEVER_MS : cluster->now.service_ms;
    job_sync(cluster, job);
}

bool job_has_ended(const struct job *job)
{
    return job->state != JOB_STATE__PENDING && job->state != JOB_STATE__RUNNING && job->state != JOB_STATE__COMPLETING;
}

uint32_t job_priority(const struct job *job)
{
    return job->hold ? 0 : UINT32_MAX - job->id;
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

const char *job_state_name(JobState state)
{
    return enum_name(&job_state__descriptor, state);
}
