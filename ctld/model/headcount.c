/* headcount.c - a job remembers the slot that counts it: its state, or past the states the hitch of a pending one. */
#include "ctld/model/headcount.h"

#include "ctld/model/array.h"
#include "ctld/model/depend.h"
#include "ctld/model/shape.h"

static enum hitch hitch_of(const struct cluster *cluster, const struct job *job)
{
    if (job->hold)
        return HITCH_HOLD;
    if (job->dependency_count)
        return depend_is_dead(job) ? HITCH_DEAD_DEPENDENCY : HITCH_DEPENDENCY;
    if (job->wishes->begin_ms > cluster->now.wall_ms)
        return HITCH_BEGIN;
    return array_holds_back(job) ? HITCH_THROTTLE : HITCH_NONE;
}

/* `sign` is 1 or -1. */
static void count(struct cluster *cluster, struct job *job, int sign)
{
    uint64_t change = (uint64_t)sign * (job->member ? job->member->counted : 1);
    bool is_pending = job->slot >= JOB_STATE_LIMIT;
    cluster->headcount[is_pending ? JOB_STATE__PENDING : job->slot] += change;
    if (is_pending)
        job->shape->headcount[job->slot - JOB_STATE_LIMIT] += change;
}

void headcount_remove(struct cluster *cluster, struct job *job)
{
    if (job->slot)
        count(cluster, job, -1);
    job->slot = 0;
}

void headcount_update(struct cluster *cluster, struct job *job)
{
    headcount_remove(cluster, job);
    job->slot =
        (uint8_t)(job->state == JOB_STATE__PENDING ? JOB_STATE_LIMIT + hitch_of(cluster, job) : job_shown_state(job));
    if (job->member)
        job->member->counted = array_element_count(job);
    count(cluster, job, 1);
}
