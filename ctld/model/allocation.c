/* allocation.c - takes shares of nodes, and gives them back. */
#include "ctld/model/allocation.h"

#include "common/base/hostlist.h"
#include "common/base/units.h"
#include "ctld/model/job.h"
#include "ctld/model/node.h"
#include "ctld/model/vacancies.h"

#include <utlist.h>

void shares_destroy(struct share *shares, size_t count)
{
    for (size_t i = 0; shares && i < count; i++)
        stock_destroy(shares[i].stock);
    free(shares);
}

char *shares_node_list(const struct share *shares, size_t count)
{
    AUTO_FREE char **names = xcalloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = shares[i].node->name;
    return hostlist_fold(names, count);
}

struct terms allocation_terms(const struct demand *way, const struct share *shares)
{
    struct terms terms = way->terms;
    if (terms.memory_kind == MEMORY_ALL && way->max_memory.per_node_mib) { /* the rest of the node is for others */
        terms.memory_kind = MEMORY_PER_NODE;
        terms.memory_mib = shares->size.memory_mib ? shares->size.memory_mib : way->max_memory.per_node_mib;
    }
    return terms;
}

struct allocation *allocation_create(struct job *job, struct share *shares, size_t count, const char *node_list,
                                     struct terms terms)
{
    struct allocation *allocation = xcalloc(1, sizeof *allocation);
    *allocation = (struct allocation){
        .job = job,
        .node_list = xstrdup(node_list),
        .shares = shares,
        .share_count = count,
        .terms = terms,
        .usage = USAGE__INIT,
        .worst_step = EXIT__INIT,
    };
    for (struct share *share = shares; share < shares + count; share++) {
        share->job = job;
        share->way = NULL;
        if (share->node)
            load_add(&share->node->load, share, terms, false);
    }
    return allocation;
}

void allocation_set_suspended(struct cluster *cluster, struct allocation *allocation, int64_t suspend_ms)
{
    for (struct share *share = allocation->shares; share < allocation->shares + allocation->share_count; share++) {
        if (share->node) {
            load_remove(&share->node->load, share, allocation->terms, allocation->suspend_ms);
            load_add(&share->node->load, share, allocation->terms, suspend_ms);
            vacancies_note(cluster, share->node);
        }
    }
    allocation->suspend_ms = suspend_ms;
    cluster->planning.doubts++;
    cluster->planning.openings++;
    cluster->needs_pass = true;
}

void allocation_note_end(struct cluster *cluster, struct allocation *allocation, int64_t latest_end_ms)
{
    for (size_t i = 0; allocation->noted_end_ms != latest_end_ms && i < allocation->share_count; i++)
        if (allocation->shares[i].node)
            vacancies_note(cluster, allocation->shares[i].node);
    allocation->noted_end_ms = latest_end_ms;
}

static void release(struct cluster *cluster, const struct allocation *allocation, struct share *share)
{
    if (!share->node)
        return;
    load_remove(&share->node->load, share, allocation->terms, allocation->suspend_ms);
    vacancies_note(cluster, share->node);
    share->node->supply.idle_since_ms = cluster->now.service_ms;
    share->node->supply.has_worked = true;
    share->node = NULL;
    cluster->planning.openings++;
    cluster->needs_pass = true;
}

void allocation_destroy(struct cluster *cluster, struct allocation *allocation)
{
    if (!allocation)
        return;
    while (allocation->steps)
        step_destroy(allocation, allocation->steps);
    for (size_t i = 0; i < allocation->share_count; i++) {
        release(cluster, allocation, &allocation->shares[i]);
        stock_destroy(allocation->shares[i].stock);
    }
    free(allocation->partition);
    free(allocation->shares);
    free(allocation->node_list);
    free(allocation);
}

void allocation_release(struct cluster *cluster, struct share *share)
{
    release(cluster, share->job->allocation, share);
}

bool allocation_share_is_idle(const struct share *share)
{
    for (const struct step *step = share->job->allocation->steps; step; step = step->next)
        if (step_run(step, share)->is_live)
            return false;
    return share->node;
}

struct share *allocation_share_on(const struct allocation *allocation, const struct node *node)
{
    /* Most jobs have few nodes, and a node with a wide job has few jobs. */
    if (allocation->share_count == 1)
        return allocation->shares->node == node ? allocation->shares : NULL;
    struct share *share = node->load.shares;
    while (share && share->job != allocation->job)
        share = share->next;
    return share;
}

struct share allocation_total(const struct allocation *allocation)
{
    struct share total = { 0 };
    for (const struct share *share = allocation->shares; share < allocation->shares + allocation->share_count;
         share++) {
        total.tasks += share->tasks;
        total.size.cpus += share->size.cpus;
        total.size.memory_mib = saturating_add(total.size.memory_mib, share->size.memory_mib);
    }
    return total;
}

char *allocation_describe_gres(const struct allocation *allocation)
{
    AUTO_STOCK struct stock total = { 0 };
    for (size_t i = 0; i < allocation->share_count; i++)
        if (allocation->shares[i].stock)
            stock_add_counts(&total, allocation->shares[i].stock->list);
    return gres_format_list(total.list);
}
