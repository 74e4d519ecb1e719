/* holders.c - a job is in the way where a node holds less beside it than it would if it were idle. */
#include "ctld/sched/holders.h"

#include "ctld/model/census.h"
#include "ctld/model/node.h"
#include "ctld/model/timing.h"
#include "ctld/sched/story.h"
#include "ctld/sched/timeline.h"

#include <inttypes.h>

enum { MAX_JOBS_NAMED = 3 };

void holders_clear(struct holders *holders)
{
    free(holders->jobs);
    strings_clear(&holders->things);
}

static void add(struct holders *holders, const struct job *job, const char *thing)
{
    ARRAY_PUSH(holders->jobs, holders->count, job);
    if (!strings_contain(holders->things.items, holders->things.count, thing))
        strings_add(&holders->things, thing);
}

static int compare_ends(const void *left, const void *right)
{
    const struct job *a = *(const struct job *const *)left, *b = *(const struct job *const *)right;
    int64_t one = timing_latest_end(a), other = timing_latest_end(b);
    return one == other ? compare_u32(&a->id, &b->id) : one < other ? -1 : 1;
}

static void sort_and_drop_repeats(struct holders *holders)
{
    size_t kept = 0;
    if (holders->count)
        qsort(holders->jobs, holders->count, sizeof(struct job *), compare_ends);
    for (size_t i = 0; i < holders->count; i++)
        if (!kept || holders->jobs[kept - 1] != holders->jobs[i])
            holders->jobs[kept++] = holders->jobs[i];
    holders->count = kept;
}

static const struct need *need_held(const struct demand *way, const struct share *share)
{
    for (const struct need *need = way->needs.items; share->stock && need < way->needs.items + way->needs.count; need++)
        if (gres_count(share->stock->list, need->name, need->type))
            return need;
    return NULL;
}

static void add_from_node(struct holders *holders, const struct demand *way, const struct node *node)
{
    if (!node->load.shares || !node->in_service || demand_excludes(way, node))
        return;
    struct fit idle = verdict_fit(way, node, OUTLOOK_KNOWN), now = timeline_fit_now(way, node);
    if (!idle.tasks || (now.tasks == idle.tasks && now.gpus == idle.gpus))
        return;
    enum clause clause = now.tasks == idle.tasks ? CLAUSE_GRES : now.clause;
    for (const struct share *share = node->load.shares; share; share = share->next) {
        const struct need *need = need_held(way, share);
        if (clause == CLAUSE_GRES && need)
            add(holders, share->job, story_things(need, 2).text);
        else if (clause == CLAUSE_CPUS && !job_is_suspended(share->job))
            add(holders, share->job, "CPUs");
        else if (clause == CLAUSE_MEMORY && share->size.memory_mib)
            add(holders, share->job, "memory");
    }
}

struct holders holders_of_nodes(const struct cluster *cluster, const struct shape *shape)
{
    struct holders holders = { 0 };
    for (size_t i = 0; i < shape->way_count; i++) {
        const struct demand *way = &shape->ways[i];
        if (shape->way_verdicts[i] != VERDICT_FITS)
            continue;
        bool is_pinned = verdict_needs_only_named(way);
        struct node *const *nodes = is_pinned ? way->required : way->partition->nodes;
        for (size_t each = 0; each < (is_pinned ? way->required_count : way->partition->node_count); each++)
            add_from_node(&holders, way, nodes[each]);
        sort_and_drop_repeats(&holders);
    }
    return holders;
}

struct holders holders_of_licenses(const struct cluster *cluster, const struct shape *shape)
{
    struct holders holders = { 0 };
    const struct gres_list *asked = &shape->ways->licenses;
    for (size_t i = 0; i < cluster->config->node_count; i++)
        for (const struct share *share = cluster->nodes[i]->load.shares; share; share = share->next)
            for (size_t item = 0; item < asked->count; item++)
                if (gres_mentions(share->job->shape->ways->licenses, asked->items[item].name))
                    add(&holders, share->job, "licences");
    sort_and_drop_repeats(&holders);
    return holders;
}

static const char *joint_before(size_t place, size_t count)
{
    return !place ? "" : place + 1 == count ? " and " : ", ";
}

void holders_tell(const struct holders *holders, struct text *out)
{
    text_printf(out, "job%s ", plural(holders->count));
    for (size_t i = 0; i < holders->count && i < MAX_JOBS_NAMED; i++)
        text_printf(out, "%s%s", joint_before(i, holders->count), job_label(holders->jobs[i]).text);
    if (holders->count > MAX_JOBS_NAMED)
        text_printf(out, " and %zu more", holders->count - MAX_JOBS_NAMED);
    text_add(out, holders->count == 1 ? " holds the " : " hold the ");
    for (size_t i = 0; i < holders->things.count; i++)
        text_printf(out, "%s%s", joint_before(i, holders->things.count), holders->things.items[i]);
}

Holder *holders_describe(const struct job *job, struct arena *arena)
{
    Holder *holder = message_new(&holder__descriptor, arena);
    struct size size = allocation_total(job->allocation).size;
    AUTO_FREE char *gres = allocation_describe_gres(job->allocation);
    struct text holds = { 0 };
    text_printf(&holds, "%" PRIu64 " CPU%s", size.cpus, plural(size.cpus));
    if (size.memory_mib)
        text_add_item(&holds, ", ", format_memory_roughly(size.memory_mib).text);
    if (gres)
        text_add_item(&holds, ", ", gres);
    if (job->shape->request->licenses)
        text_printf(&holds, ", Licenses=%.200s", job->shape->request->licenses);
    holder->job = arena_strdup(arena, job_label(job).text);
    holder->uid = job->uid;
    holder->holds = arena_take(arena, holds.data);
    holder->nodes = job->allocation->node_list;
    if (timing_latest_end(job) != NEVER_MS)
        SET(holder, until_ms, timing_latest_end(job));
    return holder;
}
