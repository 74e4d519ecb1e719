/* sched.c - the order in which consequences follow each other. */
#include "ctld/sched/sched.h"

#include "ctld/model/depend.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/model/priority.h"
#include "ctld/model/reconcile.h"
#include "ctld/model/rules.h"
#include "ctld/sched/alarm.h"
#include "ctld/sched/pass.h"
#include "ctld/sched/review.h"
#include "ctld/sched/supply.h"

#include <sys/param.h>

static struct heap_item *due(const struct heap *timers, int64_t now_ms)
{
    struct heap_item *first = heap_first(timers);
    return first && first->key <= now_ms ? first : NULL;
}

static void give_up_on_keeper(struct cluster *cluster, struct job *job)
{
    AUTO_FREE char *why = xasprintf("its %s lost touch with the controller and did not return", job_keeper_name(job));
    job_stop(cluster, job, JOB_CANCELLED, why);
}

static void expire_job(struct cluster *cluster, struct job *job)
{
    if (job_has_ended(job))
        job_retire(cluster, job);
    else if (job_stall_deadline(cluster, job) <= cluster->now.service_ms)
        reconcile_give_up(cluster, job);
    else if (job_orphan_deadline(job) <= cluster->now.service_ms)
        give_up_on_keeper(cluster, job);
    else
        review_give_up(cluster, job);
}

/* One that begins lets its jobs start, and one that ends is deleted. */
static void follow_reservations(struct cluster *cluster, int64_t since_ms)
{
    bool has_ended = false;
    for (size_t i = 0; i < cluster->reservation_count; i++) {
        const ReservationRecord *reservation = cluster->reservations[i]->record->reservation;
        cluster->needs_pass |= reservation->start_ms > since_ms && reservation->start_ms <= cluster->now.wall_ms;
        if (reservation->end_ms > cluster->now.wall_ms)
            continue;
        cluster_log(cluster, LEVEL_INFO, "reservation %s has ended", reservation->name);
        rules_drop(cluster, cluster->reservations[i]);
        has_ended = true;
    }
    if (has_ended)
        cluster_refresh(cluster);
}

static int64_t next_of_reservations(const struct cluster *cluster)
{
    int64_t next_ms = NEVER_MS;
    for (size_t i = 0; i < cluster->reservation_count; i++) {
        const ReservationRecord *reservation = cluster->reservations[i]->record->reservation;
        next_ms =
            MIN(next_ms, reservation->start_ms > cluster->now.wall_ms ? reservation->start_ms : reservation->end_ms);
    }
    return next_ms;
}

bool sched_has_starts_to_try(const struct cluster *cluster)
{
    return (cluster->needs_pass && !cluster->is_paused) || supply_due_ms(cluster) <= cluster->now.service_ms;
}

/* A command that is woken is shown its job, at whatever depth. */
static bool wakes_commands(const struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->changes.effect_count; i++)
        if (cluster->changes.effects[i].kind == EFFECT_WAKE)
            return true;
    return false;
}

void sched_settle_to(struct cluster *cluster, struct moment now, enum depth depth)
{
    struct heap_item *timer;
    int64_t before_ms = cluster->now.wall_ms;
    cluster->now = now;
    follow_reservations(cluster, before_ms);
    cluster->needs_pass |= cluster->planning.wake_ms <= now.wall_ms;
    while ((timer = due(&cluster->node_timers, now.service_ms)))
        node_expire(cluster, CONTAINER_OF(timer, struct node, timer));
    if (cluster->needs_refresh)
        cluster_refresh(cluster);
    if (cluster->needs_review &&
        (depth > DEPTH_TIMERS || cluster->is_reconfigured || due(&cluster->job_timers, now.service_ms)))
        review_run(cluster);
    while (!cluster->is_paused && (timer = due(&cluster->alarms, now.wall_ms)))
        alarm_ring(cluster, CONTAINER_OF(timer, struct job, alarm));
    while ((timer = due(&cluster->job_timers, now.service_ms)))
        expire_job(cluster, CONTAINER_OF(timer, struct job, timer));
    depend_propagate(cluster);
    while (cluster->needs_review && (depth > DEPTH_TIMERS || wakes_commands(cluster))) { /* jobs were sent back */
        review_run(cluster);
        depend_propagate(cluster);
    }
    if (depth > DEPTH_TIMERS)
        priority_refresh(cluster);
    if (depth < DEPTH_STARTS)
        return;
    /* A start can release jobs too, through `after`. */
    while (sched_has_starts_to_try(cluster)) {
        cluster->supplying.is_stale |= cluster->needs_pass;
        (cluster->needs_pass ? pass_run : supply_run)(cluster);
        if (cluster->needs_review) /* a node that is off counts as configured */
            review_run(cluster);
        depend_propagate(cluster);
    }
}

void sched_settle(struct cluster *cluster, struct moment now)
{
    sched_settle_to(cluster, now, DEPTH_STARTS);
}

void sched_pause(struct cluster *cluster)
{
    cluster->is_paused = true;
}

void sched_resume(struct cluster *cluster, int64_t unsaved_since_ms)
{
    cluster->is_paused = false;
    for (struct job *job = cluster->jobs; job; job = job->hh.next) {
        if (job->state == JOB_STATE__RUNNING && job->start_ms >= unsaved_since_ms) {
            job->start_ms = cluster->now.wall_ms;
            job_changed(cluster, job);
        }
    }
}

static int64_t wait_for(const struct heap *timers, int64_t now_ms)
{
    struct heap_item *first = heap_first(timers);
    return first ? first->key - now_ms : NEVER_MS;
}

int64_t sched_idle_ms(const struct cluster *cluster)
{
    int64_t nodes_ms = wait_for(&cluster->node_timers, cluster->now.service_ms);
    int64_t jobs_ms = wait_for(&cluster->job_timers, cluster->now.service_ms);
    if (supply_due_ms(cluster) != NEVER_MS)
        nodes_ms = MIN(nodes_ms, supply_due_ms(cluster) - cluster->now.service_ms);
    int64_t limits_ms = cluster->is_paused ? NEVER_MS : wait_for(&cluster->alarms, cluster->now.wall_ms);
    int64_t policy_ms = MIN(MIN(next_of_reservations(cluster), priority_next_refresh(cluster)),
                            cluster->is_paused ? NEVER_MS : cluster->planning.wake_ms);
    return MIN(MIN(MIN(nodes_ms, jobs_ms), limits_ms),
               policy_ms == NEVER_MS ? NEVER_MS : policy_ms - cluster->now.wall_ms);
}
