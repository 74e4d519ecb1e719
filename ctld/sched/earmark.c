/* earmark.c - picks nodes, and finds the reservations and jobs that are in the way. */
#include "ctld/sched/earmark.h"

#include "common/base/hostlist.h"
#include "ctld/model/node.h"
#include "ctld/model/partition.h"
#include "ctld/model/shape.h"
#include "ctld/model/timing.h"

struct claim {
    const struct cluster *cluster;
    const ReservationRecord *record, *before; /* the second is NULL for a new one */
    struct node **nodes;
    size_t count;
};

static bool had_node(const struct claim *claim, const struct node *node)
{
    for (size_t i = 0; i < node->reservation_count; i++)
        if (node->reservations[i] == claim->before)
            return true;
    return false;
}

static bool meet(const ReservationRecord *a, const ReservationRecord *b)
{
    return a->start_ms < b->end_ms && b->start_ms < a->end_ms;
}

static bool shares_nodes(const ReservationRecord *record)
{
    return record->may_overlap || record->is_maintenance;
}

/* A reservation that has the node at the same time; with `is_strict`, also one that the flags allow. */
static const ReservationRecord *rival_on(const struct claim *claim, const struct node *node, bool is_strict)
{
    for (size_t i = 0; i < node->reservation_count; i++) {
        const ReservationRecord *other = node->reservations[i];
        if (other == claim->before || !meet(other, claim->record))
            continue;
        if (is_strict || !(shares_nodes(claim->record) || shares_nodes(other)))
            return other;
    }
    return NULL;
}

/* A job of others that may still run on the node at the start. One that was accepted once blocks no update. */
static const struct job *job_on(const struct claim *claim, const struct node *node, bool is_strict)
{
    if (!is_strict && claim->record->ignores_jobs)
        return NULL;
    for (const struct share *share = node->load.shares; share; share = share->next) {
        int64_t end_ms = timing_latest_end(share->job);
        bool was_accepted = had_node(claim, node) && end_ms > claim->before->start_ms;
        if (share->job->state == JOB_STATE__RUNNING && end_ms > claim->record->start_ms && !was_accepted &&
            !same_string(share->job->shape->request->reservation, claim->record->name))
            return share->job;
    }
    return NULL;
}

static const struct job *guest_on(const struct claim *claim, const struct node *node)
{
    for (const struct share *share = node->load.shares; share; share = share->next)
        if (share->job->state == JOB_STATE__RUNNING &&
            same_string(share->job->shape->request->reservation, claim->record->name))
            return share->job;
    return NULL;
}

static int check_node(const struct claim *claim, const struct node *node, struct error *err)
{
    const ReservationRecord *rival = rival_on(claim, node, false);
    const struct job *job = job_on(claim, node, false);
    if (rival)
        return error_set(err, ERR_RESERVATION_OVERLAP, "reservation %s has %s from %s to %s; Flags=OVERLAP allows that",
                         rival->name, node->name, format_date(rival->start_ms).text, format_date(rival->end_ms).text);
    if (!job)
        return 0;
    int64_t end_ms = timing_latest_end(job);
    return error_set(err, ERR_NODES_BUSY, "job %s may run on %s %s%s; Flags=IGNORE_JOBS allows that",
                     job_label(job).text, node->name, end_ms == NEVER_MS ? "without end" : "until ",
                     end_ms == NEVER_MS ? "" : format_date(end_ms).text);
}

/* In the order in which they are picked. */
enum grade { IN_USE_BY_IT, ALREADY_ITS, FREE, FREE_BUT_OFF, ALLOWED_BY_FLAGS, UNFIT };

static enum grade grade_of(const struct claim *claim, const struct node *node)
{
    if (rival_on(claim, node, false) || job_on(claim, node, false))
        return UNFIT;
    if (had_node(claim, node) && guest_on(claim, node))
        return IN_USE_BY_IT;
    bool can_be_started = node->supply.record.power != POWER__POWERED_UP && !node->is_drained && !node->down;
    if (!node->in_service && !can_be_started)
        return UNFIT;
    if (had_node(claim, node))
        return ALREADY_ITS;
    if (rival_on(claim, node, true) || job_on(claim, node, true))
        return ALLOWED_BY_FLAGS;
    return node->in_service ? FREE : FREE_BUT_OFF;
}

/* Moves the best to the front, and leaves out the rest. */
static int pick(struct claim *claim, size_t wanted, struct error *err)
{
    AUTO_FREE struct node **pool = xmemdup(claim->nodes, claim->count * sizeof(struct node *));
    size_t pool_count = claim->count;
    if (wanted > pool_count)
        return error_set(err, ERR_NODE_COUNT, "NodeCnt=%zu, and there are only %zu to pick from", wanted, pool_count);
    claim->count = 0;
    for (enum grade grade = 0; grade < UNFIT; grade++)
        for (size_t i = 0; i < pool_count && claim->count < wanted; i++)
            if (grade_of(claim, pool[i]) == grade)
                claim->nodes[claim->count++] = pool[i];
    if (claim->count < wanted)
        return error_set(err, ERR_NODES_BUSY, "NodeCnt=%zu, and only %zu of %zu are in service and free at that time",
                         wanted, claim->count, pool_count);
    return 0;
}

/* Those that are named, or those to pick from. */
static int gather(struct claim *claim, const struct partition *partition, const struct rule *before,
                  const ChangeReservation *change, struct error *err)
{
    bool is_named = change->nodes && (!partition || strcasecmp(change->nodes, "ALL") != 0);
    if (is_named) {
        if (!(claim->nodes = cluster_select_nodes(claim->cluster, change->nodes, &claim->count, err)))
            return -1;
    } else if (before && !change->nodes && !change->has_node_count) {
        claim->nodes = xmemdup(before->nodes, (claim->count = before->node_count) * sizeof(struct node *));
    } else if (partition) {
        claim->nodes = xmemdup(partition->nodes, (claim->count = partition->node_count) * sizeof(struct node *));
    } else {
        claim->nodes = cluster_select_nodes(claim->cluster, "ALL", &claim->count, err);
    }
    for (size_t i = 0; partition && (change->nodes || change->partition) && i < claim->count; i++)
        if (!node_in_partition(claim->nodes[i], partition))
            return error_set(err, ERR_NO_NODE, "%s is not in partition %s", claim->nodes[i]->name,
                             partition->config->name);
    return claim->count ? 0 : error_set(err, ERR_NO_NODE, "it would have no nodes");
}

/* NodeCnt alone means the default partition. */
static int find_partition(const struct cluster *cluster, ReservationRecord *record, const ChangeReservation *change,
                          const struct partition **partition, struct error *err)
{
    bool is_new = change->action == RULE_ACTION__ADD_RULE;
    if (change->partition)
        record->partition = *change->partition ? change->partition : NULL;
    if (is_new && !change->nodes && !change->has_node_count && !record->partition)
        return error_set(err, ERR_RESERVATION, "a reservation needs Nodes, NodeCnt or PartitionName");
    *partition =
        record->partition || (is_new && !change->nodes) ? cluster_find_partition(cluster, record->partition) : NULL;
    if (*partition)
        record->partition = (char *)(*partition)->config->name;
    else if (record->partition && (change->partition || change->nodes || change->has_node_count))
        return partition_refuse_name(cluster, record->partition, err);
    return 0;
}

static int settle(struct claim *claim, const struct rule *before, struct strings *names, struct error *err)
{
    for (size_t i = 0; i < claim->count; i++) {
        if (check_node(claim, claim->nodes[i], err) < 0)
            return -1;
        strings_add(names, claim->nodes[i]->name);
    }
    hostlist_sort(names);
    for (size_t i = 0; before && i < before->node_count; i++) {
        const struct job *guest = guest_on(claim, before->nodes[i]);
        if (guest && !hostlist_contains(names, before->nodes[i]->name))
            return error_set(err, ERR_RESERVATION_IN_USE, "job %s runs in it on %s", job_label(guest).text,
                             before->nodes[i]->name);
        if (guest && claim->record->start_ms > claim->cluster->now.wall_ms)
            return error_set(err, ERR_RESERVATION_IN_USE, "job %s runs in it, so its start cannot be put off",
                             job_label(guest).text);
    }
    return 0;
}

int earmark_nodes(const struct cluster *cluster, ReservationRecord *record, const struct rule *before,
                  const ChangeReservation *change, struct arena *arena, struct error *err)
{
    AUTO_STRINGS struct strings names = { 0 };
    struct claim claim = { cluster, record, before ? before->record->reservation : NULL };
    const struct partition *partition = NULL;
    bool is_settled = find_partition(cluster, record, change, &partition, err) == 0 &&
                      gather(&claim, partition, before, change, err) == 0 &&
                      (!change->has_node_count || pick(&claim, change->node_count, err) == 0) &&
                      settle(&claim, before, &names, err) == 0;
    free(claim.nodes);
    if (is_settled && (!before || change->nodes || change->has_node_count))
        record->nodes = arena_take(arena, hostlist_fold(names.items, names.count));
    return is_settled ? 0 : -1;
}
