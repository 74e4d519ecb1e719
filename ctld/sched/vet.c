/* vet.c - first whether a request is well formed and its names exist, and then its verdict. */
#include "ctld/sched/vet.h"

#include "common/config/keys.h"
#include "ctld/model/access.h"
#include "ctld/model/notice.h"
#include "ctld/model/partition.h"
#include "ctld/model/timing.h"
#include "ctld/sched/explain.h"
#include "ctld/sched/sentence.h"

#include <signal.h>
#include <sys/param.h>

/* Lists each once, less those that take no new jobs. */
static int choose_partitions(const struct cluster *cluster, const char *list, struct text *chosen, struct error *err)
{
    AUTO_STRINGS struct strings names = { 0 };
    strings_split(&names, list ? list : "", ", ");
    if (names.count > DEMAND_MAX_WAYS)
        return error_set(err, ERR_NO_PARTITION, "a job can name at most %d partitions", DEMAND_MAX_WAYS);
    for (size_t i = 0; i < MAX(names.count, 1); i++) {
        const char *name = names.count ? names.items[i] : NULL;
        const struct partition *partition = cluster_find_partition(cluster, name);
        if (!partition)
            return partition_refuse_name(cluster, name, err);
        const struct partition_config *config = partition->config;
        if (config->state == PARTITION_DRAIN || config->state == PARTITION_INACTIVE)
            error_set(err, ERR_PARTITION_CLOSED, "partition %s takes no new jobs: its state is %s", config->name,
                      choice_word(partition_states, config->state));
        else if (!list_contains(chosen->data, config->name, strlen(config->name)))
            text_add_item(chosen, ",", config->name);
    }
    return chosen->length ? 0 : -1;
}

/* A slip in --exclude or --prefer would otherwise pass unnoticed, and put the job where it is not meant to go. */
static int check_names(const struct cluster *cluster, const Resources *request, struct error *err)
{
    size_t count;
    AUTO_FREE struct node **nodes =
        cluster_name_nodes(cluster, request->excluded_nodes ? request->excluded_nodes : "", &count, err);
    if (!nodes)
        return error_prefix(err, "--exclude");
    AUTO_FREE char *unknown = request->prefer ? sentence_unknown_feature(cluster, request->prefer) : NULL;
    if (unknown)
        return error_set(err, ERR_PREFER, "--prefer=%.200s: no node has the feature %.80s", request->prefer, unknown);
    if (request->reservation)
        return error_set(err, ERR_RESERVATION, "--reservation=%.80s: there are no reservations", request->reservation);
    return 0;
}

/* The two names are those that Slurm's database starts with. */
static int check_accounting(const struct config *config, const Resources *request, uint32_t owner, struct error *err)
{
    if (!config->enforces_accounts)
        return 0;
    if (request->account && (owner != 0 || strcasecmp(request->account, "root") != 0))
        return error_set(err, ERR_ACCOUNT, "AccountingStorageEnforce is set, and uid %u has no account %.80s", owner,
                         request->account);
    if (request->qos && strcasecmp(request->qos, "normal") != 0)
        return error_set(err, ERR_QOS, "AccountingStorageEnforce is set, and there is no QOS %.80s, only normal",
                         request->qos);
    return 0;
}

/* The first way, not merely preferred, that would fit but for its partition's limits or rules; or NULL. */
static const struct demand *over_limit(const struct cluster *cluster, const struct shape *shape,
                                       struct finding *finding)
{
    for (size_t i = 0; i < shape->way_count; i++) {
        if (shape->way_verdicts[i] != VERDICT_NEVER || shape->ways[i].is_preferred)
            continue;
        *finding = verdict_survey(cluster, &shape->ways[i], OUTLOOK_AWAITED);
        if (finding->clause == CLAUSE_MAX_TIME || finding->clause == CLAUSE_MAX_NODES ||
            finding->clause == CLAUSE_MAX_MEMORY ||
            (finding->clause == CLAUSE_ACCESS && cluster->config->enforce_partition_limits == LIMITS_OF_ALL))
            return &shape->ways[i];
    }
    return NULL;
}

static int judge(const struct cluster *cluster, struct shape *shape, bool is_batch, struct strings *warnings,
                 struct error *err)
{
    AUTO_TEXT struct text lines = { 0 };
    struct finding finding;
    enum limit_rule rule = cluster->config->enforce_partition_limits;
    if (shape->verdict == VERDICT_UNJUDGED)
        verdict_judge(cluster, shape);
    const struct demand *breach = rule == LIMITS_OF_ANY ? NULL : over_limit(cluster, shape, &finding);
    if (shape->verdict != VERDICT_NEVER && breach && rule == LIMITS_OF_ALL && strchr(shape->request->partition, ',')) {
        enum error_code code = sentence_tell(cluster, breach, &finding, &lines);
        return error_set(
            err, code,
            "%s\nunder EnforcePartLimits=ALL, a job must be within the limits of each partition that it names",
            text_get(&lines));
    }
    if (shape->verdict == VERDICT_UNDECIDED)
        explain_undecided(cluster, shape, &lines);
    if (shape->verdict == VERDICT_NEVER) {
        enum error_code code = explain_never(cluster, shape, &lines);
        uint32_t timeout_s = cluster->config->infeasible_timeout_s;
        if (!shape_may_be_infeasible(shape) && !(breach && rule == LIMITS_NONE && is_batch))
            return error_set(err, code, "%s", text_get(&lines));
        text_add(&lines, "\nthe job is queued in case that changes");
        if (timeout_s != SECONDS_INFINITE)
            text_printf(&lines, ", for InfeasibleTimeout=%u seconds", timeout_s);
    }
    const char *constraint = shape->verdict == VERDICT_NEVER ? NULL : shape->request->constraint;
    AUTO_FREE char *unknown = constraint ? sentence_unknown_feature(cluster, constraint) : NULL;
    if (unknown)
        text_printf(&lines, "\n--constraint names the feature %.80s, which no node has", unknown);
    strings_split(warnings, text_get(&lines), "\n");
    return 0;
}

struct shape *vet_request(struct cluster *cluster, const Resources *request, struct owner owner, bool is_batch,
                          struct strings *warnings, struct error *err)
{
    AUTO_TEXT struct text partitions = { 0 };
    Resources resolved = *request;
    if (choose_partitions(cluster, request->partition, &partitions, err) < 0)
        return NULL;
    resolved.partition = partitions.data;
    if (demand_check(&resolved, err) < 0 || check_names(cluster, request, err) < 0 ||
        check_accounting(cluster->config, request, owner.uid, err) < 0)
        return NULL;
    struct shape *plain = shape_acquire(cluster, &resolved, ""), *shape = access_shape(cluster, plain, owner);
    shape_release(cluster, plain);
    if (judge(cluster, shape, is_batch, warnings, err) == 0)
        return shape;
    shape_release(cluster, shape);
    return NULL;
}

int vet_wishes(const Wishes *wishes, const Wishes *before, bool is_admin, struct error *err)
{
    const int64_t last_ms = INT64_C(253402300799000); /* of the year 9999 */
    if (wishes->base.n_unknown_fields || !enum_name(&signal_reach__descriptor, wishes->signal_reach))
        return error_set(err, ERR_PROTOCOL, "the job asks for something that this controller is too old to know");
    if (wishes->signal >= NSIG || MIN(wishes->begin_ms, wishes->deadline_ms) < 0 ||
        MAX(wishes->begin_ms, wishes->deadline_ms) > last_ms)
        return error_set(err, ERR_INVALID, "its signal, begin time or deadline is out of range");
    if (is_admin)
        return 0;
    if (!before && (wishes->nice < 0 || wishes->priority))
        return error_set(err, ERR_NICE, "only root and SlurmUser may give a negative --nice");
    if (before && wishes->nice < MIN(before->nice, 0))
        return error_set(err, ERR_NOT_OWNER, "only root and SlurmUser may give a negative Nice");
    return 0;
}

int vet_deadline(const struct cluster *cluster, const Resources *request, const Wishes *wishes, struct error *err)
{
    int64_t latest_ms = timing_latest_start(request, wishes), soonest_ms = MAX(cluster->now.wall_ms, wishes->begin_ms);
    if (soonest_ms <= latest_ms)
        return 0;
    AUTO_TEXT struct text length = { 0 };
    if (latest_ms < wishes->deadline_ms)
        text_printf(&length, ", and --time%s is %s", request->min_minutes ? "-min" : "",
                    format_duration((wishes->deadline_ms - latest_ms) / 1000).text);
    return error_set(err, ERR_TIME_LIMIT, "--deadline=%s cannot be met: the job cannot start before %s%s",
                     format_date(wishes->deadline_ms).text, format_date(soonest_ms).text, text_get(&length));
}

int vet_setup(const char *name, const Setup *setup, struct strings *warnings, struct error *err)
{
    size_t bytes = protobuf_c_message_get_packed_size(&setup->base);
    if (strlen(name) > JOB_MAX_NAME_BYTES)
        return error_set(err, ERR_INVALID, "the job's name has %zu bytes; the limit is %d", strlen(name),
                         JOB_MAX_NAME_BYTES);
    if (bytes > WIRE_MAX_SETUP_BYTES)
        return error_set(err, ERR_INVALID, "the command line has %zu bytes; the limit is %d", bytes,
                         WIRE_MAX_SETUP_BYTES);
    if (setup->mail_user && !notice_is_address(setup->mail_user))
        strings_add_take(warnings,
                         xasprintf("--mail-user=%.80s is not an address, so no mail will be sent", setup->mail_user));
    return 0;
}
