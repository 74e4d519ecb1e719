/* request.c - one row for each option that describes a job. */
#include "cli/request.h"

#include "cli/wishes.h"
#include "common/base/files.h"
#include "common/base/units.h"
#include "common/base/users.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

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

static int set_cpus_per_gpu(void *field, const char *value, struct error *err)
{
    return set_count("cpus-per-gpu", field, value, err);
}

static int set_node_cpus(void *field, const char *value, struct error *err)
{
    return set_count("mincpus", field, value, err);
}

static int set_threads_per_core(void *field, const char *value, struct error *err)
{
    return set_count("threads-per-core", field, value, err);
}

static int set_tmp(void *field, const char *value, struct error *err)
{
    *(uint64_t *)field = 0;
    return *value && parse_memory(value, field, err) < 0 ? option_invalid("tmp", err) : 0;
}

int request_set_nodes(void *field, const char *value, struct error *err)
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
        return option_invalid("time", err);
    if (*value && !*minutes)
        *minutes = MINUTES_UNLIMITED;
    return 0;
}

static int set_min_time(void *field, const char *value, struct error *err)
{
    *(uint32_t *)field = 0;
    return *value && parse_minutes(value, field, err) < 0 ? option_invalid("time-min", err) : 0;
}

static int set_memory(struct memory_option *memory, const char *value, enum memory_unit unit, struct error *err)
{
    static const char *const names[] = { [PER_NODE] = "mem", [PER_CPU] = "mem-per-cpu", [PER_GPU] = "mem-per-gpu" };
    uint64_t mib = 0;
    if (!*value) {
        if (memory->unit == unit)
            *memory = (struct memory_option){ 0 };
        return 0;
    }
    if (parse_memory(value, &mib, err) < 0)
        return option_invalid(names[unit], err);
    if (memory->is_fresh && memory->unit != unit)
        return error_set(err, ERR_INVALID, "--%s and --%s are mutually exclusive", names[MIN(unit, memory->unit)],
                         names[MAX(unit, memory->unit)]);
    *memory = (struct memory_option){ value, mib, unit, .is_fresh = true };
    return 0;
}

static int set_memory_per_node(void *field, const char *value, struct error *err)
{
    return set_memory(field, value, PER_NODE, err);
}

static int set_memory_per_cpu(void *field, const char *value, struct error *err)
{
    return set_memory(field, value, PER_CPU, err);
}

static int set_memory_per_gpu(void *field, const char *value, struct error *err)
{
    return set_memory(field, value, PER_GPU, err);
}

static int set_propagate(void *field, const char *value, struct error *err)
{
    return option_string(field, value ? value : "ALL", err);
}

static int set_open_mode(void *field, const char *value, struct error *err)
{
    *(const char **)field = value;
    if (list_contains_any_case("append,truncate", value))
        return 0;
    error_set(err, ERR_USAGE, "'%.80s' is neither append nor truncate", value);
    return option_invalid("open-mode", err);
}

static int read_plane(const char *value, uint32_t *plane, struct error *err)
{
    static const char *const within_node[] = { "*", "block", "cyclic", "fcyclic", "pack", "nopack" };
    AUTO_STRINGS struct strings levels = { 0 };
    strings_split(&levels, value, ":,");
    const char *first = levels.count ? levels.items[0] : "*";
    for (size_t i = 1; i < levels.count; i++)
        if (!is_any_of(levels.items[i], within_node, COUNT_OF(within_node)))
            return error_set(err, ERR_USAGE, "'%.80s' is not block, cyclic, fcyclic, Pack or NoPack", levels.items[i]);
    *plane = strcasecmp(first, "cyclic") == 0;
    if (strncasecmp(first, "plane=", strlen("plane=")) == 0)
        return parse_u32(first + strlen("plane="), 1, WIRE_MAX_COUNT, plane, err);
    if (*plane || list_contains_any_case("*,block,pack,nopack", first))
        return 0;
    return error_set(err, ERR_USAGE, "'%.80s' is not block, cyclic or plane=COUNT", first);
}

int request_set_distribution(void *field, const char *value, struct error *err)
{
    struct request_options *options = field;
    if (read_plane(value, &options->plane, err) < 0)
        return option_invalid("distribution", err);
    return option_string(&options->export.distribution, value, err);
}

#define AT(field) .offset = offsetof(struct request_options, field)
#define ASKED(field) AT(resources.field)
const struct cli_option request_option_rows[] = {
    { "partition", 'p', "NAMES", option_string, ASKED(partition), "PARTITION", "run in one of these partitions" },
    { "nodes", 'N', "MIN[-MAX]", request_set_nodes, AT(nodes), NULL, "use this many nodes" },
    { "ntasks", 'n', "COUNT", set_tasks, ASKED(tasks), NULL, "run this many tasks" },
    { "ntasks-per-node", 0, "COUNT", set_tasks_per_node, ASKED(tasks_per_node), NULL, "run this many on each node" },
    { "cpus-per-task", 'c', "COUNT", set_cpus_per_task, ASKED(cpus_per_task), NULL, "give each task this many CPUs" },
    { "distribution", 'm', "LAYOUT", request_set_distribution, 0, "DISTRIBUTION",
      "number the tasks by block, cyclic or plane=N", 4 },
    { "mincpus", 0, "COUNT", set_node_cpus, ASKED(min_node_cpus), NULL, "at least this many CPUs on each node", 2 },
    { "threads-per-core", 0, "COUNT", set_threads_per_core, ASKED(threads_per_core), "THREADS_PER_CORE",
      "use only so many of each core's", 2 },
    { "tmp", 0, "SIZE", set_tmp, ASKED(tmp_mib), NULL, "nodes with that much temporary disk", 2 },
    { "mem", 0, "SIZE", set_memory_per_node, AT(memory), "MEM_PER_NODE", "memory on each node; 0 takes all" },
    { "mem-per-cpu", 0, "SIZE", set_memory_per_cpu, AT(memory), "MEM_PER_CPU", "memory for each CPU" },
    { "mem-per-gpu", 0, "SIZE", set_memory_per_gpu, AT(memory), "MEM_PER_GPU", "memory for each GPU", 1 },
    { "gres", 0, "NAME[:TYPE]:N", option_string, ASKED(gres), "GRES", "counted resources on each node", 1 },
    { "gpus", 'G', "[TYPE:]N", option_string, ASKED(gpus), "GPUS", "GPUs on all nodes together", 1 },
    { "gpus-per-node", 0, "[TYPE:]N", option_string, ASKED(gpus_per_node), "GPUS_PER_NODE", "GPUs on each node", 1 },
    { "gpus-per-task", 0, "[TYPE:]N", option_string, ASKED(gpus_per_task), "GPUS_PER_TASK", "GPUs for each task", 1 },
    { "cpus-per-gpu", 0, "COUNT", set_cpus_per_gpu, ASKED(cpus_per_gpu), "CPUS_PER_GPU", "CPUs for each GPU", 1 },
    { "licenses", 'L', "NAME[:N]", option_string, ASKED(licenses), NULL, "hold these licences", 1 },
    { "exclusive", 0, NULL, option_flag, AT(exclusive), "EXCLUSIVE", "share no node with another job" },
    { "constraint", 'C', "FEATURES", option_string, ASKED(constraint), "CONSTRAINT", "a&b, a|b, [a|b], [a*2&b*1]" },
    { "prefer", 0, "FEATURES", option_string, ASKED(prefer), NULL, "try such nodes first", 1 },
    { "nodelist", 'w', "NODES", option_string, ASKED(required_nodes), NULL, "use at least these nodes" },
    { "exclude", 'x', "NODES", option_string, ASKED(excluded_nodes), NULL, "use none of these nodes" },
    { "time", 't', "LIMIT", set_time, ASKED(minutes), "TIMELIMIT", "stop after M, H:M:S or D-H:M:S" },
    { "time-min", 0, "LIMIT", set_min_time, ASKED(min_minutes), NULL, "make do with this much time", 1 },
    { "account", 'A', "NAME", option_string, ASKED(account), "ACCOUNT", "charge this account", 1 },
    { "qos", 'q', "NAME", option_string, ASKED(qos), "QOS", "run with this quality of service", 1 },
    { "reservation", 0, "NAME", option_string, ASKED(reservation), "RESERVATION", "run within this reservation", 1 },
    { "dependency", 'd', "LIST", option_string, AT(export.dependency), NULL, "wait for other jobs, as in afterok:ID" },
    { "begin", 'b', "WHEN", wishes_set_begin, AT(wishes), NULL, "start no sooner than this", 1 },
    { "deadline", 0, "WHEN", wishes_set_deadline, AT(wishes), NULL, "give up unless it can end by then", 1 },
    { "nice", 0, "[=N]", wishes_set_nice, AT(wishes), NULL, "lower the job's priority, by 100 or by N", 1 },
    { "signal", 0, "[B:]SIG[@S]", wishes_set_signal, AT(wishes), "SIGNAL", "send SIG, S seconds before the limit", 1 },
    { "mail-type", 0, "EVENTS", wishes_set_mail, AT(wishes), NULL, "send mail at BEGIN, END, FAIL, ... or ALL", 1 },
    { "mail-user", 0, "ADDRESS", option_string, AT(mail_user), NULL, "send it there", 1 },
    { "hold", 'H', NULL, option_flag, AT(hold), NULL, "wait for `scontrol release`" },
    { "job-name", 'J', "NAME", option_string, AT(name), "JOB_NAME", "name the job" },
    { "comment", 0, "TEXT", option_string, AT(comment), NULL, "keep a note with the job" },
    { "wckey", 0, "NAME", option_string, AT(wckey), "WCKEY", "keep this key with the job", 2 },
    { "chdir", 'D', "FOLDER", option_string, AT(folder), NULL, "run in this folder" },
    { "quiet", 'Q', NULL, option_flag, AT(quiet), NULL, "print only warnings and errors" },
    { 0 },
};

const struct cli_option request_launch_rows[] = {
    { "export", 0, "LIST", option_string, AT(export.variables), "EXPORT", "pass on ALL, NONE or NAME[=VALUE],...", 1 },
    { "propagate", 0, "[=LIMITS]", set_propagate, AT(export.limits), NULL, "pass on only these resource limits", 1 },
    { "input", 'i', "FILE", option_string, AT(input), "INPUT", "read standard input from FILE" },
    { "output", 'o', "FILE", option_string, AT(output), "OUTPUT", "write standard output to FILE" },
    { "error", 'e', "FILE", option_string, AT(errors), "ERROR", "write standard error to FILE" },
    { "open-mode", 0, "MODE", set_open_mode, AT(open_mode), "OPEN_MODE", "append to those files, or truncate them" },
    { 0 },
};

#define INHERIT(field) (later->field = later->field ? later->field : earlier->field)
#define INHERIT_WISH(field)                                                                                            \
    SET_UNLESS_0(&later->wishes, field, later->wishes.has_##field ? later->wishes.field : earlier->wishes.field)

void request_inherit(struct request_options *later, const struct request_options *earlier)
{
    INHERIT(resources.minutes);
    INHERIT(resources.min_minutes);
    INHERIT(resources.account);
    INHERIT(resources.qos);
    INHERIT(resources.reservation);
    INHERIT(resources.excluded_nodes);
    INHERIT(export.variables);
    INHERIT(export.limits);
    INHERIT(name);
    INHERIT(folder);
    INHERIT(comment);
    INHERIT(wckey);
    INHERIT(input);
    INHERIT(output);
    INHERIT(errors);
    INHERIT(open_mode);
    INHERIT_WISH(nice);
    later->hold |= earlier->hold;
    later->quiet |= earlier->quiet;
    if (!later->memory.as_typed)
        later->memory = earlier->memory;
    if (!later->export.distribution) {
        later->export.distribution = earlier->export.distribution;
        later->plane = earlier->plane;
    }
}

int request_parse_component(const struct cli_syntax *syntax, struct command_line *line, void *settings,
                            struct error *err)
{
    int operand = options_parse(syntax, line->count, line->words, settings, err);
    if (operand < 0)
        return -1;
    bool has_next = operand < line->count && strcmp(line->words[operand], ":") == 0;
    *line = (struct command_line){ line->words + operand, line->count - operand };
    return has_next;
}

static Resources *build_resources(const char *program, const struct request_options *options, struct arena *arena)
{
    Resources *resources = arena_memdup(arena, &options->resources, sizeof *resources);
    struct node_range nodes = options->nodes;
    if (resources->tasks && resources->tasks < nodes.min) {
        AUTO_FREE char *line = xasprintf("can't run %u processes on %u nodes, setting nnodes to %u", resources->tasks,
                                         nodes.min, resources->tasks);
        report_lines(program, "warning", line);
        nodes.min = nodes.max = resources->tasks;
    }
    SET(resources, min_nodes, nodes.min);
    SET(resources, max_nodes, nodes.max);
    SET(resources, exclusive, options->exclusive);
    resources->has_tasks = resources->has_tasks_per_node = resources->has_cpus_per_task = true;
    resources->has_cpus_per_gpu = resources->has_minutes = resources->has_min_minutes = true;
    resources->has_min_node_cpus = resources->has_threads_per_core = true;
    resources->has_tmp_mib = resources->tmp_mib != 0;
    message_drop_blanks(resources);

    const struct memory_option *memory = &options->memory;
    resources->memory_as_typed = (char *)memory->as_typed;
    if (memory->as_typed && memory->unit == PER_GPU)
        SET(resources, memory_per_gpu_mib, memory->mib);
    else if (memory->as_typed && memory->unit == PER_CPU)
        SET(resources, memory_per_cpu_mib, memory->mib);
    else if (memory->as_typed)
        SET(resources, memory_per_node_mib, memory->mib);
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
    setup->wckey = (char *)options->wckey;
    setup->comment = (char *)options->comment;
    setup->mail_user = (char *)options->mail_user;
    setup->submit_folder = here;
    setup->submit_host = arena_take(arena, host_short_name());

    Submit *submit = message_new(&submit__descriptor, arena);
    submit->name = (char *)(options->name ? options->name : count ? basename(arguments[0]) : program);
    submit->resources = build_resources(program, options, arena);
    submit->setup = setup;
    submit->dependency = (char *)options->export.dependency;
    submit->has_hold = submit->hold = options->hold;
    if (!message_is_empty(&options->wishes))
        submit->wishes = arena_memdup(arena, &options->wishes, sizeof options->wishes);
    return submit;
}

void request_follow_config(Submit *submit, const struct request_options *options, const struct config *config)
{
    SET_UNLESS_0(submit->setup, append,
                 options->open_mode ? strcasecmp(options->open_mode, "append") == 0 : config->appends_output);
}

void request_add_component(Submit *whole, Submit *component, struct arena *arena)
{
    Submit **all = arena_alloc(arena, whole->n_components + 1, sizeof(Submit *));
    for (size_t i = 0; i < whole->n_components; i++)
        all[i] = whole->components[i];
    all[whole->n_components++] = component;
    whole->components = all;
}

int request_report(const char *program, const struct error *err)
{
    report_lines(program, "error", err->text);
    return err->code == ERR_USAGE ? 255 : EXIT_FAILURE;
}

static void note_inherited(const Submit *submit, struct error *err)
{
    AUTO_TEXT struct text options = { 0 };
    for (size_t i = 0; i < submit->n_components && !options.length; i++) {
        const Resources *earlier = (i ? submit->components[i - 1] : submit)->resources,
                        *later = submit->components[i]->resources;
        if (err->code == ERR_TIME_LIMIT && later->minutes && later->minutes == earlier->minutes)
            text_add_item(&options, " and ", "--time");
        if (err->code == ERR_HARDWARE && later->memory_as_typed && later->memory_as_typed == earlier->memory_as_typed)
            text_add_item(&options, " and ", "memory");
        if (err->code == ERR_HARDWARE && later->excluded_nodes && later->excluded_nodes == earlier->excluded_nodes)
            text_add_item(&options, " and ", "--exclude");
    }
    if (options.length)
        error_set(err, err->code, "%s\na component takes the %s of the one before it, unless it has its own", err->text,
                  options.data);
}

void request_annotate_refusal(const Submit *submit, struct error *err)
{
    note_inherited(submit, err);
    const char *suggestions = strstr(err->text, "\nit would fit with");
    char *const *words = submit->setup->arguments;
    for (size_t i = 1; suggestions && i < submit->setup->n_arguments; i++) {
        if (starts_with(words[i], "--") && strchr(words[i], '=') && strstr(suggestions, words[i])) {
            error_set(err, err->code, "%s\n%s comes after %.80s, and so is one of its arguments; put it before",
                      err->text, words[i], words[0]);
            return;
        }
    }
}
