/* power.c - a call is stored before it is made, so no restart can start a machine twice. */
#include "ctld/model/power.h"

#include "common/base/hostlist.h"
#include "ctld/model/attempts.h"
#include "ctld/model/harvest.h"
#include "ctld/model/partition.h"
#include "ctld/model/reconcile.h"

#include <inttypes.h>
#include <sys/param.h>
#include <utlist.h>

enum { STATUS_NO_CAPACITY = 75, STATUS_QUOTA = 77 };
enum { ROLL_CALL_MS = 5000 }; /* an agent dials about every 3 s at worst */

/* A call of ResumeProgram that has not ended. */
struct summons {
    char *nodes;
    uint32_t *jobs;
    size_t job_count;
    char *zone;
    int64_t asked_ms;
    struct summons *next;
};

int power_compare_pools(const struct node *a, const struct node *b)
{
    int order = strcmp(node_zone(a), node_zone(b));
    if (!order && a->configured.cpus != b->configured.cpus)
        return a->configured.cpus < b->configured.cpus ? -1 : 1;
    if (!order && a->configured.memory_mib != b->configured.memory_mib)
        return a->configured.memory_mib < b->configured.memory_mib ? -1 : 1;
    return order ? order
                 : strcmp(a->configured_gres ? a->configured_gres : "", b->configured_gres ? b->configured_gres : "");
}

char *power_describe_size(const struct node *node)
{
    return xasprintf("CPUs=%" PRIu64 " RealMemory=%" PRIu64 "%s%s", node->configured.cpus, node->configured.memory_mib,
                     node->configured_gres ? " Gres=" : "", node->configured_gres ? node->configured_gres : "");
}

const char *power_rebuff_word(Rebuff rebuff)
{
    static const char *const words[] = { "ok", "capacity", "quota", "error" };
    return words[MIN((size_t)rebuff, REBUFF__BROKEN)];
}

const char *power_result_word(Rebuff rebuff)
{
    return rebuff ? power_rebuff_word(rebuff) : "started";
}

struct power_times power_times(const struct cluster *cluster, const struct node *node)
{
    struct power_times most = { 0 }, usual = cluster->config->power;
    for (size_t i = 0; i < node->partition_count; i++) {
        const struct power_times *own = &node->partitions[i]->config->power;
        most.resume_timeout_s = MAX(most.resume_timeout_s, own->resume_timeout_s);
        most.suspend_after_s = MAX(most.suspend_after_s, own->suspend_after_s);
        most.suspend_timeout_s = MAX(most.suspend_timeout_s, own->suspend_timeout_s);
    }
    return (struct power_times){ most.resume_timeout_s ? most.resume_timeout_s : usual.resume_timeout_s,
                                 most.suspend_after_s ? most.suspend_after_s : usual.suspend_after_s,
                                 most.suspend_timeout_s ? most.suspend_timeout_s : usual.suspend_timeout_s };
}

bool power_is_coming(const struct node *node)
{
    return node->supply.record.power == POWER__ASKED_FOR || node->supply.record.power == POWER__BOOTING;
}

bool power_allows_jobs(const struct node *node)
{
    const SupplyRecord *record = &node->supply.record;
    return record->power == POWER__POWERED_UP && !(record->has_order && record->order >= NODE_ACTION__POWER_DOWN_ASAP);
}

static void set_power(struct cluster *cluster, struct node *node, Power power)
{
    node->supply.record.power = power;
    node->supply.record.since_ms = node->supply.idle_since_ms = cluster->now.service_ms;
    node->supply.has_worked = false;
}

static void enter(struct cluster *cluster, struct node *node, Power power)
{
    set_power(cluster, node, power);
    node_changed(cluster, node);
}

void power_sync(struct cluster *cluster, struct node *node)
{
    SupplyRecord *record = &node->supply.record;
    cluster->supplying.is_stale = true;
    if (!node_is_cloud(cluster, node)) {
        record->power = POWER__POWERED_UP;
        record->has_order = false;
    } else if (!node->report && record->power == POWER__POWERED_UP) {
        record->power = POWER__POWERED_DOWN;
    }
}

void power_note_agent(struct cluster *cluster, struct node *node)
{
    Power power = node->supply.record.power;
    if (power != POWER__POWERED_UP && power != POWER__POWERING_DOWN)
        set_power(cluster, node, POWER__POWERED_UP);
}

void power_decree(struct cluster *cluster, struct node *node, NodeAction action, uint32_t uid)
{
    cluster_log(cluster, LEVEL_INFO, "node %s: %s by uid %u", node->name, enum_name(&node_action__descriptor, action),
                uid);
    SET(&node->supply.record, order, action);
    node_changed(cluster, node);
    if (action == NODE_ACTION__POWER_DOWN_FORCE)
        reconcile_node_down(cluster, node);
}

static char *fold(struct node *const *nodes, size_t count)
{
    AUTO_STRINGS struct strings names = { 0 };
    for (size_t i = 0; i < count; i++)
        strings_add(&names, nodes[i]->name);
    hostlist_sort(&names);
    return hostlist_fold(names.items, names.count);
}

static void order(struct cluster *cluster, enum effect_kind kind, struct node *const *nodes, size_t count)
{
    cluster_emit(cluster, (struct effect){ .kind = kind, .node = nodes[0], .text = fold(nodes, count) });
}

static void tell_jobs(struct cluster *cluster, const uint32_t *ids, size_t count, const char *zone, Provision news)
{
    news.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&provision__descriptor);
    news.at_ms = cluster->now.wall_ms;
    news.zone = (char *)zone;
    for (size_t i = 0; i < count; i++) {
        struct job *job = job_find(cluster, ids[i]);
        if (job && attempts_note_provision(job, &news))
            job_changed(cluster, job);
    }
}

void power_ask(struct cluster *cluster, const struct levy *levy)
{
    struct summons *summons = xcalloc(1, sizeof *summons);
    *summons = (struct summons){ fold(levy->nodes, levy->count), .zone = xstrdup(levy->nodes[0]->config->zone),
                                 .asked_ms = cluster->now.wall_ms };
    for (size_t i = 0; i < levy->job_count; i++) /* power_answer() pushes more */
        ARRAY_PUSH(summons->jobs, summons->job_count, levy->jobs[i]);
    LL_PREPEND(cluster->supplying.open, summons);
    for (size_t i = 0; i < levy->count; i++) {
        levy->nodes[i]->supply.record.has_order = false;
        levy->nodes[i]->supply.is_in_call = true;
        levy->nodes[i]->supply.leads_call = i == 0;
        enter(cluster, levy->nodes[i], POWER__ASKED_FOR);
    }
    cluster_log(cluster, LEVEL_INFO, "node %.200s: asking ResumeProgram", summons->nodes);
    order(cluster, EFFECT_RESUME, levy->nodes, levy->count);
    tell_jobs(cluster, levy->jobs, levy->job_count, summons->zone,
              (Provision){ .nodes = summons->nodes, .result = ATTEMPTS_ASKED });
}

/* Calls that fail together count once. After a failure few nodes are asked for, since the provider may have some. */
static void rebuff(const struct cluster *cluster, SupplyRecord *record, Rebuff kind, const char *words)
{
    const struct config *config = cluster->config;
    if (record->retry_ms <= cluster->now.wall_ms)
        SET(record, delay_s,
            MIN(record->delay_s ? 2 * record->delay_s : config->backoff_s,
                MAX(config->max_backoff_s, config->backoff_s)));
    SET(record, rebuff, kind);
    SET(record, refused_ms, cluster->now.wall_ms);
    SET(record, retry_ms, cluster->now.wall_ms + record->delay_s * INT64_C(1000));
    SET(record, batch, 1);
    xstrset(&record->words, words);
}

/* After machines that have not come up, a provider's word is not yet proof. */
static void encourage(SupplyRecord *record, size_t started)
{
    record->delay_s = record->rebuff == REBUFF__BROKEN ? record->delay_s : 0;
    record->batch = started < record->batch || !record->batch ? 0 : 2 * (uint32_t)started;
    record->rebuff = REBUFF__NO_REBUFF;
    record->retry_ms = 0;
    xstrset(&record->words, NULL);
}

static void tell_pool(struct cluster *cluster, const struct node *member, Rebuff kind, const char *words,
                      size_t started)
{
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        struct node *node = cluster->nodes[i];
        SupplyRecord *record = &node->supply.record;
        if (!node_is_cloud(cluster, node) || power_compare_pools(node, member) != 0 ||
            (!kind && !record->delay_s && !record->batch))
            continue;
        if (kind)
            rebuff(cluster, record, kind, words);
        else
            encourage(record, started);
        node_changed(cluster, node);
    }
}

static void summons_destroy(struct cluster *cluster, struct summons *summons)
{
    LL_DELETE(cluster->supplying.open, summons);
    free(summons->nodes);
    free(summons->jobs);
    free(summons->zone);
    free(summons);
}

static struct summons *find_summons(const struct cluster *cluster, const char *nodes)
{
    struct summons *summons = cluster->supplying.open;
    while (summons && strcmp(summons->nodes, nodes) != 0)
        summons = summons->next;
    return summons;
}

bool power_is_calling(const struct cluster *cluster, const char *nodes)
{
    return find_summons(cluster, nodes);
}

static void conclude(struct cluster *cluster, struct summons *summons, Rebuff kind, const char *words)
{
    harvest_of(cluster, summons->zone)->calls[kind]++;
    tell_jobs(
        cluster, summons->jobs, summons->job_count, summons->zone,
        (Provision){ .nodes = summons->nodes, .result = (char *)power_result_word(kind), .words = (char *)words });
    summons_destroy(cluster, summons);
}

void power_answer(struct cluster *cluster, const char *nodes, int status, const char *words)
{
    struct summons *summons = find_summons(cluster, nodes);
    AUTO_STRINGS struct strings names = { 0 };
    const struct node *member = NULL;
    Rebuff kind = status == STATUS_NO_CAPACITY ? REBUFF__SOLD_OUT
                  : status == STATUS_QUOTA     ? REBUFF__OVER_QUOTA
                  : status                     ? REBUFF__BROKEN
                                               : REBUFF__NO_REBUFF;
    if (!summons)
        return;
    hostlist_expand(nodes, &names, &(struct error){ 0 });
    for (size_t i = 0; i < names.count; i++) {
        struct node *node = cluster_find_node(cluster, names.items[i]);
        member = node ? node : member;
        if (node && node->supply.record.power == POWER__ASKED_FOR) {
            node->supply.record.power = kind ? POWER__POWERED_DOWN : POWER__BOOTING; /* its time runs on */
            node_changed(cluster, node);
        }
        for (const struct share *share = node ? node->load.shares : NULL; share; share = share->next)
            if (share->job->member) /* an element that has started since */
                ARRAY_PUSH(summons->jobs, summons->job_count, share->job->id);
    }
    cluster_log(cluster, kind ? LEVEL_WARNING : LEVEL_INFO, "node %.200s: ResumeProgram answers %s%s%s", nodes,
                power_result_word(kind), words ? ": " : "", words ? words : "");
    /* A success says nothing against a failure that has come since it was asked for. */
    if (member && (kind || member->supply.record.refused_ms < summons->asked_ms))
        tell_pool(cluster, member, kind, words, names.count);
    conclude(cluster, summons, kind, words);
}

void power_cut_off(struct cluster *cluster, const char *nodes, const char *words)
{
    struct summons *summons = find_summons(cluster, nodes);
    if (summons)
        conclude(cluster, summons, REBUFF__BROKEN, words);
}

void power_end_call(struct cluster *cluster, const char *nodes)
{
    AUTO_STRINGS struct strings names = { 0 };
    hostlist_expand(nodes, &names, &(struct error){ 0 });
    for (size_t i = 0; i < names.count; i++) {
        struct node *node = cluster_find_node(cluster, names.items[i]);
        if (node)
            node->supply.is_in_call = false;
    }
    cluster->supplying.is_stale = true;
}

/* For machines that were asked for, and have come to nothing. */
static void write_off(struct cluster *cluster, const struct levy *levy, char *words)
{
    AUTO_FREE char *nodes = fold(levy->nodes, levy->count);
    cluster_log(cluster, LEVEL_WARNING, "node %.200s: %s", nodes, words);
    harvest_of(cluster, node_zone(levy->nodes[0]))->written_off += levy->count;
    tell_pool(cluster, levy->nodes[0], REBUFF__BROKEN, words, 0);
    tell_jobs(
        cluster, levy->jobs, levy->job_count, levy->nodes[0]->config->zone,
        (Provision){ .nodes = nodes, .result = "error", .words = words, .has_is_sequel = true, .is_sequel = true });
}

void power_give_up(struct cluster *cluster, const struct levy *levy)
{
    AUTO_FREE char *words =
        xasprintf("no agent registered within ResumeTimeout=%u", power_times(cluster, levy->nodes[0]).resume_timeout_s);
    write_off(cluster, levy, words);
    order(cluster, EFFECT_RESUME_FAIL, levy->nodes, levy->count);
    power_stop(cluster, levy->nodes, levy->count);
}

bool power_falls_short(const struct node *node)
{
    return node->sizing.is_undersized || node->equipment.shortfall;
}

void power_reject(struct cluster *cluster, const struct levy *levy)
{
    AUTO_FREE char *reason = node_reason(cluster, levy->nodes[0]);
    AUTO_FREE char *words = xasprintf("%s came up smaller than its line: %s", levy->nodes[0]->name, reason);
    write_off(cluster, levy, words);
}

void power_stop(struct cluster *cluster, struct node *const *nodes, size_t count)
{
    if (!count)
        return;
    AUTO_FREE char *names = fold(nodes, count);
    cluster_log(cluster, LEVEL_INFO, "node %.200s: powering down", names);
    for (size_t i = 0; i < count; i++) {
        nodes[i]->supply.record.has_order = false;
        nodes[i]->supply.is_in_call = cluster->config->suspend_program;
        enter(cluster, nodes[i], POWER__POWERING_DOWN);
        if (cluster->config->idles_on_suspend && (nodes[i]->is_drained || nodes[i]->down) && !nodes[i]->is_out_by_line)
            node_apply_action(cluster, nodes[i], NODE_ACTION__RESUME, NULL, cluster->config->controller_uid);
    }
    order(cluster, EFFECT_POWER_DOWN, nodes, count);
}

/* A link proves nothing, as a machine that is switched off need not close it. */
void power_note_word(struct cluster *cluster, struct node *node)
{
    const struct supply *supply = &node->supply;
    if (supply->record.power != POWER__POWERING_DOWN || supply->is_in_call ||
        cluster->now.service_ms < deadline_after(supply->record.since_ms, power_times(cluster, node).suspend_timeout_s))
        return;
    cluster_log(cluster, LEVEL_WARNING, "node %s is still up after SuspendTimeout, and takes jobs again", node->name);
    enter(cluster, node, POWER__POWERED_UP);
}

void power_finish_stop(struct cluster *cluster, struct node *node)
{
    /* It counts at its full size again, and would be started for the same job at once. */
    AUTO_FREE char *shortfall = power_falls_short(node) ? node_reason(cluster, node) : NULL;
    if (shortfall) {
        rebuff(cluster, &node->supply.record, REBUFF__BROKEN, shortfall);
        node->supply.record.batch = 0;
    }
    set_power(cluster, node, POWER__POWERED_DOWN);
    node_forget_machine(cluster, node);
}

void power_resume(struct cluster *cluster)
{
    AUTO_FREE struct node **stopping = NULL;
    size_t count = 0;
    cluster->supplying.restarted_ms = cluster->now.service_ms;
    for (size_t i = 0; i < cluster->config->node_count; i++)
        if (cluster->nodes[i]->supply.record.power == POWER__POWERING_DOWN)
            ARRAY_PUSH(stopping, count, cluster->nodes[i]);
    power_stop(cluster, stopping, count);
}

int64_t power_roll_call_ends_ms(const struct cluster *cluster)
{
    int64_t restarted_ms = cluster->supplying.restarted_ms, ends_ms = restarted_ms + ROLL_CALL_MS;
    for (size_t i = 0; cluster->now.service_ms < ends_ms && i < cluster->config->node_count; i++) {
        const struct node *node = cluster->nodes[i];
        if (node->report && !node->is_linked && !node->down && !node->is_drained && !node->left_ms &&
            power_allows_jobs(node) && node->silent_since_ms == restarted_ms)
            return ends_ms;
    }
    return 0;
}

void power_forget_all(struct cluster *cluster)
{
    while (cluster->supplying.open)
        summons_destroy(cluster, cluster->supplying.open);
    harvest_forget_all(cluster);
}
