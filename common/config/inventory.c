/* inventory.c - expands node lines, and ties partitions to their nodes. */
#include "common/config/inventory.h"

#include "common/base/hostlist.h"
#include "common/base/units.h"
#include "common/config/keys.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_PARTITIONS = 4096 };

static const char name_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.+";

void inventory_begin(struct inventory *inventory, struct config *config)
{
    *inventory = (struct inventory){ .config = config };
    key_set_defaults(node_keys, &inventory->node_default);
    key_set_defaults(partition_keys, &inventory->partition_default);
}

/* Names end up in paths, lists and listings. */
static int check_name(const char *name, const char *kind, struct error *err)
{
    if (!*name || *name == '.' || name[strspn(name, name_characters)])
        return error_set(err, ERR_CONFIG, "'%.80s' cannot name a %s: use letters, digits and -_.+", name, kind);
    return 0;
}

static uint64_t or_one(uint32_t count)
{
    return count ? count : 1;
}

/* Works out the CPUs from sockets, cores and threads, or the other way round. */
static int complete_topology(struct node_config *node, struct error *err)
{
    uint64_t sockets = node->sockets_per_board ? node->sockets_per_board * or_one(node->boards) : node->sockets;
    uint64_t per_socket = or_one(node->cores_per_socket) * or_one(node->threads_per_core);
    uint64_t product = saturating_multiply(sockets ? sockets : 1, per_socket);
    uint32_t most = key_find(node_keys, "CPUs")->max;
    if (product > most)
        return error_set(err, ERR_CONFIG, "sockets, cores and threads come to more than %u CPUs", most);
    if (!node->cpus && (sockets || node->cores_per_socket))
        node->cpus = (uint32_t)product;
    if (node->cpus) {
        node->sockets = (uint32_t)(sockets ? sockets : or_one((uint32_t)(node->cpus / per_socket)));
        node->cores_per_socket = (uint32_t)or_one(node->cores_per_socket);
        node->threads_per_core = (uint32_t)or_one(node->threads_per_core);
    }
    return 0;
}

static int complete_line(struct node_config *node, struct arena *arena, struct error *err)
{
    if (gres_parse_node(node->gres, &node->gres_list, arena, err) < 0)
        return error_prefix(err, "Gres");
    return complete_topology(node, err);
}

int config_parse_node(const char *text, struct node_config *node, struct arena *arena, struct error *err)
{
    struct line line = { 0 };
    *node = (struct node_config){ 0 };
    if (lines_split(text, &line, arena, err) < 0 ||
        key_set_all(node_keys, "node", node, line.pairs, line.count, err) < 0)
        return -1;
    return complete_line(node, arena, err);
}

/* NodeAddr, NodeHostname and Port give one value for all the nodes of a line, or one for each. */
static int expand_beside(const char *key, const char *list, size_t nodes, struct strings *values, struct error *err)
{
    if (list && hostlist_expand(list, values, err) < 0)
        return error_prefix(err, "%s", key);
    if (values->count > 1 && values->count != nodes)
        return error_set(err, ERR_CONFIG, "%s has %zu values for %zu node%s", key, values->count, nodes, plural(nodes));
    return 0;
}

static const char *value_for(const struct strings *values, size_t node, struct arena *arena)
{
    return values->count ? arena_strdup(arena, values->items[values->count > 1 ? node : 0]) : NULL;
}

static int add_each(struct config *config, const char *list, struct node_config node, struct error *err)
{
    AUTO_STRINGS struct strings names = { 0 }, addresses = { 0 }, hostnames = { 0 }, ports = { 0 };
    bool is_bare_range = node.ports && !strchr(node.ports, '[') && strchr(node.ports, '-');
    AUTO_FREE char *port_list = is_bare_range ? xasprintf("[%s]", node.ports) : xstrdup(node.ports);
    if (hostlist_expand(list, &names, err) < 0 ||
        expand_beside("NodeAddr", node.address, names.count, &addresses, err) < 0 ||
        expand_beside("NodeHostname", node.hostname, names.count, &hostnames, err) < 0 ||
        expand_beside("Port", port_list, names.count, &ports, err) < 0)
        return -1;
    if (!names.count)
        return error_set(err, ERR_CONFIG, "NodeName is empty");
    if (config->node_count + names.count > HOSTLIST_MAX_NAMES)
        return error_set(err, ERR_CONFIG, "there are more than %d nodes", HOSTLIST_MAX_NAMES);

    for (size_t i = 0; i < names.count; i++) {
        const char *port = value_for(&ports, i, &config->arena);
        if (check_name(names.items[i], "node", err) < 0)
            return -1;
        if (port && parse_u32(port, 1, 65535, &node.port, err) < 0)
            return error_prefix(err, "Port");
        node.name = arena_strdup(&config->arena, names.items[i]);
        node.address = value_for(&addresses, i, &config->arena);
        node.hostname = value_for(&hostnames, i, &config->arena);
        ARRAY_PUSH(config->nodes, config->node_count, node);
    }
    return 0;
}

int inventory_add_nodes(struct inventory *inventory, const struct line *line, struct error *err)
{
    struct node_config node = inventory->node_default;
    if (key_set_all(node_keys, "node", &node, line->pairs + 1, line->count - 1, err) < 0)
        return -1;
    if (strcasecmp(line->pairs[0].value, "DEFAULT") == 0) {
        inventory->node_default = node;
        return 0;
    }
    node.origin = line->origin;
    if (complete_line(&node, &inventory->config->arena, err) < 0)
        return -1;
    return add_each(inventory->config, line->pairs[0].value, node, err);
}

int inventory_add_partition(struct inventory *inventory, const struct line *line, struct error *err)
{
    struct config *config = inventory->config;
    struct partition_config partition = inventory->partition_default;
    partition.memory = (struct memory_default){ 0 };
    if (key_set_all(partition_keys, "partition", &partition, line->pairs + 1, line->count - 1, err) < 0)
        return -1;
    if (partition.memory.per_cpu_mib && partition.memory.per_node_mib)
        return error_set(err, ERR_CONFIG, "DefMemPerCPU and DefMemPerNode exclude each other");
    if (!partition.memory.per_cpu_mib && !partition.memory.per_node_mib)
        partition.memory = inventory->partition_default.memory;
    if (!partition.max_minutes) /* as with --time=0 */
        partition.max_minutes = MINUTES_UNLIMITED;
    partition.name = line->pairs[0].value;
    partition.origin = line->origin;
    if (strcasecmp(partition.name, "DEFAULT") == 0) {
        inventory->partition_default = partition;
        return 0;
    }

    if (check_name(partition.name, "partition", err) < 0)
        return -1;
    if (config->partition_count == MAX_PARTITIONS)
        return error_set(err, ERR_CONFIG, "there are more than %d partitions", MAX_PARTITIONS);
    for (size_t i = 0; i < config->partition_count; i++) {
        struct partition_config *earlier = &config->partitions[i];
        if (strcmp(earlier->name, partition.name) == 0)
            return error_set(err, ERR_CONFIG, "partition %s is already defined at %s", partition.name, earlier->origin);
        if (partition.is_default)
            earlier->is_default = false;
    }
    ARRAY_PUSH(config->partitions, config->partition_count, partition);
    return 0;
}

static int compare_nodes(const void *a, const void *b)
{
    return hostlist_compare(((const struct node_config *)a)->name, ((const struct node_config *)b)->name);
}

const struct node_config *config_find_node(const struct config *config, const char *name)
{
    const struct node_config wanted = { .name = name };
    return config->node_count ? bsearch(&wanted, config->nodes, config->node_count, sizeof wanted, compare_nodes)
                              : NULL;
}

static int find_members(struct config *config, struct partition_config *partition, struct error *err)
{
    AUTO_STRINGS struct strings names = { 0 };
    bool all = partition->node_list && strcasecmp(partition->node_list, "ALL") == 0;
    if (!all && partition->node_list && hostlist_expand(partition->node_list, &names, err) < 0)
        return -1;
    hostlist_sort(&names);
    partition->member_count = all ? config->node_count : names.count;
    partition->members = arena_alloc(&config->arena, partition->member_count, sizeof *partition->members);
    for (size_t i = 0; i < partition->member_count; i++) {
        const struct node_config *node = all ? &config->nodes[i] : config_find_node(config, names.items[i]);
        if (!node)
            return error_set(err, ERR_CONFIG, "partition %s names node %s, which has no NodeName line", partition->name,
                             names.items[i]);
        partition->members[i] = (uint32_t)(node - config->nodes);
    }
    return 0;
}

int inventory_finish(struct inventory *inventory, struct error *err)
{
    struct config *config = inventory->config;
    if (config->node_count)
        qsort(config->nodes, config->node_count, sizeof *config->nodes, compare_nodes);
    for (size_t i = 0; i < config->node_count; i++) {
        struct node_config *node = &config->nodes[i];
        if (i && strcmp(node[-1].name, node->name) == 0)
            return error_set(err, ERR_CONFIG, "%s: node %s is already defined at %s", node->origin, node->name,
                             node[-1].origin);
        if (!node->port)
            node->port = config->agent_port;
    }
    for (size_t i = 0; i < config->partition_count; i++)
        if (find_members(config, &config->partitions[i], err) < 0)
            return error_prefix(err, "%s", config->partitions[i].origin);
    return 0;
}
