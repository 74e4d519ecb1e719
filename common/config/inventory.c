/* inventory.c - expands node lines. */
#include "common/config/inventory.h"

#include "common/base/hostlist.h"
#include "common/base/units.h"
#include "common/config/partitions.h"
#include "common/config/topology.h"
#include "common/config/vocabulary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char name_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.+";

int inventory_check_name(const char *name, const char *kind, struct error *err)
{
    if (!*name || *name == '.' || name[strspn(name, name_characters)])
        return error_set(err, ERR_CONFIG, "'%.80s' cannot name a %s: use letters, digits and -_.+", name, kind);
    return 0;
}

int inventory_complete(struct node_config *node, struct arena *arena, struct error *err)
{
    AUTO_STRINGS struct strings features = { 0 };
    AUTO_TEXT struct text list = { 0 };
    strings_split(&features, node->features ? node->features : "", ", \t");
    for (size_t i = 0; i < features.count; i++)
        text_add_item(&list, ",", features.items[i]);
    if (node->zone && !strings_contain(features.items, features.count, node->zone))
        text_add_item(&list, ",", node->zone);
    node->features = arena_strdup(arena, list.data);
    return gres_parse_node(node->gres, &node->gres_list, arena, err) < 0 ? error_prefix(err, "Gres") : 0;
}

static void complete_line(struct node_config *node, struct arena *arena, struct remarks *remarks)
{
    struct error err;
    if ((node->is_cloud = node->first_state == FIRST_CLOUD))
        node->first_state = FIRST_IN_SERVICE;
    if ((node->zone && inventory_check_name(node->zone, "zone", &err) < 0) || inventory_complete(node, arena, &err) < 0)
        remark_error(remarks, node->origin, "%s", err.text);
    if (node->memory_mib && node->reserved_memory_mib >= node->memory_mib)
        remark_error(remarks, node->origin, "MemSpecLimit leaves nothing of RealMemory=%" PRIu64, node->memory_mib);
    topology_complete(node, remarks);
    if (node->is_cloud && (!node->cpus || !node->memory_mib))
        remark_warning(remarks, node->origin,
                       "a cloud node is started only for what its line says, so give CPUs and RealMemory");
}

int config_parse_node(const char *text, struct node_config *node, struct arena *arena, struct error *err)
{
    AUTO_REMARKS struct remarks remarks = { 0 };
    struct line line = { 0 };
    *node = (struct node_config){ .weight = 1 };
    if (lines_split(text, &line, arena, err) < 0)
        return -1;
    vocabulary_take_line(&node_vocabulary, node, &line, 0, &remarks);
    complete_line(node, arena, &remarks);
    return remarks_check(&remarks, err);
}

int inventory_expand_beside(const char *key, const char *list, size_t nodes, struct strings *values, struct error *err)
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
        inventory_expand_beside("NodeAddr", node.address, names.count, &addresses, err) < 0 ||
        inventory_expand_beside("NodeHostname", node.hostname, names.count, &hostnames, err) < 0 ||
        inventory_expand_beside("Port", port_list, names.count, &ports, err) < 0)
        return -1;
    if (!names.count)
        return error_set(err, ERR_CONFIG, "NodeName is empty");
    if (config->node_count + config->future_nodes.count + names.count > HOSTLIST_MAX_NAMES)
        return error_set(err, ERR_CONFIG, "there are more than %d nodes", HOSTLIST_MAX_NAMES);

    for (size_t i = 0; i < names.count; i++) {
        const char *port = value_for(&ports, i, &config->arena);
        if (inventory_check_name(names.items[i], "node", err) < 0)
            return -1;
        if (port && parse_u32(port, 1, 65535, &node.port, err) < 0)
            return error_prefix(err, "Port");
        node.name = arena_strdup(&config->arena, names.items[i]);
        node.address = value_for(&addresses, i, &config->arena);
        node.hostname = value_for(&hostnames, i, &config->arena);
        if (node.first_state == FIRST_FUTURE)
            strings_add(&config->future_nodes, node.name);
        else
            ARRAY_PUSH(config->nodes, config->node_count, node);
    }
    return 0;
}

/* A line with an error still gives its nodes, lest each partition that names them be taken for another error. */
void inventory_add_nodes(struct inventory *inventory, const struct line *line)
{
    struct node_config node = inventory->node_default;
    struct error err;
    vocabulary_take_line(&node_vocabulary, &node, line, 1, inventory->remarks);
    if (strcasecmp(line->pairs[0].value, "DEFAULT") == 0) {
        inventory->node_default = node;
        return;
    }
    node.origin = line->origin;
    complete_line(&node, &inventory->config->arena, inventory->remarks);
    if (add_each(inventory->config, line->pairs[0].value, node, &err) < 0)
        remark_error(inventory->remarks, line->origin, "%s", err.text);
}

void inventory_add_down_nodes(struct inventory *inventory, const struct line *line)
{
    const struct key keys[] = { *key_find(node_keys, "Reason"), *key_find(node_keys, "State"), { 0 } };
    const struct vocabulary vocabulary = { "DownNodes", keys, NULL, (const char *const[]){ NULL } };
    struct node_config down = { line->pairs[0].value, line->origin, .first_state = FIRST_DOWN };
    vocabulary_take_line(&vocabulary, &down, line, 1, inventory->remarks);
    down.first_state = down.first_state >= FIRST_FUTURE ? FIRST_DOWN : down.first_state;
    ARRAY_PUSH(inventory->down_lines, inventory->down_count, down);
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

static void put_down(struct inventory *inventory, const struct node_config *down)
{
    AUTO_STRINGS struct strings names = { 0 };
    struct error err;
    if (hostlist_expand(down->name, &names, &err) < 0)
        remark_error(inventory->remarks, down->origin, "%s", err.text);
    for (size_t i = 0; i < names.count; i++) {
        struct node_config *node = (struct node_config *)config_find_node(inventory->config, names.items[i]);
        if (node) {
            node->first_state = down->first_state;
            node->reason = down->reason;
        } else if (!hostlist_contains(&inventory->config->future_nodes, names.items[i])) {
            remark_warning(inventory->remarks, down->origin, "DownNodes names %s, which has no NodeName line",
                           names.items[i]);
        }
    }
}

static void remark_on_cloud(const struct inventory *inventory)
{
    const struct config *config = inventory->config;
    const struct node_config *cloud = NULL;
    for (size_t i = 0; !cloud && i < config->node_count; i++)
        cloud = config->nodes[i].is_cloud ? &config->nodes[i] : NULL;
    if (cloud && !config->resume_program)
        remark_warning(inventory->remarks, cloud->origin,
                       "there is no ResumeProgram, so a cloud node joins only when someone starts its agent");
    if (!cloud && config->node_count && config->resume_program)
        remark_warning(inventory->remarks, NULL,
                       "ResumeProgram and SuspendProgram act only on nodes with State=CLOUD, and no line has that");
}

void inventory_finish(struct inventory *inventory)
{
    struct config *config = inventory->config;
    const char *blamed = NULL;
    size_t kept = 0;
    if (config->node_count)
        qsort(config->nodes, config->node_count, sizeof *config->nodes, compare_nodes);
    for (size_t i = 0; i < config->node_count; i++) {
        struct node_config node = config->nodes[i];
        node.port = node.port ? node.port : config->agent_port;
        if (!kept || strcmp(config->nodes[kept - 1].name, node.name) != 0)
            config->nodes[kept++] = node;
        else if (blamed != node.origin)
            remark_error(inventory->remarks, blamed = node.origin, "node %s is already defined at %s", node.name,
                         config->nodes[kept - 1].origin);
    }
    config->node_count = kept;
    hostlist_sort(&config->future_nodes);
    for (size_t i = 0; i < inventory->down_count; i++)
        put_down(inventory, &inventory->down_lines[i]);
    free(TAKE(inventory->down_lines));
    remark_on_cloud(inventory);
}

const struct config *inventory_extend(const struct config *config, const struct node_config *nodes, size_t count,
                                      struct arena *arena)
{
    struct config *copy = arena_memdup(arena, config, sizeof *config);
    copy->nodes = arena_alloc(arena, copy->node_count += count, sizeof *copy->nodes);
    for (size_t i = 0; i < copy->node_count; i++)
        copy->nodes[i] = i < count ? nodes[i] : config->nodes[i - count];
    qsort(copy->nodes, copy->node_count, sizeof *copy->nodes, compare_nodes);
    copy->partitions = arena_memdup(arena, config->partitions, config->partition_count * sizeof *config->partitions);
    for (size_t i = 0; i < copy->partition_count; i++)
        partitions_find_members(copy, &copy->partitions[i], arena, &(struct error){ 0 });
    return copy;
}
