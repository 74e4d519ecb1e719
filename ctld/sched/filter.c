/* filter.c - looks up the ids that a filter names, or else walks all jobs once. */
#include "ctld/sched/filter.h"

#include "common/base/hostlist.h"
#include "ctld/model/het.h"
#include "ctld/model/node.h"
#include "ctld/model/shape.h"

enum { MAX_LIST_ITEMS = 1024, MAX_LISTED_INDEXES = 4 * INDEXES_LIMIT };

struct sieve {
    const JobFilter *filter;
    bool *nodes; /* by index, or NULL for any */
    struct pick *picks;
    size_t count;
};

bool filter_wants_state(const JobFilter *filter, const struct job *job)
{
    for (size_t i = 0; i < filter->n_states; i++)
        if (filter->states[i] == job_shown_state(job))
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

static bool wants_partition(const JobFilter *filter, const struct job *job)
{
    for (size_t i = 0; i < filter->n_partitions; i++)
        if (list_contains(job_partition(job), filter->partitions[i], strlen(filter->partitions[i])))
            return true;
    return !filter->n_partitions;
}

static bool wants_word(char *const *words, size_t count, const char *word)
{
    return !count || (word && strings_contain(words, count, word));
}

static bool wants_wckey(const JobFilter *filter, const struct job *job)
{
    AUTO_ARENA struct arena arena = { 0 };
    const Setup *setup = filter->n_wckeys ? message_unpack(&setup__descriptor, job_setup(job, &arena), &arena) : NULL;
    return wants_word(filter->wckeys, filter->n_wckeys, setup ? setup->wckey : NULL);
}

struct indexes filter_elements(struct pick pick, const struct job *job)
{
    const struct indexes *own = &job->member->indexes;
    return pick.target && pick.target->only.count ? indexes_common(own, &pick.target->only) : indexes_copy(own);
}

static void consider(struct sieve *sieve, const struct job *job, struct target *target)
{
    const JobFilter *filter = sieve->filter;
    const Resources *request = job->shape->request;
    struct pick pick = { job->id, target };
    if (target && target->only.count) {
        AUTO_INDEXES struct indexes meant = job->member ? filter_elements(pick, job) : (struct indexes){ 0 };
        if (!meant.count)
            return;
    }
    if (target)
        target->is_found = true;
    if (filter_wants_state(filter, job) && wants_user(filter, job) && wants_nodes(sieve->nodes, job) &&
        wants_partition(filter, job) && wants_word(filter->names, filter->n_names, job->name) &&
        wants_word(filter->accounts, filter->n_accounts, request->account) &&
        wants_word(filter->qos, filter->n_qos, request->qos) &&
        wants_word(filter->reservations, filter->n_reservations, request->reservation) && wants_wckey(filter, job))
        ARRAY_PUSH(sieve->picks, sieve->count, pick);
}

static void consider_target(struct sieve *sieve, const struct cluster *cluster, struct target *target)
{
    const struct array *array = array_find(cluster, target->id);
    const struct job *job = job_find(cluster, target->id);
    if (!array || target->het_id) {
        if (!job || target->only.count || (target->het_id && target->het_id != job->het_id))
            return;
        target->is_whole_het = job->het_id == job->id && !target->het_id;
        for (uint32_t i = 0; i < (target->is_whole_het ? het_size(job) : 1); i++)
            consider(sieve, job_find(cluster, job->id + i), target);
        return;
    }
    const struct member *const lists[] = { array->waiting, array->active, array->over };
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct member *member = lists[i]; member; member = member->next)
            consider(sieve, member->job, target);
}

struct brief filter_label(const struct target *target)
{
    if (target->het_id)
        return briefly("%u+%u", target->het_id, target->id - target->het_id);
    return target->only.count ? array_label(target->id, &target->only) : format_number(target->id);
}

struct naming {
    uint32_t id; /* first, for compare_u32() */
    const char *indexes;
};

/* One target for each id, however often it is named. */
static int list_targets(const JobFilter *filter, struct selection *selection, struct arena *arena, struct error *err)
{
    AUTO_FREE struct naming *namings = xcalloc(filter->n_ids, sizeof *namings);
    size_t count = 0;
    selection->targets = arena_alloc(arena, filter->n_ids, sizeof *selection->targets);
    for (size_t i = 0; i < filter->n_ids; i++) {
        struct naming naming = { filter->ids[i], i < filter->n_indexes ? filter->indexes[i] : "" };
        uint32_t offset;
        if (*naming.indexes != '+')
            namings[count++] = naming;
        else if (parse_u32(naming.indexes + 1, 0, WIRE_MAX_COMPONENTS, &offset, err) < 0)
            return -1;
        else
            selection->targets[selection->target_count++] = (struct target){ naming.id + offset, .het_id = naming.id };
    }
    qsort(namings, count, sizeof *namings, compare_u32);
    for (size_t i = 0, bytes = 0, work = 0; i < count;) {
        AUTO_TEXT struct text list = { 0 };
        AUTO_INDEXES struct indexes only = { 0 };
        struct target *target = &selection->targets[selection->target_count++];
        bool is_whole = false;
        for (target->id = namings[i].id; i < count && namings[i].id == target->id; i++) {
            is_whole |= !*namings[i].indexes;
            text_add_item(&list, ",", namings[i].indexes);
        }
        if (is_whole)
            continue;
        if ((bytes += list.length) > INDEXES_MAX_BYTES || work > MAX_LISTED_INDEXES)
            return error_set(err, ERR_INVALID, "too many elements are listed; name them in several commands");
        if (indexes_parse(text_get(&list), INDEXES_LIMIT, &only, err) < 0)
            return -1;
        work += only.count;
        target->only = only;
        target->only.ranges = arena_memdup(arena, only.ranges, only.range_count * sizeof *only.ranges);
    }
    return 0;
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

/* A job may be named by its own id and by its array's. The wider naming counts. */
static size_t drop_repeats(struct pick *picks, size_t count)
{
    size_t kept = 0;
    if (count)
        qsort(picks, count, sizeof *picks, compare_u32);
    for (size_t i = 0; i < count; i++) {
        if (!kept || picks[kept - 1].job != picks[i].job)
            picks[kept++] = picks[i];
        else if (!picks[i].target->only.count)
            picks[kept - 1] = picks[i];
    }
    return kept;
}

static void walk(struct sieve *sieve, const struct cluster *cluster, struct stretch *stretch)
{
    const struct job *job = stretch->from ? NULL : cluster->jobs;
    for (uint32_t id = stretch->from; id && !job && id < stretch->end; id++) /* it may have left memory since */
        job = job_find(cluster, id);
    for (size_t count = 0; job && job->id < stretch->end && count < stretch->most; job = job->hh.next, count++)
        consider(sieve, job, NULL);
    stretch->from = job && job->id < stretch->end ? job->id : stretch->end;
}

int filter_select(const struct cluster *cluster, const JobFilter *filter, struct selection *selection,
                  struct arena *arena, struct error *err)
{
    return filter_select_stretch(cluster, filter, &(struct stretch){ 0, UINT32_MAX, SIZE_MAX }, selection, arena, err);
}

int filter_select_stretch(const struct cluster *cluster, const JobFilter *filter, struct stretch *stretch,
                          struct selection *selection, struct arena *arena, struct error *err)
{
    struct sieve sieve = { .filter = filter };
    *selection = (struct selection){ 0 };
    if (filter->base.n_unknown_fields)
        return error_set(err, ERR_PROTOCOL, "this controller is too old to choose jobs in that way");
    if (filter->n_uids + filter->n_states + filter->n_names + filter->n_partitions + filter->n_accounts +
            filter->n_qos + filter->n_reservations + filter->n_wckeys >
        MAX_LIST_ITEMS)
        return error_set(err, ERR_INVALID, "a filter holds at most %d users, states and names", MAX_LIST_ITEMS);
    if ((filter->nodes && !(sieve.nodes = mark_nodes(cluster, filter->nodes, arena, err))) ||
        list_targets(filter, selection, arena, err) < 0)
        return -1;

    for (size_t i = 0; i < selection->target_count; i++)
        consider_target(&sieve, cluster, &selection->targets[i]);
    if (filter->n_ids)
        stretch->from = stretch->end;
    else
        walk(&sieve, cluster, stretch);
    selection->count = filter->n_ids ? drop_repeats(sieve.picks, sieve.count) : sieve.count;
    selection->picks = arena_memdup(arena, sieve.picks, selection->count * sizeof *sieve.picks);
    free(sieve.picks);
    return 0;
}
