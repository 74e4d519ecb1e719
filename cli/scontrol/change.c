/* change.c - the subcommands of scontrol that change something. */
#include "cli/scontrol/scontrol.h"
#include "common/base/options.h"
#include "common/base/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int parse_node_state(const char *word, NodeAction *action, struct error *err)
{
    static const struct {
        const char *word;
        NodeAction action;
    } states[] = {
        { "DRAIN", NODE_ACTION__DRAIN },   { "DRAINED", NODE_ACTION__DRAIN },   { "DOWN", NODE_ACTION__DOWN },
        { "RESUME", NODE_ACTION__RESUME }, { "UNDRAIN", NODE_ACTION__UNDRAIN }, { "IDLE", NODE_ACTION__RESUME },
    };
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (strcasecmp(word, states[i].word) == 0) {
            *action = states[i].action;
            return 0;
        }
    }
    return error_set(err, ERR_NODE_STATE, "State=%.80s is not one of DRAIN, DOWN, RESUME and UNDRAIN", word);
}

static int parse_update(const struct invocation *invocation, UpdateNodes *update, struct error *err)
{
    update->action = NODE_ACTION__SET_REASON;
    for (char **word = invocation->words; *word; word++) {
        char *value = *word, *key = strsep(&value, "=");
        if (!value && word[1])
            value = *++word; /* "update node n1 ..." */
        if (!value)
            return error_set(err, ERR_USAGE, "expected KEY=VALUE, not '%.80s'", key);
        if (strlen(key) >= strlen("node") && strncasecmp("NodeName", key, strlen(key)) == 0)
            update->names = value;
        else if (strcasecmp(key, "Reason") == 0)
            update->reason = value;
        else if (strcasecmp(key, "State") != 0)
            return error_set(err, ERR_USAGE,
                             "cannot update %.80s: only jobs, and a node's State and Reason, can be changed", key);
        else if (parse_node_state(value, &update->action, err) < 0)
            return -1;
    }
    if (!update->names || (update->action == NODE_ACTION__SET_REASON && !update->reason))
        return error_set(err, ERR_USAGE, "expected NodeName=NODES with State=STATE or Reason=TEXT");
    return 0;
}

static bool names_jobs(const struct invocation *invocation)
{
    for (size_t i = 0; i < invocation->count; i++) {
        const char *word = invocation->words[i];
        if ((!i || strchr(word, '=')) && (strncasecmp(word, "job", 3) == 0 || strncasecmp(word, "name=", 5) == 0))
            return true;
    }
    return false;
}

int scontrol_update(struct invocation *invocation)
{
    if (names_jobs(invocation))
        return scontrol_update_jobs(invocation);
    UpdateNodes update = UPDATE_NODES__INIT;
    struct error err;
    if (parse_update(invocation, &update, &err) < 0)
        return client_report("scontrol", &err, NULL);
    if (!client_call(invocation->client, REQUEST__BODY_UPDATE_NODES, &update, &err))
        return client_report("scontrol", &err, "slurm_update error");
    return EXIT_SUCCESS;
}

int scontrol_control(struct invocation *invocation, const struct job_choice *choice, ControlJobs *request)
{
    struct error err;
    request->filter = choice_filter(choice, true, &invocation->arena, &err);
    const Reply *reply =
        request->filter ? client_call(invocation->client, REQUEST__BODY_CONTROL_JOBS, request, &err) : NULL;
    if (!reply)
        return client_report("scontrol", &err, NULL);
    for (size_t i = 0; i < reply->n_job_failures; i++) {
        const JobFailure *failed = reply->job_failures[i];
        report_lines("scontrol", "error", failed->failure->text);
        fprintf(stderr, "%s for job %s\n", error_phrase(failed->failure->code),
                failed->label ? failed->label : format_number(failed->job).text);
    }
    return reply->n_job_failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* The words are ids, JobId=IDS or JobName=NAME. */
static int control(struct invocation *invocation, JobAction action)
{
    AUTO_TEXT struct text ids = { 0 };
    struct job_choice choice = { 0 };
    ControlJobs request = CONTROL_JOBS__INIT;
    struct error err;
    for (size_t i = 0; i < invocation->count; i++) {
        const char *word = invocation->words[i], *equals = strchr(word, '=');
        if (strncasecmp(word, "jobname=", 8) == 0 || strncasecmp(word, "name=", 5) == 0)
            choice = (struct job_choice){ .names = equals + 1, .states = CHOICE_UNFINISHED };
        else
            text_add_item(&ids, ",", strncasecmp(word, "job", 3) == 0 && equals ? equals + 1 : word);
    }
    choice.ids = ids.length ? ids.data : NULL;
    request.action = action;
    if (choice.ids || choice.names)
        return scontrol_control(invocation, &choice, &request);
    error_set(&err, ERR_USAGE, "expected the ids of jobs");
    return client_report("scontrol", &err, NULL);
}

int scontrol_hold(struct invocation *invocation)
{
    return control(invocation, JOB_ACTION__HOLD);
}

int scontrol_user_hold(struct invocation *invocation)
{
    return control(invocation, JOB_ACTION__USER_HOLD);
}

int scontrol_release(struct invocation *invocation)
{
    return control(invocation, JOB_ACTION__RELEASE);
}

int scontrol_requeue(struct invocation *invocation)
{
    return control(invocation, JOB_ACTION__REQUEUE);
}

int scontrol_requeue_hold(struct invocation *invocation)
{
    return control(invocation, JOB_ACTION__REQUEUE_HOLD);
}

int scontrol_suspend(struct invocation *invocation)
{
    return control(invocation, JOB_ACTION__SUSPEND);
}

int scontrol_resume(struct invocation *invocation)
{
    return control(invocation, JOB_ACTION__CONTINUE);
}

int scontrol_reconfigure(struct invocation *invocation)
{
    struct error err;
    if (invocation->count) {
        error_set(&err, ERR_USAGE, "reconfigure takes no arguments");
        return client_report("scontrol", &err, NULL);
    }
    if (!client_call(invocation->client, REQUEST__BODY_RECONFIGURE, NULL, &err))
        return client_report("scontrol", &err, "slurm_reconfigure error");
    return EXIT_SUCCESS;
}
