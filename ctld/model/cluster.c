/* cluster.c - makes the nodes and partitions follow the configuration. */
#include "ctld/model/cluster.h"

#include "common/base/hostlist.h"
#include "ctld/model/access.h"
#include "ctld/model/annals.h"
#include "ctld/model/array.h"
#include "ctld/model/census.h"
#include "ctld/model/job.h"
#include "ctld/model/node.h"
#include "ctld/model/partition.h"
#include "ctld/model/plan.h"
#include "ctld/model/power.h"
#include "ctld/model/quota.h"
#include "ctld/model/roster.h"
#include "ctld/model/rules.h"
#include "ctld/model/shape.h"
#include "ctld/model/vacancies.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Keeps the nodes that stay, with all that is known of them. */
static struct node **carry_nodes_over(struct cluster *cluster, const struct config *config)
{
    struct node **nodes = xcalloc(config->node_count, sizeof(struct node *));
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        struct node *node = cluster->nodes[i];
        const struct node_config *line = config_find_node(config, node->name);
        if (line) {
            nodes[line - config->nodes] = node;
        } else {
            strings_add(&cluster->changes.nodes, node->name);
            node_destroy(cluster, node);
        }
    }
    for (size_t i = 0; i < config->node_count; i++) {
        if (!nodes[i])
            nodes[i] = node_create(cluster, &config->nodes[i]);
        node_configure(cluster, nodes[i], &config->nodes[i], (uint32_t)i);
    }
    free(cluster->nodes);
    return nodes;
}

static void survey_zones(struct cluster *cluster)
{
    strings_clear(&cluster->zones);
    cluster->supplying.node_count = 0;
    cluster->supplying.is_stale = true;
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        const char *zone = node_zone(cluster->nodes[i]);
        if (!strings_contain(cluster->zones.items, cluster->zones.count, zone))
            strings_add(&cluster->zones, zone);
        cluster->supplying.node_count += node_is_cloud(cluster, cluster->nodes[i]);
    }
}

static void follow(struct cluster *cluster, const struct config *file)
{
    AUTO_ARENA struct arena old_memory = cluster->config_memory;
    cluster->config_memory = (struct arena){ 0 };
    const struct config *config = roster_extend(cluster, cluster->file = file, &cluster->config_memory);
    struct partition *old = cluster->partitions;
    size_t old_count = cluster->config->partition_count;
    for (struct shape *shape = cluster->queued_shapes; shape; shape = shape->next)
        plan_drop_from(cluster, shape, 0);
    vacancies_reset(cluster);
    cluster->nodes = carry_nodes_over(cluster, config);
    cluster->config = config;
    cluster->needs_refresh = false;
    survey_zones(cluster);
    partition_build_all(cluster, old, old_count);
    partition_destroy_all(old, old_count);
    if (cluster->next_job_id < config->first_job_id)
        cluster->next_job_id = config->first_job_id;

    for (size_t i = 0; i < config->node_count; i++)
        node_sync(cluster, cluster->nodes[i]);
    rules_link(cluster);
    quota_restart(cluster);
    cluster->weighed.at_ms = 0;
    for (struct shape *shape = cluster->shapes; shape; shape = shape->hh.next)
        shape_compile(cluster, shape);
    census_recount_licenses(cluster);
    access_review(cluster);
    for (struct job *job = cluster->jobs; job; job = job->hh.next)
        job_sync(cluster, job);
    cluster->needs_review = cluster->is_reconfigured = cluster->needs_pass = true;
}

int cluster_check_config(const struct cluster *cluster, const struct config *config, struct error *err)
{
    for (size_t i = 0; i < cluster->config->node_count; i++) {
        const struct node *node = cluster->nodes[i];
        if (node->load.shares && !node->line->dynamic_line && !config_find_node(config, node->name))
            return error_set(err, ERR_CONFIG, "node %s cannot be removed while job %u runs on it; drain it first",
                             node->name, node->load.shares->job->id);
        bool runs =
            node_is_cloud(cluster, node) && (node->supply.record.power == POWER__POWERED_UP || power_is_coming(node));
        if (runs && !node->line->dynamic_line && !config_find_node(config, node->name))
            return error_set(err, ERR_CONFIG,
                             "node %s cannot be removed while its machine runs, since nothing would ever stop it; "
                             "give it State=POWER_DOWN first",
                             node->name);
    }
    return 0;
}

int cluster_configure(struct cluster *cluster, const struct config *config, struct error *err)
{
    if (cluster_check_config(cluster, config, err) < 0)
        return -1;
    follow(cluster, config);
    return 0;
}

void cluster_refresh(struct cluster *cluster)
{
    follow(cluster, cluster->file);
}

struct cluster *cluster_create(const struct config *config, struct moment now, uint64_t epoch)
{
    static const struct config nothing = { .node_count = 0, .partition_count = 0 };
    struct cluster *cluster = xcalloc(1, sizeof *cluster);
    *cluster = (struct cluster){
        .config = &nothing, .now = now, .epoch = epoch, .planning.wake_ms = NEVER_MS, .tally = JOB_COUNTS__INIT
    };
    cluster->meters = xcalloc(1, sizeof(struct meter *));
    cluster->vacancies = vacancies_create();
    rules_create_first(cluster);
    follow(cluster, config);
    return cluster;
}

void cluster_destroy(struct cluster *cluster)
{
    if (!cluster)
        return;
    while (cluster->jobs)
        job_destroy(cluster, cluster->jobs);
    while (cluster->arrays) /* of a state that could not be loaded whole */
        array_destroy(cluster, cluster->arrays);
    for (size_t i = 0; i < cluster->config->node_count; i++)
        node_destroy(cluster, cluster->nodes[i]);
    partition_destroy_all(cluster->partitions, cluster->config->partition_count);
    access_forget_all(cluster);
    rules_destroy_all(cluster);
    quota_destroy_all(cluster);
    strings_clear(&cluster->changes.partitions);
    cluster_clear_effects(cluster);
    heap_clear(&cluster->node_timers);
    heap_clear(&cluster->job_timers);
    heap_clear(&cluster->alarms);
    strings_clear(&cluster->changes.nodes);
    free(cluster->changes.jobs);
    free(cluster->changes.arrays);
    free(cluster->changes.owners);
    annals_discard(cluster);
    vacancies_destroy(cluster->vacancies);
    free(cluster->news);
    free(cluster->singletons);
    free(cluster->licenses_used);
    free(cluster->classes);
    free(cluster->nodes);
    roster_destroy(cluster);
    power_forget_all(cluster);
    strings_clear(&cluster->zones);
    arena_clear(&cluster->config_memory);
    pool_clear(&cluster->job_memory);
    free(cluster);
}

struct node *cluster_find_node(const struct cluster *cluster, const char *name)
{
    const struct node_config *line = config_find_node(cluster->config, name);
    return line ? cluster->nodes[line - cluster->config->nodes] : NULL;
}

const struct partition *cluster_find_partition(const struct cluster *cluster, const char *name)
{
    for (size_t i = 0; i < cluster->config->partition_count; i++) {
        const struct partition_config *config = cluster->partitions[i].config;
        if (name ? strcmp(config->name, name) == 0 : config->is_default)
            return &cluster->partitions[i];
    }
    return NULL;
}

struct node **cluster_name_nodes(const struct cluster *cluster, const char *list, size_t *count, struct error *err)
{
    AUTO_STRINGS struct strings names = { 0 };
    if (hostlist_expand(list, &names, err) < 0) {
        err->code = ERR_NO_NODE;
        return NULL;
    }
    hostlist_sort(&names);
    AUTO_FREE struct node **nodes = xcalloc(names.count, sizeof(struct node *));
    for (size_t i = 0; i < names.count; i++) {
        if (!(nodes[i] = cluster_find_node(cluster, names.items[i]))) {
            error_set(err, ERR_NO_NODE, "no node is named %s", names.items[i]);
            return NULL;
        }
    }
    *count = names.count;
    return TAKE(nodes);
}

struct node **cluster_select_nodes(const struct cluster *cluster, const char *list, size_t *count, struct error *err)
{
    if (strcasecmp(list, "ALL") != 0)
        return cluster_name_nodes(cluster, list, count, err);
    return xmemdup(cluster->nodes, (*count = cluster->config->node_count) * sizeof(struct node *));
}

void cluster_emit(struct cluster *cluster, struct effect effect)
{
    ARRAY_PUSH(cluster->changes.effects, cluster->changes.effect_count, effect);
}

void cluster_log(struct cluster *cluster, enum log_level level, const char *format, ...)
{
    if (level > cluster->config->controller_log_level)
        return;
    va_list arguments;
    va_start(arguments, format);
    cluster_emit(cluster, (struct effect){ .kind = EFFECT_LOG, .level = level, .text = xvasprintf(format, arguments) });
    va_end(arguments);
}

void cluster_clear_effects(struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->changes.effect_count; i++)
        free(cluster->changes.effects[i].text);
    free(TAKE(cluster->changes.effects));
    cluster->changes.effect_count = 0;
}

int64_t deadline_after(int64_t since_ms, uint32_t seconds)
{
    return seconds == SECONDS_INFINITE ? NEVER_MS : since_ms + seconds * INT64_C(1000);
}

void deadline_set(struct heap *heap, struct heap_item *timer, int64_t deadline_ms)
{
    if (deadline_ms == NEVER_MS)
        heap_remove(heap, timer);
    else
        heap_set(heap, timer, deadline_ms);
}

int64_t deadline_on_wall(const struct cluster *cluster, int64_t service_ms)
{
    return service_ms == NEVER_MS ? NEVER_MS : cluster->now.wall_ms + service_ms - cluster->now.service_ms;
}
