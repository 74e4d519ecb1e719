/* config.c - reads a configuration, and works out what follows from its keys. */
#include "common/config/config.h"

#include "common/base/files.h"
#include "common/base/rlimits.h"
#include "common/base/units.h"
#include "common/base/users.h"
#include "common/config/inventory.h"
#include "common/config/keys.h"

#include <ctype.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

struct loader {
    struct config *config;
    enum config_scope scope;
    struct inventory inventory;
    bool overrides_reports;
};

/* Finds NAME or NAME=VALUE in a comma-separated list, and returns the value, "" or NULL. */
static const char *parameter(struct config *config, const char *list, const char *name)
{
    AUTO_STRINGS struct strings items = { 0 };
    strings_split(&items, list ? list : "", ",");
    for (size_t i = 0; i < items.count; i++) {
        char *value = items.items[i];
        if (strcasecmp(strsep(&value, "="), name) == 0)
            return arena_strdup(&config->arena, value ? value : "");
    }
    return NULL;
}

static int read_controller_host(struct loader *loader, struct error *err)
{
    struct config *config = loader->config;
    const char *host = config->controller_host, *open = strchr(host, '(');
    if (!open)
        return 0;
    size_t length = strcspn(open + 1, ")");
    if (strcmp(open + 1 + length, ")") != 0)
        return error_set(err, ERR_CONFIG, "SlurmctldHost: expected NAME or NAME(ADDRESS), not '%.80s'", host);
    config->controller_address = arena_take(&config->arena, xstrndup(open + 1, length));
    config->controller_host = arena_take(&config->arena, xstrndup(host, (size_t)(open - host)));
    return 0;
}

static int read_memory_percent(struct config *config, const char *parameters, struct error *err)
{
    const char *percent = parameter(config, parameters, "node_reg_mem_percent");
    if (percent && parse_u32(percent, 1, 100, &config->min_memory_percent, err) < 0)
        return error_prefix(err, "node_reg_mem_percent");
    return 0;
}

static int read_controller_parameters(struct loader *loader, struct error *err)
{
    return read_memory_percent(loader->config, loader->config->controller_parameters, err);
}

static int read_agent_parameters(struct loader *loader, struct error *err)
{
    loader->overrides_reports = parameter(loader->config, loader->config->agent_parameters, "config_overrides");
    return read_memory_percent(loader->config, loader->config->agent_parameters, err);
}

/* A slip here would silently stop memory from being counted. */
static int check_select_parameters(struct loader *loader, struct error *err)
{
    static const char known[] =
        "CR_CPU,CR_CPU_Memory,CR_Core,CR_Core_Memory,CR_Socket,CR_Socket_Memory,CR_Memory,CR_LLN,"
        "CR_ONE_TASK_PER_CORE,CR_CORE_DEFAULT_DIST_BLOCK,CR_Pack_Nodes";
    AUTO_STRINGS struct strings words = { 0 };
    strings_split(&words, loader->config->select_parameters, ",");
    for (size_t i = 0; i < words.count; i++)
        if (!parameter(loader->config, known, words.items[i]))
            return error_set(err, ERR_CONFIG, "SelectTypeParameters: '%.80s' is not one of %s", words.items[i], known);
    return 0;
}

static int check_default_memory(struct loader *loader, struct error *err)
{
    if (loader->config->memory.per_cpu_mib && loader->config->memory.per_node_mib)
        return error_set(err, ERR_CONFIG, "DefMemPerCPU and DefMemPerNode exclude each other");
    return 0;
}

static int read_gres_types(struct loader *loader, struct error *err)
{
    struct config *config = loader->config;
    if (gres_parse(config->gres_types, NULL, &config->gres_type_list, &config->arena, err) < 0)
        return error_prefix(err, "GresTypes");
    return 0;
}

static int read_licenses(struct loader *loader, struct error *err)
{
    struct config *config = loader->config;
    if (gres_parse_licenses(config->licenses, &config->license_list, &config->arena, err) < 0)
        return error_prefix(err, "Licenses");
    return 0;
}

static int read_propagated_limits(struct loader *loader, struct error *err)
{
    struct config *config = loader->config;
    unsigned chosen, spared;
    if (rlimits_parse(config->propagate ? config->propagate : "ALL", &chosen, err) < 0 ||
        rlimits_parse(config->propagate_except ? config->propagate_except : "NONE", &spared, err) < 0)
        return error_prefix(err, "PropagateResourceLimits");
    config->propagated_limits = chosen & ~spared;
    return 0;
}

static int read_enforcement(struct loader *loader, struct error *err)
{
    static const char strict[] = "associations,limits,qos,safe,wckeys,all,1,2", lax[] = "none,0,nojobs,nosteps";
    struct config *config = loader->config;
    AUTO_STRINGS struct strings words = { 0 };
    strings_split(&words, config->accounting_enforce ? config->accounting_enforce : "", ",");
    config->enforces_accounts = false;
    for (size_t i = 0; i < words.count; i++) {
        if (parameter(config, lax, words.items[i]))
            continue;
        if (!parameter(config, strict, words.items[i]))
            return error_set(err, ERR_CONFIG, "AccountingStorageEnforce: '%.80s' is not one of %s,%s", words.items[i],
                             strict, lax);
        config->enforces_accounts = true;
    }
    return 0;
}

/* Values with a structure of their own. They are read at once, so that an error can name its line. */
static const struct {
    const char *key;
    int (*read)(struct loader *loader, struct error *err);
    bool reads_nothing_too; /* so that an empty value undoes an earlier one */
} structured[] = {
    { "SlurmctldHost", read_controller_host },
    { "SelectTypeParameters", check_select_parameters },
    { "SlurmctldParameters", read_controller_parameters },
    { "SlurmdParameters", read_agent_parameters },
    { "DefMemPerCPU", check_default_memory },
    { "DefMemPerNode", check_default_memory },
    { "GresTypes", read_gres_types, true },
    { "Licenses", read_licenses, true },
    { "PropagateResourceLimits", read_propagated_limits, true },
    { "PropagateResourceLimitsExcept", read_propagated_limits, true },
    { "AccountingStorageEnforce", read_enforcement, true },
};

static int take_pair(struct loader *loader, const struct pair *pair, const char *origin, struct error *err)
{
    struct config *config = loader->config;
    const struct key *key = key_find(cluster_keys, pair->key);
    if (loader->scope == CONFIG_FOR_COMMAND && !(key && key->for_commands))
        return 0;
    if (!pair->value)
        return error_set(err, ERR_CONFIG, "expected KEY=VALUE, not '%.80s'", pair->key);
    if (!key && (key_find(node_keys, pair->key) || key_find(partition_keys, pair->key)))
        return error_set(err, ERR_CONFIG, "%s belongs on a NodeName or PartitionName line", pair->key);
    if (!key)
        return error_set(err, ERR_CONFIG, "unknown key '%.80s'", pair->key);
    if (strcmp(key->name, "BackupController") == 0 ||
        (strcmp(key->name, "SlurmctldHost") == 0 && config->controller_host)) {
        strings_add_take(&config->warnings,
                         xasprintf("%s: there is one controller, so the backup %s is not used", origin, pair->value));
        return 0;
    }
    if (key_set(key, config, pair->value, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(structured); i++)
        if (strcmp(structured[i].key, key->name) == 0 && (*pair->value || structured[i].reads_nothing_too))
            return structured[i].read(loader, err);
    return 0;
}

static bool is_inventory(const char *key)
{
    return strcasecmp(key, "NodeName") == 0 || strcasecmp(key, "PartitionName") == 0;
}

static bool wants_line(void *context, const char *key)
{
    return ((const struct loader *)context)->scope == CONFIG_WHOLE || !is_inventory(key);
}

static int take_line(void *context, const struct line *line, struct error *err)
{
    struct loader *loader = context;
    if (line->pairs[0].value && strcasecmp(line->pairs[0].key, "NodeName") == 0)
        return inventory_add_nodes(&loader->inventory, line, err);
    if (line->pairs[0].value && is_inventory(line->pairs[0].key))
        return inventory_add_partition(&loader->inventory, line, err);
    for (size_t i = 0; i < line->count; i++)
        if (take_pair(loader, &line->pairs[i], line->origin, err) < 0)
            return -1;
    return 0;
}

static void anchor_paths(struct config *config)
{
    AUTO_FREE char *path = xstrdup(config->path);
    const char *folder = dirname(path);
    for (const struct key *key = cluster_keys; key->name; key++) {
        const char **field = (void *)((char *)config + key->offset);
        if (key->type == KEY_PATH && *field)
            *field = arena_take(&config->arena, path_join(folder, *field));
    }
}

static bool mentions(const char *value, const char *word)
{
    return value && strcasestr(value, word);
}

static int derive(struct loader *loader, struct error *err)
{
    struct config *config = loader->config;
    if (!config->controller_host && config->auth_type == AUTH_MUNGE)
        return error_set(err, ERR_CONFIG, "%s: SlurmctldHost is missing; it names the controller's host", config->path);
    if (!config->controller_host)
        config->controller_host = "localhost";
    if (!config->controller_address)
        config->controller_address = config->controller_host;
    bool is_bare_path = config->auth_info && config->auth_info[0] == '/';
    config->munge_socket = is_bare_path ? config->auth_info : parameter(config, config->auth_info, "socket");
    anchor_paths(config);

    if (loader->overrides_reports)
        config->size_rule = SIZE_AS_CONFIGURED;
    char *parameters = arena_strdup(&config->arena, config->select_parameters);
    for (char *c = parameters; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    config->select_parameters = parameters;
    config->memory_is_consumed = mentions(parameters, "_MEMORY");
    if (mentions(config->proctrack_type, "cgroup") || mentions(config->task_plugin, "cgroup"))
        strings_add(&config->warnings, "cgroups are not used: jobs are not held to the CPUs and memory they ask for");
    if (config->enforces_accounts)
        strings_add(&config->warnings, "AccountingStorageEnforce: no accounts can be defined, so a job that names one "
                                       "is refused, and any user's job that names none is accepted");
    return 0;
}

struct config *config_load(const char *path, enum config_scope scope, struct error *err)
{
    static const struct line_handler handler = { wants_line, take_line };
    struct config *config = xcalloc(1, sizeof *config);
    struct loader loader = { .config = config, .scope = scope };
    AUTO_FREE char *here = path[0] == '/' ? NULL : get_current_dir_name();
    config->path = arena_take(&config->arena, path_join(here ? here : ".", path));
    config->min_memory_percent = 99;
    config->propagated_limits = RLIMITS_ALL;
    key_set_defaults(cluster_keys, config);
    inventory_begin(&loader.inventory, config);

    if (lines_read(config->path, &config->arena, &handler, &loader, err) == 0 && derive(&loader, err) == 0 &&
        inventory_finish(&loader.inventory, err) == 0)
        return config;
    err->code = ERR_CONFIG;
    config_destroy(config);
    return NULL;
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
    strings_clear(&config->warnings);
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
