/* priority.c - all jobs are weighed as of one moment, so that a newcomer is not favoured by being weighed later. */
#include "ctld/model/priority.h"

#include "ctld/model/class.h"
#include "ctld/model/fairshare.h"
#include "ctld/model/node.h"
#include "ctld/model/shape.h"

#include <sys/param.h>

static double part(double own, double all)
{
    return all > 0 ? MAX(MIN(own / all, 1), 0) : 0;
}

static double size_factor(const struct cluster *cluster, const struct demand *way)
{
    double cpus = (double)demand_cpus(way, way->tasks, demand_gpus(way, way->tasks, way->min_nodes), way->min_nodes);
    double size =
        (part(way->min_nodes, (double)cluster->config->node_count) + part(cpus, (double)cluster->weighed.cpus)) / 2;
    return cluster->config->favours_small ? 1 - size : size;
}

static double partition_factor(const struct cluster *cluster, const struct shape *shape)
{
    uint32_t best = 0;
    for (size_t i = 0; i < shape->way_count; i++)
        if (shape->ways[i].partition && shape->way_verdicts[i] != VERDICT_NEVER)
            best = MAX(best, config_job_factor(shape->ways[i].partition->config));
    return part(best, cluster->weighed.job_factor);
}

void priority_factors(const struct cluster *cluster, const struct job *job, double factors[FACTOR_COUNT])
{
    const struct demand *way = job->shape->ways;
    int64_t age_ms = job->eligible_ms ? cluster->weighed.at_ms - job->eligible_ms : 0;
    factors[FACTOR_AGE] = part((double)age_ms, (double)(cluster->config->max_age_minutes * MINUTE_MS));
    factors[FACTOR_FAIR_SHARE] = way->association ? way->association->fair.factor : 0;
    factors[FACTOR_SIZE] = size_factor(cluster, way);
    factors[FACTOR_PARTITION] = partition_factor(cluster, job->shape);
    factors[FACTOR_QOS] = way->qos ? part(way->qos->record->qos->priority, cluster->top_qos_priority) : 0;
}

uint32_t priority_of(const struct cluster *cluster, const struct job *job)
{
    double sum = JOB_TOP_PRIORITY - job_seniority(job), factors[FACTOR_COUNT];
    if (job->wishes->priority)
        return job->wishes->priority;
    if (cluster->config->priority_type == PRIORITY_MULTIFACTOR) {
        priority_factors(cluster, job, factors);
        sum = 0;
        for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
            sum += factors[factor] * cluster->config->weights[factor];
    }
    return (uint32_t)MIN(MAX(sum - job->wishes->nice, 1), UINT32_MAX);
}

static int64_t period_ms(const struct cluster *cluster)
{
    return MAX(cluster->config->priority_period_minutes, 1) * MINUTE_MS;
}

int64_t priority_next_refresh(const struct cluster *cluster)
{
    bool matters = cluster->config->priority_type == PRIORITY_MULTIFACTOR && cluster->queued_shapes;
    return matters ? cluster->weighed.at_ms + period_ms(cluster) : NEVER_MS;
}

static void take_measures(struct cluster *cluster)
{
    cluster->weighed = (struct weighing){ cluster->now.wall_ms };
    for (size_t i = 0; i < cluster->class_count; i++)
        cluster->weighed.cpus += cluster->classes[i]->count * cluster->classes[i]->members->sizing.size.cpus;
    for (size_t i = 0; i < cluster->config->partition_count; i++)
        cluster->weighed.job_factor =
            MAX(cluster->weighed.job_factor, config_job_factor(cluster->partitions[i].config));
}

void priority_refresh(struct cluster *cluster)
{
    /* A short queue follows each event. A long one would spend its time on changing places, and on new plans. */
    int64_t count = (int64_t)HASH_COUNT(cluster->jobs) + HASH_COUNT(cluster->rules), rest_ms = count * count / 4;
    int64_t since_ms = cluster->now.wall_ms - cluster->weighed.at_ms;
    if (cluster->config->priority_type != PRIORITY_MULTIFACTOR ||
        (since_ms >= 0 && since_ms < MIN(rest_ms, period_ms(cluster))))
        return;
    take_measures(cluster);
    fairshare_rank(cluster);
    for (const struct shape *shape = cluster->shapes; shape; shape = shape->hh.next)
        for (struct job *job = shape->pending; job; job = job->next)
            job_reweigh(cluster, job);
}
