/* settings.c - one row for each of srun's own options. */
#include "cli/srun/settings.h"

#include "cli/commands.h"
#include "cli/given.h"
#include "cli/srun/mpi.h"
#include "cli/unheeded.h"
#include "common/base/help.h"
#include "common/base/units.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct reading {
    struct component component;
    struct manner manner;
};

static int set_kill_on_bad_exit(void *field, const char *value, struct error *err)
{
    return parse_u32(value && *value ? value : "1", 0, 1, field, err) < 0 ? option_invalid("kill-on-bad-exit", err) : 0;
}

static int set_wait(void *field, const char *value, struct error *err)
{
    return parse_u32(value, 0, INT32_MAX, field, err) < 0 ? option_invalid("wait", err) : 0;
}

static int set_relative(void *field, const char *value, struct error *err)
{
    return parse_u32(value, 0, WIRE_MAX_COUNT, field, err) < 0 ? option_invalid("relative", err) : 0;
}

static int set_program(void *field, const char *value, struct error *err)
{
    return option_string(field, strcmp(value, "none") == 0 ? "" : value, err);
}

#define OWN(field) .offset = offsetof(struct reading, component.field)
#define ALL(field) .offset = offsetof(struct reading, manner.field)
static const struct cli_option options[] = {
    { GROUP_FILES },
    { "label", 'l', NULL, option_flag, ALL(labels), "LABELIO", "put the task's number before each line" },
    { "unbuffered", 'u', NULL, option_flag, ALL(is_unbuffered), "UNBUFFEREDIO",
      "pass output on as soon as it is printed" },
    { "pty", 0, NULL, option_flag, ALL(wants_terminal), NULL, "give task 0 a terminal, as for a shell", 4 },
    { "preserve-env", 'E', NULL, option_flag, ALL(keeps_counts), NULL,
      "leave SLURM_NTASKS and SLURM_NNODES as they are", 6 },
    { OPTION_GROUP("Tasks") },
    { "multi-prog", 0, NULL, option_flag, OWN(has_programs), NULL, "PROGRAM is a file that names one for each task",
      4 },
    { "mpi", 0, "KIND", mpi_set_kind, ALL(mpi_kind), "MPI_TYPE", "start MPI by pmix, pmi2 or none; or list them", 5 },
    { "cpu-bind", 0, "HOW", binding_set, OWN(binding), "CPU_BIND", "bind tasks to CPUs; see --cpu-bind=help", 5 },
    { "cpu_bind", .generation = 5 },
    { "kill-on-bad-exit", 'K', "[=0|1]", set_kill_on_bad_exit, ALL(kills_on_bad_exit), "KILL_BAD_EXIT",
      "end all tasks when one fails", 4 },
    { "wait", 'W', "SECONDS", set_wait, ALL(wait_s), "WAIT", "kill the other tasks that long after the first ends", 4 },
    { "task-prolog", 0, "PROGRAM", option_string, ALL(task_prolog), "TASK_PROLOG", "run this before each task", 5 },
    { "task-epilog", 0, "PROGRAM", option_string, ALL(task_epilog), "TASK_EPILOG", "run this after each task", 5 },
    { OPTION_GROUP("Steps within a job") },
    { "jobid", 0, "ID", option_string, ALL(job), NULL, "run within this job of yours" },
    { "exact", 0, NULL, option_flag, OWN(is_exact), "EXACT", "take only the CPUs that the tasks need", 4 },
    { "overlap", 0, NULL, option_flag, OWN(overlaps), "OVERLAP", "share everything with other steps", 4 },
    { "external-launcher", 0, NULL, option_flag, OWN(overlaps), NULL, "the same as --overlap, for mpirun", 5 },
    { "het-group", 0, "LIST", option_string, OWN(groups), NULL, "run in these of its components", 4 },
    { "relative", 'r', "N", set_relative, OWN(relative), NULL, "begin at this one of the job's nodes, from 0", 6 },
    { GROUP_COMMAND },
    { "quit-on-interrupt", 0, NULL, option_flag, ALL(quits_on_interrupt), NULL, "one Ctrl-C is enough", 4 },
    { "disable-status", 'X', NULL, option_flag, ALL(quits_on_interrupt), "DISABLE_STATUS", "the same", 4 },
    { "prolog", 0, "PROGRAM", set_program, ALL(prolog), "PROLOG", "run this here before the step", 6 },
    { "epilog", 0, "PROGRAM", set_program, ALL(epilog), "EPILOG", "run this here after the step", 6 },
    { "test-only", 0, NULL, option_flag, ALL(is_test), NULL, "say when and where it would start, and run nothing", 6 },
    { 0 },
};

static tabulate_fn tabulate;

static const struct cli_syntax syntax = {
    .program = "srun",
    .summary = "Runs a program as one or more tasks. Inside a job, it runs on that job's nodes.",
    .operands = "PROGRAM [ARGUMENT...] [: OPTION... [PROGRAM [ARGUMENT...]]]...",
    .version = SLURM_VERSION_LINE,
    .tabulate = tabulate,
    .stops_at_operand = true,
    .tables = { { request_option_rows, offsetof(struct reading, component.request) },
                { request_launch_rows, offsetof(struct reading, component.request) },
                { impatience_rows, offsetof(struct reading, manner.impatience) },
                { options },
                { unheeded_srun_rows },
                { unheeded_rows } },
};

enum { REQUEST_TABLE, LAUNCH_TABLE, IMPATIENCE_TABLE, OWN_TABLE, OWN_UNHEEDED_TABLE, UNHEEDED_TABLE };
enum occasion { ALWAYS, FOR_JOB, FOR_STEP };

/* Those that are not SLURM_ and a row's variable, or that count for a step too. A later one overrides an earlier. */
static const struct {
    const char *name, *option;
    enum occasion occasion;
} variables[] = {
    { "SLURM_NPROCS", "ntasks", FOR_JOB },
    { "SLURM_NTASKS", "ntasks", FOR_JOB },
    { "SLURM_NNODES", "nodes", FOR_JOB },
    { "SLURM_JOB_NUM_NODES", "nodes", FOR_JOB },
    { "SLURM_NTASKS_PER_NODE", "ntasks-per-node", FOR_JOB },
    { "SLURM_NTASKS_PER_SOCKET", "ntasks-per-socket", FOR_JOB },
    { "SLURM_NTASKS_PER_CORE", "ntasks-per-core", FOR_JOB },
    { "SLURM_NTASKS_PER_GPU", "ntasks-per-gpu", FOR_JOB },
    { "SLURM_DEPENDENCY", "dependency", FOR_JOB },
    { "SLURM_DEBUG", "verbose", FOR_STEP },
    { "SLURM_DISTRIBUTION", "distribution", FOR_STEP },
    { "SLURM_EXCLUSIVE", "exclusive", FOR_STEP },
    { "SLURM_GPU_BIND", "gpu-bind", FOR_STEP },
    { "SLURM_GRES", "gres", FOR_STEP },
    { "SLURM_STEP_GRES", "gres", FOR_STEP },
    { "SLURM_OVERCOMMIT", "overcommit", FOR_STEP },
    { "SLURM_TIMELIMIT", "time", FOR_STEP },
    { "SLURM_CPU_FREQ_REQ", "cpu-freq" },
    { "SLURM_EXPORT_ENV", "export" },
    { "SLURM_OPEN_MODE", "open-mode" },
    { "SLURM_REMOTE_CWD", "chdir" },
    { "SLURM_WORKING_DIR", "chdir" },
    { "SLURM_RESV_PORTS", "resv-ports" },
    { "SLURM_STDINMODE", "input" },
    { "SLURM_STDOUTMODE", "output" },
    { "SLURM_STDERRMODE", "error" },
    { "SLURMD_DEBUG", "slurmd-debug" },
    { "SRUN_CONTAINER", "container" },
    { "SRUN_CPUS_PER_TASK", "cpus-per-task" },
    { "SRUN_EXPORT_ENV", "export" },
};

static void tabulate(struct text *page)
{
    for (size_t i = 0; i < COUNT_OF(syntax.tables); i++) {
        for (const struct cli_option *row = syntax.tables[i].rows; i != LAUNCH_TABLE && row && row->name; row++) {
            AUTO_FREE char *name = row->variable ? xasprintf("SLURM_%s", row->variable) : NULL;
            if (name)
                help_add_variable(page, name, row->name);
        }
    }
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        help_add_variable(page, variables[i].name, variables[i].option);
}

/* For a step, most SLURM_* variables describe the enclosing job, which the controller knows better. */
static int read_variables(const struct cli_syntax *logged, struct reading *reading, struct error *err)
{
    bool is_step = reading->component.request.is_step;
    struct cli_syntax regular = *logged;
    regular.tables[LAUNCH_TABLE].rows = NULL;
    if (is_step)
        regular.tables[REQUEST_TABLE].rows = regular.tables[UNHEEDED_TABLE].rows = NULL;
    if (options_from_environment(&regular, "SLURM", reading, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (variables[i].occasion != (is_step ? FOR_JOB : FOR_STEP) &&
            options_from_variable(logged, variables[i].name, variables[i].option, reading, err) < 0)
            return -1;
    reading->component.request.memory.is_fresh = false;
    return 0;
}

/* Takes the words before the next ":" off the line. One at the very end is an argument like any other. */
static struct command_line take_command(struct command_line *line)
{
    struct command_line command = { line->words };
    while (command.count < line->count &&
           (strcmp(line->words[command.count], ":") != 0 || (command.count && command.count + 1 == line->count)))
        command.count++;
    *line = (struct command_line){ line->words + command.count, line->count - command.count };
    return command;
}

static int agree_on_file(const char **earlier, const char *later, const char *option, struct error *err)
{
    if (*earlier && !same_string(*earlier, later))
        return error_set(err, ERR_USAGE,
                         "--%s holds for all components, and is given twice; %%t names a file for each task", option);
    *earlier = later;
    return 0;
}

/* As in Slurm, a component with no command has that of the next. */
static int fill_backwards(struct settings *settings, struct error *err)
{
    if (!settings->components[settings->count - 1].command.count)
        return error_set(err, ERR_INVALID, "No command given to execute.");
    for (struct component *later = settings->components + settings->count - 1; later > settings->components; later--) {
        struct component *earlier = later - 1;
        if (!earlier->command.count) {
            earlier->command = later->command;
            earlier->has_programs = later->has_programs;
        }
        if (agree_on_file(&earlier->request.input, later->request.input, "input", err) < 0 ||
            agree_on_file(&earlier->request.output, later->request.output, "output", err) < 0 ||
            agree_on_file(&earlier->request.errors, later->request.errors, "error", err) < 0)
            return -1;
    }
    return 0;
}

static int check_terminal(struct settings *settings, struct error *err)
{
    const struct request_options *request = &settings->components->request;
    if (!settings->manner.wants_terminal)
        return 0;
    if (request->input || request->output || request->errors)
        return error_set(err, ERR_USAGE, "--pty takes the place of --input, --output and --error");
    if (!(settings->manner.wants_terminal = isatty(STDIN_FILENO)))
        report_lines("srun", "warning", "standard input is no terminal, so --pty has no effect");
    return 0;
}

static int check_relative(const struct component *component, struct error *err)
{
    const struct request_options *request = &component->request;
    if (component->relative == AS_CONFIGURED)
        return 0;
    if (!request->is_step)
        return error_set(err, ERR_INVALID, "--relative is for a step inside a job");
    if (request->resources.required_nodes || request->resources.excluded_nodes || request->node_file)
        return error_set(err, ERR_INVALID, "--relative takes the place of --nodelist and --exclude");
    return 0;
}

static int read_all_parts(struct command_line line, bool is_step, struct settings *settings, struct error *err)
{
    struct cli_syntax logged = syntax;
    struct reading reading = {
        { REQUEST_OPTIONS_INIT, .relative = AS_CONFIGURED },
        { .kills_on_bad_exit = AS_CONFIGURED, .wait_s = AS_CONFIGURED, .mpi_kind = AS_CONFIGURED }
    };
    logged.log = &settings->log;
    reading.component.request.is_step = is_step;
    if (read_variables(&logged, &reading, err) < 0)
        return -1;
    const struct component blank = reading.component;
    settings->count = 0;
    do {
        if (settings->count == WIRE_MAX_COMPONENTS)
            return error_set(err, ERR_USAGE, "a heterogeneous job has at most %d components", WIRE_MAX_COMPONENTS);
        reading.component = blank;
        if (request_parse_component(&logged, &line, &reading, err) < 0)
            return -1;
        reading.component.command = take_command(&line);
        if (settings->count)
            request_inherit(&reading.component.request, &settings->components[settings->count - 1].request);
        settings->components[settings->count++] = reading.component;
    } while (line.count);
    settings->manner = reading.manner;
    return 0;
}

/* For what a job has already been warned of, or what mpirun adds unasked, each step would warn again. */
static void forget_for_step(struct option_log *log)
{
    size_t kept = 0;
    for (size_t i = 0; i < log->count; i++) {
        const struct taken_option *taken = &log->items[i];
        if (!same_string(taken->origin, "SLURM_GPU_BIND") && strcmp(taken->row->name, "no-kill") != 0)
            log->items[kept++] = *taken;
    }
    log->count = kept;
}

int settings_read(int argc, char **argv, struct settings *settings, struct arena *arena, struct error *err)
{
    struct command_line line = { argv, argc };
    const char *own_job = getenv("SLURM_JOB_ID");
    bool is_step = own_job && *own_job;
    settings->components = arena_alloc(arena, WIRE_MAX_COMPONENTS, sizeof *settings->components);
    if (read_all_parts(line, is_step, settings, err) < 0)
        return -1;
    if (!is_step && settings->manner.job) { /* other variables count than it seemed */
        option_log_clear(&settings->log);
        if (read_all_parts(line, is_step = true, settings, err) < 0)
            return -1;
    }
    if (is_step)
        forget_for_step(&settings->log);
    given_report("srun", &settings->log);
    for (size_t i = 0; i < settings->count; i++)
        if (check_relative(&settings->components[i], err) < 0)
            return -1;
    if (is_step && settings->manner.is_test)
        return error_set(err, ERR_USAGE, "--test-only is for a job, and this srun would be a step of one");
    return fill_backwards(settings, err) < 0 ? -1 : check_terminal(settings, err);
}
