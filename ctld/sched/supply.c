/* supply.c - one round looks at every cloud node. It takes at most a small part of the time, however often it is due.
 */
#include "ctld/sched/supply.h"

#include "common/base/hostlist.h"
#include "ctld/model/power.h"
#include "ctld/sched/appetite.h"

#include <sys/param.h>

enum { EFFORT_IN_A_MS = 2000, MOST_CALLS_OF_POOL = 8 };

struct nodes {
    struct node **items;
    size_t count;
};

int64_t supply_due_ms(const struct cluster *cluster)
{
    const struct supplying *supplying = &cluster->supplying;
    if (!supplying->node_count || cluster->is_paused)
        return NEVER_MS;
    return MAX(supplying->not_before_ms, supplying->is_stale ? 0 : supplying->wake_ms);
}

/* Returns whether that time has come. If not, there is a round then. */
static bool has_come(struct cluster *cluster, int64_t service_ms)
{
    if (service_ms > cluster->now.service_ms)
        cluster->supplying.wake_ms = MIN(cluster->supplying.wake_ms, service_ms);
    return service_ms <= cluster->now.service_ms;
}

static int compare_for_asking(const void *left, const void *right)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    int order = power_compare_pools(a, b);
    if (order || a->supply.party_size != b->supply.party_size)
        return order ? order : a->supply.party_size < b->supply.party_size ? -1 : 1;
    return (a->supply.party > b->supply.party) - (a->supply.party < b->supply.party);
}

/* Calls `act` for the nodes of each pool. */
static void by_pool(struct cluster *cluster, struct nodes nodes, const struct appetite *appetite,
                    void (*act)(struct cluster *cluster, struct nodes pool, const struct appetite *appetite))
{
    if (nodes.count)
        qsort(nodes.items, nodes.count, sizeof(struct node *), compare_for_asking);
    for (size_t first = 0, end = 0; first < nodes.count; first = end) {
        while (end < nodes.count && power_compare_pools(nodes.items[first], nodes.items[end]) == 0)
            end++;
        act(cluster, (struct nodes){ nodes.items + first, end - first }, appetite);
    }
    free(nodes.items);
}

static void levy(struct cluster *cluster, struct nodes nodes, const struct appetite *appetite,
                 void (*act)(struct cluster *cluster, const struct levy *levy))
{
    AUTO_FREE bool *is_among = xcalloc(cluster->config->node_count, sizeof *is_among);
    struct levy levy = { nodes.items, nodes.count };
    for (size_t i = 0; i < nodes.count; i++)
        is_among[nodes.items[i]->index] = true;
    for (const struct wish *wish = appetite->wishes; wish && wish < appetite->wishes + appetite->count; wish++)
        if (is_among[wish->node->index] && (!levy.job_count || levy.jobs[levy.job_count - 1] != wish->job))
            ARRAY_PUSH(levy.jobs, levy.job_count, wish->job);
    act(cluster, &levy);
    free(levy.jobs);
}

/* Where the pool has a batch, it has one call at a time. What is wanted while it is full goes into one later call. */
static bool takes_call(const struct cluster *cluster, const struct node *member)
{
    size_t calls = 0;
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        const struct node *node = cluster->nodes[i];
        if (node->supply.record.power != POWER__ASKED_FOR || power_compare_pools(node, member) != 0)
            continue;
        calls += node->supply.leads_call;
        if (member->supply.record.batch || calls == MOST_CALLS_OF_POOL)
            return false;
    }
    return true;
}

static size_t hold_to_rate(struct cluster *cluster, size_t count)
{
    struct supplying *supplying = &cluster->supplying;
    uint32_t rate = cluster->config->resume_rate;
    if (!supplying->asked_in_minute || cluster->now.service_ms >= supplying->minute_ms + MINUTE_MS) {
        supplying->minute_ms = cluster->now.service_ms;
        supplying->asked_in_minute = 0;
    }
    size_t allowed = rate ? MIN(count, rate - MIN(rate, supplying->asked_in_minute)) : count;
    if (allowed < count)
        has_come(cluster, supplying->minute_ms + MINUTE_MS);
    supplying->asked_in_minute += (uint32_t)allowed;
    return allowed;
}

/* A batch is of whole jobs, and the smallest first. */
static void ask_pool(struct cluster *cluster, struct nodes pool, const struct appetite *appetite)
{
    size_t batch = pool.items[0]->supply.record.batch, count = batch ? MIN(batch, pool.count) : pool.count;
    if (!takes_call(cluster, pool.items[0]))
        return;
    while (count < pool.count && pool.items[count]->supply.party == pool.items[count - 1]->supply.party)
        count++;
    if ((pool.count = hold_to_rate(cluster, count)))
        levy(cluster, pool, appetite, power_ask);
}

static void give_up_pool(struct cluster *cluster, struct nodes pool, const struct appetite *appetite)
{
    levy(cluster, pool, appetite, power_give_up);
}

static void reject_pool(struct cluster *cluster, struct nodes pool, const struct appetite *appetite)
{
    struct levy levy = { pool.items, pool.count };
    for (size_t i = 0; i < pool.count; i++) {
        uint32_t job = pool.items[i]->supply.awaited_by;
        size_t place = 0;
        while (place < levy.job_count && levy.jobs[place] != job)
            place++;
        if (place == levy.job_count)
            ARRAY_PUSH(levy.jobs, levy.job_count, job);
    }
    power_reject(cluster, &levy);
    free(levy.jobs);
}

static bool is_in_vain(const struct cluster *cluster, const struct node *node)
{
    const struct supply *supply = &node->supply;
    if (supply->record.power != POWER__POWERED_UP || !supply->awaited_by || !power_falls_short(node))
        return false;
    const struct job *job = job_find(cluster, supply->awaited_by);
    return job && job->state == JOB_STATE__PENDING && !node->load.shares && !supply->has_worked && !supply->is_wanted;
}

/* For the next round, which may find those nodes up. */
static void note_awaited(struct cluster *cluster, const struct appetite *appetite)
{
    for (size_t i = 0; i < cluster->config->node_count; i++)
        cluster->nodes[i]->supply.awaited_by = 0;
    for (size_t i = appetite->count; i--;)
        cluster->nodes[appetite->wishes[i].node->index]->supply.awaited_by = appetite->wishes[i].job;
}

/* ---- Stopping */

static bool is_in_spared_partition(const struct config *config, const struct node *node)
{
    for (size_t i = 0; i < node->partition_count; i++)
        if (list_contains(config->spared_partitions, node->partitions[i]->config->name,
                          strlen(node->partitions[i]->config->name)))
            return true;
    return false;
}

/* Those that are busy count first toward `count`. */
static void spare_among(const struct cluster *cluster, const char *list, size_t count, bool *spared)
{
    AUTO_STRINGS struct strings names = { 0 };
    hostlist_expand(list, &names, &(struct error){ 0 });
    for (int takes_idle = 0; takes_idle <= 1; takes_idle++) {
        for (size_t i = 0; i < names.count && count; i++) {
            const struct node *node = cluster_find_node(cluster, names.items[i]);
            if (node && node->supply.record.power == POWER__POWERED_UP && (node->load.shares == NULL) == takes_idle) {
                spared[node->index] = true;
                count--;
            }
        }
    }
}

/* SuspendExcNodes, as in "a[1-9]:2,b1". Beside the cluster's nodes. */
static bool *list_spared(const struct cluster *cluster)
{
    bool *spared = xcalloc(cluster->config->node_count, sizeof *spared);
    AUTO_FREE char *text = xstrdup(cluster->config->spared_nodes);
    for (char *rest = text; rest && *rest; rest += *rest == ',') {
        const char *list = strsep(&rest, ":");
        spare_among(cluster, list, rest ? strtoul(rest, &rest, 10) : SIZE_MAX, spared);
        if (!rest)
            break;
    }
    return spared;
}

static bool is_to_stop(struct cluster *cluster, const struct node *node, const bool *spared)
{
    const struct config *config = cluster->config;
    const struct supply *supply = &node->supply;
    if (node->load.shares)
        return false;
    if (supply->record.has_order || (node->down == DOWN_CAUSE__SILENCE && !node->is_linked))
        return true;
    if (!config->suspend_program || supply->is_kept || spared[node->index] || is_in_spared_partition(config, node))
        return false;
    return has_come(cluster, deadline_after(supply->idle_since_ms, power_times(cluster, node).suspend_after_s));
}

/* ---- A round */

struct chores {
    struct nodes to_ask, to_give_up, to_reject, to_stop;
    const bool *spared;
};

static void look_at(struct cluster *cluster, struct node *node, struct chores *chores)
{
    struct power_times times = power_times(cluster, node);
    SupplyRecord *record = &node->supply.record;
    bool is_off = record->power == POWER__POWERED_DOWN || record->power == POWER__POWERING_DOWN;
    if (record->has_order && is_off != (record->order == NODE_ACTION__POWER_UP)) { /* it is so already */
        record->has_order = false;
        node_changed(cluster, node);
    }
    if (is_in_vain(cluster, node))
        ARRAY_PUSH(chores->to_reject.items, chores->to_reject.count, node);
    /* Calls wait for the disk and run side by side. A later one must not overtake this one, or be stored as if this
     * one had been made. */
    if (node->supply.is_in_call)
        return;
    bool is_ready = has_come(cluster, cluster->now.service_ms + record->retry_ms - cluster->now.wall_ms);
    if (record->power == POWER__POWERED_DOWN) {
        if (is_ready && (node->supply.is_wanted || record->has_order))
            ARRAY_PUSH(chores->to_ask.items, chores->to_ask.count, node);
    } else if (record->power == POWER__POWERING_DOWN) {
        if (has_come(cluster, deadline_after(record->since_ms, times.suspend_timeout_s)) && !node->is_linked)
            power_finish_stop(cluster, node);
    } else if (power_is_coming(node) ? record->has_order : is_to_stop(cluster, node, chores->spared)) {
        ARRAY_PUSH(chores->to_stop.items, chores->to_stop.count, node);
    } else if (power_is_coming(node) && has_come(cluster, deadline_after(record->since_ms, times.resume_timeout_s))) {
        ARRAY_PUSH(chores->to_give_up.items, chores->to_give_up.count, node);
    }
}

void supply_run(struct cluster *cluster)
{
    struct appetite appetite = appetite_measure(cluster, NULL);
    AUTO_FREE bool *spared = list_spared(cluster);
    struct chores chores = { .spared = spared };
    cluster->supplying.is_stale = false; /* any change below calls for another round, which sets the timers */
    cluster->supplying.wake_ms = NEVER_MS;
    cluster->supplying.not_before_ms = cluster->now.service_ms + (int64_t)(appetite.effort / EFFORT_IN_A_MS);
    for (size_t i = 0; i < cluster->config->node_count; i++)
        if (node_is_cloud(cluster, cluster->nodes[i]))
            look_at(cluster, cluster->nodes[i], &chores);
    by_pool(cluster, chores.to_give_up, &appetite, give_up_pool);
    by_pool(cluster, chores.to_reject, &appetite, reject_pool);
    note_awaited(cluster, &appetite);
    if (chores.to_give_up.count || chores.to_reject.count) /* their pools are backed off now */
        chores.to_ask.count = 0;
    if (!has_come(cluster, power_roll_call_ends_ms(cluster)))
        chores.to_ask.count = 0;
    by_pool(cluster, chores.to_ask, &appetite, ask_pool);
    power_stop(cluster, chores.to_stop.items, chores.to_stop.count);
    free(chores.to_stop.items);
    free(appetite.wishes);
}

void supply_imagine(struct cluster *cluster, struct job *job)
{
    if (cluster->supplying.node_count)
        free(appetite_measure(cluster, job).wishes);
}
