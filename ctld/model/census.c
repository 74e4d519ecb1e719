/* census.c - every count follows from the phases of jobs, so none is stored and none can drift. */
#include "ctld/model/census.h"

#include "ctld/model/array.h"
#include "ctld/model/shape.h"

ptrdiff_t census_license(const struct cluster *cluster, const char *name)
{
    const struct gres_list *list = &cluster->config->license_list;
    for (size_t i = 0; i < list->count; i++)
        if (gres_is(&list->items[i], name, NULL))
            return (ptrdiff_t)i;
    return -1;
}

/* `sign` is 1 or -1. */
static void count_licenses(struct cluster *cluster, const struct job *job, int sign)
{
    const struct gres_list *held = &job->shape->ways->licenses;
    for (size_t i = 0; i < held->count; i++) {
        ptrdiff_t license = census_license(cluster, held->items[i].name);
        if (license >= 0)
            cluster->licenses_used[license] += (uint64_t)sign * held->items[i].count;
        cluster->needs_pass = true;
    }
}

void census_recount_licenses(struct cluster *cluster)
{
    free(cluster->licenses_used);
    cluster->licenses_used = xcalloc(cluster->config->license_list.count, sizeof *cluster->licenses_used);
    for (const struct job *job = cluster->jobs; job; job = job->hh.next)
        if (job->phase == PHASE_ACTIVE)
            count_licenses(cluster, job, 1);
}

static char *key_of(uint32_t uid, const char *name)
{
    return xasprintf("%u %s", uid, name);
}

struct namesakes *census_namesakes(const struct cluster *cluster, uint32_t uid, const char *name)
{
    AUTO_FREE char *key = key_of(uid, name);
    struct namesakes *namesakes;
    HASH_FIND(hh, cluster->namesakes, key, strlen(key), namesakes);
    return namesakes;
}

static struct namesakes *find_or_create(struct cluster *cluster, const struct job *job)
{
    struct namesakes *namesakes = census_namesakes(cluster, job->uid, job->name);
    if (namesakes)
        return namesakes;
    AUTO_FREE char *key = key_of(job->uid, job->name);
    size_t length = strlen(key);
    namesakes = xcalloc(1, sizeof *namesakes + length + 1);
    memcpy(namesakes->key, key, length + 1);
    HASH_ADD_KEYPTR(hh, cluster->namesakes, namesakes->key, length, namesakes);
    return namesakes;
}

static void count_namesakes(struct cluster *cluster, struct job *job, enum phase phase)
{
    bool stays = phase == PHASE_WAITING || phase == PHASE_ACTIVE;
    struct namesakes *namesakes = job->namesakes || !stays ? job->namesakes : find_or_create(cluster, job);
    if (!namesakes)
        return;
    job->namesakes = stays ? namesakes : NULL;
    namesakes->active_count -= job->phase == PHASE_ACTIVE;
    namesakes->active_count += phase == PHASE_ACTIVE;
    if (phase == PHASE_WAITING)
        heap_set(&namesakes->waiting, &job->place_among_namesakes, job_seniority(job));
    else
        heap_remove(&namesakes->waiting, &job->place_among_namesakes);

    struct heap_item *first = heap_first(&namesakes->waiting);
    const struct job *next = first ? CONTAINER_OF(first, struct job, place_among_namesakes) : NULL;
    if (next && (next->dependency_count || next->het_id || (next->member && (!stays || job->phase == PHASE_ACTIVE))))
        ARRAY_PUSH(cluster->singletons, cluster->singleton_count, next->id);
    if (next || namesakes->active_count)
        return;
    HASH_DEL(cluster->namesakes, namesakes);
    heap_clear(&namesakes->waiting);
    free(namesakes);
}

void census_count(struct cluster *cluster, struct job *job, enum phase phase)
{
    if (job->phase == phase)
        return;
    if (job->phase == PHASE_ACTIVE || phase == PHASE_ACTIVE)
        count_licenses(cluster, job, phase == PHASE_ACTIVE ? 1 : -1);
    count_namesakes(cluster, job, phase);
    array_count(job, phase);
    job->phase = (uint8_t)phase;
}

bool census_is_next(const struct job *job)
{
    const struct namesakes *namesakes = job->namesakes;
    const struct array *array = job->member ? job->member->array : NULL;
    uint32_t others = namesakes->active_count;
    if (heap_first(&namesakes->waiting)->key != job_seniority(job) || others > (array ? array->active_count : 0))
        return false;
    for (const struct member *member = others ? array->active : NULL; member; member = member->next)
        others -= member->job->namesakes == namesakes;
    return !others;
}
