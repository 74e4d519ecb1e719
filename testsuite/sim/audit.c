/* audit.c - a planned start may move back only when a job that is ahead in line has just moved forward. */
#include "testsuite/sim/audit.h"

#include "ctld/model/node.h"
#include "ctld/model/plan.h"

static unsigned gpus_of(const struct share *share)
{
    unsigned gpus = 0;
    for (size_t i = 0; share->stock && i < share->stock->gpu_count; i++)
        gpus |= 1U << share->stock->gpus[i].id;
    return gpus;
}

void audit_start(struct audit *audit, const struct job *job)
{
    for (size_t i = 0; i < job->allocation->share_count; i++) {
        const struct share *share = &job->allocation->shares[i];
        typeof(*audit->nodes) *node = &audit->nodes[share->node->index];
        node->cpus += share->size.cpus;
        node->memory_mib += share->size.memory_mib;
        audit->overallocations += node->cpus > NODE_CPUS || node->memory_mib > NODE_MIB ||
                                  node->gpus & gpus_of(share) || gpus_of(share) >> NODE_GPUS;
        node->gpus |= gpus_of(share);
    }
}

void audit_end(struct audit *audit, const struct job *job)
{
    for (size_t i = 0; i < job->allocation->share_count; i++) {
        const struct share *share = &job->allocation->shares[i];
        audit->nodes[share->node->index].cpus -= share->size.cpus;
        audit->nodes[share->node->index].memory_mib -= share->size.memory_mib;
        audit->nodes[share->node->index].gpus &= ~gpus_of(share);
    }
}

/* A job with the start that it has now, or NEVER_MS for none. */
struct entry {
    const struct job *job;
    int64_t start_ms;
};

static int compare_places(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return job_precedes(a->job, b->job) ? -1 : 1;
}

static void list_shape(const struct audit *audit, const struct shape *shape, struct entry **entries, size_t *count)
{
    size_t first = *count;
    for (size_t i = 0; i < shape->queue.count; i++) {
        const struct job *job = CONTAINER_OF(shape->queue.items[i], struct job, place_in_queue);
        if (shape->plan_count || audit->promised_ms[job->id])
            ARRAY_PUSH(*entries, *count, ((struct entry){ job, NEVER_MS }));
    }
    if (*count > first + 1)
        qsort(*entries + first, *count - first, sizeof **entries, compare_places);
    for (size_t i = 0; i < shape->plan_count && first + i < *count; i++)
        (*entries)[first + i].start_ms = shape->plans[i]->start_ms;
}

void audit_plans(struct audit *audit, const struct cluster *cluster, struct job *const *started, size_t count)
{
    AUTO_FREE struct entry *entries = NULL;
    size_t entry_count = 0, planned = 0;
    bool has_gainer = false;
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(entries, entry_count, ((struct entry){ started[i], cluster->now.wall_ms }));
    for (const struct shape *shape = cluster->queued_shapes; shape; shape = shape->next)
        list_shape(audit, shape, &entries, &entry_count);
    if (entries)
        qsort(entries, entry_count, sizeof *entries, compare_places);
    for (const struct entry *entry = entries; entries && entry < entries + entry_count; entry++) {
        int64_t *promised_ms = &audit->promised_ms[entry->job->id];
        bool is_pending = entry->job->state == JOB_STATE__PENDING;
        bool is_late = *promised_ms && (entry->start_ms > *promised_ms || cluster->now.wall_ms > *promised_ms);
        if (is_late)
            *(has_gainer || planned >= cluster->config->plan_depth ? &audit->displaced : &audit->delayed) += 1;
        audit->kept += *promised_ms && !is_late && !is_pending;
        has_gainer |= entry->start_ms < (*promised_ms ? *promised_ms : NEVER_MS);
        planned += is_pending && entry->start_ms != NEVER_MS;
        *promised_ms = entry->start_ms == NEVER_MS ? 0 : entry->start_ms;
    }
}
