/* scancel.c - cancels or signals jobs and steps. */
#include "cli/choice.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "common/base/files.h"
#include "common/base/options.h"
#include "common/base/units.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_NODE_FILE_BYTES = 1 << 20 };
enum { NEW = 1 }; /* a generation of options */

struct settings {
    struct job_choice choice;
    uint32_t signal;
    const char *clusters;
    bool batch_only, full, quiet, verbose, asks;
};

static int set_signal(void *field, const char *value, struct error *err)
{
    return parse_signal(value, field, err);
}

/* An empty list is kept, to be refused instead of matching every job. */
#define AT(field) .offset = offsetof(struct settings, field)
static const struct cli_option options[] = {
    { OPTION_GROUP("Which jobs") },
    { "user", 'u', "USER", option_verbatim, AT(choice.users), "USER", "only jobs of this user" },
    { "me", 0, NULL, option_flag, AT(choice.mine), NULL, "only your own jobs" },
    { "name", 'n', "NAME", option_verbatim, AT(choice.names), "NAME", "only jobs with this name" },
    { "jobname", 0, "NAME", option_verbatim, AT(choice.names) },
    { "partition", 'p', "NAME", option_verbatim, AT(choice.partitions), "PARTITION", "only jobs in this partition" },
    { "state", 't', "STATE", option_verbatim, AT(choice.states), "STATE",
      "only jobs that are PENDING, RUNNING or SUSPENDED" },
    { "nodelist", 'w', "NODES", option_verbatim, AT(choice.nodes), NULL,
      "only jobs on these nodes, or on those in this file" },
    { "account", 'A', "NAME", option_verbatim, AT(choice.accounts), "ACCOUNT", "only jobs of this account", NEW },
    { "qos", 'q', "NAME", option_verbatim, AT(choice.qos), "QOS", "only jobs with this QOS", NEW },
    { "reservation", 'R', "NAME", option_verbatim, AT(choice.reservations), NULL, "only jobs in this reservation",
      NEW },
    { "wckey", 0, "KEY", option_verbatim, AT(choice.wckeys), "WCKEY", "only jobs with this wckey", NEW },
    { "clusters", 'M', "NAME", option_string, AT(clusters), NULL, "this cluster's name, or all", NEW },
    { "interactive", 'i', NULL, option_flag, AT(asks), "INTERACTIVE", "ask about each job first", NEW },
    { OPTION_GROUP("Signals") },
    { "signal", 's', "SIGNAL", set_signal, AT(signal), NULL, "send this to the job's steps, and do not cancel it" },
    { "batch", 'b', NULL, option_flag, AT(batch_only), "BATCH", "send it to the script alone" },
    { "full", 'f', NULL, option_flag, AT(full), "FULL", "send it to every process of the job" },
    { OPTION_GROUP("Output") },
    { "quiet", 'Q', NULL, option_flag, AT(quiet), NULL, "do not mention jobs that have already ended" },
    { "verbose", 'v', NULL, option_flag, AT(verbose), "VERBOSE", "mention them, and name each job that is acted on" },
    { "ctld", .help = "no effect: signals always go through the controller", NEW },
    { "hurry", 'H', .help = "no effect: there are no burst buffers", NEW },
    { "sibling", 0, "CLUSTER", NULL, 0, NULL, "there are no federations", NEW, OPTION_REFUSED },
    { 0 },
};

static const struct cli_syntax syntax = {
    .program = "scancel",
    .summary = "Cancels jobs or single steps, or sends them a signal.",
    .operands = "[ID[_INDEXES|+OFFSET][.STEP]...]",
    .version = SLURM_VERSION_LINE,
    .tabulate = choice_tabulate_states,
    .tables = { { options } },
};

static int read_node_file(struct job_choice *choice, struct arena *arena, struct error *err)
{
    AUTO_TEXT struct text content = { 0 }, list = { 0 };
    AUTO_STRINGS struct strings names = { 0 };
    if (!choice->nodes || !strchr(choice->nodes, '/'))
        return 0;
    if (file_read(choice->nodes, MAX_NODE_FILE_BYTES, &content, err) < 0)
        return -1;
    strings_split(&names, text_get(&content), " \t\r\n");
    for (size_t i = 0; i < names.count; i++)
        text_add_item(&list, ",", names.items[i]);
    choice->nodes = arena_strdup(arena, text_get(&list));
    return 0;
}

static int prepare(int argc, char **argv, struct settings *settings, ControlJobs *request, struct arena *arena,
                   struct error *err)
{
    struct job_choice *choice = &settings->choice;
    AUTO_TEXT struct text ids = { 0 };
    settings->clusters = getenv("SLURM_CLUSTERS");
    int operand = options_from_environment(&syntax, "SCANCEL", settings, err) < 0
                      ? -1
                      : options_parse(&syntax, argc, argv, settings, err);
    if (operand < 0 || read_node_file(choice, arena, err) < 0)
        return -1;
    for (; operand < argc; operand++)
        text_printf(&ids, "%s,", argv[operand]);
    choice->ids = arena_strdup(arena, ids.data);
    if (!choice->ids && !choice->users && !choice->mine && !choice->names && !choice->partitions && !choice->states &&
        !choice->nodes && !choice->accounts && !choice->qos && !choice->reservations && !choice->wckeys)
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

/* The end of the input means no. */
static bool user_agrees(const JobRow *job, const char *id, const ControlJobs *request)
{
    AUTO_FREE char *answer = NULL;
    AUTO_TEXT struct text name = { 0 };
    size_t size = 0;
    text_add_printable(&name, job->name);
    do {
        printf("%s job_id=%s name=%s partition=%s [y/n]? ", request->action == JOB_ACTION__CANCEL ? "Cancel" : "Signal",
               id, text_get(&name), job->resources->partition);
        fflush(stdout);
        if (getline(&answer, &size, stdin) < 0)
            return false;
    } while (!strchr("yYnN", *answer));
    return *answer == 'y' || *answer == 'Y';
}

/* For --verbose, in Slurm's words. */
static void announce(const struct settings *settings, const ControlJobs *request, const char *id,
                     const struct named_step *step)
{
    const char *kind = step ? "step" : settings->batch_only ? "batch job" : "job";
    struct brief deed =
        request->action == JOB_ACTION__CANCEL ? briefly("Terminating") : briefly("Signal %u to", request->signal);
    report("scancel", NULL, "%s %s %s%s%s", deed.text, kind, id, step ? "." : "", step ? step->name : "");
}

static int act_if_agreed(struct client *client, const struct settings *settings, ControlJobs request,
                         const struct named_step *step, struct arena *arena)
{
    struct settings one = *settings;
    ListJobs listing = LIST_JOBS__INIT;
    struct error err;
    if (!settings->asks && !settings->verbose)
        return act(client, settings, request, step, arena);
    one.choice.ids = step ? step->job : one.choice.ids;
    listing.filter = choice_filter(&one.choice, false, arena, &err);
    const Reply *reply = listing.filter ? client_call(client, REQUEST__BODY_LIST_JOBS, &listing, &err) : NULL;
    if (!reply && !settings->asks && err.code != ERR_UNREACHABLE) /* the action says what is wrong with each id */
        return act(client, settings, request, step, arena);
    int status = reply ? EXIT_SUCCESS : client_report("scancel", &err, NULL);
    for (size_t i = 0; reply && i < reply->n_jobs; i++) {
        const JobRow *job = reply->jobs[i];
        AUTO_FREE char *id =
            !job->array ? xasprintf("%u", job->id)
                        : xasprintf(job->array->is_folded ? "%u_[%s]" : "%u_%s", job->array->id, job->array->indexes);
        one.choice.ids = id;
        if (settings->asks && !user_agrees(job, id, &request))
            continue;
        if (settings->verbose)
            announce(settings, &request, id, step);
        if (settings->asks)
            status |=
                act(client, &one, request, step ? &(struct named_step){ id, step->name, step->step } : NULL, arena);
    }
    return settings->asks || !reply ? status : act(client, settings, request, step, arena);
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
        choice_take_steps(&settings.choice, &steps, &arena, &err) < 0 ||
        !(client = client_open("scancel", NULL, &err)) ||
        choice_check_clusters(settings.clusters, client_config(client)->cluster_name, &err) < 0)
        return client_report("scancel", &err, NULL);
    int status =
        settings.choice.ids || !steps.count ? act_if_agreed(client, &settings, request, NULL, &arena) : EXIT_SUCCESS;
    for (size_t i = 0; i < steps.count; i++)
        status |= act_if_agreed(client, &settings, request, &steps.items[i], &arena);
    return status;
}
