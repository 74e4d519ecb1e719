/* change.c - the subcommands of scontrol that change something. */
#include "cli/choice.h"
#include "cli/scontrol/scontrol.h"
#include "common/base/options.h"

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
            return error_set(err, ERR_USAGE, "cannot update %.80s: only a node's State and Reason can be changed", key);
        else if (parse_node_state(value, &update->action, err) < 0)
            return -1;
    }
    if (!update->names || (update->action == NODE_ACTION__SET_REASON && !update->reason))
        return error_set(err, ERR_USAGE, "expected NodeName=NODES with State=STATE or Reason=TEXT");
    return 0;
}

int scontrol_update(struct invocation *invocation)
{
    UpdateNodes update = UPDATE_NODES__INIT;
    struct error err;
    if (parse_update(invocation, &update, &err) < 0)
        return client_report("scontrol", &err, NULL);
    if (!client_call(invocation->client, REQUEST__BODY_UPDATE_NODES, &update, &err))
        return client_report("scontrol", &err, "slurm_update error");
    return EXIT_SUCCESS;
}

static int control(struct invocation *invocation, JobAction action)
{
    AUTO_TEXT struct text ids = { 0 };
    ControlJobs request = CONTROL_JOBS__INIT;
    struct error err;
    for (size_t i = 0; i < invocation->count; i++) {
        const char *word = invocation->words[i];
        text_add_item(&ids, ",", strncasecmp(word, "job", 3) == 0 && strchr(word, '=') ? strchr(word, '=') + 1 : word);
    }
    request.action = action;
    if (!ids.length)
        error_set(&err, ERR_USAGE, "expected the ids of jobs");
    else
        request.filter = choice_filter(&(struct job_choice){ .ids = ids.data }, true, &invocation->arena, &err);
    const Reply *reply =
        request.filter ? client_call(invocation->client, REQUEST__BODY_CONTROL_JOBS, &request, &err) : NULL;
    if (!reply)
        return client_report("scontrol", &err, NULL);
    for (size_t i = 0; i < reply->n_job_failures; i++) {
        const JobFailure *failed = reply->job_failures[i];
        report_lines("scontrol", "error", failed->failure->text);
        fprintf(stderr, "%s for job %u\n", error_phrase(failed->failure->code), failed->job);
    }
    return reply->n_job_failures ? EXIT_FAILURE : EXIT_SUCCESS;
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
