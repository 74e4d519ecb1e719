/* quota.c - a job remembers what it has added, and to which meters, so that it takes back just that. */
#include "ctld/model/quota.h"

#include "ctld/model/array.h"
#include "ctld/model/fairshare.h"
#include "ctld/model/shape.h"

#include <sys/param.h>

struct charge {
    struct measures amounts;
    struct rule *association; /* which its CPUs count for, or NULL */
    size_t meter_count;
    struct meter *meters[];
};

/* The table only grows, and looking at a request may add to it. */
struct meter *quota_meter(const struct cluster *cluster, const struct rule *rule, const char *whose)
{
    AUTO_FREE char *key = xasprintf("%s/%s", rule->key, whose);
    size_t length = strlen(key);
    struct meter *meter;
    HASH_FIND(hh, *cluster->meters, key, length, meter);
    if (!meter) {
        meter = xcalloc(1, sizeof *meter + length + 1);
        memcpy(meter->key, key, length + 1);
        HASH_ADD_KEYPTR(hh, *cluster->meters, meter->key, length, meter);
    }
    return meter;
}

static struct measures least_with(const struct demand *way, uint64_t tasks, uint64_t gpus, uint64_t nodes)
{
    return (struct measures){ {
        [MEASURE__WALL_MINUTES] = way->terms.minutes,
        [MEASURE__RUNNING_JOBS] = 1,
        [MEASURE__SUBMITTED_JOBS] = 1,
        [MEASURE__CPUS] = demand_cpus(way, tasks, gpus, nodes),
        [MEASURE__MEMORY_MIB] = way->uses_memory_up ? demand_memory_mib(way, tasks, gpus, nodes) : 0,
        [MEASURE__NODES] = nodes,
        [MEASURE__GPUS] = gpus,
    } };
}

struct measures quota_least(const struct demand *way, uint64_t nodes)
{
    uint64_t tasks = MAX(way->tasks, saturating_multiply(nodes, way->min_node_tasks));
    return least_with(way, tasks, demand_gpus(way, tasks, nodes), nodes);
}

struct measures quota_of_shares(const struct share *shares, size_t count)
{
    struct measures sum = { { [MEASURE__RUNNING_JOBS] = 1, [MEASURE__SUBMITTED_JOBS] = 1, [MEASURE__NODES] = count } };
    for (const struct share *share = shares; share < shares + count; share++) {
        sum.of[MEASURE__CPUS] += share->size.cpus;
        sum.of[MEASURE__MEMORY_MIB] += share->size.memory_mib;
        sum.of[MEASURE__GPUS] += share->stock ? gres_count(share->stock->list, GRES_GPU, NULL) : 0;
    }
    return sum;
}

uint32_t quota_most_nodes(const struct demand *way)
{
    uint64_t most = UINT32_MAX;
    if (!way->quota_count)
        return UINT32_MAX;
    struct measures each = least_with(way, way->min_node_tasks, needs_gpus(&way->needs, way->min_node_tasks), 1);
    for (Measure measure = MEASURE__CPUS; measure < (Measure)MEASURE_COUNT; measure++)
        if (way->caps[measure] && each.of[measure])
            most = MIN(most, way->caps[measure]->amount / each.of[measure]);
    return (uint32_t)MAX(most, 1);
}

const struct quota *quota_breach(const struct demand *way, struct measures asked)
{
    asked.of[MEASURE__SUBMITTED_JOBS] = 0; /* that is for a submission to ask, and ends no job that exists */
    for (Measure measure = 0; measure < (Measure)MEASURE_COUNT; measure++)
        if (way->caps[measure] && asked.of[measure] > way->caps[measure]->amount)
            return way->caps[measure];
    return NULL;
}

static const struct demand *way_of(const struct job *job)
{
    const struct shape *shape = job->shape;
    for (size_t i = 0; job->allocation && i < shape->way_count; i++)
        if (same_string(shape->ways[i].partition_name, job_partition(job)))
            return &shape->ways[i];
    return shape->ways;
}

static struct charge *charge_of(const struct job *job)
{
    const struct demand *way = way_of(job);
    bool is_active = job->phase == PHASE_ACTIVE && job->allocation;
    if ((!is_active && job->phase != PHASE_WAITING) || !(way->meter_count || (is_active && way->association)))
        return NULL;
    struct charge *charge = xcalloc(1, sizeof *charge + way->meter_count * sizeof(struct meter *));
    if (is_active) {
        charge->amounts = quota_of_shares(job->allocation->shares, job->allocation->share_count);
        charge->association = job->state == JOB_STATE__RUNNING && !job_is_suspended(job) ? way->association : NULL;
    }
    charge->amounts.of[MEASURE__SUBMITTED_JOBS] = array_element_count(job);
    for (; charge->meter_count < way->meter_count; charge->meter_count++)
        charge->meters[charge->meter_count] = way->meters[charge->meter_count];
    return charge;
}

/* `sign` is 1 or -1. */
static void apply(struct cluster *cluster, const struct charge *charge, int sign)
{
    if (!charge)
        return;
    for (size_t i = 0; i < charge->meter_count; i++)
        for (size_t measure = 0; measure < MEASURE_COUNT; measure++)
            charge->meters[i]->used.of[measure] += (uint64_t)sign * charge->amounts.of[measure];
    if (charge->association)
        fairshare_count(cluster, charge->association, sign * (int64_t)charge->amounts.of[MEASURE__CPUS]);
    cluster->needs_pass |= charge->meter_count && charge->amounts.of[MEASURE__RUNNING_JOBS];
}

static bool are_alike(const struct charge *a, const struct charge *b)
{
    return a && b && a->meter_count == b->meter_count &&
           memcmp(a, b, sizeof *a + a->meter_count * sizeof(struct meter *)) == 0;
}

void quota_count(struct cluster *cluster, struct job *job)
{
    AUTO_FREE struct charge *before = job->charge;
    job->charge = charge_of(job);
    if (are_alike(before, job->charge))
        return;
    apply(cluster, before, -1);
    apply(cluster, job->charge, 1);
}

bool quota_counts(const struct job *job, const struct meter *meter)
{
    for (size_t i = 0; job->charge && i < job->charge->meter_count; i++)
        if (job->charge->meters[i] == meter)
            return true;
    return false;
}

void quota_restart(struct cluster *cluster)
{
    for (struct job *job = cluster->jobs; job; job = job->hh.next)
        free(TAKE(job->charge));
    for (struct meter *meter = *cluster->meters; meter; meter = meter->hh.next)
        meter->used = (struct measures){ 0 };
    fairshare_restart(cluster);
}

void quota_destroy_all(struct cluster *cluster)
{
    struct meter *meter = *cluster->meters;
    HASH_CLEAR(hh, *cluster->meters);
    for (struct meter *next; meter; meter = next) {
        next = meter->hh.next;
        free(meter);
    }
    free(cluster->meters);
}
