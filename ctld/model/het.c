/* het.c - finds a job's fellow components by their ids. */
#include "ctld/model/het.h"

uint32_t het_size(const struct job *job)
{
    return job->het_id ? job->het_size : 1;
}

struct job *het_component(const struct cluster *cluster, const struct job *job, uint32_t offset)
{
    return job->het_id ? job_find(cluster, job->het_id + offset) : (struct job *)job;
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
