/* het.c - finds a job's fellow components by their ids. */
#include "ctld/model/het.h"

#include "ctld/model/shape.h"

void het_party(const struct cluster *cluster, const struct shape *shape, struct party *party)
{
    const struct job *job = shape->component ? job_find(cluster, shape->component) : NULL;
    party->shapes[0] = (struct shape *)shape;
    party->count = job ? het_size(job) : 1;
    for (uint32_t i = 0; job && i < party->count; i++)
        party->shapes[i] = het_component(cluster, job, i)->shape;
}

uint32_t het_size(const struct job *job)
{
    return job->het_id ? job->het_size : 1;
}

struct job *het_component(const struct cluster *cluster, const struct job *job, uint32_t offset)
{
    return job->het_id ? job_find(cluster, job->het_id + offset) : (struct job *)job;
}

struct job *het_leader(const struct cluster *cluster, const struct job *job)
{
    return het_component(cluster, job, 0);
}

bool het_follows(const struct job *job)
{
    return job->het_id && job->het_id != job->id;
}

void het_join(struct cluster *cluster, struct job *job, uint32_t id, uint32_t size)
{
    job->het_id = id;
    job->het_size = (uint8_t)size;
    job_set_shape(cluster, job, shape_retain(job->shape));
}

struct brief het_label(const struct job *job)
{
    return job->het_id ? briefly("%u+%u", job->het_id, job->id - job->het_id) : format_number(job->id);
}

HetPart *het_describe(const struct job *job, struct arena *arena)
{
    if (!job->het_id)
        return NULL;
    HetPart *part = message_new(&het_part__descriptor, arena);
    part->id = job->het_id;
    part->size = job->het_size;
    return part;
}
