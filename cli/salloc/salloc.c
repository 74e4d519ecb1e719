/* salloc.c - gets an allocation, and keeps it for as long as a command runs here. */
#include "cli/allocate.h"
#include "cli/commands.h"
#include "cli/given.h"
#include "cli/salloc/session.h"
#include "cli/submission.h"
#include "cli/unheeded.h"
#include "common/base/units.h"

#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SIGNAL_AS_SUITS UINT32_MAX

struct settings {
    struct request_options request;
    struct impatience impatience;
    uint32_t kill_signal;
    bool detaches, rings;
};

static int set_kill_signal(void *field, const char *value, struct error *err)
{
    *(uint32_t *)field = SIGNAL_AS_SUITS;
    return value && *value && parse_signal(value, field, err) < 0 ? option_invalid("kill-command", err) : 0;
}

static int set_no_bell(void *field, const char *value, struct error *err)
{
    *(bool *)field = false;
    return 0;
}

#define AT(field) .offset = offsetof(struct settings, field)
static const struct cli_option options[] = {
    { GROUP_TIME },
    { "wait-all-nodes", 0, "0|1", unheeded_check_wait_all_nodes, 0, "WAIT_ALL_NODES",
      "start when all nodes are up, as is always so", 6 },
    { GROUP_COMMAND },
    { "no-shell", 0, NULL, option_flag, AT(detaches), NULL,
      "run nothing, and leave the allocation for `srun --jobid`" },
    { "kill-command", 'K', "[=SIGNAL]", set_kill_signal, AT(kill_signal), "KILL_CMD",
      "signal the command if the allocation ends first" },
    { "bell", 0, NULL, option_flag, AT(rings), "BELL", "ring the terminal's bell when it is granted" },
    { "no-bell", 0, NULL, set_no_bell, AT(rings), "NO_BELL", "do not" },
    { 0 },
};

static const struct cli_syntax syntax = {
    .program = "salloc",
    .summary = "Gets an allocation, and runs a command or your shell on this host. srun then starts steps in it.",
    .operands = "[: OPTION...]... [COMMAND [ARGUMENT...]]",
    .version = SLURM_VERSION_LINE,
    .stops_at_operand = true,
    .tables = { { request_option_rows, offsetof(struct settings, request) },
                { impatience_rows, offsetof(struct settings, impatience) },
                { options },
                { unheeded_rows },
                { unheeded_salloc_rows } },
};

/* Leaves the line at the command, and returns how many requests it has made. `settings` has what holds for them all. */
static int gather(struct command_line *line, struct settings *settings, struct request_options *requests,
                  struct option_log *log, struct error *err)
{
    struct cli_syntax logged = syntax;
    int count = 0;
    logged.log = log;
    for (int has_next = true; has_next; count++) {
        if (count == WIRE_MAX_COMPONENTS)
            return error_set(err, ERR_USAGE, "a heterogeneous job has at most %d components", WIRE_MAX_COMPONENTS);
        struct settings from_variables = { REQUEST_OPTIONS_INIT };
        if (request_read_variables(&logged, "SALLOC", count ? &from_variables : settings, err) < 0)
            return -1;
        if (count)
            settings->request = from_variables.request;
        settings->request.memory.is_fresh = false;
        if ((has_next = request_parse_component(&logged, line, settings, err)) < 0)
            return -1;
        if (count)
            request_inherit(&settings->request, &requests[count - 1]);
        requests[count] = settings->request;
    }
    if (settings->detaches && line->count)
        return error_set(err, ERR_USAGE, "--no-shell runs no command, so %.80s cannot be given", line->words[0]);
    given_report("salloc", log);
    return count;
}

static Submit *build(struct request_options *requests, int count, struct command_line command, bool detaches,
                     struct arena *arena, struct error *err)
{
    Submit *whole = NULL;
    for (struct request_options *request = requests; request < requests + count; request++) {
        if (!request->name && !command.count)
            request->name = detaches ? "no-shell" : "interactive";
        Submit *submit = submission_build("salloc", request, command, arena, err);
        if (!submit)
            return NULL;
        SET(submit, is_salloc, true);
        if (whole)
            submission_add_component(whole, submit, arena);
        else
            whole = submit;
    }
    return whole;
}

static int follow_config(Submit *whole, const struct request_options *requests, const struct config *config,
                         struct error *err)
{
    if (submission_assume_user(&requests[whole->n_components], err) < 0) /* the last has inherited it */
        return -1;
    for (size_t i = 0; i <= whole->n_components; i++)
        if (submission_follow_config("salloc", i ? whole->components[i - 1] : whole, &requests[i], config, err) < 0)
            return -1;
    return 0;
}

static char *own_shell(void)
{
    char *chosen = getenv("SHELL");
    const struct passwd *entry = chosen && *chosen ? NULL : getpwuid(getuid());
    chosen = entry ? entry->pw_shell : chosen;
    return chosen && *chosen ? chosen : "/bin/sh";
}

/* Those of a task that salloc may run in would make srun take itself for part of that. */
static void enter_allocation(const Reply *grant, const Setup *setup, char *const *told, const struct config *config)
{
    const char *const variables[][2] = {
        { "SLURM_SUBMIT_DIR", setup->submit_folder },
        { "SLURM_SUBMIT_HOST", setup->submit_host },
        { "SLURM_CONF", config->path },
        { "SLURM_DISTRIBUTION" },
        { "SLURMD_NODENAME" },
        { "SLURM_PROCID" },
        { "SLURM_LOCALID" },
        { "SLURM_NODEID" },
    };
    for (size_t i = 0; i < grant->n_variables; i++)
        putenv(grant->variables[i]); /* with no '=', it removes one */
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (variables[i][1])
            setenv(variables[i][0], variables[i][1], 1);
        else
            unsetenv(variables[i][0]);
    }
    for (; *told; told++)
        putenv(*told);
}

/* With no `exit`, the allocation is left to itself. */
static int relinquish(struct client *client, uint32_t job, Exit *exit, struct error *err)
{
    Relinquish request = RELINQUISH__INIT;
    request.job = job;
    request.exit = exit;
    const Reply *reply = client_call(client, REQUEST__BODY_RELINQUISH, &request, err);
    if (reply && !exit && reply->n_jobs && reply->jobs[0]->end_ms)
        return error_set(err, ERR_JOB_ENDED, "job %u has ended already", job);
    return reply ? 0 : -1;
}

static int run_command(const struct session_plan *plan, bool is_quiet)
{
    struct session_end end = session_run(plan);
    struct error err;
    if (end.is_revoked || end.is_hung_up)
        return end.status;
    if (!is_quiet)
        fprintf(stderr, "salloc: Relinquishing job allocation %u\n", plan->job);
    /* On a link of its own, since closing the first would cancel the job. */
    Exit exit = EXIT__INIT;
    exit.code = end.code;
    exit.signal = end.signal;
    AUTO_CLIENT struct client *second = client_open("salloc", client_config(plan->client)->path, &err);
    if (!second || relinquish(second, plan->job, &exit, &err) < 0)
        report("salloc", "warning", "%s\nthe controller will end job %u, as its salloc has gone", err.text, plan->job);
    return end.status;
}

int salloc_main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_OPTION_LOG struct option_log log = { 0 };
    struct settings settings = { REQUEST_OPTIONS_INIT };
    struct request_options *requests = arena_alloc(&arena, WIRE_MAX_COMPONENTS, sizeof *requests);
    struct command_line line = { argv, argc };
    struct error err;
    int count = gather(&line, &settings, requests, &log, &err);
    if (count < 0)
        return submission_report("salloc", &err);
    Submit *submit = build(requests, count, line, settings.detaches, &arena, &err);
    AUTO_CLIENT struct client *client = submit ? client_open("salloc", NULL, &err) : NULL;
    if (!client || follow_config(submit, requests, client_config(client), &err) < 0) {
        given_note_origins(&log, &err);
        return submission_report("salloc", &err);
    }

    bool is_quiet = settings.request.quiet;
    struct asker asker = { "salloc", "salloc: error: Job submit/allocate failed", settings.impatience, is_quiet, &log };
    const Reply *grant = allocate(client, submit, &asker);
    if (!grant)
        return asker.status;
    uint32_t job = grant->jobs[0]->id;
    if (settings.detaches && relinquish(client, job, NULL, &err) < 0)
        return client_report("salloc", &err, asker.failed);
    if (!is_quiet)
        fprintf(stderr, "salloc: Granted job allocation %u\n%s", job,
                settings.rings && isatty(STDERR_FILENO) ? "\a" : "");
    if (settings.detaches)
        return EXIT_SUCCESS;

    enter_allocation(grant, submit->setup, requests->export.told, client_config(client));
    char *shell[] = { line.count ? NULL : own_shell(), NULL };
    struct session_plan plan = { client, job, line.count ? line.words : shell, submit->setup->folder, !line.count };
    plan.kill_signal = settings.kill_signal != SIGNAL_AS_SUITS ? (int)settings.kill_signal
                       : isatty(STDIN_FILENO)                  ? SIGHUP
                                                               : SIGTERM;
    return run_command(&plan, is_quiet);
}
