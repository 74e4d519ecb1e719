/* outcome.c - one sentence for each state. */
#include "ctld/sched/outcome.h"

#include "common/base/hostlist.h"
#include "ctld/model/node.h"
#include "ctld/model/scripts.h"
#include "ctld/model/timing.h"

#include <string.h>

static struct brief near(const struct cluster *cluster, int64_t wall_ms)
{
    return format_date_near(wall_ms, cluster->now.wall_ms);
}

static char *tell_running(const struct cluster *cluster, const JobRecord *job)
{
    const AllocationRecord *allocation = job->allocation;
    if (allocation->suspend_ms)
        return xasprintf("it has been suspended on %s since %s, until an administrator resumes it",
                         allocation->node_list, near(cluster, allocation->suspend_ms).text);
    if (allocation->is_preparing)
        return xasprintf("it has %s, and starts when the site's prologs have ended", allocation->node_list);
    return xasprintf("it is running on %s", allocation->node_list);
}

static char *tell_failure(const JobRecord *job)
{
    const char *what = job->batch ? "its script" : "a task";
    if (job->exit->signal)
        return xasprintf("%s was killed by signal %u (%s)", what, job->exit->signal, strsignal((int)job->exit->signal));
    return xasprintf("%s failed with exit code %u", what, job->exit->code);
}

char *outcome_summary(const struct cluster *cluster, const JobRecord *job)
{
    JobState state = job->state == JOB_STATE__COMPLETING ? job->outcome : job->state;
    if (job->why)
        return xstrdup(job->why);
    if (state == JOB_STATE__RUNNING)
        return tell_running(cluster, job);
    if (state == JOB_STATE__COMPLETED)
        return xstrdup("it succeeded");
    if (state == JOB_STATE__FAILED)
        return tell_failure(job);
    if (state == JOB_STATE__TIMEOUT && job->allocation)
        return xasprintf("it was stopped at its time limit of %s", format_limit(job->allocation->minutes).text);
    if (job->end_reason == END_REASON__NODE_DOWN)
        return xstrdup("one of its nodes failed");
    return xasprintf("it ended as %s", job_state_name(state));
}

/* NULL if none is running. */
static char *tell_scripts(const struct allocation *allocation)
{
    if (scripts_run_on_controller(allocation))
        return xasprintf("%sSlurmctld is running",
                         allocation->script == CONTROLLER_SCRIPT__IN_PROLOG ? "Prolog" : "Epilog");
    const struct step *step = step_find(allocation, STEP_PROLOG);
    if (!step && !(step = step_find(allocation, STEP_EPILOG)))
        return NULL;
    AUTO_STRINGS struct strings nodes = { 0 };
    for (size_t i = 0; i < allocation->share_count; i++)
        if (step->runs[i].is_live)
            strings_add(&nodes, allocation->shares[i].node->name);
    AUTO_FREE char *list = hostlist_fold(nodes.items, nodes.count);
    return xasprintf("%s is running on %s", step->id == STEP_PROLOG ? "Prolog" : "Epilog", list);
}

void outcome_add_notes(const struct cluster *cluster, const JobRecord *job, struct strings *notes)
{
    const struct job *live = job_find(cluster, job->id);
    if (job->state == JOB_STATE__COMPLETING)
        strings_add_take(notes, xasprintf("it keeps its nodes until its processes have stopped%s%s",
                                          cluster->config->epilog ? " and their epilogs have run" : "",
                                          job->outcome == JOB_STATE__PENDING ? ", and then waits again" : ""));
    char *scripts = live && live->allocation ? tell_scripts(live->allocation) : NULL;
    if (scripts)
        strings_add_take(notes, scripts);
    if (live && timing_limit(live) != NEVER_MS)
        strings_add_take(notes, xasprintf("its time limit ends it at %s", near(cluster, timing_limit(live)).text));
    AUTO_STRINGS struct strings silent = { 0 };
    for (size_t i = 0; live && live->allocation && i < live->allocation->share_count; i++) {
        const struct node *node = live->allocation->shares[i].node;
        if (node && !node->is_linked)
            strings_add(&silent, node->name);
    }
    AUTO_FREE char *list = hostlist_fold(silent.items, silent.count);
    if (silent.count)
        strings_add_take(notes, xasprintf("%s %s not responding, so it may have ended unheard", list,
                                          silent.count == 1 ? "is" : "are"));
}

char *outcome_of_array(const struct array *array)
{
    uint32_t waiting = 0;
    for (const struct member *member = array->waiting; member; member = member->next)
        waiting += member->indexes.count;
    const struct {
        uint32_t count;
        const char *words;
    } parts[] = {
        { waiting, "waiting" },
        { array->active_count, "running" },
        { array->all.count - waiting - array->active_count - array->failed.count, "succeeded" },
        { array->failed.count, "did not succeed" },
    };
    struct text text = { 0 };
    const char *joint = ": ";
    text_printf(&text, "array %u has %u element%s", array->id, array->all.count, plural(array->all.count));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].count)
            text_printf(&text, "%s%u %s", joint, parts[i].count, parts[i].words);
        joint = parts[i].count ? ", " : joint;
    }
    if (array->failed.count)
        text_printf(&text, " (%s)", array_label(array->id, &array->failed).text);
    return text.data;
}
