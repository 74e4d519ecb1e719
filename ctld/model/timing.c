/* timing.c - begin times, deadlines, time limits, and the warnings ahead of them. */
#include "ctld/model/timing.h"

#include "ctld/model/depend.h"
#include "ctld/model/rules.h"
#include "ctld/model/shape.h"

#include <sys/param.h>

static const struct {
    MailEvent mail;
    int percent;
} mails[WARNING_COUNT] = {
    [WARNING_AT_50] = { MAIL_EVENT__ON_TIME_LIMIT_50, 50 },
    [WARNING_AT_80] = { MAIL_EVENT__ON_TIME_LIMIT_80, 80 },
    [WARNING_AT_90] = { MAIL_EVENT__ON_TIME_LIMIT_90, 90 },
};

/* A limit that the user did not choose says nothing of how long the job needs. */
int64_t timing_latest_start(const Resources *request, const Wishes *wishes)
{
    uint32_t minutes = request->min_minutes ? request->min_minutes : request->minutes;
    if (!wishes->deadline_ms)
        return NEVER_MS;
    return wishes->deadline_ms - (minutes == MINUTES_UNLIMITED ? 0 : minutes * MINUTE_MS);
}

uint32_t timing_minutes_granted(const struct cluster *cluster, const struct job *job, uint32_t minutes)
{
    const struct rule *reservation = job->shape->ways->reservation;
    int64_t end_ms = MIN(job->wishes->deadline_ms ? job->wishes->deadline_ms : NEVER_MS,
                         reservation ? reservation->record->reservation->end_ms : NEVER_MS);
    int64_t left = (end_ms - cluster->now.wall_ms) / MINUTE_MS;
    return end_ms != NEVER_MS && left < minutes ? (uint32_t)MAX(left, 1) : minutes;
}

int64_t timing_elapsed_ms(const struct cluster *cluster, const struct job *job)
{
    const struct allocation *allocation = job->allocation;
    int64_t until_ms = job->end_ms ? job->end_ms : cluster->now.wall_ms;
    if (!allocation)
        return 0;
    return MAX(
        (allocation->suspend_ms ? allocation->suspend_ms : until_ms) - job->start_ms - allocation->suspended_for_ms, 0);
}

int64_t timing_limit(const struct job *job)
{
    const struct allocation *allocation = job->allocation;
    if (job->state != JOB_STATE__RUNNING || !allocation || allocation->suspend_ms ||
        allocation->terms.minutes == MINUTES_UNLIMITED)
        return NEVER_MS;
    return job->start_ms + allocation->suspended_for_ms + allocation->terms.minutes * MINUTE_MS;
}

int64_t timing_latest_end(const struct job *job)
{
    return job->state == JOB_STATE__COMPLETING ? job->end_ms : timing_limit(job);
}

int64_t timing_warning(const struct job *job, enum warning warning)
{
    const Wishes *wishes = job->wishes;
    int64_t limit_ms = timing_limit(job);
    if (limit_ms == NEVER_MS || !(warning == WARNING_SIGNAL ? wishes->signal : wishes->mail & mails[warning].mail))
        return NEVER_MS;
    if (warning == WARNING_SIGNAL)
        return MAX(limit_ms - wishes->signal_s * INT64_C(1000), job->allocation->warn_again_ms);
    return limit_ms - job->allocation->terms.minutes * MINUTE_MS / 100 * (100 - mails[warning].percent);
}

MailEvent timing_warning_mail(enum warning warning)
{
    return mails[warning].mail;
}

static int64_t next_while_waiting(const struct cluster *cluster, const struct job *job)
{
    int64_t latest_ms = timing_latest_start(job->shape->request, job->wishes);
    int64_t next_ms = latest_ms == NEVER_MS ? NEVER_MS : latest_ms + 1;
    if (job->wishes->begin_ms > cluster->now.wall_ms)
        next_ms = MIN(next_ms, job->wishes->begin_ms);
    for (uint32_t i = 0; i < job->dependency_count; i++)
        if (job->dependencies[i].due_ms)
            next_ms = MIN(next_ms, job->dependencies[i].due_ms);
    return next_ms;
}

int64_t timing_next_alarm(const struct cluster *cluster, const struct job *job)
{
    if (job->state == JOB_STATE__PENDING)
        return next_while_waiting(cluster, job);
    int64_t next_ms = timing_limit(job);
    for (enum warning warning = 0; next_ms != NEVER_MS && warning < WARNING_COUNT; warning++)
        if (!(job->allocation->warnings_given & 1U << warning))
            next_ms = MIN(next_ms, timing_warning(job, warning));
    return next_ms;
}
