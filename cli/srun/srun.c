/* srun.c - gets an allocation, unless it runs inside one, and then a step. */
#include "cli/commands.h"
#include "cli/request.h"
#include "cli/srun/step.h"
#include "common/base/daemon.h"
#include "common/base/pattern.h"
#include "common/base/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct settings {
    struct request_options request;
    const char *job;
    bool labels, unbuffered;
};

#define AT(field) .offset = offsetof(struct settings, field)
static const struct cli_option options[] = {
    { "label", 'l', NULL, option_flag, AT(labels), NULL, "put the task's number before each line" },
    { "unbuffered", 'u', NULL, option_flag, AT(unbuffered), NULL, "pass output on without waiting for whole lines" },
    { "jobid", 0, "ID", option_string, AT(job), NULL, "run within this job of yours" },
    { 0 },
};

static const struct cli_syntax syntax = {
    .program = "srun",
    .summary = "Runs a program as one or more tasks. Inside a job, it runs on that job's nodes.",
    .operands = "PROGRAM [ARGUMENT...]",
    .version = SLURM_VERSION_LINE,
    .stops_at_operand = true,
    .tables = { { request_option_rows, offsetof(struct settings, request) }, { options } },
};

/* These mean something to Slurm that taking them for file names would silently change. */
static int check_streams(const struct settings *settings, struct error *err)
{
    const char *const files[] = { settings->request.input, settings->request.output, settings->request.errors };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (files[i] && !files[i][strspn(files[i], "0123456789")])
            return error_set(err, ERR_USAGE, "choosing one task's stream is not supported; for a file, write ./%.80s",
                             files[i]);
        if (i && files[i] && settings->labels && pattern_is_per_task(files[i]))
            return error_set(err, ERR_USAGE, "--label is not supported with a file for each task or node");
    }
    return 0;
}

static bool was_warned(const Reply *reply, const char *lines)
{
    AUTO_FREE char *first = xstrndup(lines, strcspn(lines, "\n"));
    return strings_contain(reply->warnings, reply->n_warnings, first);
}

/* A signal ends the wait by ending srun: the controller drops a request whose connection has closed. */
static int allocate(struct client *client, Submit *submit, bool quiet, uint32_t *id)
{
    static const char failed[] = "srun: error: Unable to allocate resources";
    struct error err;
    const Reply *reply = client_call(client, REQUEST__BODY_SUBMIT, submit, &err);
    if (!reply) {
        request_note_misplaced(submit, &err);
        return client_report("srun", &err, failed);
    }
    bool has_waited = reply->n_jobs && reply->jobs[0]->state == JOB_STATE__PENDING;
    if (has_waited && !quiet)
        fprintf(stderr, "srun: job %u queued and waiting for resources\n", reply->job);
    if (has_waited && !quiet && reply->jobs[0]->why && !was_warned(reply, reply->jobs[0]->why))
        report_lines("srun", NULL, reply->jobs[0]->why);
    Await await = AWAIT__INIT;
    await.job = *id = reply->job;
    await.leaving = JOB_STATE__PENDING;
    if (!(reply = client_call_with(client, PATIENCE_ENDLESS, REQUEST__BODY_AWAIT, &await, &err)) || !reply->n_jobs)
        return client_report("srun", &err, failed);

    const JobRow *job = reply->jobs[0];
    if (job->state == JOB_STATE__RUNNING || job->state == JOB_STATE__SUSPENDED) {
        if (has_waited && !quiet)
            fprintf(stderr, "srun: job %u has been allocated resources\n", job->id);
        return EXIT_SUCCESS;
    }
    error_set(&err, job->state == JOB_STATE__FAILED ? ERR_HARDWARE : ERR_JOB_ENDED, "job %u: %s", job->id,
              job->why ? job->why : job->reason);
    if (err.code == ERR_HARDWARE)
        return client_report("srun", &err, failed);
    report_lines("srun", "error", err.text);
    fprintf(stderr, "srun: Job allocation %u has been revoked\n", job->id);
    return EXIT_FAILURE;
}

/* Leaves create->job at 0 if srun is not inside a job. */
static int find_enclosing_job(const struct settings *settings, CreateStep *create, struct error *err)
{
    const char *job = settings->job ? settings->job : getenv("SLURM_JOB_ID");
    const char *restarts = getenv("SLURM_RESTART_COUNT");
    if (!job || !*job)
        return 0;
    if (parse_u32(job, 1, UINT32_MAX, &create->job, err) < 0)
        return error_prefix(err, settings->job ? "--jobid" : "SLURM_JOB_ID");
    /* A script on a node that was cut off must not start steps in the job's next attempt. */
    create->has_attempt = !settings->job && getenv("SLURMD_NODENAME");
    if (create->has_attempt && restarts && parse_u32(restarts, 0, UINT32_MAX, &create->attempt, err) < 0)
        return error_prefix(err, "SLURM_RESTART_COUNT");
    if (settings->request.resources.minutes || settings->request.hold || settings->request.export.dependency)
        report_lines("srun", "warning", "--time, --hold and --dependency have no effect inside a job");
    if (!message_is_empty(&settings->request.wishes))
        report_lines("srun", "warning",
                     "--begin, --deadline, --nice, --signal and --mail-type have no effect inside a job");
    return 0;
}

static int run_step(struct client *client, const struct settings *settings, Submit *submit, CreateStep *create,
                    const struct text *environment)
{
    struct error err;
    const Reply *reply = client_call(client, REQUEST__BODY_CREATE_STEP, create, &err);
    if (!reply || !reply->step) {
        AUTO_FREE char *ending = xasprintf("srun: error: Unable to create step for job %u", create->job);
        return client_report("srun", &err, ending);
    }
    StartTasks start = START_TASKS__INIT;
    start.setup = submit->setup;
    if (!create->leads && getenv("SLURM_SUBMIT_DIR")) /* the job's own stay in force */
        start.setup->submit_folder = start.setup->submit_host = NULL;
    start.environment = bytes_of_text(environment);
    const char *name = create->leads ? NULL : getenv("SLURM_JOB_NAME");
    struct streams *streams = streams_open(start.setup, name ? name : submit->name, reply->step, settings->labels,
                                           settings->unbuffered, &err);
    if (!streams)
        report_lines("srun", "error", err.text);
    int status =
        step_run(&(struct step_plan){ client, reply->step, &start, streams, create->leads, streams ? NULL : err.text });
    streams_close(streams);
    return status;
}

int srun_main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct settings settings = { REQUEST_OPTIONS_INIT };
    const char *export = getenv("SLURM_EXPORT_ENV");
    settings.request.export.variables = export && *export ? export : NULL;
    CreateStep create = CREATE_STEP__INIT;
    struct error err;
    int operand = options_parse(&syntax, argc, argv, &settings, &err);
    if (operand == argc)
        operand = error_set(&err, ERR_INVALID, "No command given to execute.");
    if (operand < 0 || check_streams(&settings, &err) < 0 || find_enclosing_job(&settings, &create, &err) < 0)
        return request_report("srun", &err);
    Submit *submit = request_build("srun", &settings.request, argv + operand, (size_t)(argc - operand), &arena, &err);
    AUTO_CLIENT struct client *client = submit ? client_open("srun", NULL, &err) : NULL;
    AUTO_TEXT struct text environment = { 0 };
    if (!client || export_environment(&settings.request.export, client_config(client), &environment, &err) < 0)
        return request_report("srun", &err);

    request_follow_config(submit, &settings.request, client_config(client));
    descriptor_limit_raise(); /* there is a connection for each node */
    create.resources = submit->resources;
    create.name = submit->name;
    create.has_leads = create.leads = !create.job;
    if (create.leads && allocate(client, submit, settings.request.quiet, &create.job) != EXIT_SUCCESS)
        return EXIT_FAILURE;
    return run_step(client, &settings, submit, &create, &environment);
}
