/* scancel.c - cancels or signals jobs and steps. */
#include "cli/choice.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "common/base/options.h"
#include "common/base/units.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct settings {
    struct job_choice choice;
    uint32_t signal;
    bool batch_only, full, quiet, verbose;
};

static int set_signal(void *field, const char *value, struct error *err)
{
    return parse_signal(value, field, err);
}

/* An empty list is kept, to be refused instead of matching every job. */
#define AT(field) .offset = offsetof(struct settings, field)
static const struct cli_option options[] = {
    { "user", 'u', "USER", option_verbatim, AT(choice.users), NULL, "only jobs of this user" },
    { "me", 0, NULL, option_flag, AT(choice.mine), NULL, "only your own jobs" },
    { "name", 'n', "NAME", option_verbatim, AT(choice.names), NULL, "only jobs with this name" },
    { "jobname", 0, "NAME", option_verbatim, AT(choice.names), NULL, "the same" },
    { "partition", 'p', "NAME", option_verbatim, AT(choice.partitions), NULL, "only jobs in this partition" },
    { "state", 't', "STATE", option_verbatim, AT(choice.states), NULL,
      "only jobs that are PENDING, RUNNING or SUSPENDED" },
    { "nodelist", 'w', "NODES", option_verbatim, AT(choice.nodes), NULL, "only jobs on these nodes" },
    { "signal", 's', "SIGNAL", set_signal, AT(signal), NULL, "send this to the job's steps instead" },
    { "batch", 'b', NULL, option_flag, AT(batch_only), NULL, "send it to the script alone" },
    { "full", 'f', NULL, option_flag, AT(full), NULL, "send it to every process of the job" },
    { "quiet", 'Q', NULL, option_flag, AT(quiet), NULL, "do not mention jobs that have already ended" },
    { "verbose", 'v', NULL, option_flag, AT(verbose), NULL, "mention them" },
    { 0 },
};

static const struct cli_syntax syntax = {
    .program = "scancel",
    .summary = "Cancels jobs or single steps, or sends them a signal.",
    .operands = "[ID[_INDEXES|+OFFSET][.STEP]...]",
    .version = SLURM_VERSION_LINE,
    .tables = { { options } },
};

static int prepare(int argc, char **argv, struct settings *settings, ControlJobs *request, struct arena *arena,
                   struct error *err)
{
    struct job_choice *choice = &settings->choice;
    AUTO_TEXT struct text ids = { 0 };
    int operand = options_parse(&syntax, argc, argv, settings, err);
    if (operand < 0)
        return -1;
    for (; operand < argc; operand++)
        text_printf(&ids, "%s,", argv[operand]);
    choice->ids = arena_strdup(arena, ids.data);
    if (!choice->ids && !choice->users && !choice->mine && !choice->names && !choice->partitions && !choice->states &&
        !choice->nodes)
        return error_set(err, ERR_INVALID, "No job identification provided");
    bool is_signal = settings->signal && (settings->signal != SIGKILL || settings->batch_only);
    if (!choice->ids && !choice->states)
        choice->states = is_signal ? "R" : CHOICE_UNFINISHED;
    request->action = is_signal ? JOB_ACTION__SIGNAL : JOB_ACTION__CANCEL;
    SET(request, signal, settings->signal);
    SET(request, reach, settings->batch_only ? SIGNAL_REACH__BATCH_SHELL : SIGNAL_REACH__STEPS);
    if (settings->full)
        request->reach = SIGNAL_REACH__EVERYTHING;
    return 0;
}

/* `step` is NULL for whole jobs. */
static int act(struct client *client, const struct settings *settings, ControlJobs request,
               const struct named_step *step, struct arena *arena)
{
    struct job_choice choice = settings->choice;
    struct error err;
    choice.ids = step ? step->job : choice.ids;
    if ((request.filter = choice_filter(&choice, true, arena, &err)) && step)
        SET(request.filter, step, step->step);
    const Reply *reply = request.filter ? client_call(client, REQUEST__BODY_CONTROL_JOBS, &request, &err) : NULL;
    if (!reply)
        return client_report("scancel", &err, NULL);

    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < reply->n_job_failures; i++) {
        const JobFailure *failed = reply->job_failures[i];
        /* As in Slurm, cancelling a job that is no longer there has done what was asked. */
        bool is_gone = failed->failure->code == ERR_NO_JOB || failed->failure->code == ERR_JOB_ENDED;
        bool is_harmless = is_gone && (settings->quiet || (request.action == JOB_ACTION__CANCEL &&
                                                           (!step || failed->failure->code == ERR_JOB_ENDED)));
        if (!is_gone)
            report_lines("scancel", "error", failed->failure->text);
        if (!is_harmless || (settings->verbose && !settings->quiet))
            fprintf(stderr, "scancel: error: Kill job error on job id %s%s: %s\n",
                    failed->label ? failed->label : format_number(failed->job).text,
                    step ? briefly(".%.40s", step->name).text : "", error_phrase(failed->failure->code));
        if (!is_harmless)
            status = EXIT_FAILURE;
    }
    return status;
}

int scancel_main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_CLIENT struct client *client = NULL;
    struct settings settings = { 0 };
    struct named_steps steps;
    ControlJobs request = CONTROL_JOBS__INIT;
    struct error err;
    if (prepare(argc, argv, &settings, &request, &arena, &err) < 0 ||
        choice_take_steps(&settings.choice, &steps, &arena, &err) < 0 || !(client = client_open("scancel", NULL, &err)))
        return client_report("scancel", &err, NULL);
    int status = settings.choice.ids || !steps.count ? act(client, &settings, request, NULL, &arena) : EXIT_SUCCESS;
    for (size_t i = 0; i < steps.count; i++)
        status |= act(client, &settings, request, &steps.items[i], &arena);
    return status;
}
