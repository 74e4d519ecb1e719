/* export.c - --export, --export-file and --propagate. */
#include "cli/export.h"

#include "common/base/files.h"
#include "common/base/rlimits.h"
#include "common/base/units.h"
#include "common/wire/message.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>
#include <uthash.h>

enum { MAX_ENTRY_BYTES = 100000 }; /* execve() refuses one of over 128 KiB */

struct variable {
    const char *entry;
    UT_hash_handle hh;
};

struct export
{
    struct variable *chosen; /* by name */
    struct arena memory;
};

/* A later entry replaces an earlier one of its name. */
static void choose(struct export *export, const char *entry)
{
    struct variable *variable;
    size_t length = strcspn(entry, "=");
    entry = arena_strdup(&export->memory, entry);
    HASH_FIND(hh, export->chosen, entry, length, variable);
    if (!variable) {
        variable = arena_alloc(&export->memory, 1, sizeof *variable);
        HASH_ADD_KEYPTR(hh, export->chosen, entry, length, variable);
    }
    variable->entry = entry;
}

/* At the commas that are not within quotes. As in Slurm, the quotes stay in the value. */
static void split_items(const char *list, struct strings *items)
{
    while (list && *list) {
        const char *end = list;
        for (; *end && *end != ','; end++)
            if ((*end == '"' || *end == '\'') && strchr(end + 1, *end))
                end = strchr(end + 1, *end);
        list += strspn(list, " ");
        if (end > list)
            strings_add_take(items, xstrndup(list, (size_t)(end - list)));
        list = end + (*end == ',');
    }
}

static bool lists(const char *list, const char *word)
{
    AUTO_STRINGS struct strings items = { 0 };
    split_items(list, &items);
    return is_any_of(word, (const char *const *)items.items, items.count);
}

static bool takes_all(const struct export_options *options)
{
    return options->variables ? lists(options->variables, "ALL") : !options->file;
}

bool export_needs_login(const struct export_options *options)
{
    return options->variables && !takes_all(options) && !lists(options->variables, "NIL");
}

/* What the command that made the enclosing job was given must not pass for this one's. */
static bool is_inherited(const char *entry, bool takes_everything)
{
    if (starts_with(entry, RLIMITS_PREFIX) || starts_with(entry, "SLURM_EXPORT_ENV=") ||
        starts_with(entry, "SLURM_JOB_DEPENDENCY="))
        return false;
    return takes_everything || starts_with(entry, "SLURM_") || starts_with(entry, "MUSTER_");
}

static int choose_listed(struct export *export, const char *list, struct error *err)
{
    AUTO_STRINGS struct strings items = { 0 };
    split_items(list, &items);
    for (size_t i = 0; i < items.count; i++) {
        const char *item = items.items[i];
        if (*item == '=')
            return error_set(err, ERR_USAGE, "'%.80s' has no name\nInvalid --export specification", item);
        if (strchr(item, '='))
            choose(export, item);
        else if (getenv(item))
            choose(export, arena_take(&export->memory, xasprintf("%s=%s", item, getenv(item))));
    }
    return 0;
}

static int choose_from_file(struct export *export, const char *file, struct error *err)
{
    AUTO_TEXT struct text block = { 0 };
    AUTO_STRINGS struct strings entries = { 0 };
    uint32_t fd;
    bool is_descriptor = parse_u32(file, STDERR_FILENO + 1, INT32_MAX, &fd, err) == 0;
    if ((is_descriptor ? read_all((int)fd, file, WIRE_MAX_ENVIRONMENT_BYTES, &block, err)
                       : file_read(file, WIRE_MAX_ENVIRONMENT_BYTES, &block, err)) < 0)
        return error_prefix(err, "--export-file");
    strings_split_block(&entries, block.data, block.length);
    for (size_t i = 0; i < entries.count; i++) {
        if (*entries.items[i] == '=' || !strchr(entries.items[i], '='))
            return error_set(err, ERR_INVALID, "--export-file: '%.80s' is not NAME=VALUE", entries.items[i]);
        choose(export, entries.items[i]);
    }
    return 0;
}

static int choose_all(struct export *export, const struct export_options *options, const struct config *config,
                      struct error *err)
{
    AUTO_STRINGS struct strings own = { 0 };
    unsigned limits = 0;
    bool takes_everything = takes_all(options);
    for (char **entry = environ; entry && *entry; entry++)
        if (is_inherited(*entry, takes_everything))
            choose(export, *entry);
    if (options->limits && rlimits_parse(options->limits, &limits, err) < 0)
        return error_prefix(err, "--propagate");
    if (!options->limits && config_propagated_limits(config, &limits, err) < 0)
        return -1;
    rlimits_describe(limits, &own);
    if (options->variables)
        strings_add_take(&own, xasprintf("SLURM_EXPORT_ENV=%s", options->variables));
    if (options->dependency && strlen(options->dependency) < MAX_ENTRY_BYTES)
        strings_add_take(&own, xasprintf("SLURM_JOB_DEPENDENCY=%s", options->dependency));
    for (char **entry = options->told; entry && *entry; entry++)
        strings_add(&own, *entry);
    for (size_t i = 0; i < own.count; i++)
        choose(export, own.items[i]);
    if (options->file && choose_from_file(export, options->file, err) < 0)
        return -1;
    return choose_listed(export, options->variables, err);
}

int export_environment(const struct export_options *options, const struct config *config, struct text *block,
                       struct error *err)
{
    struct export export = { 0 };
    int rc = choose_all(&export, options, config, err);
    for (const struct variable *variable = export.chosen; variable; variable = variable->hh.next)
        text_add_bytes(block, variable->entry, strlen(variable->entry) + 1);
    HASH_CLEAR(hh, export.chosen);
    arena_clear(&export.memory);
    return rc;
}
