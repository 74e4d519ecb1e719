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
    for (const struct job *job = cluster->jobs; job && cluster->config->license_list.count; job = job->hh.next)
        if (job->phase == PHASE_ACTIVE)
            count_licenses(cluster, job, 1);
}

struct key_of_name {
    uint32_t uid, hash;
    const char *name;
};

static struct key_of_name key_of(uint32_t uid, const char *name)
{
    return (struct key_of_name){ uid, hashset_hash(name, strlen(name), uid), name };
}

static bool job_has_key(const void *item, const void *wanted)
{
    const struct job *job = item;
    const struct key_of_name *key = wanted;
    return job->uid == key->uid && strcmp(job->name, key->name) == 0;
}

static bool namesakes_have_key(const void *item, const void *wanted)
{
    const struct namesakes *namesakes = item;
    const struct key_of_name *key = wanted;
    return namesakes->uid == key->uid && strcmp(namesakes->name, key->name) == 0;
}

struct job *census_loner(const struct cluster *cluster, uint32_t uid, const char *name)
{
    struct key_of_name key = key_of(uid, name);
    return hashset_find(&cluster->loners, key.hash, job_has_key, &key);
}

struct namesakes *census_namesakes(const struct cluster *cluster, uint32_t uid, const char *name)
{
    struct key_of_name key = key_of(uid, name);
    return hashset_find(&cluster->namesakes, key.hash, namesakes_have_key, &key);
}

bool census_knows_name(const struct cluster *cluster, uint32_t uid, const char *name)
{
    return census_namesakes(cluster, uid, name) || census_loner(cluster, uid, name);
}

static bool is_live(enum phase phase)
{
    return phase == PHASE_WAITING || phase == PHASE_ACTIVE;
}

static void move(struct namesakes *namesakes, struct job *job, enum phase from, enum phase to)
{
    job->namesakes = is_live(to) ? namesakes : NULL;
    namesakes->active_count -= from == PHASE_ACTIVE;
    namesakes->active_count += to == PHASE_ACTIVE;
    if (to == PHASE_WAITING)
        heap_set(&namesakes->waiting, &job->place_among_namesakes, job_seniority(job));
    else
        heap_remove(&namesakes->waiting, &job->place_among_namesakes);
}

/* The namesakes that a new job is to join, or NULL if it has become a loner. */
static struct namesakes *enter_name(struct cluster *cluster, struct job *job)
{
    struct key_of_name key = key_of(job->uid, job->name);
    struct namesakes *namesakes = hashset_find(&cluster->namesakes, key.hash, namesakes_have_key, &key);
    if (namesakes)
        return namesakes;
    struct job *loner = hashset_find(&cluster->loners, key.hash, job_has_key, &key);
    if (!loner) {
        hashset_add(&cluster->loners, key.hash, job);
        return NULL;
    }
    size_t bytes = strlen(job->name) + 1;
    namesakes = xcalloc(1, sizeof *namesakes + bytes);
    namesakes->uid = job->uid;
    memcpy(namesakes->name, job->name, bytes);
    hashset_add(&cluster->namesakes, key.hash, namesakes);
    hashset_remove(&cluster->loners, key.hash, loner);
    move(namesakes, loner, PHASE_UNCOUNTED, loner->phase);
    return namesakes;
}

static void count_loner(struct cluster *cluster, struct job *job, enum phase phase)
{
    if (is_live(job->phase) && !is_live(phase))
        hashset_remove(&cluster->loners, key_of(job->uid, job->name).hash, job);
    if (phase == PHASE_WAITING && (job->dependency_count || job->het_id || job->member))
        ARRAY_PUSH(cluster->singletons, cluster->singleton_count, job->id);
}

static void count_namesakes(struct cluster *cluster, struct job *job, enum phase phase)
{
    bool stays = is_live(phase);
    struct namesakes *namesakes = stays && !is_live(job->phase) ? enter_name(cluster, job) : job->namesakes;
    if (!namesakes) {
        count_loner(cluster, job, phase);
        return;
    }
    move(namesakes, job, job->phase, phase);
    struct heap_item *first = heap_first(&namesakes->waiting);
    const struct job *next = first ? CONTAINER_OF(first, struct job, place_among_namesakes) : NULL;
    if (next && (next->dependency_count || next->het_id || (next->member && (!stays || job->phase == PHASE_ACTIVE))))
        ARRAY_PUSH(cluster->singletons, cluster->singleton_count, next->id);
    if (next || namesakes->active_count)
        return;
    hashset_remove(&cluster->namesakes, key_of(namesakes->uid, namesakes->name).hash, namesakes);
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
    if (!namesakes)
        return true;
    const struct array *array = job->member ? job->member->array : NULL;
    uint32_t others = namesakes->active_count;
    if (heap_first(&namesakes->waiting)->key != job_seniority(job) || others > (array ? array->active_count : 0))
        return false;
    for (const struct member *member = others ? array->active : NULL; member; member = member->next)
        others -= member->job->namesakes == namesakes;
    return !others;
}
