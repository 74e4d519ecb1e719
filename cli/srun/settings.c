/* settings.c - one row for each of srun's own options. */
#include "cli/srun/settings.h"

#include "cli/commands.h"
#include "cli/srun/mpi.h"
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
    return parse_u32(value ? value : "1", 0, 1, field, err) < 0 ? option_invalid("kill-on-bad-exit", err) : 0;
}

static int set_wait(void *field, const char *value, struct error *err)
{
    return parse_u32(value, 0, INT32_MAX, field, err) < 0 ? option_invalid("wait", err) : 0;
}

static int set_nothing(void *field, const char *value, struct error *err)
{
    return 0;
}

#define OWN(field) .offset = offsetof(struct reading, component.field)
#define ALL(field) .offset = offsetof(struct reading, manner.field)
static const struct cli_option options[] = {
    { "label", 'l', NULL, option_flag, ALL(labels), "LABELIO", "put the task's number before each line" },
    { "unbuffered", 'u', NULL, option_flag, ALL(is_unbuffered), "UNBUFFEREDIO",
      "pass output on as soon as it is printed" },
    { "pty", 0, NULL, option_flag, ALL(wants_terminal), NULL, "give task 0 a terminal, as for a shell", 4 },
    { "multi-prog", 0, NULL, option_flag, OWN(has_programs), NULL, "PROGRAM is a file that names one for each task",
      4 },
    { "kill-on-bad-exit", 'K', "[=0|1]", set_kill_on_bad_exit, ALL(kills_on_bad_exit), "KILL_BAD_EXIT",
      "end all tasks when one fails", 4 },
    { "wait", 'W', "SECONDS", set_wait, ALL(wait_s), "WAIT", "kill the other tasks that long after the first ends", 4 },
    { "quit-on-interrupt", 0, NULL, option_flag, ALL(quits_on_interrupt), NULL, "one Ctrl-C is enough", 4 },
    { "disable-status", 'X', NULL, option_flag, ALL(quits_on_interrupt), "DISABLE_STATUS", "the same", 4 },
    { "jobid", 0, "ID", option_string, ALL(job), NULL, "run within this job of yours" },
    { "exact", 0, NULL, option_flag, OWN(is_exact), "EXACT", "within a job: take only the CPUs that the tasks need",
      4 },
    { "overlap", 0, NULL, option_flag, OWN(overlaps), "OVERLAP", "within a job: share everything with other steps", 4 },
    { "het-group", 0, "LIST", option_string, OWN(groups), NULL, "within a job: run in these of its components", 4 },
    { "external-launcher", 0, NULL, option_flag, OWN(overlaps), NULL, "the same as --overlap, for mpirun", 5 },
    { "no-kill", 'k', "[=off]", set_nothing, 0, NULL, "no effect: the loss of a node ends the step", 5 },
    { "mpi", 0, "KIND", mpi_set_kind, ALL(mpi_kind), "MPI_TYPE", "start MPI by pmix, pmi2 or none; or list them", 5 },
    { "cpu-bind", 0, "HOW", binding_set, OWN(binding), "CPU_BIND", "bind tasks to CPUs; see --cpu-bind=help", 5 },
    { "cpu_bind", 0, "HOW", binding_set, OWN(binding), NULL, "the same", 5 },
    { "task-prolog", 0, "PROGRAM", option_string, ALL(task_prolog), "TASK_PROLOG", "run this before each task", 5 },
    { "task-epilog", 0, "PROGRAM", option_string, ALL(task_epilog), "TASK_EPILOG", "run this after each task", 5 },
    { 0 },
};

static const struct cli_syntax syntax = {
    .program = "srun",
    .summary = "Runs a program as one or more tasks. Inside a job, it runs on that job's nodes.",
    .operands = "PROGRAM [ARGUMENT...] [: OPTION... [PROGRAM [ARGUMENT...]]]...",
    .version = SLURM_VERSION_LINE,
    .stops_at_operand = true,
    .tables = { { request_option_rows, offsetof(struct reading, component.request) },
                { request_launch_rows, offsetof(struct reading, component.request) },
                { impatience_rows, offsetof(struct reading, manner.impatience) },
                { options } },
};

/* The other SLURM_* variables describe the enclosing job, which the controller knows better. */
static int read_variables(struct reading *reading, struct error *err)
{
    const struct cli_syntax own = { .tables = { syntax.tables[2], syntax.tables[3] } };
    struct request_options *request = &reading->component.request;
    const char *export = getenv("SLURM_EXPORT_ENV"), *layout = getenv("SLURM_DISTRIBUTION");
    const char *cpus = getenv("SRUN_CPUS_PER_TASK");
    request->export.variables = export && *export ? export : NULL;
    if (layout && request_set_distribution(request, layout, err) < 0)
        return error_prefix(err, "SLURM_DISTRIBUTION");
    if (cpus && *cpus && parse_u32(cpus, 1, WIRE_MAX_COUNT, &request->resources.cpus_per_task, err) < 0)
        return error_prefix(err, "SRUN_CPUS_PER_TASK");
    return options_from_environment(&own, "SLURM", reading, err);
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

int settings_read(int argc, char **argv, struct settings *settings, struct arena *arena, struct error *err)
{
    struct command_line line = { argv, argc };
    struct reading reading = {
        { REQUEST_OPTIONS_INIT },
        { .kills_on_bad_exit = AS_CONFIGURED, .wait_s = AS_CONFIGURED, .mpi_kind = AS_CONFIGURED }
    };
    if (read_variables(&reading, err) < 0)
        return -1;
    const struct component blank = reading.component;
    *settings =
        (struct settings){ .components = arena_alloc(arena, WIRE_MAX_COMPONENTS, sizeof *settings->components) };
    do {
        if (settings->count == WIRE_MAX_COMPONENTS)
            return error_set(err, ERR_USAGE, "a heterogeneous job has at most %d components", WIRE_MAX_COMPONENTS);
        reading.component = blank;
        if (request_parse_component(&syntax, &line, &reading, err) < 0)
            return -1;
        reading.component.command = take_command(&line);
        if (settings->count)
            request_inherit(&reading.component.request, &settings->components[settings->count - 1].request);
        settings->components[settings->count++] = reading.component;
    } while (line.count);
    settings->manner = reading.manner;
    return fill_backwards(settings, err) < 0 ? -1 : check_terminal(settings, err);
}
