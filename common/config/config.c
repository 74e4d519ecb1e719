/* config.c - hands each line of a configuration to whatever reads that kind. */
#include "common/config/config.h"

#include "common/base/files.h"
#include "common/base/users.h"
#include "common/config/inventory.h"
#include "common/config/parameters.h"
#include "common/config/partitions.h"
#include "common/config/vocabulary.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct loader {
    struct config *config;
    enum config_scope scope;
    struct inventory inventory;
    struct partition_config partition_default;

    const char **origins; /* beside cluster_keys: the line that counts, or NULL */
};

static bool is_needed(const struct loader *loader, const struct key *key)
{
    unsigned readers = loader->scope == CONFIG_FOR_AGENT ? FOR_COMMANDS | FOR_AGENTS : FOR_COMMANDS;
    return loader->scope == CONFIG_WHOLE || (key && key->traits & readers);
}

static void take_pairs(struct loader *loader, const struct line *line)
{
    struct config *config = loader->config;
    for (const struct pair *pair = line->pairs; pair < line->pairs + line->count; pair++) {
        const struct key *key = key_find(cluster_keys, pair->key);
        if (!is_needed(loader, key) || (!pair->value && pair > line->pairs && !pair[-1].value))
            continue;
        if (key && key->offset == offsetof(struct config, controller_host) && config->controller_host && pair->value) {
            remark_warning(&config->remarks, line->origin, "there is one controller, so the backup %.80s is not used",
                           pair->value);
        } else if (vocabulary_take(&cluster_vocabulary, config, *pair, line->origin, &config->remarks)) {
            loader->origins[key - cluster_keys] = line->origin;
        }
        if (remarks_are_full(&config->remarks))
            return;
    }
}

static void take_nodes(struct loader *loader, const struct line *line)
{
    inventory_add_nodes(&loader->inventory, line);
}

static void take_down_nodes(struct loader *loader, const struct line *line)
{
    inventory_add_down_nodes(&loader->inventory, line);
}

static void take_node_set(struct loader *loader, const struct line *line)
{
    partitions_add_node_set(loader->config, line);
}

static void take_partition(struct loader *loader, const struct line *line)
{
    partitions_add(loader->config, &loader->partition_default, line);
}

static void take_front_end(struct loader *loader, const struct line *line)
{
    remark_idle(&loader->config->remarks, "FrontendName");
    remark_warning(
        &loader->config->remarks, line->origin,
        "FrontendName is NOT HONOURED: each node needs its own agent, and the line's access rules do not hold");
}

/* The lines that their first key sets apart. */
static const struct {
    const char *key;
    void (*take)(struct loader *loader, const struct line *line);
    enum config_scope narrowest;
} kinds[] = {
    { "NodeName", take_nodes, CONFIG_FOR_AGENT },
    { "PartitionName", take_partition },
    { "NodeSet", take_node_set },
    { "DownNodes", take_down_nodes },
    { "FrontendName", take_front_end },
};

static struct remarks *wants_line(void *context, const char *text)
{
    const struct loader *loader = context;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (lines_begin_with(text, kinds[i].key))
            return loader->scope <= kinds[i].narrowest ? loader->inventory.remarks : NULL;
    for (const struct key *key = cluster_keys; key->name; key++)
        if (is_needed(loader, key) &&
            (strcasestr(text, key->name) || (key->old_name && strcasestr(text, key->old_name))))
            return &loader->config->remarks;
    return loader->scope == CONFIG_WHOLE ? &loader->config->remarks : NULL;
}

static void take_line(void *context, const struct line *line)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (line->pairs[0].value && strcasecmp(line->pairs[0].key, kinds[i].key) == 0) {
            kinds[i].take(context, line);
            return;
        }
    }
    take_pairs(context, line);
}

static void anchor_paths(struct config *config)
{
    for (const struct key *key = cluster_keys; key->name; key++) {
        const char **field = (void *)((char *)config + key->offset);
        if (key->type == KEY_PATH && *field)
            *field = arena_take(&config->arena, path_join(config->folder, *field));
    }
}

static void require_controller(struct config *config, enum config_scope scope)
{
    struct remarks *remarks = &config->remarks;
    if (!config->controller_host && config->auth_type == AUTH_MUNGE && access(config->path, R_OK) == 0) {
        for (size_t i = 0; scope != CONFIG_WHOLE && i < remarks->warnings.count; i++)
            remark_error(remarks, NULL, "%s", remarks->warnings.items[i]); /* it may be in a file that was not read */
        remark_error(remarks, config->path, "SlurmctldHost is missing; it names the controller's host");
    }
    if (!config->controller_host)
        config->controller_host = "localhost";
    if (!config->controller_address)
        config->controller_address = config->controller_host;
}

static void note_gres_file(struct config *config)
{
    AUTO_FREE char *path = path_join(config->folder, "gres.conf");
    AUTO_TEXT struct text text = { 0 };
    file_read(path, LINES_MAX_FILE_BYTES, &text, &(struct error){ 0 });
    config->gres_file = arena_strdup(&config->arena, text_get(&text));
}

struct config *config_read(const char *path, enum config_scope scope)
{
    struct config *config = xcalloc(1, sizeof *config);
    AUTO_FREE char *here = path[0] == '/' ? NULL : get_current_dir_name();
    config->path = arena_take(&config->arena, path_join(here ? here : ".", path));
    config->folder = dirname(arena_strdup(&config->arena, config->path));

    struct loader loader = { config,
                             scope,
                             { config, scope == CONFIG_WHOLE ? &config->remarks : &config->node_remarks } };
    size_t key_count = 0;
    while (cluster_keys[key_count].name)
        key_count++;
    loader.origins = arena_alloc(&config->arena, key_count, sizeof *loader.origins);
    key_set_defaults(cluster_keys, config);
    key_set_defaults(node_keys, &loader.inventory.node_default);
    key_set_defaults(partition_keys, &loader.partition_default);

    const struct line_handler handler = { wants_line, take_line, &loader, &config->cluster_name,
                                          scope != CONFIG_WHOLE };
    lines_read(config->path, &handler, &config->arena, &config->remarks);
    parameters_read(config, loader.origins, scope);
    require_controller(config, scope);
    anchor_paths(config);
    inventory_finish(&loader.inventory);
    partitions_finish(config);
    if (scope == CONFIG_WHOLE)
        note_gres_file(config);
    return config;
}

struct config *config_load(const char *path, enum config_scope scope, struct error *err)
{
    struct config *config = config_read(path, scope);
    if (remarks_check(&config->remarks, err) < 0)
        config_destroy(TAKE(config));
    return config;
}

int config_check_node(const struct config *config, const struct node_config *node, struct error *err)
{
    AUTO_REMARKS struct remarks own = { 0 };
    AUTO_FREE char *prefix = node ? xasprintf("%s:", node->origin) : NULL;
    for (size_t i = 0; i < config->node_remarks.errors.count; i++)
        if (!prefix || starts_with(config->node_remarks.errors.items[i], prefix))
            strings_add(&own.errors, config->node_remarks.errors.items[i]);
    return remarks_check(&own, err);
}

/* Nearly every command would otherwise load the name service just to learn that root is 0. */
static int find_user(const char *name, uid_t *uid, struct error *err)
{
    return user_find(strcmp(name, "root") == 0 ? "0" : name, uid, err);
}

int config_find_users(struct config *config, struct error *err)
{
    if (find_user(config->controller_user, &config->controller_uid, err) < 0)
        return error_prefix(err, "%s: SlurmUser", config->path);
    if (find_user(config->agent_user, &config->agent_uid, err) < 0)
        return error_prefix(err, "%s: SlurmdUser", config->path);
    return 0;
}

void config_destroy(struct config *config)
{
    if (!config)
        return;
    free(config->nodes);
    free(config->partitions);
    free(config->node_sets);
    strings_clear(&config->future_nodes);
    remarks_clear(&config->remarks);
    remarks_clear(&config->node_remarks);
    arena_clear(&config->arena);
    free(config);
}

char *config_node_path(const char *path, const struct node_config *node)
{
    if (!path)
        return NULL;
    struct text filled = { 0 };
    for (const char *c = path; *c; c++) {
        if (c[0] == '%' && (c[1] == 'n' || c[1] == 'h'))
            text_add(&filled, *++c == 'h' && node->hostname ? node->hostname : node->name);
        else
            text_add_bytes(&filled, c, 1);
    }
    return text_take(&filled);
}

uint32_t config_tier(const struct partition_config *partition)
{
    return partition->tier ? partition->tier : partition->priority;
}

uint32_t config_job_factor(const struct partition_config *partition)
{
    return partition->job_factor ? partition->job_factor : partition->priority;
}
