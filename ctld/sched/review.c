/* review.c - tells a job that was impossible all along from one that has met an accident. */
#include "ctld/sched/review.h"

#include "ctld/model/class.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/sched/explain.h"

/* Whether the last node that could have made the demand fit has just reported, and is too small. */
static bool last_hope_has_gone(const struct cluster *cluster, const struct demand *demand)
{
    enum clause clause = verdict_survey(cluster, demand, OUTLOOK_OVERDUE).clause;
    if (clause < CLAUSE_CPUS || clause > CLAUSE_TASK_COUNT)
        return false;
    for (size_t i = 0; i < cluster->class_count; i++) {
        const struct node_class *class = cluster->classes[i];
        for (const struct node *node = class->members; node && class->has_newcomer; node = node->next)
            if (node->is_newcomer && verdict_could_use(demand, node))
                return true;
    }
    return false;
}

static void review_shape(struct cluster *cluster, struct shape *shape)
{
    const struct demand *demand = &shape->demand;
    enum verdict before = shape->verdict;
    shape->verdict = verdict_judge(cluster, demand);
    bool is_admitted = demand->partition && demand->partition->config->admit_infeasible;
    bool is_harsh = shape->pending && shape->verdict == VERDICT_NEVER && !is_admitted;
    bool is_hopeless = is_harsh && last_hope_has_gone(cluster, demand);
    if (shape->verdict == before && !is_hopeless && !(is_harsh && cluster->is_reconfigured))
        return;

    AUTO_TEXT struct text why = { 0 };
    if (is_harsh)
        explain_never(cluster, demand, NULL, &why);
    for (struct job *job = shape->pending, *next; job; job = next) {
        next = job->next;
        if (is_harsh && (!job->is_batch || (is_hopeless && !job->has_fitted)))
            job_stop(cluster, job, JOB_IMPOSSIBLE, text_get(&why));
        else
            job_sync(cluster, job);
    }
    if (is_harsh && shape->pending && before != VERDICT_NEVER)
        cluster_log(cluster, LEVEL_WARNING, "job %u and any others like it wait as BadConstraints: %.*s",
                    shape->pending->id, (int)strcspn(text_get(&why), "\n"), text_get(&why));
}

void review_run(struct cluster *cluster)
{
    for (struct shape *shape = cluster->shapes; shape; shape = shape->hh.next)
        review_shape(cluster, shape);
    for (size_t i = 0; i < cluster->class_count; i++) {
        struct node_class *class = cluster->classes[i];
        for (struct node *node = class->members; node && class->has_newcomer; node = node->next)
            node->is_newcomer = false;
        class->has_newcomer = false;
    }
    cluster->needs_review = cluster->is_reconfigured = false;
}

void review_give_up(struct cluster *cluster, struct job *job)
{
    AUTO_TEXT struct text why = { 0 };
    explain_never(cluster, &job->shape->demand, NULL, &why);
    text_printf(&why, "\nit stayed impossible for InfeasibleTimeout=%u", cluster->config->infeasible_timeout_s);
    job_stop(cluster, job, JOB_IMPOSSIBLE, text_get(&why));
}
