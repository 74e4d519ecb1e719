/* roster.c - keeps each dynamic node's line as text, and reads them all again at each refresh. */
#include "ctld/model/roster.h"

#include "common/base/units.h"
#include "common/config/inventory.h"
#include "ctld/model/node.h"

#include <assert.h>
#include <uthash.h>

enum { MAX_NAME_BYTES = 255, MAX_LINE_BYTES = 4096 };

struct recruit {
    char *name, *line;
    UT_hash_handle hh;
};

static struct recruit *find(const struct cluster *cluster, const char *name)
{
    struct recruit *recruit;
    HASH_FIND_STR(cluster->roster, name, recruit);
    return recruit;
}

static bool is_present(const struct cluster *cluster, const char *name)
{
    const struct node *node = cluster_find_node(cluster, name);
    return find(cluster, name) && !(node && node->left_ms);
}

bool roster_lacks(const struct cluster *cluster, const char *name, const char *line)
{
    if (config_find_node(cluster->file, name))
        return false;
    return !is_present(cluster, name) || (*line && strcmp(find(cluster, name)->line, line) != 0);
}

static int read_line(const struct config *file, const char *name, const char *line, struct node_config *node,
                     struct arena *arena, struct error *err)
{
    if (config_parse_node(line, node, arena, err) < 0 ||
        (node->ports && parse_u32(node->ports, 1, 65535, &node->port, err) < 0))
        return error_prefix(err, "node %s", name);
    node->name = arena_strdup(arena, name);
    node->origin = "a dynamic node's line";
    node->dynamic_line = arena_strdup(arena, line);
    node->port = node->port ? node->port : file->agent_port;
    node->first_state = node->first_state == FIRST_FUTURE ? FIRST_IN_SERVICE : node->first_state;
    return 0;
}

static size_t count_present(const struct cluster *cluster)
{
    size_t count = cluster->file->node_count;
    for (const struct recruit *each = cluster->roster; each; each = each->hh.next)
        count += is_present(cluster, each->name);
    return count;
}

int roster_check(const struct cluster *cluster, const char *name, const char *line, size_t more, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct config *file = cluster->file;
    if (strlen(name) > MAX_NAME_BYTES || strlen(line) > MAX_LINE_BYTES)
        return error_set(err, ERR_INVALID, "a node's name has at most %d bytes, and its line %d", MAX_NAME_BYTES,
                         MAX_LINE_BYTES);
    struct node_config node = { 0 };
    if (inventory_check_name(name, "node", err) < 0 || read_line(file, name, line, &node, &arena, err) < 0)
        return error_set(err, ERR_INVALID, "%s", err->text);
    if (node.is_cloud && file->resume_program && (!node.cpus || !node.memory_mib))
        return error_set(err, ERR_INVALID,
                         "node %s has State=CLOUD and needs CPUs and RealMemory, by which it counts while it is off",
                         name);
    for (size_t i = 0; i <= file->node_set_count; i++)
        if (i < file->node_set_count ? strcmp(file->node_sets[i].name, name) == 0 : strcasecmp(name, "ALL") == 0)
            return error_set(err, ERR_INVALID, "%s names a set of nodes", name);
    bool may_be_full = file->node_count + HASH_COUNT(cluster->roster) + more > file->max_node_count;
    if (may_be_full && !is_present(cluster, name) && count_present(cluster) + more > file->max_node_count)
        return error_set(err, ERR_INVALID, "the cluster has %zu nodes, and MaxNodeCount=%u leaves no room for %s",
                         count_present(cluster), file->max_node_count, more > 1 ? "so many more" : name);
    return 0;
}

void roster_put(struct cluster *cluster, const char *name, const char *line)
{
    struct recruit *recruit = find(cluster, name);
    struct node *node = cluster_find_node(cluster, name);
    if (!recruit) {
        recruit = xcalloc(1, sizeof *recruit);
        recruit->name = xstrdup(name);
        HASH_ADD_KEYPTR(hh, cluster->roster, recruit->name, strlen(name), recruit);
    }
    if (*line || !recruit->line)
        xstrset(&recruit->line, line);
    if (node)
        node_return(cluster, node);
    cluster->needs_refresh = true;
}

static void recruit_destroy(struct recruit *recruit)
{
    free(recruit->name);
    free(recruit->line);
    free(recruit);
}

static void drop(struct cluster *cluster, struct recruit *recruit)
{
    assert(recruit != cluster->roster || !recruit->hh.prev); /* which the analyser cannot tell */
    HASH_DEL(cluster->roster, recruit);
    recruit_destroy(recruit);
}

void roster_drop(struct cluster *cluster, const char *name)
{
    struct recruit *recruit = find(cluster, name);
    if (recruit)
        drop(cluster, recruit);
    cluster->needs_refresh = true;
}

const struct config *roster_extend(struct cluster *cluster, const struct config *file, struct arena *arena)
{
    struct node_config *nodes = arena_alloc(arena, HASH_COUNT(cluster->roster), sizeof *nodes);
    size_t count = 0;
    for (struct recruit *each = cluster->roster, *next; each; each = next) {
        next = each->hh.next;
        if (!config_find_node(file, each->name) &&
            read_line(file, each->name, each->line, &nodes[count], arena, &(struct error){ 0 }) == 0)
            count++;
        else
            drop(cluster, each);
    }
    return count ? inventory_extend(file, nodes, count, arena) : file;
}

void roster_destroy(struct cluster *cluster)
{
    struct recruit *each = cluster->roster;
    HASH_CLEAR(hh, cluster->roster);
    for (struct recruit *next; each; each = next) {
        next = each->hh.next;
        recruit_destroy(each);
    }
}
