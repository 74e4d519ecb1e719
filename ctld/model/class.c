/* class.c - keeps each node in its class, and notices when that gives verdicts or the scheduler work to do. */
#include "ctld/model/class.h"

#include "ctld/model/node.h"

#include <inttypes.h>
#include <utlist.h>

static char *key_of(const struct node *node)
{
    const struct sizing *sizing = &node->sizing;
    AUTO_FREE char *partitions = node_partition_names(node);
    const struct equipment *equipment = &node->equipment;
    AUTO_FREE char *gres = gres_format_list(equipment->stock.list);
    const uint64_t numbers[] = {
        sizing->size.cpus,        sizing->size.memory_mib, sizing->size.tmp_mib,      sizing->total.cpus,
        sizing->total.memory_mib, sizing->grain.core,      sizing->grain.socket,      sizing->cpus_open,
        sizing->memory_open,      sizing->tmp_open,        equipment->has_open_types, node->is_overdue,
        node->left_ms != 0,
    };
    struct text key = { 0 };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        text_printf(&key, "%" PRIu64 " ", numbers[i]);
    text_printf(&key, "%s %s %s %s %s", node_zone(node), partitions, gres ? gres : "",
                equipment->open_names ? equipment->open_names : "",
                node->config->features ? node->config->features : "");
    return key.data;
}

static void count_in_service(struct cluster *cluster, struct node *node, bool in_service)
{
    if (node->in_service == in_service)
        return;
    node->in_service = in_service;
    if (in_service)
        node->class->in_service_count++;
    else
        node->class->in_service_count--;
    cluster->needs_pass = true;
}

void class_leave(struct cluster *cluster, struct node *node)
{
    struct node_class *class = node->class;
    if (!class)
        return;
    count_in_service(cluster, node, false);
    DL_DELETE(class->members, node);
    node->class = NULL;
    if (--class->count)
        return;
    cluster->classes[class->index] = cluster->classes[--cluster->class_count];
    cluster->classes[class->index]->index = class->index;
    HASH_DEL(cluster->classes_by_key, class);
    free(class->key);
    free(class);
}

static struct node_class *find_or_create(struct cluster *cluster, const char *key)
{
    struct node_class *class;
    HASH_FIND_STR(cluster->classes_by_key, key, class);
    if (class)
        return class;
    class = xcalloc(1, sizeof *class);
    class->key = xstrdup(key);
    class->index = cluster->class_count;
    ARRAY_PUSH(cluster->classes, cluster->class_count, class);
    HASH_ADD_KEYPTR(hh, cluster->classes_by_key, class->key, strlen(key), class);
    return class;
}

void class_place(struct cluster *cluster, struct node *node, bool in_service)
{
    AUTO_FREE char *key = key_of(node);
    if (!node->class || strcmp(node->class->key, key) != 0) {
        class_leave(cluster, node);
        node->class = find_or_create(cluster, key);
        node->class->count++;
        DL_APPEND(node->class->members, node);
        cluster->needs_review = cluster->needs_pass = true;
    }
    count_in_service(cluster, node, in_service);
}
