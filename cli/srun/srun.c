/* srun.c - gets an allocation, unless it runs inside one, and then a step. */
#include "cli/commands.h"
#include "cli/given.h"
#include "cli/srun/mpi.h"
#include "cli/srun/settings.h"
#include "cli/srun/step.h"
#include "cli/submission.h"
#include "common/base/daemon.h"
#include "common/base/units.h"
#include "common/base/users.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct srun {
    struct settings settings;
    struct arena arena;
    struct client *client;
    CreateStep where;  /* only the job, and srun's own place in it */
    Submit *submit;    /* with all components */
    CreateStep **asks; /* these two: one for each component that the step is for */
    struct step_part *parts;
    size_t count;
};

/* Leaves where->job at 0 if srun is not inside a job. "7+1" is a job of its own, with the id 8. */
static int find_enclosing_job(const struct manner *manner, CreateStep *where, struct error *err)
{
    const char *own = getenv("SLURM_JOB_ID"), *restarts = getenv("SLURM_RESTART_COUNT"),
               *step = getenv("SLURM_STEP_ID");
    AUTO_FREE char *job = xstrdup(manner->job ? manner->job : own);
    char *group = job;
    if (!job || !*job)
        return 0;
    strsep(&group, "+");
    where->has_group = group != NULL;
    if (parse_u32(job, 1, UINT32_MAX, &where->job, err) < 0 ||
        (group && parse_u32(group, 0, WIRE_MAX_COMPONENTS, &where->group, err) < 0))
        return error_prefix(err, manner->job ? "--jobid" : "SLURM_JOB_ID");
    where->has_within = same_string(job, own) && step && parse_u32(step, 0, UINT32_MAX, &where->within, err) == 0;
    /* A script on a node that was cut off must not start steps in the job's next attempt. */
    where->has_attempt = !manner->job && getenv("SLURMD_NODENAME");
    if (where->has_attempt && restarts && parse_u32(restarts, 0, UINT32_MAX, &where->attempt, err) < 0)
        return error_prefix(err, "SLURM_RESTART_COUNT");
    return 0;
}

static void warn_of_job_options(const struct request_options *request)
{
    if (request->hold || request->export.dependency || !message_is_empty(&request->wishes))
        report_lines("srun", "warning",
                     "--hold, --dependency, --begin, --deadline, --nice, --priority, --signal and --mail-type have no "
                     "effect inside a job");
}

static CreateStep *describe_ask(struct srun *srun, const struct component *component, const Submit *submit)
{
    const struct request_options *request = &component->request;
    AUTO_FREE char *host = host_short_name();
    CreateStep *ask = arena_memdup(&srun->arena, &srun->where, sizeof *ask);
    ask->resources = submit->resources;
    ask->name = submit->name;
    ask->origin = arena_take(&srun->arena, xasprintf("%s:%d", host, getpid()));
    SET_UNLESS_0(ask, leads, !ask->job);
    SET_UNLESS_0(ask, holds, !component->overlaps);
    SET_UNLESS_0(ask, is_exact, component->is_exact);
    SET_UNLESS_0(ask, plane, request->plane);
    if (component->relative != AS_CONFIGURED)
        SET(ask, relative, component->relative);
    ask->hosts = request->hosts.names;
    ask->n_hosts = request->hosts.count;
    ask->gpu_binding = (char *)request->gpu_binding;
    return ask;
}

/* For --preserve-env. */
static void keep_counts(StartTasks *start, struct arena *arena)
{
    static const char *const names[] = { "SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NNODES", "SLURM_JOB_NUM_NODES",
                                         "SLURM_TASKS_PER_NODE" };
    start->kept_variables = arena_alloc(arena, COUNT_OF(names), sizeof(char *));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (getenv(names[i]))
            start->kept_variables[start->n_kept_variables++] =
                arena_take(arena, xasprintf("%s=%s", names[i], getenv(names[i])));
}

static int add_part(struct srun *srun, const CreateStep *ask, struct step_part part, struct error *err)
{
    if (srun->count == WIRE_MAX_COMPONENTS)
        return error_set(err, ERR_USAGE, "a step has at most %d components", WIRE_MAX_COMPONENTS);
    srun->asks[srun->count] = arena_memdup(&srun->arena, ask, sizeof *ask);
    srun->parts[srun->count++] = part;
    return 0;
}

/* Without --het-group, the parts of the command line go to the job's components in order. */
static int add_parts(struct srun *srun, const char *groups, CreateStep *ask, struct step_part part, struct error *err)
{
    AUTO_STRINGS struct strings ranges = { 0 };
    if (!groups && srun->settings.count > 1)
        SET(ask, group, srun->count ? srun->asks[srun->count - 1]->group + 1 : 0);
    if (!groups)
        return add_part(srun, ask, part, err);
    if (ask->leads)
        return error_set(err, ERR_USAGE, "--het-group is for a step inside a job");
    strings_split(&ranges, groups, ",[]");
    for (size_t i = 0; i < ranges.count; i++) {
        char *to = ranges.items[i], *from = strsep(&to, "-");
        uint32_t last;
        if (parse_u32(from, 0, INT32_MAX, &ask->group, err) < 0 ||
            parse_u32(to ? to : from, ask->group, INT32_MAX, &last, err) < 0)
            return option_invalid("het-group", err);
        for (ask->has_group = true; ask->group <= last; ask->group++)
            if (add_part(srun, ask, part, err) < 0)
                return -1;
    }
    return ranges.count ? 0 : error_set(err, ERR_USAGE, "--het-group lists nothing");
}

static int prepare_component(struct srun *srun, struct component *component, struct error *err)
{
    struct request_options *request = &component->request;
    struct command_line command = component->command;
    struct step_part part = { .start = message_new(&start_tasks__descriptor, &srun->arena) };
    AUTO_TEXT struct text environment = { 0 };
    Submit *submit = submission_build("srun", request, command, &srun->arena, err);
    if (!submit || export_environment(&request->export, client_config(srun->client), &environment, err) < 0 ||
        (component->has_programs && !(part.programs = programs_read(command.words[0], command.words + 1,
                                                                    (size_t)command.count - 1, &srun->arena, err))))
        return -1;
    if (part.programs && !submit->resources->tasks)
        SET_UNLESS_0(submit->resources, tasks, programs_count(part.programs));
    if (submission_follow_config("srun", submit, request, client_config(srun->client), err) < 0)
        return -1;
    if (srun->submit)
        submission_add_component(srun->submit, submit, &srun->arena);
    else
        srun->submit = submit;
    if (srun->where.job)
        warn_of_job_options(request);
    if (srun->where.job && getenv("SLURM_SUBMIT_DIR")) /* the job's own stay in force */
        submit->setup->submit_folder = submit->setup->submit_host = NULL;
    if (srun->settings.manner.keeps_counts)
        keep_counts(part.start, &srun->arena);
    part.start->setup = submit->setup;
    part.start->binding = binding_describe(&component->binding, &srun->arena);
    part.start->task_prolog = (char *)srun->settings.manner.task_prolog;
    part.start->task_epilog = (char *)srun->settings.manner.task_epilog;
    part.start->environment =
        (ProtobufCBinaryData){ environment.length, arena_memdup(&srun->arena, environment.data, environment.length) };
    return add_parts(srun, component->groups, describe_ask(srun, component, submit), part, err);
}

static int prepare(struct srun *srun, int argc, char **argv, struct error *err)
{
    struct manner *manner = &srun->settings.manner;
    srun->asks = arena_alloc(&srun->arena, WIRE_MAX_COMPONENTS, sizeof(CreateStep *));
    srun->parts = arena_alloc(&srun->arena, WIRE_MAX_COMPONENTS, sizeof *srun->parts);
    if (settings_read(argc, argv, &srun->settings, &srun->arena, err) < 0 ||
        find_enclosing_job(manner, &srun->where, err) < 0 || !(srun->client = client_open("srun", NULL, err)))
        return -1;
    if (manner->mpi_kind == AS_CONFIGURED)
        manner->mpi_kind = client_config(srun->client)->mpi_kind;
    if (mpi_check_kind(manner->mpi_kind, err) < 0 ||
        submission_assume_user(&srun->settings.components[srun->settings.count - 1].request, err) < 0)
        return -1;
    for (size_t i = 0; i < srun->settings.count; i++) {
        if (prepare_component(srun, &srun->settings.components[i], err) < 0) {
            given_note_origins(&srun->settings.log, err);
            return -1;
        }
    }
    return 0;
}

/* The first answer names what is in the way. Only then does it wait. */
static const Reply *create_step(struct srun *srun, uint32_t job, struct error *err)
{
    struct impatience impatience = srun->settings.manner.impatience;
    bool is_quiet = srun->settings.components->request.quiet;
    CreateStep *ask = srun->asks[0];
    ask->others = srun->asks + 1;
    ask->n_others = srun->count - 1;
    for (size_t i = 0; i < srun->count; i++)
        srun->asks[i]->job = job;
    const Reply *reply = client_call(srun->client, REQUEST__BODY_CREATE_STEP, ask, err);
    if (reply || err->code != ERR_NODES_BUSY || (impatience.is_set && !impatience.seconds))
        return reply;
    if (!is_quiet)
        report("srun", NULL, "Job %u step creation temporarily disabled, retrying (%s)\n%s", job,
               error_phrase(err->code), err->text);
    SET(ask, waits, true);
    reply = client_wait(srun->client, impatience.seconds, REQUEST__BODY_CREATE_STEP, ask, err);
    if (!reply && err->code == ERR_TIME)
        error_set(err, ERR_NODES_BUSY, "other steps are still in its way after --immediate=%u", impatience.seconds);
    if (reply && !is_quiet)
        fprintf(stderr, "srun: Step created for job %u\n", job);
    return reply;
}

static int seat_tasks(struct srun *srun, const Reply *reply, struct step_plan *plan, struct error *err)
{
    int rc = 0;
    for (size_t i = 0; i < srun->count; i++) {
        struct step_part *part = &srun->parts[i];
        part->grant = i ? reply->other_steps[i - 1] : reply->step;
        part->first_rank = plan->task_count;
        for (size_t node = 0; node < part->grant->n_nodes; node++)
            plan->task_count += (uint32_t)part->grant->nodes[node]->n_tasks;
        if (rc == 0 && part->programs)
            rc =
                (part->programs = programs_deal(part->programs, plan->task_count - part->first_rank, &srun->arena, err))
                    ? 0
                    : -1;
    }
    plan->mpi = mpi_describe_world(srun->settings.manner.mpi_kind, srun->parts, srun->count, &srun->arena);
    return rc;
}

/* All components have the streams of the first. */
static int open_streams(struct srun *srun, struct step_plan *plan, struct error *err)
{
    const struct manner *manner = &srun->settings.manner;
    const char *name = plan->owns_job ? NULL : getenv("SLURM_JOB_NAME");
    const struct streams_plan wanted = { srun->parts->grant,    name ? name : srun->submit->name,
                                         plan->task_count,      manner->labels,
                                         manner->is_unbuffered, manner->wants_terminal };
    StartTasks *first = srun->parts->start;
    if (!(plan->streams = streams_open(&wanted, first, err)))
        return -1;
    for (size_t i = 1; i < srun->count; i++) {
        StartTasks *start = srun->parts[i].start, own = *start;
        *start = *first;
        start->environment = own.environment;
        start->binding = own.binding;
        start->setup = own.setup;
        start->setup->input = first->setup->input;
        start->setup->output = first->setup->output;
        start->setup->errors = first->setup->errors;
    }
    return manner->wants_terminal && !(plan->terminal = terminal_take(err)) ? -1 : 0;
}

/* Without the signal settings that srun has made for itself. Returns 0 or an errno. */
static int spawn(pid_t *child, char *const *arguments)
{
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGTTIN);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    int failure = posix_spawnp(child, arguments[0], NULL, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

/* --prolog and --epilog get the step's command as their arguments. As in Slurm, their status does not count. */
static void run_here(struct srun *srun, const char *program, uint32_t job)
{
    if (!program)
        return;
    struct command_line command = srun->settings.components->command;
    char **arguments = arena_alloc(&srun->arena, (size_t)command.count + 2, sizeof *arguments);
    arguments[0] = (char *)program;
    memcpy(arguments + 1, command.words, (size_t)command.count * sizeof *arguments);
    setenv("SLURM_JOB_ID", format_number(job).text, 0);
    pid_t child;
    int failure = spawn(&child, arguments);
    if (failure)
        report("srun", "error", "cannot run %s: %s", program, strerror(failure));
    while (!failure && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
}

static int run_step(struct srun *srun, uint32_t job)
{
    const struct manner *manner = &srun->settings.manner;
    const struct config *config = client_config(srun->client);
    struct error err;
    const Reply *reply = create_step(srun, job, &err);
    if (reply && (!reply->step || reply->n_other_steps != srun->count - 1))
        error_set(&err, ERR_PROTOCOL, "the controller is too old for a step in several components");
    if (!reply || !reply->step || reply->n_other_steps != srun->count - 1) {
        given_note_origins(&srun->settings.log, &err);
        client_report("srun", &err,
                      arena_take(&srun->arena, xasprintf("srun: error: Unable to create step for job %u", job)));
        if (err.code == ERR_NO_JOB && srun->where.job)
            report("srun", NULL, "Check SLURM_JOB_ID environment variable. Expired or invalid job %u", job);
        return submission_failure_status(&err);
    }
    run_here(srun, manner->prolog, job);
    struct step_plan plan = {
        srun->client,
        srun->parts,
        srun->count,
        .owns_job = !srun->where.job,
        .kills_on_bad_exit =
            manner->kills_on_bad_exit == AS_CONFIGURED ? config->kills_on_bad_exit : manner->kills_on_bad_exit,
        .quits_on_interrupt = manner->quits_on_interrupt,
        .wait_s = manner->wait_s == AS_CONFIGURED ? config->task_wait_s : manner->wait_s,
    };
    if (seat_tasks(srun, reply, &plan, &err) < 0 || open_streams(srun, &plan, &err) < 0)
        report_lines("srun", "error", plan.trouble = err.text);
    int status = step_conduct(&plan);
    terminal_release(plan.terminal);
    if (streams_close(plan.streams) < 0 && !status)
        status = EXIT_FAILURE;
    run_here(srun, manner->epilog, job);
    return status;
}

static int run(struct srun *srun, int argc, char **argv)
{
    struct error err;
    if (prepare(srun, argc, argv, &err) < 0)
        return submission_report("srun", &err);
    descriptor_limit_raise(); /* there is a connection for each node */
    if (srun->where.job)
        return run_step(srun, srun->where.job);
    if (srun->settings.manner.is_test)
        return allocate_rehearse(srun->client, srun->submit, "srun", &srun->settings.log);
    struct asker asker = { "srun", "srun: error: Unable to allocate resources", srun->settings.manner.impatience,
                           srun->settings.components->request.quiet, &srun->settings.log };
    const Reply *grant = allocate(srun->client, srun->submit, &asker);
    return grant ? run_step(srun, grant->jobs[0]->id) : asker.status;
}

int srun_main(int argc, char **argv)
{
    struct srun srun = { .where = CREATE_STEP__INIT };
    int status = run(&srun, argc, argv);
    client_close(&srun.client);
    option_log_clear(&srun.settings.log);
    arena_clear(&srun.arena);
    return status;
}
