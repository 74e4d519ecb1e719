/* reason.c - the one cause, out of several that may hold, that a user should hear first. */
#include "ctld/sched/reason.h"

#include "common/base/units.h"
#include "ctld/model/depend.h"
#include "ctld/sched/explain.h"

enum cause {
    CAUSE_USER_HOLD,
    CAUSE_ADMIN_HOLD,
    CAUSE_NEVER,
    CAUSE_DEPENDENCY,
    CAUSE_UNDECIDED,
    CAUSE_BUSY,
    CAUSE_PRIORITY,
    CAUSE_UNAVAILABLE,
    CAUSE_PARTITION_DOWN,
    CAUSE_PARTITION_INACTIVE,
};

static void tell_never(const struct cluster *cluster, const struct job *job, struct text *lines)
{
    int64_t deadline_ms = job_infeasible_deadline(cluster, job);
    explain_never(cluster, &job->shape->demand, lines);
    text_add(lines, "\nthe job goes on if that changes");
    if (deadline_ms != NEVER_MS)
        text_printf(lines, ", and otherwise fails at %s",
                    format_date(cluster->now.wall_ms + deadline_ms - cluster->now.service_ms).text);
}

static void tell_dependency(const struct cluster *cluster, const struct job *job, struct text *lines)
{
    text_printf(lines, "it waits for the end of job %u", job->dependencies[0].job);
    if (job->dependency_count > 1)
        text_printf(lines, " and %u more", job->dependency_count - 1);
}

static void tell_undecided(const struct cluster *cluster, const struct job *job, struct text *lines)
{
    explain_undecided(cluster, &job->shape->demand, lines);
}

static void tell_unavailable(const struct cluster *cluster, const struct job *job, struct text *lines)
{
    explain_unavailable(&job->shape->demand, lines);
}

static const struct {
    const char *word, *sentence;
    void (*tell)(const struct cluster *cluster, const struct job *job, struct text *lines);
} causes[] = {
    [CAUSE_USER_HOLD] = { "JobHeldUser", "it is held until `scontrol release`" },
    [CAUSE_ADMIN_HOLD] = { "JobHeldAdmin", "it is held until an administrator releases it" },
    [CAUSE_NEVER] = { "BadConstraints", .tell = tell_never },
    [CAUSE_DEPENDENCY] = { "Dependency", .tell = tell_dependency },
    [CAUSE_UNDECIDED] = { "Resources", .tell = tell_undecided },
    [CAUSE_BUSY] = { "Resources", "it is next, and running jobs hold the CPUs or the memory that it needs" },
    [CAUSE_PRIORITY] = { "Priority", "an earlier job is waiting for nodes that this one could use" },
    [CAUSE_UNAVAILABLE] = { "ReqNodeNotAvail", .tell = tell_unavailable },
    [CAUSE_PARTITION_DOWN] = { "PartitionDown", "its partition is configured as State=DOWN" },
    [CAUSE_PARTITION_INACTIVE] = { "PartitionInactive", "its partition is configured as State=INACTIVE" },
};

static const char *const end_words[] = {
    [END_REASON__NO_REASON] = "None",
    [END_REASON__NON_ZERO_EXIT] = "NonZeroExitCode",
    [END_REASON__LAUNCH_FAILURE] = "JobLaunchFailure",
    [END_REASON__OUT_OF_TIME] = "TimeLimit",
    [END_REASON__NODE_DOWN] = "NodeDown",
    [END_REASON__BAD_CONSTRAINTS] = "BadConstraints",
    [END_REASON__DEAD_DEPENDENCY] = "DependencyNeverSatisfied",
};

static enum cause cause_of(const struct job *job)
{
    static const enum cause waits[] = {
        [WAIT_BUSY] = CAUSE_BUSY,
        [WAIT_PRIORITY] = CAUSE_PRIORITY,
        [WAIT_UNAVAILABLE] = CAUSE_UNAVAILABLE,
        [WAIT_PARTITION_DOWN] = CAUSE_PARTITION_DOWN,
        [WAIT_PARTITION_INACTIVE] = CAUSE_PARTITION_INACTIVE,
    };
    const struct shape *shape = job->shape;
    if (job->hold)
        return job->hold == HOLD__BY_ADMIN ? CAUSE_ADMIN_HOLD : CAUSE_USER_HOLD;
    if (shape->verdict == VERDICT_NEVER)
        return CAUSE_NEVER;
    if (job->dependency_count)
        return CAUSE_DEPENDENCY;
    if (shape->verdict == VERDICT_UNDECIDED)
        return CAUSE_UNDECIDED;
    return shape->wait == WAIT_BUSY && shape_first(shape) != job ? CAUSE_PRIORITY : waits[shape->wait];
}

const char *reason_word(const struct job *job)
{
    return job->state == JOB_STATE__PENDING ? causes[cause_of(job)].word : end_words[job->end_reason];
}

char *reason_sentences(const struct cluster *cluster, const struct job *job)
{
    if (job->state != JOB_STATE__PENDING)
        return xstrdup(job->why);
    enum cause cause = cause_of(job);
    if (!causes[cause].tell)
        return xstrdup(causes[cause].sentence);
    struct text lines = { 0 };
    causes[cause].tell(cluster, job, &lines);
    return text_take(&lines);
}
