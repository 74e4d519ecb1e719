/* review.c - tells a job that was impossible all along from one that has met an accident. */
#include "ctld/sched/review.h"

#include "ctld/model/class.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/sched/explain.h"
#include "ctld/sched/together.h"
#include "ctld/sched/zones.h"

enum { MAX_EXPLANATIONS_LOGGED = 20 };

/* Whether larger nodes would have made the difference. */
static bool is_about_size(const struct cluster *cluster, const struct demand *demand, enum clause clause)
{
    if (demand->partition && clause == CLAUSE_MAX_NODES)
        return cluster->config->enforce_partition_limits && demand->min_nodes <= demand->partition->config->max_nodes;
    return clause >= CLAUSE_GRES && clause <= CLAUSE_PACKING && clause != CLAUSE_MAX_MEMORY &&
           clause != CLAUSE_NODE_QUOTA;
}

static bool has_just_heard_from(const struct cluster *cluster, const struct demand *demand)
{
    for (size_t i = 0; i < cluster->class_count; i++) {
        const struct node_class *class = cluster->classes[i];
        for (const struct node *node = class->members; node && class->has_newcomer; node = node->next)
            if (verdict_minds(demand, node->newly_known) && verdict_could_use(demand, node))
                return true;
    }
    return false;
}

/* Whether the last node that the shape was waiting for has just reported, and is too small. */
static bool last_hope_has_gone(const struct cluster *cluster, const struct shape *shape, enum verdict before)
{
    /* A shape that was `never` already has been waiting for the overdue nodes. */
    enum outlook outlook = before == VERDICT_UNDECIDED ? OUTLOOK_AWAITED : OUTLOOK_OVERDUE;
    bool has_gone = false;
    for (const struct demand *way = shape->ways; way < shape->ways + shape->way_count; way++) {
        enum clause clause = verdict_survey(cluster, way, outlook).clause;
        if (!clause)
            return false;
        has_gone |= is_about_size(cluster, way, clause) && has_just_heard_from(cluster, way);
    }
    return has_gone;
}

static void log_impossible(struct cluster *cluster, struct shape *shape, unsigned *logged)
{
    AUTO_TEXT struct text why = { 0 };
    if (++*logged <= MAX_EXPLANATIONS_LOGGED)
        explain_shape(cluster, shape, &why);
    cluster_log(cluster, LEVEL_WARNING, "job %u and any others like it wait as BadConstraints%s%.*s",
                shape->pending->id, why.length ? ": " : "", (int)strcspn(text_get(&why), "\n"), text_get(&why));
}

static void end_impossible(struct cluster *cluster, struct job *job)
{
    AUTO_TEXT struct text why = { 0 };
    explain_shape(cluster, job->shape, &why);
    job_stop(cluster, job, JOB_IMPOSSIBLE, text_get(&why));
}

static void review_shape(struct cluster *cluster, struct shape *shape, unsigned *logged)
{
    enum verdict before = shape->verdict;
    verdict_judge(cluster, shape);
    bool is_harsh = shape->verdict == VERDICT_NEVER && !shape_may_be_infeasible(shape);
    bool is_hopeless = is_harsh && last_hope_has_gone(cluster, shape, before);
    if (shape->verdict == before && !is_hopeless && !(is_harsh && cluster->is_reconfigured))
        return;

    for (struct job *job = shape->pending, *next; job; job = next) {
        next = job->next;
        if (is_harsh && (!job->is_batch || (is_hopeless && !job->has_fitted)))
            end_impossible(cluster, job);
        else
            job_sync(cluster, job);
    }
    if (is_harsh && shape->pending && before != VERDICT_NEVER)
        log_impossible(cluster, shape, logged);
}

static bool has_just_heard_for_any(const struct cluster *cluster, const struct party *party)
{
    for (size_t i = 0; i < party->count; i++)
        for (size_t way = 0; way < party->shapes[i]->way_count; way++)
            if (party->shapes[i]->ways[way].partition && has_just_heard_from(cluster, &party->shapes[i]->ways[way]))
                return true;
    return false;
}

/* Some of its components may be waiting again while others are still being ended for the requeue. */
static void review_components(struct cluster *cluster, struct job *leader, unsigned *logged)
{
    struct party party;
    struct shape *waiting = NULL;
    het_party(cluster, leader->shape, &party);
    for (size_t i = party.count; i--;)
        waiting = party.shapes[i]->pending ? party.shapes[i] : waiting;
    for (size_t i = 0; !waiting && i < party.count; i++)
        party.shapes[i]->verdict = VERDICT_UNJUDGED;
    if (!waiting)
        return;
    struct job *job = waiting->pending;
    enum verdict before = waiting->verdict;
    together_judge(cluster, &party);
    bool is_harsh = waiting->verdict == VERDICT_NEVER && !together_may_be_infeasible(&party);
    bool is_hopeless = is_harsh && before == VERDICT_UNDECIDED && has_just_heard_for_any(cluster, &party);
    if (is_harsh && (!job->is_batch || (is_hopeless && !job->has_fitted)))
        end_impossible(cluster, job);
    else if (is_harsh && before != VERDICT_NEVER)
        log_impossible(cluster, waiting, logged);
    for (uint32_t i = 0; i < party.count; i++)
        job_sync(cluster, het_component(cluster, leader, i));
}

void review_run(struct cluster *cluster)
{
    unsigned logged = 0;
    cluster->size_changes++;
    for (struct shape *shape = cluster->shapes; shape; shape = shape->hh.next) {
        struct job *component = shape->component ? job_find(cluster, shape->component) : NULL;
        if (component && het_follows(component))
            continue;
        if (component)
            review_components(cluster, component, &logged);
        else if (shape->pending)
            review_shape(cluster, shape, &logged);
        else
            shape->verdict = VERDICT_UNJUDGED; /* until a job of that shape waits again */
    }
    for (size_t i = 0; i < cluster->class_count; i++) {
        struct node_class *class = cluster->classes[i];
        for (struct node *node = class->members; node && class->has_newcomer; node = node->next)
            node->newly_known = 0;
        class->has_newcomer = false;
    }
    cluster->needs_review = cluster->is_reconfigured = false;
}

void review_give_up(struct cluster *cluster, struct job *job)
{
    AUTO_TEXT struct text why = { 0 };
    if (job->shape->verdict != VERDICT_NEVER) {
        zones_tell_refusals(cluster, job, &why);
        text_printf(&why, "\nit met nothing else for InfeasibleTimeout=%u seconds",
                    cluster->config->infeasible_timeout_s);
        job_stop(cluster, job, JOB_OVER_PROVIDER_QUOTA, text_get(&why));
        return;
    }
    explain_shape(cluster, job->shape, &why);
    text_printf(&why, "\nit stayed impossible for InfeasibleTimeout=%u seconds", cluster->config->infeasible_timeout_s);
    job_stop(cluster, job, JOB_IMPOSSIBLE, text_get(&why));
}
