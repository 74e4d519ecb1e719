/* reason.c - the one cause, out of several that may hold, that a user should hear first. */
#include "ctld/sched/reason.h"

#include "common/base/units.h"
#include "ctld/model/census.h"
#include "ctld/model/depend.h"
#include "ctld/sched/explain.h"
#include "ctld/sched/story.h"

#include <inttypes.h>

enum cause {
    CAUSE_USER_HOLD,
    CAUSE_ADMIN_HOLD,
    CAUSE_DEAD_DEPENDENCY,
    CAUSE_NEVER,
    CAUSE_DEPENDENCY,
    CAUSE_BEGIN,
    CAUSE_UNDECIDED,
    CAUSE_THROTTLE,
    CAUSE_LICENSES,
    CAUSE_BUSY,
    CAUSE_PRIORITY,
    CAUSE_UNAVAILABLE,
    CAUSE_PARTITION_DOWN,
    CAUSE_PARTITION_INACTIVE,
};

static void tell_never(const struct cluster *cluster, const struct job *job, struct text *lines)
{
    int64_t deadline_ms = job_infeasible_deadline(cluster, job);
    explain_shape(cluster, job->shape, lines);
    text_add(lines, "\nthe job goes on if that changes");
    if (deadline_ms != NEVER_MS)
        text_printf(lines, ", and otherwise fails at %s",
                    format_date(cluster->now.wall_ms + deadline_ms - cluster->now.service_ms).text);
}

static void tell_dead_dependency(const struct cluster *cluster, const struct job *job, struct text *lines)
{
    text_printf(lines,
                "%s\nit stays, as --kill-on-invalid-dep=no asks, until it is cancelled or its Dependency is changed",
                job->why ? job->why : "");
}

static void tell_dependency(const struct cluster *cluster, const struct job *job, struct text *lines)
{
    const struct dependency *first = job->dependencies;
    uint32_t others = job->dependency_count - 1;
    for (; first->is_dead; first++)
        others--;
    if (first->condition == CONDITION__SINGLETON)
        text_add(lines, "it waits for the end of its user's earlier jobs of the same name");
    else if (first->due_ms)
        text_printf(lines, "it waits until %s for %s", format_date(first->due_ms).text, dependency_text(first).text);
    else if (first->condition == CONDITION__AFTER_CORRESPONDING && first->is_array && job->member)
        text_printf(lines, "each element waits for that of array %u with the same index", first->job);
    else
        text_printf(lines, "it waits for the %s of job %s",
                    first->condition == CONDITION__AFTER_START ? "start" : "end", dependency_subject(first).text);
    if (others)
        text_printf(lines, " %s %u more", job->needs_one_dependency ? "or any of" : "and", others);
}

static void tell_begin(const struct cluster *cluster, const struct job *job, struct text *lines)
{
    text_printf(lines, "it is not to start before %s", format_date(job->wishes->begin_ms).text);
}

static void tell_throttle(const struct cluster *cluster, const struct job *job, struct text *lines)
{
    const struct array *array = job->member->array;
    text_printf(lines, "array %u has %u element%s running, and may have %u at once", array->id, array->active_count,
                plural(array->active_count), array->throttle);
}

static void tell_licenses(const struct cluster *cluster, const struct job *job, struct text *lines)
{
    const struct gres_list *asked = &job->shape->ways->licenses;
    bool is_short = false;
    for (const struct gres *item = asked->items; item < asked->items + asked->count; item++) {
        ptrdiff_t license = census_license(cluster, item->name);
        uint64_t used = cluster->licenses_used[license], total = cluster->config->license_list.items[license].count;
        is_short |= saturating_add(used, item->count) > total;
        text_printf(lines, "%sit needs %" PRIu64 " of licence %s, and %" PRIu64 " of the %" PRIu64 " are in use",
                    lines->length ? "\n" : "", item->count, item->name, used, total);
    }
    if (!is_short)
        text_add(lines, "\nthe free ones are kept for earlier jobs");
}

static void tell_busy(const struct cluster *cluster, const struct job *job, struct text *lines)
{
    const struct needs *needs = &job->shape->ways->needs;
    text_add(lines, "it is next, and running jobs hold ");
    for (size_t i = 0; i < needs->count; i++)
        text_printf(lines, "the %s, ", story_things(&needs->items[i], 2).text);
    text_add(lines, "the CPUs or the memory that it needs");
}

static void tell_undecided(const struct cluster *cluster, const struct job *job, struct text *lines)
{
    explain_shape(cluster, job->shape, lines);
}

static void tell_unavailable(const struct cluster *cluster, const struct job *job, struct text *lines)
{
    explain_shape(cluster, job->shape, lines);
}

static const struct {
    const char *word, *sentence;
    void (*tell)(const struct cluster *cluster, const struct job *job, struct text *lines);
} causes[] = {
    [CAUSE_USER_HOLD] = { "JobHeldUser", "it is held until `scontrol release`" },
    [CAUSE_ADMIN_HOLD] = { "JobHeldAdmin", "it is held until an administrator releases it" },
    [CAUSE_DEAD_DEPENDENCY] = { "DependencyNeverSatisfied", .tell = tell_dead_dependency },
    [CAUSE_NEVER] = { "BadConstraints", .tell = tell_never },
    [CAUSE_DEPENDENCY] = { "Dependency", .tell = tell_dependency },
    [CAUSE_BEGIN] = { "BeginTime", .tell = tell_begin },
    [CAUSE_UNDECIDED] = { "Resources", .tell = tell_undecided },
    [CAUSE_THROTTLE] = { "JobArrayTaskLimit", .tell = tell_throttle },
    [CAUSE_LICENSES] = { "Licenses", .tell = tell_licenses },
    [CAUSE_BUSY] = { "Resources", .tell = tell_busy },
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
    [END_REASON__MISSED_DEADLINE] = "DeadLine",
    [END_REASON__REQUEUE_ASKED] = "None",
};

static enum cause cause_of(const struct cluster *cluster, const struct job *job)
{
    static const enum cause waits[] = {
        [WAIT_LICENSES] = CAUSE_LICENSES,
        [WAIT_BUSY] = CAUSE_BUSY,
        [WAIT_PRIORITY] = CAUSE_PRIORITY,
        [WAIT_UNAVAILABLE] = CAUSE_UNAVAILABLE,
        [WAIT_PARTITION_DOWN] = CAUSE_PARTITION_DOWN,
        [WAIT_PARTITION_INACTIVE] = CAUSE_PARTITION_INACTIVE,
    };
    const struct shape *shape = job->shape;
    if (job->hold)
        return job->hold == HOLD__BY_ADMIN ? CAUSE_ADMIN_HOLD : CAUSE_USER_HOLD;
    if (depend_is_dead(job))
        return CAUSE_DEAD_DEPENDENCY;
    if (shape->verdict == VERDICT_NEVER)
        return CAUSE_NEVER;
    if (job->dependency_count)
        return CAUSE_DEPENDENCY;
    if (job->wishes->begin_ms > cluster->now.wall_ms)
        return CAUSE_BEGIN;
    if (shape->verdict == VERDICT_UNDECIDED)
        return CAUSE_UNDECIDED;
    if (array_holds_back(job))
        return CAUSE_THROTTLE;
    return shape->standing.wait == WAIT_BUSY && shape_first(shape) != job ? CAUSE_PRIORITY
                                                                          : waits[shape->standing.wait];
}

const char *reason_word(const struct cluster *cluster, const struct job *job)
{
    return job->state == JOB_STATE__PENDING ? causes[cause_of(cluster, job)].word : end_words[job->end_reason];
}

char *reason_sentences(const struct cluster *cluster, const struct job *job)
{
    if (job->state != JOB_STATE__PENDING)
        return xstrdup(job->why);
    enum cause cause = cause_of(cluster, job);
    if (!causes[cause].tell)
        return xstrdup(causes[cause].sentence);
    struct text lines = { 0 };
    causes[cause].tell(cluster, job, &lines);
    return text_take(&lines);
}
