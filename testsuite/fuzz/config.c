/* config.c - the configuration. Lines of "----" part the input into slurm.conf, gres.conf and more.conf. */
#include "common/config/config.h"

#include "common/config/devices.h"
#include "common/config/keys.h"
#include "ctld/model/cluster.h"
#include "testsuite/fuzz/doubles/doubles.h"
#include "testsuite/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

#define DIVIDER "----\n"

static void make_files(const char *text, size_t size)
{
    static const char *const names[] = { "slurm.conf", "gres.conf", "more.conf" };
    const char *end = text + size;
    for (size_t i = 0; text && i < COUNT_OF(names); i++) {
        const char *divider = memmem(text, (size_t)(end - text), DIVIDER, strlen(DIVIDER));
        fake_file(names[i], text, (size_t)((divider ? divider : end) - text));
        text = divider ? divider + strlen(DIVIDER) : NULL;
    }
}

static void show_keys(const struct key *table, const void *line)
{
    for (const struct key *key = table; key->name; key++)
        free(key_show(key, line));
}

/* What the controller takes, an agent and a command must take too; and a cluster can be made of it. */
static void use(const struct config *config)
{
    struct error err;
    struct config *for_command = config_load(config->path, CONFIG_FOR_COMMAND, &err);
    REQUIRE(for_command, "%s", err.text);
    REQUIRE_SAME(for_command->controller_address, config->controller_address);
    config_destroy(for_command);
    struct config *for_agent = config_load(config->path, CONFIG_FOR_AGENT, &err);
    REQUIRE(for_agent && config_check_node(for_agent, NULL, &err) == 0, "%s", err.text);
    for (size_t i = 0; i < config->node_count; i++)
        REQUIRE(config_find_node(for_agent, config->nodes[i].name), "%s", config->nodes[i].name);
    config_destroy(for_agent);
    cluster_destroy(cluster_create(config, (struct moment){ FUZZ_NOW_MS }, 1));
}

void fuzz_one(char *text, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_REMARKS struct remarks remarks = { 0 };
    make_files(text, size);
    struct config *config = config_read(FAKE_FOLDER "/slurm.conf", CONFIG_WHOLE);
    devices_read(config, config->node_count ? config->nodes->name : NULL, &(struct devices){ 0 }, &arena, &remarks);
    show_keys(cluster_keys, config);
    if (config->node_count)
        show_keys(node_keys, config->nodes);
    if (config->partition_count)
        show_keys(partition_keys, config->partitions);
    if (!config->remarks.errors.count)
        use(config);
    config_destroy(config);
}
