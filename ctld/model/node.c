/* node.c - a node's changes of state. Each ends in node_sync(), so that nothing derived can be left behind. */
#include "ctld/model/node.h"

#include "common/base/units.h"
#include "common/config/inventory.h"
#include "ctld/model/allocation.h"
#include "ctld/model/class.h"
#include "ctld/model/power.h"
#include "ctld/model/reconcile.h"
#include "ctld/model/roster.h"
#include "ctld/model/vacancies.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { REMEMBERED_MS = 86400000, MAX_FORMER_BYTES = 200 };

static void mark_changed(struct cluster *cluster, struct node *node)
{
    if (!node->is_changed)
        strings_add(&cluster->changes.nodes, node->name);
    node->is_changed = true;
}

static void set_reason(struct cluster *cluster, struct node *node, const char *reason, uint32_t uid)
{
    xstrset(&node->reason, reason);
    node->reason_uid = uid;
    node->reason_ms = cluster->now.wall_ms;
}

struct node *node_create(struct cluster *cluster, const struct node_config *config)
{
    struct node *node = xcalloc(1, sizeof *node);
    node->name = xstrdup(config->name);
    supply_record__init(&node->supply.record);
    node->supply.idle_since_ms = node->awaited_since_ms = node->silent_since_ms = cluster->now.service_ms;
    mark_changed(cluster, node);
    return node;
}

static void apply_overrides(struct cluster *cluster, struct node *node)
{
    struct error checked_before;
    arena_clear(&node->config_memory);
    node->config = node->line;
    if (overrides_drop_edited(&node->overrides, node->line))
        mark_changed(cluster, node);
    if (!node->overrides.count)
        return;
    struct node_config *own = arena_memdup(&node->config_memory, node->line, sizeof *own);
    for (size_t i = 0; i < node->overrides.count; i++)
        key_set(node->overrides.items[i].key, own, node->overrides.items[i].value, &checked_before);
    inventory_complete(own, &node->config_memory, &checked_before);
    node->config = own;
}

static bool is_out(const struct node *node, enum first_state state)
{
    return state == FIRST_DRAINED ? node->is_drained : node->down == DOWN_CAUSE__DECREE;
}

static void set_out(struct node *node, enum first_state state, bool is_so)
{
    if (state == FIRST_DRAINED)
        node->is_drained = is_so;
    else
        node->down = is_so ? DOWN_CAUSE__DECREE : DOWN_CAUSE__NOT_DOWN;
}

/* The node's jobs run on, and what an administrator has decreed by hand stands. */
static void note_state(struct cluster *cluster, struct node *node)
{
    enum first_state state = node->line->first_state;
    const char *reason = node->line->reason ? node->line->reason : "Set in the configuration";
    if (state == node->configured_state)
        return;
    if (node->is_short && state != FIRST_IN_SERVICE) /* the line's state must outlast the shortage */
        node->is_drained = node->is_short = false;
    bool was_out_by_line = node->is_out_by_line;
    if (was_out_by_line)
        set_out(node, node->configured_state, false);
    bool is_out_by_hand = is_out(node, FIRST_DRAINED) || is_out(node, FIRST_DOWN);
    node->configured_state = state;
    node->is_out_by_line = state != FIRST_IN_SERVICE && !is_out(node, state);
    if (node->is_out_by_line)
        set_out(node, state, true);
    if (!is_out_by_hand && (was_out_by_line || node->is_out_by_line))
        set_reason(cluster, node, node->is_out_by_line ? reason : NULL, 0);
    mark_changed(cluster, node);
}

void node_note_line(struct cluster *cluster, struct node *node)
{
    apply_overrides(cluster, node);
    note_state(cluster, node);
    struct size size = { node->config->cpus, node->config->memory_mib, node->config->tmp_disk_mib };
    AUTO_FREE char *gres = gres_format_list(node->config->gres_list);
    if (memcmp(&size, &node->configured, sizeof size) == 0 && same_string(node->configured_gres, gres))
        return;
    xstrset(&node->configured_gres, gres);
    node->configured = size;
    if (!node->is_linked) {
        node->size_is_stale = node->report;
        node->awaited_since_ms = cluster->now.service_ms;
    }
    mark_changed(cluster, node);
}

void node_configure(struct cluster *cluster, struct node *node, const struct node_config *config, uint32_t index)
{
    node->line = config;
    node->index = index;
    free(TAKE(node->partitions));
    node->partition_count = 0;
    node_note_line(cluster, node);
}

void node_destroy(struct cluster *cluster, struct node *node)
{
    free(node->reservations);
    class_leave(cluster, node);
    heap_remove(&cluster->node_timers, &node->timer);
    arena_clear(&node->report_memory);
    arena_clear(&node->config_memory);
    overrides_clear(&node->overrides);
    stock_clear(&node->equipment.stock);
    free(node->configured_gres);
    free(node->former_addresses);
    free(node->supply.record.words);
    free(node->partitions);
    free(node->reason);
    free(node->name);
    free(node);
}

/* NULL unless it has reported less than its line promises. */
static char *shortfall_of(const struct cluster *cluster, const struct node *node)
{
    struct text text = { 0 };
    if (node->sizing.is_undersized) {
        AUTO_FREE char *size = size_describe_shortfall(cluster->config, node->config, node->report->hardware);
        text_add(&text, size);
    }
    if (node->equipment.shortfall)
        text_add_item(&text, ", ", node->equipment.shortfall);
    return text.data;
}

static bool leaves_when_silent(const struct cluster *cluster, const struct node *node)
{
    return node->line->dynamic_line && !node_is_cloud(cluster, node);
}

/* A node that has never been seen is not missed: it joins whenever it comes up. */
static int64_t silence_deadline(const struct cluster *cluster, const struct node *node)
{
    uint32_t timeout_s = cluster->config->agent_timeout_s;
    bool has_more_to_lose = !node->down || node->load.shares || leaves_when_silent(cluster, node);
    if (node->is_linked || !node->report || !timeout_s || !has_more_to_lose || node->left_ms ||
        node->supply.record.power)
        return NEVER_MS;
    return deadline_after(node->silent_since_ms, timeout_s);
}

int64_t node_awaited_until(const struct cluster *cluster, const struct node *node)
{
    return deadline_after(node->awaited_since_ms, cluster->config->registration_timeout_s);
}

static int64_t oblivion_deadline(const struct cluster *cluster, const struct node *node)
{
    return node->left_ms ? cluster->now.service_ms + node->left_ms + REMEMBERED_MS - cluster->now.wall_ms : NEVER_MS;
}

/* No report is on its way, so it counts as its line has it. */
static void close_size(struct node *node)
{
    node->sizing.cpus_open = node->sizing.memory_open = node->sizing.tmp_open = node->equipment.has_open_types = false;
    node->equipment.open_names = NULL;
}

void node_changed(struct cluster *cluster, struct node *node)
{
    mark_changed(cluster, node);
    node_sync(cluster, node);
}

void node_sync(struct cluster *cluster, struct node *node)
{
    const Hardware *reported = node->report && !node->size_is_stale ? node->report->hardware : NULL;
    cluster->node_changes++;
    vacancies_note(cluster, node);
    node->sizing = size_judge(cluster->config, node->config, reported);
    equipment_judge(&node->equipment, cluster->config, node->config->gres_list, reported);
    power_sync(cluster, node);
    if (!reported && node_is_cloud(cluster, node))
        close_size(node);

    int64_t awaited_until_ms = node_awaited_until(cluster, node);
    node->is_overdue = node_open_aspects(node) && awaited_until_ms <= cluster->now.service_ms;
    class_place(cluster, node,
                node->is_linked && !node->down && !node->is_drained && !node_drains_itself(cluster, node) &&
                    power_allows_jobs(node));

    int64_t deadline_ms = MIN(silence_deadline(cluster, node), oblivion_deadline(cluster, node));
    if (node_open_aspects(node) && !node->is_overdue && awaited_until_ms < deadline_ms)
        deadline_ms = awaited_until_ms;
    deadline_set(&cluster->node_timers, &node->timer, deadline_ms);
}

/* A restart of the controller must not undo an administrator's State=DOWN: only a restart of the agent may. */
static bool returns_to_service(const struct cluster *cluster, const struct node *node, const Report *report)
{
    if (node->down == DOWN_CAUSE__SILENCE)
        return cluster->config->return_rule != RETURN_NEVER;
    bool agent_is_new = node->report && node->report->started_ms != report->started_ms;
    return node->down && cluster->config->return_rule == RETURN_ALWAYS && agent_is_new;
}

static void note_address_gone(struct node *node)
{
    const char *address = node->report ? node->report->address : NULL;
    if (!address || list_contains(node->former_addresses, address, strlen(address)))
        return;
    AUTO_FREE char *all = xasprintf("%s,%s", address, node->former_addresses ? node->former_addresses : "");
    if (strlen(all) > MAX_FORMER_BYTES)
        all[MAX_FORMER_BYTES] = '\0';
    *strrchr(all, ',') = '\0';
    xstrset(&node->former_addresses, all);
}

static void lift_all(struct node *node)
{
    node->down = DOWN_CAUSE__NOT_DOWN;
    node->is_drained = node->is_short = node->is_out_by_line = false;
    xstrset(&node->reason, NULL);
}

void node_return(struct cluster *cluster, struct node *node)
{
    if (node->left_ms)
        node->silent_since_ms = cluster->now.service_ms;
    node->left_ms = 0;
    mark_changed(cluster, node);
}

void node_forget_machine(struct cluster *cluster, struct node *node)
{
    note_address_gone(node);
    node->report = NULL;
    arena_clear(&node->report_memory);
    if (node->down == DOWN_CAUSE__SILENCE && !node->is_drained)
        lift_all(node);
    node->down = node->down == DOWN_CAUSE__SILENCE ? DOWN_CAUSE__NOT_DOWN : node->down;
    overrides_drop(&node->overrides, key_find(node_keys, "NodeAddr"));
    overrides_drop(&node->overrides, key_find(node_keys, "NodeHostname"));
    node_note_line(cluster, node);
    node_changed(cluster, node);
}

void node_link(struct cluster *cluster, struct node *node, const Report *report)
{
    cluster->size_changes++;
    node->newly_known |= node_open_aspects(node);
    if (returns_to_service(cluster, node, report)) {
        node->down = DOWN_CAUSE__NOT_DOWN;
        node->is_out_by_line &= node->configured_state == FIRST_DRAINED;
        if (!node->is_drained)
            xstrset(&node->reason, NULL);
    }
    /* What was said of a dynamic node was about the machine that it then was. */
    if (leaves_when_silent(cluster, node) && node->report && !same_string(node->report->spool_id, report->spool_id))
        lift_all(node);
    if (node->report && !same_string(node->report->address, report->address))
        note_address_gone(node);
    cluster->needs_refresh |= node->left_ms != 0;
    node->left_ms = 0;
    power_note_agent(cluster, node);
    arena_clear(&node->report_memory);
    node->report = message_copy(report, &node->report_memory);
    SET(node->report, at_ms, cluster->now.wall_ms);
    node->size_is_stale = false;
    node->is_linked = true;
    node_changed(cluster, node);
    node->class->has_newcomer |= node->newly_known != 0;

    const Hardware *hardware = report->hardware;
    AUTO_FREE char *shortfall = shortfall_of(cluster, node);
    cluster_log(cluster, LEVEL_INFO, "node %s registered with CPUs=%u RealMemory=%" PRIu64 "%s%.200s", node->name,
                hardware->cpus, hardware->memory_mib, hardware->gres ? " Gres=" : "",
                hardware->gres ? hardware->gres : "");
    if (shortfall) {
        cluster_log(cluster, LEVEL_WARNING, "node %s: %s; it %s", node->name, shortfall,
                    node_drains_itself(cluster, node) ? "is drained until it reports enough"
                                                      : "stays in service at the smaller size");
    }
}

void node_unlink(struct cluster *cluster, struct node *node, int64_t silent_ms)
{
    node->is_linked = false;
    node->silent_since_ms = cluster->now.service_ms - silent_ms;
    node_changed(cluster, node);
}

static void leave(struct cluster *cluster, struct node *node)
{
    cluster_log(cluster, LEVEL_INFO, "node %s has left the cluster, and is remembered for a day", node->name);
    lift_all(node);
    node->left_ms = cluster->now.wall_ms;
    cluster->needs_refresh = true;
}

void node_expire(struct cluster *cluster, struct node *node)
{
    if (oblivion_deadline(cluster, node) <= cluster->now.service_ms) {
        roster_drop(cluster, node->name);
        heap_remove(&cluster->node_timers, &node->timer);
        return;
    }
    if (silence_deadline(cluster, node) <= cluster->now.service_ms) {
        cluster_log(cluster, LEVEL_WARNING, "node %s is down: it has not responded for %u s", node->name,
                    cluster->config->agent_timeout_s);
        if (!node->down)
            node->down = DOWN_CAUSE__SILENCE;
        if (!node->reason)
            set_reason(cluster, node, "Not responding", cluster->config->controller_uid);
        mark_changed(cluster, node);
        reconcile_node_down(cluster, node);
        if (leaves_when_silent(cluster, node))
            leave(cluster, node);
    }
    bool was_overdue = node->is_overdue;
    node_sync(cluster, node);
    if (node->is_overdue && !was_overdue)
        cluster_log(cluster, LEVEL_WARNING, "node %s has not reported within %u s, and now counts as configured",
                    node->name, cluster->config->registration_timeout_s);
}

int node_check_action(const struct cluster *cluster, const struct node *node, NodeAction action, struct error *err)
{
    if (node->left_ms)
        return error_set(err, ERR_NO_NODE, "node %s left the cluster at %s", node->name,
                         format_date(node->left_ms).text);
    if (action >= NODE_ACTION__POWER_UP && !node_is_cloud(cluster, node))
        return error_set(err, ERR_NODE_STATE,
                         "node %s is not powered on demand: that takes State=CLOUD and a ResumeProgram", node->name);
    bool can_lift =
        action >= NODE_ACTION__POWER_UP || node->is_drained || (node->down && action != NODE_ACTION__UNDRAIN);
    if (action == NODE_ACTION__DRAIN || action == NODE_ACTION__DOWN || can_lift)
        return 0;
    if (!node_drains_itself(cluster, node))
        return error_set(err, ERR_NODE_STATE, "node %s is not drained%s", node->name,
                         action == NODE_ACTION__UNDRAIN ? "" : " or down");
    AUTO_FREE char *reason = node_reason(cluster, node);
    return error_set(err, ERR_NODE_STATE, "node %s stays drained until it reports enough or its line is edited: %s",
                     node->name, reason);
}

void node_apply_action(struct cluster *cluster, struct node *node, NodeAction action, const char *reason, uint32_t uid)
{
    if (action >= NODE_ACTION__POWER_UP) {
        power_decree(cluster, node, action, uid);
        return;
    }
    bool lifts = action == NODE_ACTION__RESUME || action == NODE_ACTION__UNDRAIN;
    node->is_out_by_line &= action == NODE_ACTION__SET_REASON;
    node->is_short &= action == NODE_ACTION__SET_REASON;
    if (lifts || action == NODE_ACTION__DRAIN)
        node->is_drained = !lifts;
    if (action == NODE_ACTION__DOWN)
        node->down = DOWN_CAUSE__DECREE;
    if (action == NODE_ACTION__RESUME && node->down) {
        node->down = DOWN_CAUSE__NOT_DOWN;
        node->silent_since_ms = cluster->now.service_ms;
    }
    if (!lifts || !node->down)
        set_reason(cluster, node, lifts ? NULL : reason, uid);
    cluster_log(cluster, LEVEL_INFO, "node %s: %s by uid %u%s%s", node->name,
                enum_name(&node_action__descriptor, action), uid, node->reason ? ": " : "",
                node->reason ? node->reason : "");
    if (action == NODE_ACTION__DOWN)
        reconcile_node_down(cluster, node);
    node_changed(cluster, node);
}

void node_override(struct cluster *cluster, struct node *node, const struct key *key, const char *value)
{
    overrides_put(&node->overrides, key, value, node->line);
    mark_changed(cluster, node);
    node_note_line(cluster, node);
    node_sync(cluster, node);
}

bool node_drains_itself(const struct cluster *cluster, const struct node *node)
{
    return power_falls_short(node) && cluster->config->size_rule == SIZE_AT_LEAST_CONFIGURED;
}

unsigned node_open_aspects(const struct node *node)
{
    return (node->sizing.cpus_open || node->sizing.memory_open ? ASPECT_SIZE : 0) |
           (node->sizing.tmp_open ? ASPECT_TMP : 0) |
           (node->equipment.open_names || node->equipment.has_open_types ? ASPECT_GRES : 0);
}

uint32_t node_gpu_number(const struct node *node, uint32_t id)
{
    const Hardware *hardware = node->report ? node->report->hardware : NULL;
    bool is_anothers = false;
    for (size_t i = 0; hardware && i < hardware->n_gpus && i < hardware->n_gpu_numbers; i++) {
        if (hardware->gpus[i] == id)
            return hardware->gpu_numbers[i];
        is_anothers |= hardware->gpu_numbers[i] == id;
    }
    return is_anothers ? GRES_MAX_GPUS + id : id;
}

bool node_in_partition(const struct node *node, const struct partition *partition)
{
    for (size_t i = 0; i < node->partition_count; i++)
        if (node->partitions[i] == partition)
            return true;
    return false;
}

char *node_partition_names(const struct node *node)
{
    struct text names = { 0 };
    for (size_t i = 0; i < node->partition_count; i++)
        text_add_item(&names, ",", node->partitions[i]->config->name);
    return text_take(&names);
}

const char *node_size_source(const struct node *node)
{
    if (node->sizing.uses_report || node->equipment.uses_report)
        return node->is_linked ? "reported" : "remembered";
    return node->configured.cpus && node->configured.memory_mib ? "configured" : "unknown";
}

char *node_reason(const struct cluster *cluster, const struct node *node)
{
    AUTO_FREE char *shortfall = shortfall_of(cluster, node);
    if (!shortfall)
        return xstrdup(node->reason);
    return node->reason ? xasprintf("%s; %s", node->reason, shortfall) : TAKE(shortfall);
}

bool node_is_cloud(const struct cluster *cluster, const struct node *node)
{
    return node->config->is_cloud && cluster->config->resume_program;
}

const char *node_zone(const struct node *node)
{
    return node->config->zone ? node->config->zone : "";
}

const struct node *node_by_address(const struct cluster *cluster, const char *address, bool *is_current)
{
    const struct node *former = NULL;
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        const struct node *node = cluster->nodes[i];
        bool is_last = same_string(node->config->address, address) ||
                       (node->report && same_string(node->report->address, address));
        if ((*is_current = is_last && !node->left_ms))
            return node;
        if (is_last || (!former && list_contains(node->former_addresses, address, strlen(address))))
            former = node;
    }
    return former;
}
