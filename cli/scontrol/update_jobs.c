/* update_jobs.c - `scontrol update JobId=...`: one row for each thing that can be changed of a job. */
#include "cli/request.h"
#include "cli/scontrol/scontrol.h"
#include "cli/wishes.h"
#include "common/base/clock.h"
#include "common/base/dates.h"
#include "common/base/units.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

struct settings {
    struct job_choice choice;
    JobUpdate update;
    Resources resources;
    Wishes wishes;
};

/* protobuf-c puts the flag of an optional number just before it. */
struct count {
    protobuf_c_boolean is_set;
    uint32_t value;
};

static int set_count(void *field, const char *value, struct error *err)
{
    struct count *count = field;
    *count = (struct count){ true, 0 };
    return *value ? parse_u32(value, 0, UINT32_MAX, &count->value, err) : 0;
}

static int set_minutes(void *field, const char *value, struct error *err)
{
    struct count *minutes = field;
    *minutes = (struct count){ true, 0 };
    return *value ? parse_minutes(value, &minutes->value, err) : 0;
}

static int set_time_limit(void *field, const char *value, struct error *err)
{
    struct settings *settings = field;
    bool is_relative = (*value == '+' || *value == '-') && strcmp(value, "-1") != 0;
    uint32_t minutes;
    if (parse_minutes(value + is_relative, &minutes, err) < 0)
        return -1;
    if (is_relative)
        SET(&settings->update, more_minutes, *value == '-' ? -(int64_t)minutes : minutes);
    else
        SET(&settings->resources, minutes, minutes ? minutes : MINUTES_UNLIMITED);
    return 0;
}

static int set_end(void *field, const char *value, struct error *err)
{
    JobUpdate *update = field;
    update->has_end_ms = true;
    return parse_date(value, clock_wall_ms(), &update->end_ms, err);
}

/* As `scontrol show job` prints them, which is what --gpus takes behind the name. */
static int set_gpus(void *field, const char *value, struct error *err)
{
    const char *name = starts_with(value, "gres:") || starts_with(value, "gres/") ? value + strlen("gres:") : value;
    if (*value && !starts_with(name, "gpu:"))
        return error_set(err, ERR_USAGE, "expected gres:gpu:[TYPE:]N, not '%.80s'", value);
    *(const char **)field = *value ? name + strlen("gpu:") : value;
    return 0;
}

static int set_nodes(void *field, const char *value, struct error *err)
{
    struct node_range nodes;
    if (request_set_nodes(&nodes, value, err) < 0)
        return -1;
    SET((Resources *)field, min_nodes, nodes.min);
    SET((Resources *)field, max_nodes, nodes.max);
    return 0;
}

static int set_memory_per_node(void *field, const char *value, struct error *err)
{
    Resources *resources = field;
    resources->has_memory_per_node_mib = true;
    return parse_memory(value, &resources->memory_per_node_mib, err);
}

static int set_memory_per_cpu(void *field, const char *value, struct error *err)
{
    Resources *resources = field;
    resources->has_memory_per_cpu_mib = true;
    return parse_memory(value, &resources->memory_per_cpu_mib, err);
}

static int set_tmp(void *field, const char *value, struct error *err)
{
    Resources *resources = field;
    SET(resources, tmp_mib, 0);
    return *value ? parse_memory(value, &resources->tmp_mib, err) : 0;
}

static int parse_truth(const char *value, protobuf_c_boolean *truth, struct error *err)
{
    static const char *const yes[] = { "1", "yes", "ok" }, *const no[] = { "0", "no" };
    *truth = is_any_of(value, yes, COUNT_OF(yes));
    if (*truth || is_any_of(value, no, COUNT_OF(no)))
        return 0;
    return error_set(err, ERR_USAGE, "'%.80s' is none of yes, no, 1 and 0", value);
}

static int set_requeue(void *field, const char *value, struct error *err)
{
    JobUpdate *update = field;
    update->has_requeue = true;
    return parse_truth(value, &update->requeue, err);
}

static int set_sharing(void *field, const char *value, struct error *err)
{
    protobuf_c_boolean shares;
    int rc = parse_truth(value, &shares, err);
    SET((Resources *)field, exclusive, !shares);
    return rc;
}

#define AT(field) offsetof(struct settings, field)
static const struct job_key {
    const char *names[3];
    option_fn *set;
    size_t offset;
} keys[] = {
    { { "JobId", "Job" }, option_verbatim, AT(choice.ids) },
    { { "UserId" }, option_verbatim, AT(choice.users) },
    { { "JobName", "Name" }, option_verbatim, AT(update.name) },
    { { "Account" }, option_verbatim, AT(resources.account) },
    { { "AdminComment" }, option_verbatim, AT(update.admin_comment) },
    { { "ArrayTaskThrottle" }, set_count, AT(update.has_throttle) },
    { { "Comment" }, option_verbatim, AT(update.comment) },
    { { "CPUsPerTask" }, set_count, AT(resources.has_cpus_per_task) },
    { { "Deadline" }, wishes_set_deadline, AT(wishes) },
    { { "Dependency" }, option_verbatim, AT(update.dependency) },
    { { "EndTime" }, set_end, AT(update) },
    { { "ExcNodeList" }, option_verbatim, AT(resources.excluded_nodes) },
    { { "Features" }, option_verbatim, AT(resources.constraint) },
    { { "Gres", "TresPerNode" }, option_verbatim, AT(resources.gres) },
    { { "Licenses" }, option_verbatim, AT(resources.licenses) },
    { { "MailType" }, wishes_set_mail, AT(wishes) },
    { { "MailUser" }, option_verbatim, AT(update.mail_user) },
    { { "MinCPUsNode" }, set_count, AT(resources.has_min_node_cpus) },
    { { "MinMemoryCPU" }, set_memory_per_cpu, AT(resources) },
    { { "MinMemoryNode" }, set_memory_per_node, AT(resources) },
    { { "MinTmpDiskNode" }, set_tmp, AT(resources) },
    { { "Nice" }, wishes_set_nice, AT(wishes) },
    { { "NumCPUs" }, set_count, AT(resources.has_min_cpus) },
    { { "NumNodes", "ReqNodes" }, set_nodes, AT(resources) },
    { { "NumTasks", "ReqProcs" }, set_count, AT(resources.has_tasks) },
    { { "OverSubscribe", "Shared" }, set_sharing, AT(resources) },
    { { "Partition" }, option_verbatim, AT(resources.partition) },
    { { "Prefer" }, option_verbatim, AT(resources.prefer) },
    { { "Priority" }, set_count, AT(wishes.has_priority) },
    { { "QOS" }, option_verbatim, AT(resources.qos) },
    { { "ReqNodeList", "NodeList" }, option_verbatim, AT(resources.required_nodes) },
    { { "Requeue" }, set_requeue, AT(update) },
    { { "ReservationName" }, option_verbatim, AT(resources.reservation) },
    { { "StartTime", "EligibleTime" }, wishes_set_begin, AT(wishes) },
    { { "StdErr" }, option_verbatim, AT(update.errors) },
    { { "StdIn" }, option_verbatim, AT(update.input) },
    { { "StdOut" }, option_verbatim, AT(update.output) },
    { { "TasksPerNode" }, set_count, AT(resources.has_tasks_per_node) },
    { { "TimeLimit" }, set_time_limit, 0 },
    { { "TimeMin" }, set_minutes, AT(resources.has_min_minutes) },
    { { "TresPerJob" }, set_gpus, AT(resources.gpus) },
    { { "TresPerTask" }, set_gpus, AT(resources.gpus_per_task) },
    { { "WCKey" }, option_verbatim, AT(update.wckey) },
    { { "WorkDir" }, option_verbatim, AT(update.folder) },
};

void scontrol_tabulate_job_keys(struct text *page)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        help_add_word(page, "job-key", keys[i].names[0]);
}

/* By its whole name, or by the start of no other's. */
static const struct job_key *find_key(const char *word, struct error *err)
{
    AUTO_TEXT struct text valid = { 0 };
    const struct job_key *begun = NULL;
    bool is_ambiguous = false;
    for (const struct job_key *key = keys; key < keys + COUNT_OF(keys); key++) {
        text_add_item(&valid, ", ", key->names[0]);
        for (const char *const *name = key->names; *name; name++) {
            if (strcasecmp(*name, word) == 0)
                return key;
            if (strncasecmp(*name, word, strlen(word)) != 0)
                continue;
            is_ambiguous |= begun && begun != key;
            begun = key;
        }
    }
    if (begun && !is_ambiguous)
        return begun;
    error_set(err, ERR_USAGE, "cannot update %.80s of a job; the keys are %s", word, valid.data);
    return NULL;
}

static int take_word(char ***cursor, struct settings *settings, struct error *err)
{
    char *value = **cursor, *name = strsep(&value, "=");
    char *sign = value && value - name > 2 && strchr("+-", value[-2]) ? value - 2 : NULL;
    if (sign) { /* TimeLimit+=30 is TimeLimit=+30 */
        *--value = *sign;
        *sign = '\0';
    }
    const struct job_key *key = find_key(name, err);
    if (!key)
        return -1;
    if (sign && key->set != set_time_limit)
        return error_set(err, ERR_USAGE, "only TimeLimit takes += and -=");
    if (!value && key == keys && (*cursor)[1])
        value = *++*cursor; /* "update job 7 ..." */
    if (!value && key->set != wishes_set_nice)
        return error_set(err, ERR_USAGE, "expected KEY=VALUE, not '%.80s'", name);
    return key->set((char *)settings + key->offset, value, err) < 0 ? error_prefix(err, "%s", key->names[0]) : 0;
}

static int parse(struct invocation *invocation, struct settings *settings, struct error *err)
{
    JobUpdate *update = &settings->update;
    for (char **word = invocation->words; *word; word++)
        if (take_word(&word, settings, err) < 0)
            return -1;
    if (!settings->choice.ids) {
        settings->choice.names = TAKE(update->name);
        settings->choice.states = CHOICE_UNFINISHED;
    }
    if (!settings->choice.ids && !settings->choice.names)
        return error_set(err, ERR_USAGE, "expected JobId=IDS or JobName=NAME");
    if (update->folder && *update->folder != '/')
        return error_set(err, ERR_USAGE, "WorkDir takes an absolute path");
    update->resources = message_is_empty(&settings->resources) ? NULL : &settings->resources;
    update->wishes = message_is_empty(&settings->wishes) ? NULL : &settings->wishes;
    return message_is_empty(update) ? error_set(err, ERR_USAGE, "No changes specified") : 0;
}

int scontrol_update_jobs(struct invocation *invocation)
{
    struct settings settings = { .update = JOB_UPDATE__INIT, .resources = RESOURCES__INIT, .wishes = WISHES__INIT };
    ControlJobs request = CONTROL_JOBS__INIT;
    struct error err;
    if (parse(invocation, &settings, &err) < 0)
        return client_report("scontrol", &err, NULL);
    request.action = JOB_ACTION__UPDATE;
    request.update = &settings.update;
    return scontrol_control(invocation, &settings.choice, &request);
}
