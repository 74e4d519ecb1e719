/* request.c - one row for each option that describes a job. */
#include "cli/request.h"

#include "common/base/files.h"
#include "common/base/units.h"
#include "common/base/users.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* Ends with Slurm's own line. */
static int invalid(const char *option, struct error *err)
{
    return error_set(err, ERR_USAGE, "%s\nInvalid --%s specification", err->text, option);
}

static int set_count(const char *option, uint32_t *field, const char *value, struct error *err)
{
    *field = 0;
    if (*value && parse_u32(value, 1, WIRE_MAX_COUNT, field, err) < 0)
        return error_set(err, ERR_INVALID, "%s\nInvalid numeric value \"%.80s\" for --%s.", err->text, value, option);
    return 0;
}

static int set_tasks(void *field, const char *value, struct error *err)
{
    return set_count("ntasks", field, value, err);
}

static int set_tasks_per_node(void *field, const char *value, struct error *err)
{
    return set_count("ntasks-per-node", field, value, err);
}

static int set_cpus_per_task(void *field, const char *value, struct error *err)
{
    return set_count("cpus-per-task", field, value, err);
}

static int set_nodes(void *field, const char *value, struct error *err)
{
    struct node_range *nodes = field;
    const char *dash = strchr(value, '-');
    AUTO_FREE char *least = xstrndup(value, strcspn(value, "-"));
    if (dash && !dash[1])
        return error_set(err, ERR_INVALID, "--nodes=%.80s lacks its upper bound", value);
    if (set_count("nodes", &nodes->min, least, err) < 0)
        return -1;
    return set_count("nodes", &nodes->max, dash ? dash + 1 : value, err);
}

static int set_time(void *field, const char *value, struct error *err)
{
    uint32_t *minutes = field;
    *minutes = 0;
    if (*value && parse_minutes(value, minutes, err) < 0)
        return invalid("time", err);
    if (*value && !*minutes)
        *minutes = MINUTES_UNLIMITED;
    return 0;
}

static int set_memory(struct memory_option *memory, const char *value, bool is_per_cpu, struct error *err)
{
    uint64_t mib = 0;
    if (!*value) {
        if (memory->is_per_cpu == is_per_cpu)
            *memory = (struct memory_option){ 0 };
        return 0;
    }
    if (parse_memory(value, &mib, err) < 0)
        return invalid(is_per_cpu ? "mem-per-cpu" : "mem", err);
    if (memory->is_fresh && memory->is_per_cpu != is_per_cpu)
        return error_set(err, ERR_INVALID, "--mem and --mem-per-cpu are mutually exclusive");
    *memory = (struct memory_option){ value, mib, is_per_cpu, .is_fresh = true };
    return 0;
}

static int set_memory_per_node(void *field, const char *value, struct error *err)
{
    return set_memory(field, value, false, err);
}

static int set_memory_per_cpu(void *field, const char *value, struct error *err)
{
    return set_memory(field, value, true, err);
}

static int set_open_mode(void *field, const char *value, struct error *err)
{
    *(bool *)field = strcasecmp(value, "append") == 0;
    if (*(bool *)field || strcasecmp(value, "truncate") == 0)
        return 0;
    error_set(err, ERR_USAGE, "'%.80s' is neither append nor truncate", value);
    return invalid("open-mode", err);
}

#define AT(field) .offset = offsetof(struct request_options, field)
const struct cli_option request_option_rows[] = {
    { "partition", 'p', "NAME", option_string, AT(partition), "PARTITION", "run in this partition" },
    { "nodes", 'N', "MIN[-MAX]", set_nodes, AT(nodes), NULL, "use this many nodes" },
    { "ntasks", 'n', "COUNT", set_tasks, AT(tasks), NULL, "run this many tasks" },
    { "ntasks-per-node", 0, "COUNT", set_tasks_per_node, AT(tasks_per_node), NULL, "run this many tasks on each node" },
    { "cpus-per-task", 'c', "COUNT", set_cpus_per_task, AT(cpus_per_task), NULL, "give each task this many CPUs" },
    { "mem", 0, "SIZE", set_memory_per_node, AT(memory), "MEM_PER_NODE", "memory on each node; 0 takes all" },
    { "mem-per-cpu", 0, "SIZE", set_memory_per_cpu, AT(memory), "MEM_PER_CPU", "memory for each CPU" },
    { "exclusive", 0, NULL, option_flag, AT(exclusive), "EXCLUSIVE", "share no node with another job" },
    { "constraint", 'C', "FEATURES", option_string, AT(constraint), "CONSTRAINT", "use nodes like these: a&b, a|b" },
    { "nodelist", 'w', "NODES", option_string, AT(required_nodes), NULL, "use at least these nodes" },
    { "exclude", 'x', "NODES", option_string, AT(excluded_nodes), NULL, "use none of these nodes" },
    { "time", 't', "LIMIT", set_time, AT(minutes), "TIMELIMIT", "stop after M, H:M:S or D-H:M:S" },
    { "dependency", 'd', "LIST", option_string, AT(dependency), NULL, "afterok:ID, afternotok:ID, afterany:ID" },
    { "hold", 'H', NULL, option_flag, AT(hold), NULL, "wait for `scontrol release`" },
    { "job-name", 'J', "NAME", option_string, AT(name), "JOB_NAME", "name the job" },
    { "comment", 0, "TEXT", option_string, AT(comment), NULL, "keep a note with the job" },
    { "chdir", 'D', "FOLDER", option_string, AT(folder), NULL, "run in this folder" },
    { "input", 'i', "FILE", option_string, AT(input), "INPUT", "read standard input from FILE" },
    { "output", 'o', "FILE", option_string, AT(output), "OUTPUT", "write standard output to FILE" },
    { "error", 'e', "FILE", option_string, AT(errors), "ERROR", "write standard error to FILE" },
    { "open-mode", 0, "MODE", set_open_mode, AT(append), "OPEN_MODE", "append to those files, or truncate them" },
    { "quiet", 'Q', NULL, option_flag, AT(quiet), NULL, "print only warnings and errors" },
    { 0 },
};

static Resources *build_resources(const char *program, const struct request_options *options, struct arena *arena)
{
    Resources *resources = message_new(&resources__descriptor, arena);
    struct node_range nodes = options->nodes;
    if (options->tasks && options->tasks < nodes.min) {
        AUTO_FREE char *line = xasprintf("can't run %u processes on %u nodes, setting nnodes to %u", options->tasks,
                                         nodes.min, options->tasks);
        report_lines(program, "warning", line);
        nodes.min = nodes.max = options->tasks;
    }
    resources->partition = (char *)options->partition;
    resources->constraint = (char *)options->constraint;
    resources->required_nodes = (char *)options->required_nodes;
    resources->excluded_nodes = (char *)options->excluded_nodes;
    resources->memory_as_typed = (char *)options->memory.as_typed;
    resources->has_min_nodes = (resources->min_nodes = nodes.min) != 0;
    resources->has_max_nodes = (resources->max_nodes = nodes.max) != 0;
    resources->has_tasks = (resources->tasks = options->tasks) != 0;
    resources->has_tasks_per_node = (resources->tasks_per_node = options->tasks_per_node) != 0;
    resources->has_cpus_per_task = (resources->cpus_per_task = options->cpus_per_task) != 0;
    resources->has_minutes = (resources->minutes = options->minutes) != 0;
    resources->has_exclusive = resources->exclusive = options->exclusive;
    if (options->memory.as_typed && options->memory.is_per_cpu)
        SET(resources, memory_per_cpu_mib, options->memory.mib);
    else if (options->memory.as_typed)
        SET(resources, memory_per_node_mib, options->memory.mib);
    return resources;
}

static char *file_option(const char *value)
{
    return (char *)(value && strcasecmp(value, "none") == 0 ? "/dev/null" : value);
}

Submit *request_build(const char *program, const struct request_options *options, char **arguments, size_t count,
                      struct arena *arena, struct error *err)
{
    char *here = arena_take(arena, getcwd(NULL, 0));
    if (!here) {
        error_errno(err, ERR_SYSTEM, "cannot tell which folder this is");
        return NULL;
    }
    Setup *setup = message_new(&setup__descriptor, arena);
    setup->folder = options->folder ? arena_take(arena, path_join(here, options->folder)) : here;
    umask(setup->umask = umask(0));
    setup->arguments = arguments;
    setup->n_arguments = count;
    setup->input = file_option(options->input);
    setup->output = file_option(options->output);
    setup->errors = file_option(options->errors);
    setup->has_append = setup->append = options->append;
    setup->comment = (char *)options->comment;
    setup->submit_folder = here;
    setup->submit_host = arena_take(arena, host_short_name());

    Submit *submit = message_new(&submit__descriptor, arena);
    submit->name = (char *)(options->name ? options->name : count ? basename(arguments[0]) : program);
    submit->resources = build_resources(program, options, arena);
    submit->setup = setup;
    submit->dependency = (char *)options->dependency;
    submit->has_hold = submit->hold = options->hold;
    return submit;
}

void request_environment(struct text *block)
{
    for (char **entry = environ; entry && *entry; entry++)
        text_add_bytes(block, *entry, strlen(*entry) + 1);
}

int request_report(const char *program, const struct error *err)
{
    report_lines(program, "error", err->text);
    return err->code == ERR_USAGE ? 255 : EXIT_FAILURE;
}
