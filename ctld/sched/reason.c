/* reason.c - the one cause, out of several that may hold, that a user should hear first. */
#include "ctld/sched/reason.h"

#include "common/base/units.h"
#include "ctld/model/census.h"
#include "ctld/model/depend.h"
#include "ctld/sched/allowance.h"
#include "ctld/sched/explain.h"
#include "ctld/sched/forecast.h"
#include "ctld/sched/holders.h"
#include "ctld/sched/zones.h"

#include <inttypes.h>

/* In the order in which they are told. */
enum kind {
    KIND_USER_HOLD,
    KIND_ADMIN_HOLD,
    KIND_DEAD_DEPENDENCY,
    KIND_NEVER,
    KIND_DEPENDENCY,
    KIND_BEGIN,
    KIND_UNDECIDED,
    KIND_THROTTLE,
    KIND_CLEANING,
    /* From here on, the job is in line. */
    KIND_LICENSES,
    KIND_LICENSES_CLAIMED,
    KIND_BUSY,
    KIND_PRIORITY,
    KIND_QUOTA,
    KIND_RESERVATION,
    KIND_PROVISIONING,
    KIND_SOLD_OUT,
    KIND_OVER_QUOTA,
    KIND_PROVIDER_FAILING,
    KIND_CLOUD_BUSY,
    KIND_UNAVAILABLE,
    KIND_PARTITION_DOWN,
    KIND_PARTITION_INACTIVE,
    KIND_NONE,
};
_Static_assert((int)KIND_NONE < (int)REASON_KINDS, "REASON_KINDS counts them");

static struct brief label_ahead(const struct cluster *cluster, const struct waiter *waiter)
{
    const struct job *ahead = job_find(cluster, waiter->standing.behind);
    return ahead ? job_label(ahead) : format_number(waiter->standing.behind);
}

static void tell_user_hold(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    text_add(lines, "it is held until `scontrol release`");
}

static void tell_admin_hold(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    text_add(lines, "it is held until an administrator releases it");
}

static void tell_of_shape(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    explain_shape(cluster, waiter->job->shape, lines);
}

static void tell_never(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    int64_t deadline_ms = deadline_on_wall(cluster, job_infeasible_deadline(cluster, waiter->job));
    tell_of_shape(cluster, waiter, lines);
    text_add(lines, "\nthe job goes on if that changes");
    if (deadline_ms != NEVER_MS)
        text_printf(lines, ", and otherwise fails at %s", format_date_near(deadline_ms, cluster->now.wall_ms).text);
}

static void tell_dead_dependency(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    text_printf(lines, "%s\n%s", waiter->job->why ? waiter->job->why : "",
                waiter->job->wishes->outlives_dependency
                    ? "it stays, as --kill-on-invalid-dep=no asks, until it is cancelled or its Dependency is changed"
                    : "it would be cancelled at once");
}

static void tell_dependency(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    static const char *const events[] = {
        [CONDITION__AFTER_OK] = "succeed",
        [CONDITION__AFTER_NOT_OK] = "fail",
        [CONDITION__AFTER_ANY] = "end",
        [CONDITION__AFTER_START] = "start",
        [CONDITION__AFTER_CORRESPONDING] = "succeed",
        [CONDITION__AFTER_BURST_BUFFER] = "end",
    };
    const struct job *job = waiter->job;
    const struct dependency *first = job->dependencies;
    uint32_t others = job->dependency_count - 1;
    for (; first->is_dead; first++)
        others--;
    if (first->condition == CONDITION__SINGLETON)
        text_add(lines, "it waits for the end of its user's earlier jobs of the same name");
    else if (first->due_ms)
        text_printf(lines, "it waits until %s for %s", format_date(first->due_ms).text, dependency_text(first).text);
    else if (first->condition == CONDITION__AFTER_CORRESPONDING && first->is_array && job->member)
        text_printf(lines, "each element waits for that of array %u with the same index", first->job);
    else
        text_printf(lines, "it waits for job %s to %s", dependency_subject(first).text, events[first->condition]);
    if (others)
        text_printf(lines, ", %s %u more", job->needs_one_dependency ? "or for any of" : "and for", others);
}

static void tell_begin(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    text_printf(lines, "it is not to start before %s", format_date(waiter->job->wishes->begin_ms).text);
}

static void tell_throttle(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    const struct array *array = waiter->job->member->array;
    text_printf(lines, "array %u has %u element%s running, and may have %u at once", array->id, array->active_count,
                plural(array->active_count), array->throttle);
}

static void tell_cleaning(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    text_add(lines, "it is requeued, and waits until the processes of the last attempt have ended in all components");
}

static void tell_licenses(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    const struct gres_list *asked = &waiter->job->shape->ways->licenses;
    for (const struct gres *item = asked->items; item < asked->items + asked->count; item++) {
        ptrdiff_t license = census_license(cluster, item->name);
        uint64_t used = cluster->licenses_used[license], total = cluster->config->license_list.items[license].count;
        text_printf(lines, "%sit needs %" PRIu64 " of licence %s; the cluster has %" PRIu64 ", with %" PRIu64 " in use",
                    lines->length ? "\n" : "", item->count, item->name, total, used);
    }
    if (waiter->standing.behind)
        text_printf(lines, "\nthe free ones are kept for job %s, which is ahead of it",
                    label_ahead(cluster, waiter).text);
}

static void tell_busy(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    AUTO_HOLDERS struct holders holders = holders_of_nodes(cluster, waiter->job->shape);
    if (cluster->is_paused) {
        text_add(lines, "no job starts while the controller cannot write its state");
        return;
    }
    text_add(lines, "it is next in line");
    if (!holders.count)
        return;
    text_add(lines, ", and ");
    holders_tell(&holders, lines);
    text_add(lines, " that it needs");
}

static void tell_priority(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    text_printf(lines, "job %s is ahead in line, and the nodes that both could use are kept for that job",
                label_ahead(cluster, waiter).text);
}

static void tell_partition_state(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    const struct shape *shape = waiter->job->shape;
    bool is_down = waiter->standing.wait == WAIT_PARTITION_DOWN;
    const struct demand *way = shape_usual_way(shape);
    for (size_t i = shape->way_count; i--;)
        if (shape->way_verdicts[i] == VERDICT_FITS &&
            shape->ways[i].partition->config->state == (is_down ? PARTITION_DOWN : PARTITION_INACTIVE))
            way = &shape->ways[i];
    text_printf(lines, "partition %s is %s, and starts no job until an administrator sets State=UP",
                way->partition_name, is_down ? "DOWN" : "INACTIVE");
}

static void tell_quota(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    allowance_tell_wait(&waiter->standing, lines);
}

static bool awaits_own_reservation(const struct waiter *waiter)
{
    return waiter->standing.reservation &&
           same_string(waiter->standing.reservation->name, waiter->job->shape->request->reservation);
}

static void tell_reservation(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    const ReservationRecord *reservation = waiter->standing.reservation;
    int64_t now_ms = cluster->now.wall_ms;
    struct brief start = format_date_near(reservation->start_ms, now_ms),
                 end = format_date_near(reservation->end_ms, now_ms);
    uint32_t minutes = waiter->standing.fits_before ? forecast_minutes_in(reservation->start_ms - now_ms) : 0;
    if (awaits_own_reservation(waiter)) {
        text_printf(lines, "its reservation, %s, begins at %s", reservation->name, start.text);
        return;
    }
    text_printf(lines, "it needs nodes that reservation %s has%s from %s to %s (%.200s)", reservation->name,
                reservation->is_maintenance ? " for maintenance" : "", start.text, end.text, reservation->nodes);
    if (reservation->start_ms > now_ms)
        text_printf(lines, ", and its time limit, %s, reaches into that",
                    format_limit(shape_usual_way(waiter->job->shape)->terms.minutes).text);
    if (minutes)
        text_printf(lines, "\nthe longest that fits before it is --time=%s", format_limit(minutes).text);
}

static void tell_provisioning(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    zones_tell_coming(cluster, waiter->job, lines);
}

static void tell_dearth(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    zones_tell_refusals(cluster, waiter->job, lines);
}

static void tell_cloud_busy(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    text_add(lines,
             "other jobs have, or are to get, nodes that it needs; any that are off are started once it can have all");
}

static void tell_none(const struct cluster *cluster, const struct waiter *waiter, struct text *lines)
{
    text_add(lines, "it would start at once");
}

static const struct {
    const char *word, *cause; /* NULL where that depends on more */
    void (*tell)(const struct cluster *cluster, const struct waiter *waiter, struct text *lines);
} kinds[] = {
    [KIND_USER_HOLD] = { "JobHeldUser", "held", tell_user_hold },
    [KIND_ADMIN_HOLD] = { "JobHeldAdmin", "held", tell_admin_hold },
    [KIND_DEAD_DEPENDENCY] = { "DependencyNeverSatisfied", "dependency", tell_dead_dependency },
    [KIND_NEVER] = { "BadConstraints", NULL, tell_never },
    [KIND_DEPENDENCY] = { "Dependency", "dependency", tell_dependency },
    [KIND_BEGIN] = { "BeginTime", "begin_time", tell_begin },
    [KIND_UNDECIDED] = { "Resources", NULL, tell_of_shape },
    [KIND_THROTTLE] = { "JobArrayTaskLimit", "quota", tell_throttle },
    [KIND_CLEANING] = { "Cleaning", "busy", tell_cleaning },
    [KIND_LICENSES] = { "Licenses", "busy", tell_licenses },
    [KIND_LICENSES_CLAIMED] = { "Licenses", "priority", tell_licenses },
    [KIND_BUSY] = { "Resources", "busy", tell_busy },
    [KIND_PRIORITY] = { "Priority", "priority", tell_priority },
    [KIND_QUOTA] = { NULL, "quota", tell_quota },
    [KIND_RESERVATION] = { NULL, "reservation", tell_reservation },
    [KIND_PROVISIONING] = { "PowerUpNode", "provisioning", tell_provisioning },
    [KIND_SOLD_OUT] = { "Resources", "capacity", tell_dearth },
    [KIND_OVER_QUOTA] = { "Resources", "quota", tell_dearth },
    [KIND_PROVIDER_FAILING] = { "Resources", "provisioning", tell_dearth },
    [KIND_CLOUD_BUSY] = { "Resources", "busy", tell_cloud_busy },
    [KIND_UNAVAILABLE] = { "ReqNodeNotAvail", NULL, tell_of_shape },
    [KIND_PARTITION_DOWN] = { "PartitionDown", "unavailable", tell_partition_state },
    [KIND_PARTITION_INACTIVE] = { "PartitionInactive", "unavailable", tell_partition_state },
    [KIND_NONE] = { "None", "none", tell_none },
};

static const char *const end_words[] = {
    [END_REASON__NO_REASON] = "None",
    [END_REASON__NON_ZERO_EXIT] = "NonZeroExitCode",
    [END_REASON__LAUNCH_FAILURE] = "JobLaunchFailure",
    [END_REASON__OUT_OF_TIME] = "TimeLimit",
    [END_REASON__NODE_DOWN] = "NodeDown",
    [END_REASON__BAD_CONSTRAINTS] = "BadConstraints",
    [END_REASON__DEAD_DEPENDENCY] = "DependencyNeverSatisfied",
    [END_REASON__MISSED_DEADLINE] = "DeadLine",
    [END_REASON__REQUEUE_ASKED] = "None",
    [END_REASON__PROLOG_FAILURE] = "Prolog",
    [END_REASON__MEMORY_EXCEEDED] = "OutOfMemory",
    [END_REASON__PROVIDER_QUOTA] = "BadConstraints",
};

static bool has_active_fellow(const struct cluster *cluster, const struct job *job)
{
    for (uint32_t i = 0; i < het_size(job); i++)
        if (het_component(cluster, job, i)->state != JOB_STATE__PENDING)
            return true;
    return false;
}

/* A bit for each kind that keeps the job out of the line. */
static unsigned bars_of(const struct cluster *cluster, const struct job *job)
{
    bool is_dead = depend_is_dead(job);
    return (job->hold == HOLD__BY_USER) << KIND_USER_HOLD | (job->hold == HOLD__BY_ADMIN) << KIND_ADMIN_HOLD |
           is_dead << KIND_DEAD_DEPENDENCY | (job->shape->verdict == VERDICT_NEVER) << KIND_NEVER |
           (job->dependency_count && !is_dead) << KIND_DEPENDENCY |
           (job->wishes->begin_ms > cluster->now.wall_ms) << KIND_BEGIN |
           (job->shape->verdict == VERDICT_UNDECIDED) << KIND_UNDECIDED | array_holds_back(job) << KIND_THROTTLE |
           has_active_fellow(cluster, job) << KIND_CLEANING;
}

bool reason_is_in_line(const struct cluster *cluster, const struct job *job)
{
    return !bars_of(cluster, job);
}

bool reason_is_only_early(const struct cluster *cluster, const struct job *job)
{
    return bars_of(cluster, job) == 1U << KIND_BEGIN;
}

unsigned reason_kind(const struct cluster *cluster, const struct waiter *waiter)
{
    static const enum kind waits[] = {
        [WAIT_LICENSES] = KIND_LICENSES,
        [WAIT_BUSY] = KIND_BUSY,
        [WAIT_QUOTA] = KIND_QUOTA,
        [WAIT_RESERVATION] = KIND_RESERVATION,
        [WAIT_PRIORITY] = KIND_PRIORITY,
        [WAIT_UNAVAILABLE] = KIND_UNAVAILABLE,
        [WAIT_PARTITION_DOWN] = KIND_PARTITION_DOWN,
        [WAIT_PARTITION_INACTIVE] = KIND_PARTITION_INACTIVE,
    };
    unsigned bars = bars_of(cluster, waiter->job);
    if (bars)
        return (unsigned)__builtin_ctz(bars);
    const struct job *leader = het_leader(cluster, waiter->job);
    struct dearth dearth = waiter->would_start ? (struct dearth){ 0 } : leader->shape->dearth;
    if (zones_provide_for(cluster, leader))
        return KIND_PROVISIONING;
    if (dearth.exists)
        return dearth.rebuff == REBUFF__SOLD_OUT     ? KIND_SOLD_OUT
               : dearth.rebuff == REBUFF__OVER_QUOTA ? KIND_OVER_QUOTA
                                                     : KIND_PROVIDER_FAILING;
    if (dearth.is_early && waiter->standing.wait == WAIT_UNAVAILABLE)
        return KIND_CLOUD_BUSY;
    if (waiter->standing.wait == WAIT_LICENSES && waiter->standing.behind)
        return KIND_LICENSES_CLAIMED;
    return waiter->would_start ? KIND_NONE : waits[waiter->standing.wait];
}

/* The job itself or a fellow, if something of its own keeps the whole out of the line; or else the one that is stuck.
 */
static struct waiter telling_component(const struct cluster *cluster, const struct job *job)
{
    const unsigned of_all = 1U << KIND_NEVER | 1U << KIND_UNDECIDED | 1U << KIND_CLEANING;
    struct waiter waiter = { job, het_leader(cluster, job)->shape->standing };
    for (uint32_t i = 0; i < het_size(job) && !(bars_of(cluster, waiter.job) & ~of_all); i++)
        waiter.job = het_component(cluster, job, i);
    if (!(bars_of(cluster, waiter.job) & ~of_all) || waiter.job->state != JOB_STATE__PENDING)
        waiter.job = bars_of(cluster, job) ? job : het_component(cluster, job, waiter.standing.component);
    return waiter;
}

struct waiter reason_waiter(const struct cluster *cluster, const struct job *job)
{
    if (job->het_id)
        return telling_component(cluster, job);
    const struct job *first = shape_first(job->shape);
    if (job->shape->standing.wait == WAIT_BUSY && first && first != job)
        return (struct waiter){ job, { WAIT_PRIORITY, first->id } };
    return (struct waiter){ job, zones_standing(job->shape, job->shape->standing) };
}

const char *reason_cause(const struct cluster *cluster, const struct waiter *waiter)
{
    const char *cause = kinds[reason_kind(cluster, waiter)].cause;
    return cause ? cause : explain_cause(cluster, waiter->job->shape);
}

const char *reason_shared_cause(const struct cluster *cluster, struct shape *shape, enum hitch hitch)
{
    static const enum kind own[] = {
        [HITCH_HOLD] = KIND_USER_HOLD,        [HITCH_DEAD_DEPENDENCY] = KIND_DEAD_DEPENDENCY,
        [HITCH_DEPENDENCY] = KIND_DEPENDENCY, [HITCH_BEGIN] = KIND_BEGIN,
        [HITCH_THROTTLE] = KIND_THROTTLE,     [HITCH_NONE] = KIND_NONE,
    };
    const struct job *first = shape->component ? shape->pending : hitch == HITCH_NONE ? shape_first(shape) : NULL;
    if (first) {
        struct waiter waiter =
            first->het_id ? reason_waiter(cluster, first) : (struct waiter){ first, shape->standing };
        return reason_cause(cluster, &waiter);
    }
    unsigned bars = 1U << own[hitch] | (shape->verdict == VERDICT_NEVER) << KIND_NEVER |
                    (shape->verdict == VERDICT_UNDECIDED) << KIND_UNDECIDED;
    const char *cause = kinds[__builtin_ctz(bars)].cause;
    return cause ? cause : explain_cause(cluster, shape);
}

static char *tell(const struct cluster *cluster, const struct waiter *waiter, enum kind kind)
{
    struct text lines = { 0 };
    kinds[kind].tell(cluster, waiter, &lines);
    if (!waiter->job->het_id || kind == KIND_NEVER || kinds[kind].tell == tell_of_shape)
        return text_take(&lines);
    AUTO_FREE char *own = text_take(&lines);
    return xasprintf("its components start together; job %s: %s", job_label(waiter->job).text, own);
}

char *reason_summary(const struct cluster *cluster, const struct waiter *waiter)
{
    return tell(cluster, waiter, reason_kind(cluster, waiter));
}

void reason_add_others(const struct cluster *cluster, const struct waiter *waiter, struct strings *notes)
{
    unsigned bars = bars_of(cluster, waiter->job);
    for (bars &= bars - 1; bars; bars &= bars - 1) {
        AUTO_FREE char *lines = tell(cluster, waiter, (enum kind)__builtin_ctz(bars));
        AUTO_FREE char *note = xasprintf("besides, %s", lines);
        strings_split(notes, note, "\n");
    }
}

const char *reason_word(const struct cluster *cluster, const struct job *job)
{
    if (job->state != JOB_STATE__PENDING)
        return job_is_preparing(job) ? "Prolog" : end_words[job->end_reason];
    struct waiter waiter = reason_waiter(cluster, job);
    enum kind kind = reason_kind(cluster, &waiter);
    if (kind == KIND_QUOTA)
        return allowance_word(waiter.standing.quota);
    if (kind != KIND_RESERVATION)
        return kinds[kind].word;
    if (awaits_own_reservation(&waiter))
        return "Reservation";
    return waiter.standing.reservation && waiter.standing.reservation->is_maintenance
               ? "ReqNodeNotAvail, Reserved for maintenance"
               : "ReqNodeNotAvail, May be reserved for other job";
}

char *reason_sentences(const struct cluster *cluster, const struct job *job)
{
    if (job->state != JOB_STATE__PENDING)
        return xstrdup(job->why);
    struct waiter waiter = reason_waiter(cluster, job);
    return reason_summary(cluster, &waiter);
}
