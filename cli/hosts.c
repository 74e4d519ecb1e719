/* hosts.c - --nodelist, --nodefile, --exclude and SLURM_HOSTFILE. */
#include "cli/hosts.h"

#include "common/base/files.h"
#include "common/base/hostlist.h"
#include "common/base/units.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_FILE_BYTES = 16 << 20 };

/* "n[1-2]*2" is n1,n1,n2,n2. */
static int add_item(char *item, struct strings *names, struct error *err)
{
    AUTO_STRINGS struct strings own = { 0 };
    uint32_t repeats = 1;
    char *times = item;
    strsep(&times, "*");
    if (hostlist_expand(item, &own, err) < 0 || (times && parse_u32(times, 1, HOSTLIST_MAX_NAMES, &repeats, err) < 0))
        return -1;
    if (names->count + (uint64_t)own.count * repeats > HOSTLIST_MAX_NAMES)
        return error_set(err, ERR_INVALID, "a list has at most %d names", HOSTLIST_MAX_NAMES);
    for (size_t i = 0; i < own.count * repeats; i++)
        strings_add(names, own.items[i / repeats]);
    return 0;
}

/* Items end at blanks, and at commas outside brackets. A # begins a comment. */
static int add_items(const char *text, struct strings *names, struct error *err)
{
    while (text && *(text += strspn(text, ", \t\r\n"))) {
        size_t length = 0;
        for (bool is_within = false; text[length] && !strchr(is_within ? "\n" : ",# \t\r\n", text[length]); length++)
            is_within = text[length] == '[' || (is_within && text[length] != ']');
        AUTO_FREE char *item = xstrndup(text, length);
        if (length && add_item(item, names, err) < 0)
            return -1;
        text += length ? length : strcspn(text, "\n");
    }
    return 0;
}

struct source {
    const char *name; /* of the option or the variable */
    const char *text; /* NULL if it is not given */
    bool is_file;
};

static int read_names(struct source source, struct strings *names, struct error *err)
{
    AUTO_TEXT struct text content = { 0 };
    if ((source.is_file && file_read(source.text, MAX_FILE_BYTES, &content, err) < 0) ||
        add_items(source.is_file ? text_get(&content) : source.text, names, err) < 0)
        return error_set(err, ERR_NO_NODE, "%s: %s", source.name, err->text);
    return names->count ? 0 : error_set(err, ERR_NO_NODE, "%s: %.200s names no node", source.name, source.text);
}

static struct source list_or_file(const char *option, const char *text)
{
    return (struct source){ option, text, text && strchr(text, '/') };
}

/* A plain list is left as it was typed, for the controller's explanations to quote. */
static bool is_plain(struct source source)
{
    return !source.text || (!source.is_file && !strchr(source.text, '*'));
}

static char *fold(struct strings *names, struct arena *arena)
{
    hostlist_sort(names);
    return arena_take(arena, hostlist_fold(names->items, names->count));
}

static struct source choose_source(struct request_options *options)
{
    const char *hostfile = getenv("SLURM_HOSTFILE");
    if (options->node_file)
        return (struct source){ "--nodefile", options->node_file, true };
    if (options->resources.required_nodes)
        return list_or_file("--nodelist", options->resources.required_nodes);
    if (hostfile && *hostfile) {
        options->is_arbitrary |= !options->export.distribution;
        return (struct source){ "SLURM_HOSTFILE", hostfile, true };
    }
    const char *inherited = options->is_step && options->is_arbitrary ? getenv("SLURM_ARBITRARY_NODELIST") : NULL;
    return (struct source){ "SLURM_ARBITRARY_NODELIST", inherited };
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* It sorts the names. */
static uint32_t most_repeats(struct strings *names)
{
    uint32_t most = 0, repeats = 0;
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, compare_names);
    for (size_t i = 0; i < names->count; i++) {
        repeats = i && strcmp(names->items[i], names->items[i - 1]) == 0 ? repeats + 1 : 1;
        most = MAX(most, repeats);
    }
    return most;
}

static int take_as_ranks(struct request_options *options, struct source source, const struct strings *names,
                         struct arena *arena, struct error *err)
{
    AUTO_STRINGS struct strings used = { 0 };
    Resources *asked = &options->resources;
    if (asked->tasks > names->count)
        return error_set(err, ERR_INVALID, "%s names nodes for %zu task%s, and --ntasks is %u", source.name,
                         names->count, plural(names->count), asked->tasks);
    asked->tasks = asked->tasks ? asked->tasks : (uint32_t)names->count;
    options->hosts = (struct host_order){ arena_alloc(arena, asked->tasks, sizeof(char *)), asked->tasks };
    for (size_t i = 0; i < asked->tasks; i++)
        strings_add(&used, options->hosts.names[i] = arena_strdup(arena, names->items[i]));
    /* The scheduler deals tasks its own way, so each node gets room for as many as any is to have. */
    uint64_t cpus = (uint64_t)most_repeats(&used) * MAX(asked->cpus_per_task, 1);
    if (!options->is_step && !options->overcommits)
        asked->min_node_cpus = (uint32_t)MIN(MAX(asked->min_node_cpus, cpus), UINT32_MAX);
    asked->required_nodes = fold(&used, arena);
    asked->tasks_per_node = 0;
    options->nodes.min = options->nodes.max = (uint32_t)used.count;
    return 0;
}

int hosts_resolve(struct request_options *options, struct arena *arena, struct error *err)
{
    AUTO_STRINGS struct strings names = { 0 }, excluded = { 0 };
    Resources *asked = &options->resources;
    struct source source = choose_source(options), exclusion = list_or_file("--exclude", asked->excluded_nodes);
    if (!is_plain(exclusion) && read_names(exclusion, &excluded, err) < 0)
        return -1;
    if (excluded.count)
        asked->excluded_nodes = fold(&excluded, arena);
    if (options->is_arbitrary && !source.text)
        return error_set(err, ERR_INVALID,
                         "--distribution=arbitrary needs a node for each task, from --nodelist or SLURM_HOSTFILE");
    if (!options->is_arbitrary && is_plain(source) && (!asked->tasks || hostlist_count(source.text) <= asked->tasks))
        return 0;
    if (read_names(source, &names, err) < 0)
        return -1;
    if (options->is_arbitrary)
        return take_as_ranks(options, source, &names, arena, err);
    hostlist_sort(&names);
    /* As in Slurm, a list with more nodes than there are tasks is cut short. */
    asked->required_nodes =
        arena_take(arena, hostlist_fold(names.items, asked->tasks ? MIN(names.count, asked->tasks) : names.count));
    return 0;
}
