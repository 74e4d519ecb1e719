/* request.c - one row for each option that describes a job. */
#include "cli/request.h"

#include "cli/wishes.h"
#include "common/base/gpu_binding.h"
#include "common/base/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

int request_set_count(const char *option, void *field, const char *value, struct error *err)
{
    *(uint32_t *)field = 0;
    if (*value && parse_u32(value + (*value == '+'), 1, WIRE_MAX_COUNT, field, err) < 0)
        return error_set(err, ERR_INVALID, "%s\nInvalid numeric value \"%.80s\" for --%s.", err->text, value, option);
    return 0;
}

#define COUNT_SETTER(function, option)                                                                                 \
    static int function(void *field, const char *value, struct error *err)                                             \
    {                                                                                                                  \
        return request_set_count(option, field, value, err);                                                           \
    }
COUNT_SETTER(set_tasks, "ntasks")
COUNT_SETTER(set_tasks_per_node, "ntasks-per-node")
COUNT_SETTER(set_tasks_per_socket, "ntasks-per-socket")
COUNT_SETTER(set_tasks_per_core, "ntasks-per-core")
COUNT_SETTER(set_tasks_per_gpu, "ntasks-per-gpu")
COUNT_SETTER(set_cpus_per_task, "cpus-per-task")
COUNT_SETTER(set_cpus_per_gpu, "cpus-per-gpu")
COUNT_SETTER(set_node_cpus, "mincpus")
COUNT_SETTER(set_threads_per_core, "threads-per-core")

/* "*" is any number, and of "MIN-MAX" only the first counts. */
static int set_least(const char *option, void *field, const char *value, struct error *err)
{
    AUTO_FREE char *least = xstrndup(value, *value == '-' ? strlen(value) : strcspn(value, "-"));
    return request_set_count(option, field, strcmp(least, "*") == 0 ? "" : least, err);
}

static int set_sockets(void *field, const char *value, struct error *err)
{
    return set_least("sockets-per-node", field, value, err);
}

static int set_socket_cores(void *field, const char *value, struct error *err)
{
    return set_least("cores-per-socket", field, value, err);
}

static int set_topology(void *field, const char *value, struct error *err)
{
    Resources *resources = field;
    uint32_t *const levels[] = { &resources->min_sockets, &resources->min_socket_cores, &resources->threads_per_core };
    AUTO_FREE char *copy = xstrdup(value);
    char *rest = copy;
    for (size_t i = 0; rest && i < COUNT_OF(levels); i++)
        if (set_least("extra-node-info", levels[i], i + 1 < COUNT_OF(levels) ? strsep(&rest, ":") : rest, err) < 0)
            return -1;
    return 0;
}

static int set_hint(void *field, const char *value, struct error *err)
{
    if (strcmp(value, "help") == 0) {
        puts("--hint=nomultithread, compute_bound or memory_bound: use one thread of each core\n"
             "--hint=multithread: use all of them, as without a hint");
        fflush(stdout);
        _Exit(EXIT_SUCCESS);
    }
    AUTO_STRINGS struct strings words = { 0 };
    strings_split(&words, value, ",");
    for (size_t i = 0; i < words.count; i++)
        if (!list_contains_any_case("nomultithread,multithread,compute_bound,memory_bound", words.items[i]))
            return error_set(err, ERR_INVALID, "unrecognized --hint argument \"%.80s\", see --hint=help",
                             words.items[i]);
    return option_string(field, value, err);
}

static int set_gpu_binding(void *field, const char *value, struct error *err)
{
    struct gpu_binding binding;
    if (*value && gpu_binding_parse(value, &binding, err) < 0)
        return option_invalid("gpu-bind", err);
    return option_string(field, value, err);
}

static int set_tres_binding(void *field, const char *value, struct error *err)
{
    static const char prefix[] = "gres/gpu:";
    if (*value && (!starts_with(value, prefix) || strchr(value, '+')))
        return error_set(err, ERR_USAGE, "--tres-bind=%.80s is not supported: only %s can be bound", value, prefix);
    return set_gpu_binding(field, *value ? value + strlen(prefix) : value, err);
}

/* The words for yes and no are for its variable. */
static int set_exclusive(void *field, const char *value, struct error *err)
{
    enum sharing *sharing = field;
    if (!value || !*value || list_contains_any_case("exclusive,yes,true,1", value))
        *sharing = SHARES_NOT;
    else if (list_contains_any_case("user,mcs,topo", value))
        *sharing = SHARES_WITH_SOME;
    else if (list_contains_any_case("oversubscribe,no,0", value))
        *sharing = SHARES;
    else
        return error_set(err, ERR_USAGE, "'%.80s' is not user, mcs or topo\nInvalid --exclusive specification", value);
    return 0;
}

static int set_sharing(void *field, const char *value, struct error *err)
{
    *(enum sharing *)field = SHARES;
    return 0;
}

static int set_tmp(void *field, const char *value, struct error *err)
{
    *(uint64_t *)field = 0;
    return *value && parse_memory(value, field, err) < 0 ? option_invalid("tmp", err) : 0;
}

/* A k behind the number multiplies it by 1,024, and an m by that again. */
static int set_node_count(uint32_t *count, const char *value, struct error *err)
{
    size_t digits = strspn(value, "0123456789");
    if (!digits || !list_contains_any_case("k,m", value + digits))
        return request_set_count("nodes", count, value, err);
    uint64_t unit = strchr("kK", value[digits]) ? 1 << 10 : 1 << 20;
    return request_set_count("nodes", count, format_number(saturating_multiply(strtoull(value, NULL, 10), unit)).text,
                             err);
}

int request_set_nodes(void *field, const char *value, struct error *err)
{
    struct node_range *nodes = field;
    const char *dash = strchr(value, '-');
    AUTO_FREE char *least = xstrndup(value, strcspn(value, "-"));
    if (dash && !dash[1])
        return error_set(err, ERR_INVALID, "--nodes=%.80s lacks its upper bound", value);
    if (set_node_count(&nodes->min, least, err) < 0)
        return -1;
    return set_node_count(&nodes->max, dash ? dash + 1 : value, err);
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
    if (list_contains_any_case("append,truncate,a,t", value))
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
    if (strcasecmp(first, "plane") == 0 && getenv("SLURM_DIST_PLANESIZE"))
        return parse_u32(getenv("SLURM_DIST_PLANESIZE"), 1, WIRE_MAX_COUNT, plane, err);
    if (*plane || list_contains_any_case("*,block,arbitrary,hostfile,pack,nopack", first))
        return 0;
    return error_set(err, ERR_USAGE, "'%.80s' is not block, cyclic, arbitrary or plane=COUNT", first);
}

static int set_distribution(void *field, const char *value, struct error *err)
{
    struct request_options *options = field;
    if (read_plane(value, &options->plane, err) < 0)
        return option_invalid("distribution", err);
    AUTO_FREE char *first = xstrndup(value, strcspn(value, ":,"));
    options->is_arbitrary = list_contains_any_case("arbitrary,hostfile", first);
    return option_string(&options->export.distribution, value, err);
}

#define AT(field) .offset = offsetof(struct request_options, field)
#define ASKED(field) AT(resources.field)
const struct cli_option request_option_rows[] = {
    { OPTION_GROUP("Nodes, tasks and CPUs") },
    { "nodes", 'N', "MIN[-MAX]", request_set_nodes, AT(nodes), NULL, "use this many nodes" },
    { "use-min-nodes", 0, NULL, option_flag, AT(wants_fewest_nodes), "USE_MIN_NODES",
      "take as few of that range as will do", 6 },
    { "ntasks", 'n', "COUNT", set_tasks, ASKED(tasks), NULL, "run this many tasks" },
    { "ntasks-per-node", 0, "COUNT", set_tasks_per_node, ASKED(tasks_per_node), NULL, "run this many on each node" },
    { "tasks-per-node", .generation = 6 },
    { "ntasks-per-socket", 0, "COUNT", set_tasks_per_socket, ASKED(tasks_per_socket), NULL,
      "at most this many for each socket", 6 },
    { "ntasks-per-core", 0, "COUNT", set_tasks_per_core, ASKED(tasks_per_core), NULL, "at most this many on each core",
      6 },
    { "cpus-per-task", 'c', "COUNT", set_cpus_per_task, ASKED(cpus_per_task), NULL, "give each task this many CPUs" },
    { "mincpus", 0, "COUNT", set_node_cpus, ASKED(min_node_cpus), NULL, "at least this many CPUs on each node", 2 },
    { "threads-per-core", 0, "COUNT", set_threads_per_core, ASKED(threads_per_core), "THREADS_PER_CORE",
      "use only so many of each core's", 2 },
    { "hint", 0, "KIND", set_hint, AT(hint), "HINT", "nomultithread uses one thread of each core", 6 },
    { "distribution", 'm', "LAYOUT", set_distribution, 0, "DISTRIBUTION",
      "place ranks by block, cyclic, plane=N or arbitrary", 4 },
    { "overcommit", 'O', NULL, option_flag, AT(overcommits), "OVERCOMMIT", "let a node's tasks share the CPUs of one",
      6 },
    { "exclusive", 0, "[=user]", set_exclusive, AT(sharing), "EXCLUSIVE", "share no node with another job" },
    { "oversubscribe", 's', NULL, set_sharing, AT(sharing), NULL, "undo --exclusive", 6 },
    { "share", .generation = 7 },
    { OPTION_GROUP("Memory and disk") },
    { "mem", 0, "SIZE", set_memory_per_node, AT(memory), "MEM_PER_NODE", "memory on each node; 0 takes all" },
    { "mem-per-cpu", 0, "SIZE", set_memory_per_cpu, AT(memory), "MEM_PER_CPU", "memory for each CPU" },
    { "mem-per-gpu", 0, "SIZE", set_memory_per_gpu, AT(memory), "MEM_PER_GPU", "memory for each GPU", 1 },
    { "tmp", 0, "SIZE", set_tmp, ASKED(tmp_mib), NULL, "nodes with that much temporary disk", 2 },
    { OPTION_GROUP("GPUs and other counted things") },
    { "gres", 0, "NAME[:TYPE]:N", option_string, ASKED(gres), "GRES", "counted resources on each node", 1 },
    { "gpus", 'G', "[TYPE:]N", option_string, ASKED(gpus), "GPUS", "GPUs on all nodes together", 1 },
    { "gpus-per-node", 0, "[TYPE:]N", option_string, ASKED(gpus_per_node), "GPUS_PER_NODE", "GPUs on each node", 1 },
    { "gpus-per-socket", 0, "[TYPE:]N", option_string, AT(gpus_per_socket), NULL, "GPUs for each of --sockets-per-node",
      6 },
    { "gpus-per-task", 0, "[TYPE:]N", option_string, ASKED(gpus_per_task), "GPUS_PER_TASK", "GPUs for each task", 1 },
    { "cpus-per-gpu", 0, "COUNT", set_cpus_per_gpu, ASKED(cpus_per_gpu), "CPUS_PER_GPU", "CPUs for each GPU", 1 },
    { "ntasks-per-gpu", 0, "COUNT", set_tasks_per_gpu, ASKED(tasks_per_gpu), NULL, "tasks for each GPU", 6 },
    { "ntasks-per-tres", .generation = 7 },
    { "gpu-bind", 0, "HOW", set_gpu_binding, AT(gpu_binding), "GPU_BIND",
      "none, per_task:N, single:N, map_gpu: or mask_gpu:", 6 },
    { "tres-bind", 0, "gres/gpu:HOW", set_tres_binding, AT(gpu_binding), "TRES_BIND", "the same", 7 },
    { "tres-per-task", 0, "LIST", option_string, AT(tres_per_task), "TRES_PER_TASK",
      "cpu=N,gres/gpu[:TYPE]=N for each task", 7 },
    { "licenses", 'L', "NAME[:N]", option_string, ASKED(licenses), NULL, "hold these licences", 1 },
    { OPTION_GROUP("Choice of nodes") },
    { "partition", 'p', "NAMES", option_string, ASKED(partition), "PARTITION", "run in one of these partitions" },
    { "constraint", 'C', "FEATURES", option_string, ASKED(constraint), "CONSTRAINT", "a&b, a|b, [a|b], [a*2&b*1]" },
    { "prefer", 0, "FEATURES", option_string, ASKED(prefer), NULL, "try such nodes first", 1 },
    { "nodelist", 'w', "NODES", option_string, ASKED(required_nodes), NULL, "use at least these nodes" },
    { "nodefile", 'F', "FILE", option_string, AT(node_file), NULL, "use at least the nodes in FILE", 6 },
    { "exclude", 'x', "NODES", option_string, ASKED(excluded_nodes), NULL, "use none of these nodes" },
    { "reservation", 0, "NAME", option_string, ASKED(reservation), "RESERVATION", "run within this reservation", 1 },
    { "sockets-per-node", 0, "COUNT", set_sockets, ASKED(min_sockets), NULL, "nodes with at least this many sockets",
      6 },
    { "cores-per-socket", 0, "COUNT", set_socket_cores, ASKED(min_socket_cores), NULL, "and this many cores in each",
      6 },
    { "extra-node-info", 'B', "S[:C[:T]]", set_topology, AT(resources), NULL, "those two, and --threads-per-core", 6 },
    { "clusters", 'M', "NAMES", option_string, AT(clusters), "CLUSTERS", "must name this cluster", 6 },
    { "cluster", .generation = 6 },
    { GROUP_TIME },
    { "time", 't', "LIMIT", set_time, ASKED(minutes), "TIMELIMIT", "stop after M, H:M:S or D-H:M:S" },
    { "time-min", 0, "LIMIT", set_min_time, ASKED(min_minutes), NULL, "make do with this much time", 1 },
    { "begin", 'b', "WHEN", wishes_set_begin, AT(wishes), NULL, "start no sooner than this", 1 },
    { "deadline", 0, "WHEN", wishes_set_deadline, AT(wishes), NULL, "give up unless it can end by then", 1 },
    { "dependency", 'd', "LIST", option_string, AT(export.dependency), NULL, "wait for other jobs, as in afterok:ID" },
    { "hold", 'H', NULL, option_flag, AT(hold), NULL, "wait for `scontrol release`" },
    { "nice", 0, "[=N]", wishes_set_nice, AT(wishes), NULL, "lower the job's priority, by 100 or by N", 1 },
    { "priority", 0, "N|TOP", wishes_set_priority, AT(wishes), NULL, "set it outright, as an administrator", 6 },
    { "signal", 0, "[B:]SIG[@S]", wishes_set_signal, AT(wishes), "SIGNAL", "send SIG, S seconds before the limit", 1 },
    { OPTION_GROUP("Name, owner and mail") },
    { "job-name", 'J', "NAME", option_string, AT(name), "JOB_NAME", "name the job" },
    { "comment", 0, "TEXT", option_string, AT(comment), NULL, "keep a note with the job" },
    { "account", 'A', "NAME", option_string, ASKED(account), "ACCOUNT", "charge this account", 1 },
    { "qos", 'q', "NAME", option_string, ASKED(qos), "QOS", "run with this quality of service", 1 },
    { "wckey", 0, "NAME", option_string, AT(wckey), "WCKEY", "keep this key with the job", 2 },
    { "uid", 0, "USER", option_string, AT(user), NULL, "as root: run as this user", 6 },
    { "gid", 0, "GROUP", option_string, AT(group), NULL, "as root: run in this group", 6 },
    { "mail-type", 0, "EVENTS", wishes_set_mail_quietly, AT(wishes), NULL, "send mail at BEGIN, END, FAIL, ... or ALL",
      1 },
    { "mail-user", 0, "ADDRESS", option_string, AT(mail_user), NULL, "send it there", 1 },
    { GROUP_FILES },
    { "chdir", 'D', "FOLDER", option_string, AT(folder), NULL, "run in this folder" },
    { "workdir", .generation = 7 },
    { GROUP_COMMAND },
    { "quiet", 'Q', NULL, option_flag, AT(quiet), NULL, "print only warnings and errors" },
    { "verbose", 'v', NULL, option_flag, AT(verbose), "DEBUG", "list the options, and where each came from", 6 },
    { 0 },
};

const struct cli_option request_launch_rows[] = {
    { GROUP_FILES },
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
    INHERIT(clusters);
    INHERIT(user);
    INHERIT(group);
    INHERIT_WISH(priority);
    INHERIT_WISH(nice);
    later->hold |= earlier->hold;
    later->quiet |= earlier->quiet;
    later->verbose |= earlier->verbose;
    if (!later->memory.as_typed)
        later->memory = earlier->memory;
    if (!later->export.distribution && !earlier->is_arbitrary) {
        later->export.distribution = earlier->export.distribution;
        later->plane = earlier->plane;
    }
}

int request_read_variables(const struct cli_syntax *syntax, const char *prefix, void *settings, struct error *err)
{
    if (options_from_variable(syntax, "SLURM_CLUSTERS", "clusters", settings, err) < 0 ||
        options_from_variable(syntax, "SLURM_HINT", "hint", settings, err) < 0 ||
        options_from_variable(syntax, briefly("%s_CONTAINER", prefix).text, "container", settings, err) < 0)
        return -1;
    return options_from_environment(syntax, prefix, settings, err);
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
