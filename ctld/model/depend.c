/* depend.c - --dependency: its text, and what the end of one job means for the next. */
#include "ctld/model/depend.h"

#include "common/base/units.h"
#include "ctld/model/lifecycle.h"

#include <strings.h>

static const struct {
    const char *word;
    bool after_success, after_failure;
} conditions[] = {
    [CONDITION__AFTER_OK] = { "afterok", true, false },
    [CONDITION__AFTER_NOT_OK] = { "afternotok", false, true },
    [CONDITION__AFTER_ANY] = { "afterany", true, true },
};

static int parse_clause(const char *clause, struct dependency **dependencies, uint32_t *count, struct error *err)
{
    AUTO_STRINGS struct strings words = { 0 };
    strings_split(&words, clause, ":");
    struct dependency dependency = { CONDITION__AFTER_ANY, 0 }; /* as a bare id means */
    size_t first = 0;
    for (size_t i = 0; words.count && i < COUNT_OF(conditions); i++) {
        if (conditions[i].word && strcasecmp(conditions[i].word, words.items[0]) == 0) {
            dependency.condition = (Condition)i;
            first = 1;
        }
    }
    if (first == words.count)
        return error_set(err, ERR_DEPENDENCY, "'%.80s' names no job", clause);
    for (size_t i = first; i < words.count; i++) {
        if (parse_u32(words.items[i], 1, JOB_MAX_ID, &dependency.job, err) < 0)
            return error_set(err, ERR_DEPENDENCY, "expected afterok, afternotok or afterany with job ids, not '%.80s'",
                             clause);
        if (*count == DEPEND_MAX_JOBS)
            return error_set(err, ERR_DEPENDENCY, "a job can depend on at most %d others", DEPEND_MAX_JOBS);
        ARRAY_PUSH(*dependencies, *count, dependency);
    }
    return 0;
}

int depend_parse(const char *text, struct dependency **dependencies, uint32_t *count, struct error *err)
{
    AUTO_STRINGS struct strings clauses = { 0 };
    if (strlen(text) > (size_t)DEPEND_MAX_JOBS * 32)
        return error_set(err, ERR_DEPENDENCY, "a job can depend on at most %d others", DEPEND_MAX_JOBS);
    strings_split(&clauses, text, ",");
    for (size_t i = 0; i < clauses.count; i++)
        if (parse_clause(clauses.items[i], dependencies, count, err) < 0)
            return error_prefix(err, "--dependency");
    return 0;
}

char *depend_describe(const struct job *job)
{
    struct text text = { 0 };
    for (uint32_t i = 0; i < job->dependency_count; i++)
        text_printf(&text, "%s%s:%u(%s)", i ? "," : "", conditions[job->dependencies[i].condition].word,
                    job->dependencies[i].job,
                    job->end_reason == END_REASON__DEAD_DEPENDENCY ? "failed" : "unfulfilled");
    return text.data;
}

/* The last line names the failure that began it, and is handed down the chain. */
static void cancel(struct cluster *cluster, struct job *job, struct dependency dead, const struct fate *fate)
{
    const char *handed_down =
        fate->reason == END_REASON__DEAD_DEPENDENCY && fate->why ? strrchr(fate->why, '\n') : NULL;
    AUTO_TEXT struct text why = { 0 };
    text_printf(&why, "its dependency %s:%u can never be met", conditions[dead.condition].word, dead.job);
    if (handed_down)
        text_add(&why, handed_down);
    else
        text_printf(&why, "\nthe first cause is that job %u ended as %s", fate->job, job_state_name(fate->state));
    job->dependencies[0] = dead;
    job->dependency_count = 1;
    job_stop(cluster, job, JOB_DEPENDENCY_DIED, text_get(&why));
}

void depend_learn(struct cluster *cluster, struct job *job, const struct fate *fate)
{
    if (job->state != JOB_STATE__PENDING)
        return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < job->dependency_count; i++) {
        struct dependency dependency = job->dependencies[i];
        bool is_met = fate->state == JOB_STATE__COMPLETED ? conditions[dependency.condition].after_success
                                                          : conditions[dependency.condition].after_failure;
        if (dependency.job != fate->job) {
            job->dependencies[kept++] = dependency;
        } else if (!is_met) {
            cancel(cluster, job, dependency, fate);
            return;
        }
    }
    job->dependency_count = kept;
    job_changed(cluster, job);
}

static void learn_from(struct cluster *cluster, struct job *job, const struct job *ended)
{
    depend_learn(cluster, job, &(struct fate){ ended->id, ended->state, ended->end_reason, ended->why });
}

void depend_attach(struct cluster *cluster, struct job *job)
{
    uint32_t count = job->state == JOB_STATE__PENDING ? job->dependency_count : 0;
    AUTO_FREE struct dependency *all = xmemdup(job->dependencies, count * sizeof *all);
    for (uint32_t i = 0; i < count; i++) {
        struct job *other = job_find(cluster, all[i].job);
        if (other && job_has_ended(other))
            learn_from(cluster, job, other);
        else if (other)
            ARRAY_PUSH(other->dependents, other->dependent_count, job->id);
    }
}

void depend_propagate(struct cluster *cluster)
{
    while (cluster->ended_count) {
        struct job *ended = job_find(cluster, cluster->ended_jobs[--cluster->ended_count]);
        for (uint32_t i = 0; i < ended->dependent_count; i++) {
            struct job *dependent = job_find(cluster, ended->dependents[i]);
            if (dependent)
                learn_from(cluster, dependent, ended);
        }
        free(TAKE(ended->dependents));
        ended->dependent_count = 0;
    }
}
