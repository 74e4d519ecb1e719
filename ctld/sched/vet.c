/* vet.c - first whether a request is well formed and its names exist, and then its verdict. */
#include "ctld/sched/vet.h"

#include "ctld/model/access.h"
#include "ctld/model/notice.h"
#include "ctld/model/timing.h"
#include "ctld/sched/explain.h"
#include "ctld/sched/names.h"
#include "ctld/sched/resolve.h"
#include "ctld/sched/together.h"

#include <signal.h>
#include <sys/param.h>

static bool may_wait_for_change(const struct cluster *cluster, const struct shape *shape, bool is_batch)
{
    return shape_may_be_infeasible(shape) ||
           (is_batch && cluster->config->enforce_partition_limits == LIMITS_NONE && resolve_breach(cluster, shape));
}

static int judge(const struct cluster *cluster, struct shape *shape, bool is_batch, struct error *err)
{
    AUTO_TEXT struct text lines = { 0 };
    const struct demand *veto = shape->verdict == VERDICT_NEVER ? NULL : resolve_veto(cluster, shape);
    if (!veto && (shape->verdict != VERDICT_NEVER || may_wait_for_change(cluster, shape, is_batch)))
        return 0;
    enum error_code code = veto ? explain_way(cluster, veto, &lines) : explain_shape(cluster, shape, &lines);
    if (veto)
        text_add(&lines,
                 "\nunder EnforcePartLimits=ALL, a job must be within the limits of each partition that it names");
    return error_set(err, code, "%s", text_get(&lines));
}

static void tell_of_patience(const struct cluster *cluster, struct text *lines)
{
    text_add(lines, "\nthe job is queued in case that changes");
    if (cluster->config->infeasible_timeout_s != SECONDS_INFINITE)
        text_printf(lines, ", for InfeasibleTimeout=%u seconds", cluster->config->infeasible_timeout_s);
}

static void warn(const struct cluster *cluster, struct shape *shape, struct strings *warnings)
{
    AUTO_TEXT struct text lines = { 0 };
    if (shape->verdict != VERDICT_FITS)
        explain_shape(cluster, shape, &lines);
    if (shape->verdict == VERDICT_NEVER)
        tell_of_patience(cluster, &lines);
    const char *constraint = shape->verdict == VERDICT_NEVER ? NULL : shape->request->constraint;
    AUTO_FREE char *unknown = constraint ? names_unknown_feature(cluster, constraint) : NULL;
    if (unknown) {
        text_printf(&lines, "\n--constraint names the feature %.80s, which no node has", unknown);
        names_add_feature_hint(cluster, unknown, &lines);
    }
    strings_split(warnings, text_get(&lines), "\n");
}

struct shape *vet_shape(struct cluster *cluster, const Resources *request, struct owner owner, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const Resources *resolved = resolve_request(cluster, request, owner, &arena, err);
    if (!resolved)
        return NULL;
    struct shape *plain = shape_acquire(cluster, resolved, "", access_user(cluster, owner)),
                 *shape = access_shape(cluster, plain, owner);
    shape_release(cluster, plain);
    if (shape->verdict == VERDICT_UNJUDGED)
        verdict_judge(cluster, shape);
    return shape;
}

struct shape *vet_request(struct cluster *cluster, const Resources *request, const Wishes *wishes, struct owner owner,
                          bool is_batch, const struct petition *petition, struct error *err)
{
    struct shape *shape = vet_shape(cluster, request, owner, err);
    if (shape && judge(cluster, shape, is_batch, err) == 0) {
        warn(cluster, shape, petition->warnings);
        return shape;
    }
    if (shape)
        shape_release(cluster, shape);
    struct advice *advice = petition->advice;
    if (advice)
        *advice = (struct advice){ advice->memory, suggest(cluster, request, wishes, owner, advice->memory), true };
    return NULL;
}

int vet_party(const struct cluster *cluster, const struct party *party, struct strings *warnings, struct error *err)
{
    AUTO_TEXT struct text lines = { 0 };
    enum verdict verdict = together_verdict(cluster, party);
    if (!together_is_at_fault(party, verdict))
        return verdict;
    enum error_code code = explain_party(cluster, party, verdict, &lines);
    if (verdict == VERDICT_NEVER && !together_may_be_infeasible(party))
        return error_set(err, code, "%s", text_get(&lines));
    if (verdict == VERDICT_NEVER)
        tell_of_patience(cluster, &lines);
    strings_split(warnings, text_get(&lines), "\n");
    return verdict;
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
        return error_set(err, ERR_NICE, "only root and SlurmUser may give %s",
                         wishes->priority ? "--priority" : "a negative --nice");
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
