/* inquiry.c - sacct's filters, with Slurm's meanings for states and times. */
#include "ctld/model/inquiry.h"

#include "common/base/hostlist.h"
#include "ctld/model/record.h"

#include <stdlib.h>
#include <string.h>

void inquiry_clear(struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->quarry_count; i++)
        indexes_clear(&inquiry->quarries[i].elements);
    free(inquiry->quarries);
    strings_clear(&inquiry->nodes);
    *inquiry = (struct inquiry){ 0 };
}

static int check_size(const ListHistory *request, struct error *err)
{
    size_t index_bytes = 0;
    size_t items = request->n_targets + request->n_uids + request->n_gids + request->n_states + request->n_names +
                   request->n_partitions + request->n_accounts + request->n_qos + request->n_wckeys;
    for (size_t i = 0; i < request->n_targets; i++)
        index_bytes += request->targets[i]->indexes ? strlen(request->targets[i]->indexes) : 0;
    if (items > INQUIRY_MAX_ITEMS || index_bytes > INDEXES_MAX_BYTES)
        return error_set(err, ERR_INVALID, "the lists may have %d items and %d bytes of array indexes in all",
                         INQUIRY_MAX_ITEMS, INDEXES_MAX_BYTES);
    return 0;
}

int inquiry_prepare(struct inquiry *inquiry, const ListHistory *request, struct error *err)
{
    inquiry->request = request;
    inquiry->since_ms = request->since_ms;
    inquiry->until_ms = request->has_until_ms ? request->until_ms : NEVER_MS;
    if (check_size(request, err) < 0)
        return -1;
    if (request->nodes && hostlist_expand(request->nodes, &inquiry->nodes, err) < 0)
        return error_prefix(err, "--nodelist");
    hostlist_sort(&inquiry->nodes);
    inquiry->quarries = xcalloc(inquiry->quarry_count = request->n_targets, sizeof *inquiry->quarries);
    for (size_t i = 0; i < request->n_targets; i++) {
        const HistoryTarget *target = request->targets[i];
        inquiry->quarries[i] = (struct quarry){ target->job, .target = target };
        if (target->indexes && indexes_parse(target->indexes + (*target->indexes == '+'), INDEXES_LIMIT,
                                             &inquiry->quarries[i].elements, err) < 0)
            return error_prefix(err, "--jobs");
    }
    return 0;
}

void portion_clear(struct portion *portion)
{
    indexes_clear(&portion->elements);
    free(portion->steps);
    *portion = (struct portion){ 0 };
}

static bool may_overlap(const struct indexes *a, const struct indexes *b)
{
    return a->count && b->count && a->ranges->first <= b->ranges[b->range_count - 1].last &&
           b->ranges->first <= a->ranges[a->range_count - 1].last;
}

bool inquiry_choose_portion(const struct quarry *quarries, size_t count, const JobRecord *record,
                            struct portion *portion)
{
    static const HistoryTarget whole = HISTORY_TARGET__INIT;
    static const struct quarry everything = { .target = &whole };
    AUTO_INDEXES struct indexes own = record_indexes(record);
    for (size_t i = 0; i < count + !count; i++) {
        const struct quarry *quarry = count ? &quarries[i] : &everything;
        const char *named = quarry->target->indexes;
        if (named && (*named == '+') != (record->het != NULL))
            continue;
        if (quarry->elements.count && !may_overlap(&own, &quarry->elements))
            continue;
        AUTO_INDEXES struct indexes meant =
            quarry->elements.count ? indexes_common(&own, &quarry->elements) : indexes_copy(&own);
        if (own.count && !meant.count)
            continue;
        indexes_add(&portion->elements, &meant);
        if (quarry->target->has_step)
            ARRAY_PUSH(portion->steps, portion->step_count, quarry->target->step);
        else
            portion->is_whole = true;
    }
    portion->has_all_elements = portion->elements.count == own.count;
    return portion->is_whole || portion->step_count;
}

/* A time of 0 has yet to come. */
static bool meets_window(const struct inquiry *inquiry, int64_t first_ms, int64_t last_ms)
{
    return first_ms && first_ms <= inquiry->until_ms && (!last_ms || last_ms >= inquiry->since_ms);
}

static bool was_in_state(const struct inquiry *inquiry, const JobEntry *job, const char *state)
{
    const Stint *whole = job->whole;
    if (strcmp(state, "PENDING") == 0)
        return meets_window(inquiry, job->eligible_ms, whole->start_ms ? whole->start_ms : whole->end_ms);
    if (strcmp(state, "RUNNING") == 0)
        return meets_window(inquiry, whole->start_ms, whole->end_ms);
    return strcmp(state, whole->state) == 0 &&
           meets_window(inquiry, whole->end_ms ? whole->end_ms : whole->start_ms, whole->end_ms);
}

/* As in Slurm, a job that has never been free to start is listed only for whoever names it, or the way it ended. */
static bool is_in_window(const struct inquiry *inquiry, const JobEntry *job)
{
    const ListHistory *request = inquiry->request;
    for (size_t i = 0; i < request->n_states; i++)
        if (was_in_state(inquiry, job, request->states[i]))
            return true;
    return !request->n_states &&
           meets_window(inquiry, request->n_targets ? job->submit_ms : job->eligible_ms, job->whole->end_ms);
}

static bool admits_id(const uint32_t *ids, size_t count, uint32_t id)
{
    for (size_t i = 0; i < count; i++)
        if (ids[i] == id)
            return true;
    return !count;
}

static bool admits_name(char *const *names, size_t count, const char *name)
{
    return !count || (name && strings_contain(names, count, name));
}

/* A job that waits may be in several partitions. */
static bool admits_any_of(char *const *names, size_t count, const char *list)
{
    for (size_t i = 0; list && i < count; i++)
        if (list_contains_any_case(list, names[i]))
            return true;
    return !count;
}

static bool admits_nodes(const struct inquiry *inquiry, const Stint *stint)
{
    AUTO_STRINGS struct strings names = { 0 };
    struct error err;
    if (!inquiry->request->nodes)
        return true;
    if (stint->node_list)
        hostlist_expand(stint->node_list, &names, &err);
    for (size_t i = 0; i < names.count; i++)
        if (hostlist_contains(&inquiry->nodes, names.items[i]))
            return true;
    return false;
}

bool inquiry_wants_job(const struct inquiry *inquiry, const JobEntry *job)
{
    const ListHistory *request = inquiry->request;
    return is_in_window(inquiry, job) && admits_id(request->uids, request->n_uids, job->uid) &&
           admits_id(request->gids, request->n_gids, job->gid) &&
           admits_name(request->names, request->n_names, job->whole->name) &&
           admits_name(request->wckeys, request->n_wckeys, job->wckey) &&
           admits_any_of(request->partitions, request->n_partitions, job->partition) &&
           admits_any_of(request->accounts, request->n_accounts, job->account) &&
           admits_any_of(request->qos, request->n_qos, job->qos) && admits_nodes(inquiry, job->whole);
}

bool inquiry_wants_step(const struct inquiry *inquiry, const struct portion *portion, const Stint *step)
{
    return (portion->is_whole || admits_id(portion->steps, portion->step_count, step->step)) &&
           admits_nodes(inquiry, step);
}
