/* alarm.c - releases jobs whose time has come, and warns or ends those whose time is up. */
#include "ctld/sched/alarm.h"

#include "ctld/model/depend.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/notice.h"
#include "ctld/model/shape.h"
#include "ctld/model/signalling.h"
#include "ctld/model/timing.h"

enum { WARN_AGAIN_MS = 1000 };

static void ring_while_waiting(struct cluster *cluster, struct job *job)
{
    int64_t latest_ms = timing_latest_start(job->shape->request, job->wishes);
    if (cluster->now.wall_ms <= latest_ms) {
        depend_expire(cluster, job);
        job_sync(cluster, job);
        return;
    }
    AUTO_FREE char *why = xasprintf("it had not started by %s, and so could not end by its deadline, %s",
                                    format_date(latest_ms).text, format_date(job->wishes->deadline_ms).text);
    job_stop(cluster, job, JOB_MISSED_DEADLINE, why);
}

/* A signal cannot wait for an agent, and none is connected just after a restart. */
static void warn(struct cluster *cluster, struct job *job, enum warning warning)
{
    const Wishes *wishes = job->wishes;
    if (warning != WARNING_SIGNAL)
        notice_send(cluster, job, timing_warning_mail(warning));
    if (warning != WARNING_SIGNAL ||
        job_signal(cluster, job, NULL, wishes->signal, wishes->signal_reach, &(struct error){ 0 }) == 0) {
        job->allocation->warnings_given |= 1U << warning;
        job_changed(cluster, job);
    } else {
        job->allocation->warn_again_ms = cluster->now.wall_ms + WARN_AGAIN_MS;
        job_sync(cluster, job);
    }
}

static void ring_while_running(struct cluster *cluster, struct job *job)
{
    if (timing_limit(job) <= cluster->now.wall_ms) {
        AUTO_FREE char *why =
            xasprintf("it reached its time limit of %s", format_limit(job->allocation->terms.minutes).text);
        notice_send(cluster, job, MAIL_EVENT__ON_TIME_LIMIT);
        job_stop(cluster, job, JOB_TIMED_OUT, why);
        return;
    }
    for (enum warning warning = 0; warning < WARNING_COUNT; warning++)
        if (!(job->allocation->warnings_given & 1U << warning) && timing_warning(job, warning) <= cluster->now.wall_ms)
            warn(cluster, job, warning);
}

void alarm_ring(struct cluster *cluster, struct job *job)
{
    if (job->state == JOB_STATE__PENDING)
        ring_while_waiting(cluster, job);
    else
        ring_while_running(cluster, job);
}
