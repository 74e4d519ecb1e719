/* partition.c - builds the partitions afresh whenever a line or an override has changed. */
#include "ctld/model/partition.h"

#include "common/base/hostlist.h"
#include "common/config/partitions.h"
#include "ctld/model/node.h"
#include "ctld/model/vacancies.h"

#include <stdlib.h>
#include <string.h>

void partition_changed(struct cluster *cluster, const char *name)
{
    if (!strings_contain(cluster->changes.partitions.items, cluster->changes.partitions.count, name))
        strings_add(&cluster->changes.partitions, name);
}

static const struct key *default_key(void)
{
    return key_find(partition_keys, "Default");
}

void partition_override(struct cluster *cluster, struct partition *partition, const struct key *key, const char *value)
{
    bool takes_default = key == default_key() && key_choice(key, value) && key_choice(key, value)->value;
    for (size_t i = 0; takes_default && i < cluster->config->partition_count; i++) {
        struct partition *other = &cluster->partitions[i];
        if (other->config->is_default && overrides_drop(&other->overrides, key))
            partition_changed(cluster, other->line->name);
    }
    overrides_put(&partition->overrides, key, value, partition->line);
    partition_changed(cluster, partition->line->name);
}

static void apply_overrides(struct cluster *cluster, struct partition *partition)
{
    struct partition_config *own = arena_memdup(&partition->memory, partition->line, sizeof *own);
    struct error err;
    partition->config = own;
    if (overrides_drop_edited(&partition->overrides, partition->line))
        partition_changed(cluster, own->name);
    for (size_t i = 0; i < partition->overrides.count; i++) {
        const struct override *item = &partition->overrides.items[i];
        partitions_set(item->key, own, arena_strdup(&partition->memory, item->value), &err);
    }
    if (own->node_list != partition->line->node_list &&
        partitions_find_members(cluster->config, own, &partition->memory, &err) < 0)
        cluster_log(cluster, LEVEL_WARNING, "as `scontrol update` left it, %s", err.text);
}

static void enrol_nodes(struct cluster *cluster, struct partition *partition)
{
    const struct partition_config *config = partition->config;
    AUTO_FREE char **names = xcalloc(config->member_count, sizeof *names);
    size_t present = 0;
    partition->nodes = arena_alloc(&partition->memory, config->member_count, sizeof(struct node *));
    for (size_t i = 0; i < config->member_count; i++) {
        struct node *node = partition->nodes[partition->node_count++] = cluster->nodes[config->members[i]];
        ARRAY_PUSH(node->partitions, node->partition_count, partition);
        if (!node->left_ms)
            names[present++] = node->name;
    }
    partition->node_list = arena_take(&partition->memory, hostlist_fold(names, present));
}

/* One that was made the default by hand outranks the file's. */
static void choose_default(struct cluster *cluster)
{
    const struct partition *chosen = NULL;
    for (size_t i = 0; i < cluster->config->partition_count; i++)
        if (cluster->partitions[i].config->is_default &&
            overrides_find(&cluster->partitions[i].overrides, default_key()))
            chosen = &cluster->partitions[i];
    for (size_t i = 0; chosen && i < cluster->config->partition_count; i++)
        ((struct partition_config *)cluster->partitions[i].config)->is_default = &cluster->partitions[i] == chosen;
}

static void inherit_overrides(struct cluster *cluster, struct partition *old)
{
    for (size_t i = 0; i < cluster->config->partition_count; i++) {
        if (strcmp(cluster->partitions[i].line->name, old->line->name) == 0) {
            cluster->partitions[i].overrides = old->overrides;
            old->overrides = (struct overrides){ 0 };
            return;
        }
    }
    partition_changed(cluster, old->line->name);
}

void partition_build_all(struct cluster *cluster, struct partition *old, size_t old_count)
{
    size_t count = cluster->config->partition_count;
    cluster->partitions = xcalloc(count, sizeof *cluster->partitions);
    for (size_t i = 0; i < count; i++)
        cluster->partitions[i].line = &cluster->config->partitions[i];
    for (size_t i = 0; i < old_count; i++)
        if (old[i].overrides.count)
            inherit_overrides(cluster, &old[i]);
    for (size_t i = 0; i < count; i++) {
        apply_overrides(cluster, &cluster->partitions[i]);
        enrol_nodes(cluster, &cluster->partitions[i]);
    }
    choose_default(cluster);
    partition_sort_all(cluster);
}

void partition_destroy_all(struct partition *partitions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        overrides_clear(&partitions[i].overrides);
        arena_clear(&partitions[i].memory);
    }
    free(partitions);
}

int partition_compare_nodes(const void *left, const void *right)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    if (a->config->weight != b->config->weight)
        return a->config->weight < b->config->weight ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

void partition_sort_all(struct cluster *cluster)
{
    vacancies_reset(cluster);
    for (size_t i = 0; i < cluster->config->partition_count; i++)
        qsort(cluster->partitions[i].nodes, cluster->partitions[i].node_count, sizeof(struct node *),
              partition_compare_nodes);
}

int partition_refuse_name(const struct cluster *cluster, const char *name, struct error *err)
{
    AUTO_TEXT struct text names = { 0 };
    for (size_t i = 0; i < cluster->config->partition_count; i++)
        text_add_item(&names, ", ", cluster->config->partitions[i].name);
    if (name)
        return error_set(err, ERR_NO_PARTITION, "no partition is named %.80s; there are: %s", name, text_get(&names));
    return error_set(err, ERR_NO_DEFAULT_PARTITION, "no partition is the default; name one with -p: %s",
                     text_get(&names));
}
