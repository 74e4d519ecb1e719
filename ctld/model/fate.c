/* fate.c - reads a fate from memory, or from the history. */
#include "ctld/model/fate.h"

char *fate_cause(const char *label, JobState state, EndReason reason, const char *why)
{
    const char *handed_down = reason == END_REASON__DEAD_DEPENDENCY && why ? strrchr(why, '\n') : NULL;
    if (handed_down)
        return xstrdup(handed_down + 1);
    return xasprintf("the first cause is that job %s ended as %s", label, job_state_name(state));
}

char *fate_cause_of_element(const struct array *array, uint32_t index)
{
    return xasprintf("the first cause is that job %u_%u %s", array->id, index,
                     indexes_contain(&array->failed, index) ? "did not succeed" : "ended as COMPLETED");
}

static unsigned events_of_end(bool has_failed)
{
    return HAS_STARTED | HAS_ENDED | (has_failed ? HAS_FAILED : 0);
}

struct fate fate_of_job(const struct job *job, struct arena *arena)
{
    struct fate fate = { .subject.job = job->id, .start_ms = job->start_ms ? job->start_ms : job->end_ms };
    if (job->state != JOB_STATE__PENDING)
        fate.events = job_has_ended(job) ? events_of_end(job->state != JOB_STATE__COMPLETED) : HAS_STARTED;
    if (fate.events & HAS_ENDED)
        fate.cause = arena_take(arena, fate_cause(job_label(job).text, job->state, job->end_reason, job->why));
    return fate;
}

struct fate fate_of_record(const JobRecord *job, struct arena *arena)
{
    return (struct fate){
        .subject.job = job->id,
        .events = events_of_end(job->state != JOB_STATE__COMPLETED),
        .start_ms = job->start_ms ? job->start_ms : job->end_ms,
        .cause = arena_take(arena, fate_cause(format_number(job->id).text, job->state, job->end_reason, job->why)),
    };
}

unsigned fate_events_of_array(const struct array *array)
{
    return (array->waiting ? 0 : HAS_STARTED) | (array->failed.count ? HAS_FAILED : 0) |
           (array_has_ended(array) ? HAS_ENDED : 0);
}

struct fate fate_of_array(const struct array *array, struct arena *arena)
{
    struct fate fate = { { .job = array->id, .is_array = true }, fate_events_of_array(array), array->started_ms };
    fate.cause = array->first_failure
                     ? arena_strdup(arena, array->first_failure)
                     : arena_take(arena, fate_cause(format_number(array->id).text, JOB_STATE__COMPLETED, 0, NULL));
    return fate;
}

struct fate fate_of_element(const struct cluster *cluster, const struct array *array, uint32_t index,
                            struct arena *arena)
{
    return (struct fate){
        .subject = { .array = array->id, .index = index },
        .events = events_of_end(indexes_contain(&array->failed, index)),
        .start_ms = array->waiting ? cluster->now.wall_ms : array->started_ms, /* at the latest */
        .cause = arena_take(arena, fate_cause_of_element(array, index)),
    };
}
