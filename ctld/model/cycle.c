/* cycle.c - walks from a job to all that it waits for, visiting each once. */
#include "ctld/model/cycle.h"

#include "ctld/model/array.h"
#include "ctld/model/census.h"
#include "ctld/model/het.h"

struct walk {
    const struct cluster *cluster;
    struct job *start;
    const char *name; /* the start's, to be */
    struct job **visited;
    size_t count;
    bool is_back;

    /* A queue of singletons would otherwise be gone through once for each. */
    const struct namesakes *last_namesakes;
    uint32_t last_seniority;
};

/* The components of a job start together, so each waits for all that any of them does. */
static void reach(struct walk *walk, const struct job *named)
{
    for (uint32_t i = 0; named && i < het_size(named); i++) {
        struct job *job = het_component(walk->cluster, named, i);
        walk->is_back |= job == walk->start;
        if (job->is_visited || job == walk->start || job->state != JOB_STATE__PENDING)
            continue;
        job->is_visited = true;
        ARRAY_PUSH(walk->visited, walk->count, job);
    }
}

static void reach_namesakes(struct walk *walk, const struct job *job, const char *name)
{
    const struct namesakes *namesakes = census_namesakes(walk->cluster, job->uid, name);
    uint32_t seniority = job_seniority(job);
    if (job->uid == walk->start->uid && strcmp(name, walk->name) == 0 && job_seniority(walk->start) < seniority)
        reach(walk, walk->start);
    const struct job *loner = census_loner(walk->cluster, job->uid, name);
    if (loner && loner != walk->start && loner->phase == PHASE_WAITING && job_seniority(loner) < seniority)
        reach(walk, loner);
    if (!namesakes || (namesakes == walk->last_namesakes && seniority <= walk->last_seniority))
        return;
    walk->last_namesakes = namesakes;
    walk->last_seniority = seniority;
    for (size_t i = 0; i < namesakes->waiting.count; i++) {
        struct job *other = CONTAINER_OF(namesakes->waiting.items[i], struct job, place_among_namesakes);
        if (other != walk->start && job_seniority(other) < seniority)
            reach(walk, other);
    }
}

/* `is_typed`: it has only been parsed, so that an array's id still stands for the array. */
static void follow(struct walk *walk, const struct job *job, const struct dependency *dependency, bool is_typed)
{
    const struct array *array = is_typed || dependency->is_array ? array_find(walk->cluster, dependency->job) : NULL;
    if (dependency->condition == CONDITION__SINGLETON) {
        reach_namesakes(walk, job, job == walk->start ? walk->name : job->name);
    } else if (dependency->array && job == walk->start) {
        array = array_find(walk->cluster, dependency->array);
        reach(walk, array ? array_find_element(array, dependency->index) : NULL);
    } else if (array) {
        walk->is_back |= walk->start->member && walk->start->member->array == array;
        for (const struct member *member = array->waiting; member; member = member->next)
            reach(walk, member->job);
    } else {
        reach(walk, job_find(walk->cluster, dependency->job));
    }
}

int cycle_check(const struct cluster *cluster, struct job *job, const char *name, const struct dependency *dependencies,
                uint32_t count, struct error *err)
{
    struct walk walk = { cluster, job, name };
    for (uint32_t i = 0; i < count; i++)
        follow(&walk, job, &dependencies[i], dependencies != job->dependencies);
    const struct job *last = job;
    for (size_t next = 0; next < walk.count && !walk.is_back; next++) {
        last = walk.visited[next];
        for (uint32_t i = 0; i < last->dependency_count; i++)
            if (!last->dependencies[i].is_dead)
                follow(&walk, last, &last->dependencies[i], false);
    }
    for (size_t i = 0; i < walk.count; i++)
        walk.visited[i]->is_visited = false;
    free(walk.visited);
    if (walk.is_back && last == job)
        return error_set(err, ERR_CIRCULAR, "job %s would wait for itself", job_label(job).text);
    if (walk.is_back)
        return error_set(err, ERR_CIRCULAR, "job %s would wait for job %s, which waits for it", job_label(job).text,
                         job_label(last).text);
    return 0;
}
