/* change.c - the subcommands of scontrol that change something. */
#include "cli/scontrol/scontrol.h"
#include "cli/words.h"
#include "common/base/options.h"
#include "common/base/units.h"
#include "common/config/keys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *word;
    NodeAction action;
} states[] = {
    { "DRAIN", NODE_ACTION__DRAIN },
    { "DRAINED", NODE_ACTION__DRAIN },
    { "DOWN", NODE_ACTION__DOWN },
    { "RESUME", NODE_ACTION__RESUME },
    { "UNDRAIN", NODE_ACTION__UNDRAIN },
    { "IDLE", NODE_ACTION__RESUME },
    { "POWER_UP", NODE_ACTION__POWER_UP },
    { "POWER_DOWN", NODE_ACTION__POWER_DOWN },
    { "POWER_DOWN_ASAP", NODE_ACTION__POWER_DOWN_ASAP },
    { "POWER_DOWN_FORCE", NODE_ACTION__POWER_DOWN_FORCE },
};

static void tabulate_updatable(const struct key *table, const char *set, struct text *page)
{
    for (; table->name; table++)
        if (table->traits & UPDATABLE)
            help_add_word(page, set, table->name);
}

void scontrol_tabulate_line_keys(struct text *page)
{
    help_add_word(page, "node-key", "State");
    help_add_word(page, "node-key", "Reason");
    tabulate_updatable(node_keys, "node-key", page);
    for (size_t i = 0; i < COUNT_OF(states); i++)
        help_add_word(page, "node-state", states[i].word);
    tabulate_updatable(partition_keys, "partition-key", page);
    for (const struct choice *state = partition_states; state->word; state++)
        help_add_word(page, "partition-state", state->word);
}

static int parse_node_state(const char *word, NodeAction *action, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (strcasecmp(word, states[i].word) == 0) {
            *action = states[i].action;
            return 0;
        }
    }
    return error_set(err, ERR_NODE_STATE,
                     "State=%.80s is not one of DRAIN, DOWN, RESUME, UNDRAIN, POWER_UP, POWER_DOWN, POWER_DOWN_ASAP "
                     "and POWER_DOWN_FORCE",
                     word);
}

/* "update node n1 ..." is "update NodeName=n1 ...". The controller knows the keys. */
static int read_settings(struct invocation *invocation, Setting ***settings, size_t *count, struct error *err)
{
    *settings = arena_alloc(&invocation->arena, invocation->count, sizeof(Setting *));
    for (char **word = invocation->words; *word; word++) {
        Setting *setting = (*settings)[(*count)++] = message_new(&setting__descriptor, &invocation->arena);
        setting->value = *word;
        setting->key = strsep(&setting->value, "=");
        if (!setting->value && word[1])
            setting->value = *++word;
        if (!setting->value)
            return error_set(err, ERR_USAGE, "expected KEY=VALUE, not '%.80s'", setting->key);
    }
    return 0;
}

/* Takes the settings with that key, which may be cut down to `shortest` letters, and returns the last value. */
static char *take_setting(Setting **settings, size_t *count, const char *key, size_t shortest)
{
    char *value = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        if (word_abbreviates(settings[i]->key, key, shortest))
            value = settings[i]->value;
        else
            settings[kept++] = settings[i];
    }
    *count = kept;
    return value;
}

static int complete_node_update(UpdateNodes *update, struct error *err)
{
    const char *state = take_setting(update->settings, &update->n_settings, "State", strlen("State"));
    update->names = take_setting(update->settings, &update->n_settings, "NodeName", strlen("Node"));
    update->reason = take_setting(update->settings, &update->n_settings, "Reason", strlen("Reason"));
    update->action = NODE_ACTION__SET_REASON;
    const char *active =
        take_setting(update->settings, &update->n_settings, "ActiveFeatures", strlen("ActiveFeatures"));
    for (size_t i = 0; i < update->n_settings; i++) {
        if (!list_contains_any_case("AvailableFeatures,Features,Feature", update->settings[i]->key))
            continue;
        update->settings[i]->key = "Features";
        active = same_string(active, update->settings[i]->value) ? NULL : active;
    }
    if (active)
        return error_set(err, ERR_USAGE, "all of a node's features are active; set AvailableFeatures");
    if (!update->names || (!state && !update->reason && !update->n_settings))
        return error_set(
            err, ERR_USAGE,
            "expected JobId=IDS, NodeName=NODES, PartitionName=NAME or ReservationName=NAME, and what to change");
    if (state && parse_node_state(state, &update->action, err) < 0)
        return -1;
    if ((update->action == NODE_ACTION__DRAIN || update->action == NODE_ACTION__DOWN) &&
        !(update->reason && *update->reason))
        return error_set(err, ERR_USAGE, "You must specify a reason when DOWNING or DRAINING a node. Request denied");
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
    if (scontrol_names_reservation(invocation))
        return scontrol_change_reservation(invocation, RULE_ACTION__MODIFY_RULE);
    UpdateNodes nodes = UPDATE_NODES__INIT;
    UpdatePartition partition = UPDATE_PARTITION__INIT;
    struct error err;
    if (read_settings(invocation, &nodes.settings, &nodes.n_settings, &err) < 0)
        return client_report("scontrol", &err, NULL);
    partition.name = take_setting(nodes.settings, &nodes.n_settings, "PartitionName", strlen("Par"));
    partition.settings = nodes.settings;
    partition.n_settings = nodes.n_settings;
    if (partition.name ? !partition.n_settings && error_set(&err, ERR_USAGE, "No changes specified")
                       : complete_node_update(&nodes, &err) < 0)
        return client_report("scontrol", &err, NULL);
    if (partition.name ? !client_call(invocation->client, REQUEST__BODY_UPDATE_PARTITION, &partition, &err)
                       : !client_call(invocation->client, REQUEST__BODY_UPDATE_NODES, &nodes, &err))
        return client_report("scontrol", &err, "slurm_update error");
    return EXIT_SUCCESS;
}

/* Returns the value of NodeName, and writes the other settings as a node line has them. */
static char *read_node_line(struct invocation *invocation, struct text *rest, struct error *err)
{
    Setting **settings;
    size_t count = 0;
    char *names = read_settings(invocation, &settings, &count, err) < 0
                      ? NULL
                      : take_setting(settings, &count, "NodeName", strlen("Node"));
    if (!names || !*names) {
        error_set(err, ERR_USAGE,
                  "expected NodeName=NODES, `reservation` or ReservationName=NAME, and then KEY=VALUE; partitions come "
                  "and go by the configuration file");
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        const char *value = settings[i]->value;
        bool is_bare = *value == '"' || (*value && !strpbrk(value, " \t"));
        text_add_item(rest, " ", settings[i]->key);
        text_printf(rest, is_bare ? "=%s" : "=\"%s\"", value);
    }
    return names;
}

int scontrol_create(struct invocation *invocation)
{
    if (scontrol_names_reservation(invocation))
        return scontrol_change_reservation(invocation, RULE_ACTION__ADD_RULE);
    CreateNodes request = CREATE_NODES__INIT;
    AUTO_TEXT struct text line = { 0 };
    struct error err;
    if (!(request.names = read_node_line(invocation, &line, &err)))
        return client_report("scontrol", &err, NULL);
    request.line = (char *)text_get(&line);
    if (!client_call(invocation->client, REQUEST__BODY_CREATE_NODES, &request, &err))
        return client_report("scontrol", &err, "Error creating the nodes");
    return EXIT_SUCCESS;
}

int scontrol_delete(struct invocation *invocation)
{
    if (scontrol_names_reservation(invocation))
        return scontrol_change_reservation(invocation, RULE_ACTION__DELETE_RULE);
    ListNodes request = LIST_NODES__INIT;
    AUTO_TEXT struct text rest = { 0 };
    struct error err;
    if (!(request.names = read_node_line(invocation, &rest, &err)) ||
        (rest.length && error_set(&err, ERR_USAGE, "nodes are deleted by name alone, not by '%.80s'", rest.data)))
        return client_report("scontrol", &err, NULL);
    if (!client_call(invocation->client, REQUEST__BODY_DELETE_NODES, &request, &err))
        return client_report("scontrol", &err, "Error deleting the nodes");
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
int scontrol_act_on_jobs(struct invocation *invocation)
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
    const char *own_job = getenv("SLURM_JOB_ID");
    request.action = invocation->action;
    request.has_from_job = own_job && parse_u32(own_job, 1, UINT32_MAX, &request.from_job, &err) == 0;
    if (choice.ids || choice.names)
        return scontrol_control(invocation, &choice, &request);
    error_set(&err, ERR_USAGE, "expected the ids of jobs");
    return client_report("scontrol", &err, NULL);
}

int scontrol_reconfigure(struct invocation *invocation)
{
    struct error err;
    if (invocation->count) {
        error_set(&err, ERR_USAGE, "reconfigure takes no arguments");
        return client_report("scontrol", &err, NULL);
    }
    Request__BodyCase kind = invocation->is_dry_run ? REQUEST__BODY_PREVIEW_RECONFIGURE : REQUEST__BODY_RECONFIGURE;
    const Reply *reply = client_call(invocation->client, kind, NULL, &err);
    if (!reply)
        return client_report("scontrol", &err, "slurm_reconfigure error");
    for (size_t i = 0; i < reply->n_report; i++) {
        AUTO_TEXT struct text line = { 0 };
        text_add_printable(&line, reply->report[i]);
        puts(text_get(&line));
    }
    return EXIT_SUCCESS;
}
