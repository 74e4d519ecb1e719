/* filter.c - looks up the ids that a filter names, or else walks all jobs once. */
#include "ctld/server/filter.h"

#include "common/base/hostlist.h"
#include "ctld/model/node.h"
#include "ctld/model/shape.h"

enum { MAX_LIST_ITEMS = 1024 };

struct selection {
    const JobFilter *filter;
    bool *nodes; /* by index, or NULL for any */
    uint32_t *ids;
    size_t count;
};

bool filter_wants_state(const JobFilter *filter, const struct job *job)
{
    for (size_t i = 0; i < filter->n_states; i++)
        if (filter->states[i] == job->state)
            return true;
    return !filter->n_states;
}

static bool wants_user(const JobFilter *filter, const struct job *job)
{
    for (size_t i = 0; i < filter->n_uids; i++)
        if (filter->uids[i] == job->uid)
            return true;
    return !filter->n_uids;
}

static bool wants_nodes(const bool *nodes, const struct job *job)
{
    for (size_t i = 0; nodes && job->allocation && i < job->allocation->share_count; i++)
        if (job->allocation->shares[i].node && nodes[job->allocation->shares[i].node->index])
            return true;
    return !nodes;
}

static void consider(struct selection *selection, const struct job *job)
{
    const JobFilter *filter = selection->filter;
    if (job && filter_wants_state(filter, job) && wants_user(filter, job) && wants_nodes(selection->nodes, job) &&
        (!filter->n_names || strings_contain(filter->names, filter->n_names, job->name)) &&
        (!filter->n_partitions ||
         strings_contain(filter->partitions, filter->n_partitions, job->shape->demand.request->partition)))
        ARRAY_PUSH(selection->ids, selection->count, job->id);
}

static int compare_ids(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static bool *mark_nodes(const struct cluster *cluster, const char *list, struct arena *arena, struct error *err)
{
    size_t count;
    AUTO_FREE struct node **nodes = cluster_select_nodes(cluster, list, &count, err);
    bool *marks = nodes ? arena_alloc(arena, cluster->config->node_count, sizeof *marks) : NULL;
    for (size_t i = 0; nodes && i < count; i++)
        marks[nodes[i]->index] = true;
    return marks;
}

uint32_t *filter_select(const struct cluster *cluster, const JobFilter *filter, size_t *count, struct arena *arena,
                        struct error *err)
{
    struct selection selection = { .filter = filter };
    if (filter->n_uids + filter->n_states + filter->n_names + filter->n_partitions > MAX_LIST_ITEMS) {
        error_set(err, ERR_INVALID, "a filter holds at most %d users, states, names and partitions", MAX_LIST_ITEMS);
        return NULL;
    }
    if (filter->nodes && !(selection.nodes = mark_nodes(cluster, filter->nodes, arena, err)))
        return NULL;

    AUTO_FREE uint32_t *named = xmemdup(filter->ids, filter->n_ids * sizeof *named);
    qsort(named, filter->n_ids, sizeof *named, compare_ids);
    for (size_t i = 0; i < filter->n_ids; i++)
        if (!i || named[i] != named[i - 1])
            consider(&selection, job_find(cluster, named[i]));
    for (const struct job *job = filter->n_ids ? NULL : cluster->jobs; job; job = job->hh.next)
        consider(&selection, job);

    AUTO_FREE uint32_t *ids = selection.ids;
    *count = selection.count;
    return arena_memdup(arena, ids, selection.count * sizeof *ids);
}
