/* imply.c - first the nodes, then the CPUs, then the GPUs, as each may settle how many tasks there are. */
#include "cli/imply.h"

#include "cli/hosts.h"
#include "common/base/hostlist.h"
#include "common/base/units.h"
#include "common/config/gres.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_TOLD_BYTES = 100000 }; /* execve() refuses a variable of over 128 KiB */

/* The controller refuses one that is too large. */
static uint32_t product(uint64_t a, uint64_t b)
{
    return (uint32_t)MIN(saturating_multiply(a, b), UINT32_MAX);
}

static uint32_t fixed_nodes(const struct request_options *options)
{
    return options->nodes.min == options->nodes.max ? options->nodes.min : 0;
}

/* Each item is cpu=N or gres/gpu[:TYPE]=N; a ':' may stand for the '='. */
static int expand_tres_per_task(struct request_options *options, struct arena *arena, struct error *err)
{
    AUTO_STRINGS struct strings items = { 0 };
    AUTO_TEXT struct text gpus = { 0 };
    strings_split(&items, options->tres_per_task ? options->tres_per_task : "", ",");
    for (size_t i = 0; i < items.count; i++) {
        char *item = items.items[i], *equals = strchr(item, '=');
        if (equals)
            *equals = ':';
        if (starts_with(item, "gres/gpu:"))
            text_add_item(&gpus, ",", item + strlen("gres/gpu:"));
        else if (!starts_with(item, "cpu:"))
            return error_set(err, ERR_USAGE, "--tres-per-task=%.80s is not supported: it takes cpu=N and gres/gpu=N",
                             options->tres_per_task);
        else if (request_set_count("tres-per-task", &options->resources.cpus_per_task, item + strlen("cpu:"), err) < 0)
            return -1;
    }
    if (gpus.length)
        options->resources.gpus_per_task = arena_strdup(arena, gpus.data);
    return 0;
}

static void follow_topology(struct request_options *options)
{
    Resources *asked = &options->resources;
    bool has_shape = asked->min_sockets || asked->min_socket_cores;
    /* As in Slurm, so many nodes of such a shape are filled with tasks. */
    if (has_shape && !options->is_step && !asked->tasks && !asked->tasks_per_node && !asked->tasks_per_gpu)
        asked->tasks = product(product(fixed_nodes(options), MAX(asked->min_sockets, 1)),
                               product(MAX(asked->min_socket_cores, 1), MAX(asked->threads_per_core, 1)));
    /* A hint gives way to any option that says more. */
    if (options->hint && !list_contains_any_case(options->hint, "multithread") && !asked->threads_per_core &&
        !asked->tasks_per_core)
        asked->threads_per_core = 1;
}

static int read_gpus(const char *option, const char *text, struct gres_list *list, struct arena *arena,
                     struct error *err)
{
    if (gres_parse(text, strcmp(option, "gres") == 0 ? NULL : GRES_GPU, list, arena, err) < 0)
        return error_set(err, ERR_GRES, "--%s=%.200s: %s", option, text, err->text);
    return 0;
}

static int expand_gpus_per_socket(struct request_options *options, struct arena *arena, struct error *err)
{
    struct gres_list list;
    if (!options->gpus_per_socket)
        return 0;
    if (!options->resources.min_sockets)
        return error_set(err, ERR_GRES, "--gpus-per-socket option requires --sockets-per-node specification");
    if (read_gpus("gpus-per-socket", options->gpus_per_socket, &list, arena, err) < 0)
        return -1;
    AUTO_TEXT struct text per_node = { 0 };
    for (size_t i = 0; i < list.count; i++) {
        list.items[i].count = product(list.items[i].count, options->resources.min_sockets);
        gres_format_nameless(&per_node, &list.items[i]);
    }
    if (!options->resources.gpus_per_node)
        options->resources.gpus_per_node = arena_strdup(arena, per_node.data);
    return 0;
}

/* The more that can be said of each node or task, the surer it is that tasks land beside their GPUs. */
static void deal_gpus(struct request_options *options, uint64_t total, struct arena *arena)
{
    Resources *asked = &options->resources;
    uint32_t nodes = fixed_nodes(options);
    asked->tasks = product(total, asked->tasks_per_gpu);
    if (!asked->gpus)
        asked->gpus = arena_strdup(arena, format_number(total).text);
    if (asked->tasks_per_gpu == 1) {
        asked->gpus_per_task = "1";
    } else if (nodes > 1 && total % nodes == 0) {
        asked->gpus_per_node = arena_strdup(arena, format_number(total / nodes).text);
        asked->tasks_per_node = asked->tasks / nodes;
    }
}

static int follow_tasks_per_gpu(const char *program, struct request_options *options, struct arena *arena,
                                struct error *err)
{
    Resources *asked = &options->resources;
    struct gres_list gres, of_node, of_job;
    uint32_t each = asked->tasks_per_gpu, typed = asked->tasks;
    if (asked->gpus_per_task || asked->tasks_per_node || options->gpus_per_socket)
        return error_set(err, ERR_INVALID, "--%s is mutually exclusive with --ntasks-per-gpu",
                         asked->gpus_per_task    ? "gpus-per-task"
                         : asked->tasks_per_node ? "ntasks-per-node"
                                                 : "gpus-per-socket");
    if (read_gpus("gres", asked->gres, &gres, arena, err) < 0 ||
        read_gpus("gpus", asked->gpus, &of_job, arena, err) < 0 ||
        read_gpus("gpus-per-node", asked->gpus_per_node, &of_node, arena, err) < 0)
        return -1;
    uint64_t per_node = MAX(gres_count(gres, GRES_GPU, NULL), gres_count(of_node, GRES_GPU, NULL));
    uint64_t total = gres_count(of_job, GRES_GPU, NULL);
    if (!per_node && !total && typed % each)
        return error_set(err, ERR_GRES, "--ntasks=%u is not a multiple of --ntasks-per-gpu=%u", typed, each);

    if (per_node) {
        asked->tasks_per_node = product(per_node, each);
        asked->tasks = typed ? product(total ? total : product(per_node, MAX(options->nodes.min, 1)), each) : 0;
    } else if (total || typed) {
        deal_gpus(options, total ? total : typed / each, arena);
    } else if (options->nodes.min && !options->is_step) {
        asked->gpus_per_node = "1";
        asked->tasks_per_node = each;
    } else if (!options->is_step) {
        return error_set(err, ERR_GRES, "--ntasks-per-gpu needs a count of GPUs, tasks or nodes");
    }
    if (typed && typed != asked->tasks)
        report(program, "warning", "--ntasks-per-gpu=%u makes %u tasks, in place of --ntasks=%u", each, asked->tasks,
               typed);
    return 0;
}

static void list_told(const char *program, struct request_options *options, struct arena *arena)
{
    AUTO_FREE char *hosts = options->hosts.count ? hostlist_fold(options->hosts.names, options->hosts.count) : NULL;
    struct brief plane = format_number(options->plane);
    const char *layout = options->export.distribution;
    const char *mode = strcmp(program, "sbatch") == 0 ? options->open_mode : NULL; /* for the script's steps */
    const char *const variables[][2] = {
        { "SLURM_DISTRIBUTION", layout },
        { "SLURM_DIST_PLANESIZE", layout && starts_with(layout, "plane") ? plane.text : NULL },
        { "SLURM_ARBITRARY_NODELIST", hosts },
        { "SLURM_OPEN_MODE", !mode                 ? NULL
                             : strchr("aA", *mode) ? "a"
                                                   : "t" },
        { "SLURM_HINT", options->hint },
        { "SLURM_OVERCOMMIT", options->overcommits ? "1" : NULL },
        { "SLURM_GPU_BIND", options->gpu_binding },
        { "SLURM_GPUS_PER_SOCKET", options->gpus_per_socket },
    };
    char **told = options->export.told = arena_alloc(arena, COUNT_OF(variables) + 1, sizeof *told);
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (variables[i][1] && strlen(variables[i][1]) < MAX_TOLD_BYTES)
            *told++ = arena_take(arena, xasprintf("%s=%s", variables[i][0], variables[i][1]));
}

int imply_options(const char *program, struct request_options *options, struct arena *arena, struct error *err)
{
    const Resources *asked = &options->resources;
    if (expand_tres_per_task(options, arena, err) < 0 || hosts_resolve(options, arena, err) < 0)
        return -1;
    follow_topology(options);
    if ((asked->tasks_per_gpu && follow_tasks_per_gpu(program, options, arena, err) < 0) ||
        expand_gpus_per_socket(options, arena, err) < 0)
        return -1;
    if (asked->tasks && asked->tasks < options->nodes.min) {
        report(program, "warning", "can't run %u processes on %u nodes, setting nnodes to %u", asked->tasks,
               options->nodes.min, asked->tasks);
        options->nodes.min = options->nodes.max = asked->tasks;
    }
    list_told(program, options, arena);
    return 0;
}
