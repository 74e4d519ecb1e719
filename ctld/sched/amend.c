/* amend.c - works out the job as it would be, puts that through the checks of a submission, and only then changes it.
 */
#include "ctld/sched/amend.h"

#include "ctld/model/array.h"
#include "ctld/model/cycle.h"
#include "ctld/model/depend.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/timing.h"
#include "ctld/sched/allowance.h"
#include "ctld/sched/resolve.h"
#include "ctld/sched/together.h"

#include <inttypes.h>
#include <sys/param.h>

struct plan {
    struct arena memory;
    const char *name;
    Resources *request;
    Wishes *wishes;
    Setup *setup;
    struct dependencies dependencies;
    uint32_t minutes;    /* the new time limit, or 0 */
    struct shape *shape; /* a reference to the new one, or NULL */
};

/* All else has had its effect by then. */
static bool suits_started_job(const JobUpdate *update)
{
    Resources rest = update->resources ? *update->resources : (Resources)RESOURCES__INIT;
    rest.has_minutes = false;
    return message_is_empty(&rest) && !update->dependency && !update->folder && !update->input && !update->output &&
           !update->errors && !(update->wishes && (update->wishes->has_begin_ms || update->wishes->has_deadline_ms));
}

static int check_state(const struct job *job, const JobUpdate *update, struct error *err)
{
    if (job_has_ended(job))
        return error_set(err, ERR_JOB_ENDED, "job %s has ended as %s", job_label(job).text, job_state_name(job->state));
    if (job->state != JOB_STATE__PENDING && !suits_started_job(update))
        return error_set(
            err, ERR_JOB_STARTED,
            "job %s has started, so only its TimeLimit, JobName, Comment, Requeue, priority and mail can change",
            job_label(job).text);
    if (update->has_throttle && !job->member)
        return error_set(err, ERR_ARRAY, "job %u is not an array", job->id);
    if (update->base.n_unknown_fields)
        return error_set(err, ERR_PROTOCOL, "this controller is too old to know all of that update");
    return 0;
}

static int plan_minutes(const struct job *job, const JobUpdate *update, bool is_admin, struct plan *plan,
                        struct error *err)
{
    uint32_t now = job->allocation ? job->allocation->terms.minutes : shape_usual_way(job->shape)->terms.minutes;
    plan->minutes = update->resources ? update->resources->minutes : 0;
    if (update->has_more_minutes) {
        if (now == MINUTES_UNLIMITED || update->more_minutes <= -(int64_t)now ||
            update->more_minutes >= MINUTES_UNLIMITED - now)
            return error_set(err, ERR_TIME_LIMIT, "a TimeLimit of %s cannot change by %" PRId64 " minutes",
                             format_limit(now).text, update->more_minutes);
        plan->minutes = (uint32_t)(now + update->more_minutes);
    }
    if (update->has_end_ms && !job->allocation)
        return error_set(err, ERR_TIME_LIMIT, "job %s has not started, so it has no EndTime; set its Deadline",
                         job_label(job).text);
    if (update->has_end_ms) {
        int64_t since_ms = job->start_ms + job->allocation->suspended_for_ms;
        if (update->end_ms <= since_ms)
            return error_set(err, ERR_TIME_LIMIT, "that EndTime is before the start of job %s", job_label(job).text);
        plan->minutes = (uint32_t)MIN((update->end_ms - since_ms - 1) / MINUTE_MS + 1, MINUTES_UNLIMITED);
    }
    if (job->allocation && plan->minutes > now && !is_admin)
        return error_set(err, ERR_NOT_OWNER,
                         "only root and SlurmUser may raise the TimeLimit of a job that has started");
    return 0;
}

static void plan_request(const struct job *job, const Resources *changes, struct plan *plan)
{
    Resources before = *job->shape->request;
    if (changes->has_memory_per_node_mib || changes->has_memory_per_cpu_mib || changes->has_memory_per_gpu_mib) {
        before.has_memory_per_node_mib = before.has_memory_per_cpu_mib = before.has_memory_per_gpu_mib = false;
        before.memory_as_typed = NULL;
    }
    if (changes->gres) /* Slurm has one field for both */
        before.gpus_per_node = NULL;
    plan->request = message_merge(&before, changes, &plan->memory);
    if (plan->minutes)
        SET(plan->request, minutes, plan->minutes);
    message_drop_blanks(plan->request);
}

static void plan_setup(const struct job *job, const JobUpdate *update, struct plan *plan)
{
    Setup *setup = plan->setup = must(message_unpack(&setup__descriptor, job_setup(job, &plan->memory), &plan->memory));
    const struct {
        char *wanted, **field;
    } strings[] = {
        { update->comment, &setup->comment },
        { update->mail_user, &setup->mail_user },
        { update->folder, &setup->folder },
        { update->input, &setup->input },
        { update->admin_comment, &setup->admin_comment },
        { update->wckey, &setup->wckey },
        { update->output, &setup->output },
        { update->errors, &setup->errors },
    };
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        if (strings[i].wanted)
            *strings[i].field = strings[i].wanted;
    message_drop_blanks(setup);
}

/* A Priority of 0 is a hold. Any other, and Nice, replace each other. */
static int plan_wishes(struct job *job, const Wishes *changes, bool is_admin, struct plan *plan, struct error *err)
{
    Wishes *wishes = plan->wishes = message_merge(job->wishes, changes, &plan->memory);
    bool was_set = job->wishes->priority;
    if (changes->priority)
        wishes->nice = 0;
    else
        wishes->priority = changes->has_nice ? 0 : job->wishes->priority;
    message_drop_blanks(wishes);
    if (is_admin)
        return vet_wishes(wishes, job->wishes, is_admin, err);
    if (changes->has_priority && job->hold == HOLD__BY_ADMIN)
        return error_set(err, ERR_NOT_OWNER, "an administrator has held job %s", job_label(job).text);
    if (changes->priority > job->priority || (was_set && changes->has_nice))
        return error_set(err, ERR_NOT_OWNER, "only root and SlurmUser may raise a job's priority");
    return vet_wishes(wishes, job->wishes, is_admin, err);
}

/* A fixed priority would outlast a change of QOS, and any amount of use. So a user's own is kept as a difference. */
static void turn_priority_into_nice(const struct job *job, Wishes *wishes)
{
    SET_UNLESS_0(wishes, nice, (int32_t)MIN((int64_t)job->wishes->nice + job->priority - wishes->priority, INT32_MAX));
    SET_UNLESS_0(wishes, priority, 0);
}

static int plan_dependencies(const struct cluster *cluster, struct job *job, const JobUpdate *update,
                             const struct past *past, struct plan *plan, struct error *err)
{
    struct dependencies *list = &plan->dependencies;
    if (!update->dependency)
        return update->name ? cycle_check(cluster, job, plan->name, job->dependencies, job->dependency_count, err) : 0;
    if (dependencies_parse(update->dependency, list, err) < 0 || depend_check(cluster, list, past, err) < 0)
        return -1;
    return cycle_check(cluster, job, plan->name, list->items, list->count, err);
}

static int check_with_fellows(const struct cluster *cluster, const struct job *job, struct shape *shape,
                              const struct petition *petition, struct error *err)
{
    struct party party;
    het_party(cluster, job->shape, &party);
    party.shapes[job->id - job->het_id] = shape;
    return vet_party(cluster, &party, petition->warnings, err);
}

/* A running job's new limit also holds after a requeue, unless it would make the job impossible. */
static int plan_shape(struct cluster *cluster, const struct job *job, const struct petition *petition,
                      struct plan *plan, struct error *err)
{
    if (job->state == JOB_STATE__PENDING) {
        plan->shape = vet_request(cluster, plan->request, plan->wishes, job_owner(job), job->is_batch, petition, err);
        if (plan->shape && (allowance_check_count(plan->shape, array_element_count(job), job, err) < 0 ||
                            (job->het_id && check_with_fellows(cluster, job, plan->shape, petition, err) < 0)))
            shape_release(cluster, TAKE(plan->shape));
        return plan->shape ? 0 : -1;
    }
    struct shape *shape = vet_shape(cluster, plan->request, job_owner(job), &(struct error){ 0 });
    if (shape && shape->verdict == VERDICT_FITS && !resolve_veto(cluster, shape) &&
        strcmp(shape->request->partition, plan->request->partition) == 0)
        plan->shape = shape;
    else if (shape)
        shape_release(cluster, shape);
    return 0;
}

static int make_plan(struct cluster *cluster, struct job *job, const JobUpdate *update, const struct petition *petition,
                     struct plan *plan, struct error *err)
{
    static const Resources same_request = RESOURCES__INIT;
    static const Wishes same_wishes = WISHES__INIT;
    plan->name = update->name ? update->name : job->name;
    if (check_state(job, update, err) < 0 || plan_minutes(job, update, petition->is_admin, plan, err) < 0 ||
        plan_wishes(job, update->wishes ? update->wishes : &same_wishes, petition->is_admin, plan, err) < 0)
        return -1;
    if (plan->wishes->priority && !job->wishes->priority && !petition->is_admin &&
        cluster->config->priority_type == PRIORITY_MULTIFACTOR)
        turn_priority_into_nice(job, plan->wishes);
    plan_request(job, update->resources ? update->resources : &same_request, plan);
    plan_setup(job, update, plan);
    if (vet_setup(plan->name, plan->setup, petition->warnings, err) < 0 ||
        (job->state == JOB_STATE__PENDING && vet_deadline(cluster, plan->request, plan->wishes, err) < 0) ||
        plan_dependencies(cluster, job, update, petition->past, plan, err) < 0)
        return -1;
    return update->resources || plan->minutes ? plan_shape(cluster, job, petition, plan, err) : 0;
}

static void set_time_limit(struct cluster *cluster, struct job *job, uint32_t minutes)
{
    cluster->planning.doubts++;
    cluster->planning.openings++;
    cluster->needs_pass = true;
    job->allocation->terms.minutes = minutes;
    for (enum warning warning = 0; warning < WARNING_COUNT; warning++)
        if (timing_warning(job, warning) > cluster->now.wall_ms)
            job->allocation->warnings_given &= ~(1U << warning);
}

static void judge_with_fellows(struct cluster *cluster, const struct job *job)
{
    struct party party;
    het_party(cluster, job->shape, &party);
    together_judge(cluster, &party);
    for (uint32_t i = 0; i < party.count; i++)
        job_sync(cluster, het_component(cluster, job, i));
}

static void carry_out(struct cluster *cluster, struct job *job, const JobUpdate *update,
                      const struct petition *petition, struct plan *plan)
{
    const Wishes *changes = update->wishes;
    job->edit = ++cluster->last_edit;
    if (plan->shape)
        job_set_shape(cluster, job, plan->shape);
    if (plan->shape && job->het_id && job->state == JOB_STATE__PENDING)
        judge_with_fellows(cluster, job);
    if (update->name)
        job_set_name(cluster, job, update->name);
    job_set_wishes(job, plan->wishes);
    AUTO_BYTES ProtobufCBinaryData setup = message_pack(plan->setup);
    job_set_setup(job, setup);
    if (job->state == JOB_STATE__PENDING && job->wishes->begin_ms > cluster->now.wall_ms)
        job->eligible_ms = 0;
    if (job->state == JOB_STATE__PENDING && plan->shape)
        job->has_fitted = false;
    if (job->allocation && plan->minutes)
        set_time_limit(cluster, job, plan->minutes);
    if (update->has_requeue)
        job->may_requeue = update->requeue;
    if (changes && changes->priority && petition->is_admin)
        job->hold = HOLD__NOT_HELD;
    else if (changes && changes->has_priority && !changes->priority)
        job->hold = petition->is_admin ? HOLD__BY_ADMIN : HOLD__BY_USER;
    if (update->has_throttle) {
        job->member->array->throttle = update->throttle;
        array_changed(cluster, job->member->array);
    }
    if (update->dependency)
        depend_set(cluster, job, &plan->dependencies, petition->past);
    job_changed(cluster, job);
    if (update->dependency && job->why)
        strings_split(petition->warnings, job->why, "\n");
}

int amend_job(struct cluster *cluster, struct job *job, const JobUpdate *update, const struct petition *petition,
              struct error *err)
{
    struct plan plan = { 0 };
    int rc = make_plan(cluster, job, update, petition, &plan, err);
    if (rc == 0)
        carry_out(cluster, job, update, petition, &plan);
    dependencies_clear(&plan.dependencies);
    arena_clear(&plan.memory);
    return rc;
}

int amend_requeue(struct cluster *cluster, struct job *job, bool holds, const struct petition *petition,
                  struct error *err)
{
    if (het_follows(job))
        return error_set(err, ERR_COMPONENT, "job %s can only be requeued with all of job %u", job_label(job).text,
                         job->het_id);
    if (job->state == JOB_STATE__PENDING)
        return error_set(err, ERR_JOB_PENDING, "job %s is waiting already", job_label(job).text);
    if (!job->is_batch || !job->may_requeue)
        return error_set(err, ERR_NO_REQUEUE, "job %s %s", job_label(job).text,
                         job->is_batch ? "has Requeue=0" : "is not a batch job");
    for (uint32_t i = 0; i < het_size(job); i++) {
        struct job *each = het_component(cluster, job, i);
        if (allowance_check_count(each->shape, array_element_count(each) * het_size(job), each, err) < 0 ||
            depend_check_renewal(cluster, each, err) < 0 ||
            cycle_check(cluster, each, each->name, each->dependencies, each->dependency_count, err) < 0)
            return -1;
    }
    /* As in Slurm, a job that was suspended does not simply start again. */
    if (job_is_suspended(job))
        job->hold = HOLD__BY_ADMIN;
    else if (holds && !job->hold)
        job->hold = HOLD__BY_USER;
    AUTO_FREE char *why = xasprintf("it was requeued by uid %u", petition->uid);
    if (job_has_ended(job)) {
        job_revive(cluster, job, why);
        for (uint32_t i = 0; i < het_size(job); i++)
            depend_renew(cluster, het_component(cluster, job, i));
    } else {
        job_stop(cluster, job, JOB_REQUEUED, why);
        job_changed(cluster, job);
    }
    return 0;
}
