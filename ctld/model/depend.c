/* depend.c - what the fate of one job, or of an array, means for those that wait for it. */
#include "ctld/model/depend.h"

#include "ctld/model/census.h"
#include "ctld/model/fate.h"
#include "ctld/model/het.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/notice.h"

static bool is_about(const struct dependency *dependency, const struct dependency *subject)
{
    if (subject->array)
        return !dependency->job && dependency->array == subject->array && dependency->index == subject->index;
    return dependency->job == subject->job && dependency->is_array == subject->is_array;
}

static bool is_paired(const struct job *job, const struct dependency *dependency)
{
    return dependency->condition == CONDITION__AFTER_CORRESPONDING && dependency->is_array && job->member;
}

/* Returns whether that has changed it. */
static bool weigh(struct dependency *dependency, const struct fate *fate)
{
    bool has_ended = fate->events & HAS_ENDED, has_failed = fate->events & HAS_FAILED;
    switch (dependency->condition) {
    case CONDITION__AFTER_START:
        if (dependency->due_ms || !(fate->events & HAS_STARTED))
            return false;
        dependency->is_met = !dependency->delay_minutes;
        dependency->due_ms = fate->start_ms + dependency->delay_minutes * MINUTE_MS;
        return true;
    case CONDITION__AFTER_OK:
    case CONDITION__AFTER_CORRESPONDING:
        dependency->is_dead = has_failed;
        dependency->is_met = has_ended && !has_failed;
        break;
    case CONDITION__AFTER_NOT_OK:
        dependency->is_dead = has_ended && !has_failed;
        dependency->is_met = has_ended && has_failed;
        break;
    default:
        dependency->is_met = has_ended;
    }
    return dependency->is_met || dependency->is_dead;
}

bool depend_is_dead(const struct job *job)
{
    uint32_t dead = 0;
    for (uint32_t i = 0; i < job->dependency_count; i++)
        dead += job->dependencies[i].is_dead;
    return dead && (!job->needs_one_dependency || dead == job->dependency_count);
}

static char *describe_death(const struct dependency *dependency, const char *cause)
{
    return xasprintf("its dependency %s can never be met\n%s", dependency_text(dependency).text, cause);
}

static void drop_met(struct job *job)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < job->dependency_count; i++)
        if (!job->dependencies[i].is_met)
            job->dependencies[kept++] = job->dependencies[i];
    job->dependency_count = job->needs_one_dependency && kept < job->dependency_count ? 0 : kept;
}

/* Drops what has been met, and acts on `last`, which has just died of `cause` unless it is NULL. */
static void conclude(struct cluster *cluster, struct job *job, const struct dependency *last, const char *cause)
{
    AUTO_FREE char *why = last && !job->why ? describe_death(last, cause) : NULL;
    drop_met(job);
    job_changed(cluster, job);
    if (!why || !depend_is_dead(job))
        return;
    notice_send(cluster, job, MAIL_EVENT__ON_INVALID_DEPEND);
    if (job->wishes->outlives_dependency)
        xstrset(&job->why, why);
    else
        job_stop(cluster, job, JOB_DEPENDENCY_DIED, why);
}

static uint32_t count_awaited(const struct job *job)
{
    return job && job->state == JOB_STATE__PENDING ? job->dependency_count : 0;
}

static void learn(struct cluster *cluster, struct job *job, const struct fate *fate)
{
    const struct dependency *dead = NULL;
    bool has_changed = false;
    for (uint32_t i = 0; i < count_awaited(job); i++) {
        struct dependency *dependency = &job->dependencies[i];
        if (dependency->is_dead || is_paired(job, dependency) || !is_about(dependency, &fate->subject))
            continue;
        has_changed |= weigh(dependency, fate);
        dead = dependency->is_dead ? dependency : dead;
    }
    if (has_changed)
        conclude(cluster, job, dead, fate->cause);
}

static bool follows(const struct job *job, const struct dependency *dependency, uint32_t array)
{
    return is_paired(job, dependency) && dependency->job == array && !dependency->is_dead;
}

static bool is_follower(const struct job *job, uint32_t array)
{
    for (uint32_t i = 0; i < count_awaited(job); i++)
        if (follows(job, &job->dependencies[i], array))
            return true;
    return false;
}

/* Those elements of the array have succeeded, or have failed of `cause`. Returns the part split off for them, if any.
 */
static struct job *learn_of_partners(struct cluster *cluster, struct job *job, uint32_t array,
                                     const struct indexes *partners, const char *cause)
{
    AUTO_INDEXES struct indexes concerned = { 0 };
    if (!is_follower(job, array) || !(concerned = indexes_common(partners, &job->member->indexes)).count)
        return NULL;
    struct job *part = array_split(cluster, job, &concerned);
    const struct dependency *dead = NULL;
    for (struct dependency *each = part->dependencies; each < part->dependencies + part->dependency_count; each++) {
        if (follows(part, each, array)) {
            *(cause ? &each->is_dead : &each->is_met) = true;
            dead = cause ? each : NULL;
        }
    }
    conclude(cluster, part, dead, cause);
    return part == job ? NULL : part;
}

static void review_singleton(struct cluster *cluster, struct job *job)
{
    bool has_changed = false;
    for (uint32_t i = 0; i < count_awaited(job); i++)
        if (job->dependencies[i].condition == CONDITION__SINGLETON && census_is_next(job))
            has_changed = job->dependencies[i].is_met = true;
    if (has_changed)
        conclude(cluster, job, NULL, NULL);
}

void depend_expire(struct cluster *cluster, struct job *job)
{
    bool has_changed = false;
    for (uint32_t i = 0; i < count_awaited(job); i++)
        if (job->dependencies[i].due_ms && job->dependencies[i].due_ms <= cluster->now.wall_ms)
            has_changed = job->dependencies[i].is_met = true;
    if (has_changed)
        conclude(cluster, job, NULL, NULL);
}

void depend_enter(struct cluster *cluster, const struct job *job)
{
    for (uint32_t i = 0; i < count_awaited(job); i++) {
        const struct dependency *dependency = &job->dependencies[i];
        struct array *array = dependency->is_array ? array_find(cluster, dependency->job) : NULL;
        struct job *other = dependency->is_array ? NULL : job_find(cluster, dependency->job);
        if (other && !dependency->is_dead) /* also if it has just ended: that news is yet to be told */
            ARRAY_PUSH(other->dependents, other->dependent_count, job->id);
        if (array && is_paired(job, dependency))
            ARRAY_PUSH(array->followers, array->follower_count, job->id);
        else if (array)
            ARRAY_PUSH(array->dependents, array->dependent_count, job->id);
    }
}

/* A part that is released joins those released before, so that a million of them are still one record. */
static void tell_followers(struct cluster *cluster, const struct job *ended, const char *cause)
{
    struct array *array = ended->member->array;
    size_t kept = 0;
    for (size_t i = 0; i < array->follower_count; i++) {
        struct job *follower = job_find(cluster, array->followers[i]);
        struct job *part = learn_of_partners(cluster, follower, array->id, &ended->member->indexes, cause);
        if (part && !array_rejoin_twin(cluster, part))
            depend_enter(cluster, part);
        if (is_follower(follower, array->id))
            array->followers[kept++] = array->followers[i];
    }
    array->follower_count = kept;
}

static void tell_of_array(struct cluster *cluster, struct array *array, struct arena *arena)
{
    if (array->told == fate_events_of_array(array))
        return;
    struct fate fate = fate_of_array(array, arena);
    array->told = fate.events;
    for (size_t i = 0; i < array->dependent_count; i++)
        learn(cluster, job_find(cluster, array->dependents[i]), &fate);
}

static void tell_of_job(struct cluster *cluster, struct job *job)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct array *array = job->member ? job->member->array : NULL;
    if (job->dependent_count || (array && array->follower_count)) {
        struct fate fate = fate_of_job(job, &arena);
        for (uint32_t i = 0; i < job->dependent_count; i++)
            learn(cluster, job_find(cluster, job->dependents[i]), &fate);
        if (array && job_has_ended(job))
            tell_followers(cluster, job, fate.events & HAS_FAILED ? fate.cause : NULL);
    }
    if (job_has_ended(job)) {
        free(TAKE(job->dependents));
        job->dependent_count = 0;
    }
    if (array)
        tell_of_array(cluster, array, &arena);
}

static void offer_turn(struct cluster *cluster, struct job *job)
{
    for (uint32_t i = 0; !job->member && i < het_size(job); i++)
        review_singleton(cluster, het_component(cluster, job, i));
    for (const struct member *member = job->member ? job->member->array->waiting : NULL; member; member = member->next)
        review_singleton(cluster, member->job);
}

void depend_propagate(struct cluster *cluster)
{
    struct job *job;
    for (size_t i = 0; i < cluster->news_count; i++)
        if ((job = job_find(cluster, cluster->news[i])))
            tell_of_job(cluster, job);
    cluster->news_count = 0;
    for (size_t i = 0; i < cluster->singleton_count; i++)
        if ((job = job_find(cluster, cluster->singletons[i])))
            offer_turn(cluster, job);
    cluster->singleton_count = 0;
}

/* ---- A job that is given dependencies catches up with what has happened. */

static struct fate fate_so_far(const struct cluster *cluster, const struct dependency *dependency,
                               const struct past *past, struct arena *arena)
{
    const struct job *other = job_find(cluster, dependency->job);
    const struct memory_of *memory = past_find(past, dependency->job);
    if (dependency->is_array)
        return fate_of_array(past_find_array(cluster, past, dependency->job), arena);
    if (other)
        return fate_of_job(other, arena);
    if (dependency->array)
        return fate_of_element(cluster, past_find_array(cluster, past, dependency->array), dependency->index, arena);
    return memory ? fate_of_record(memory->job, arena) : (struct fate){ 0 };
}

static void learn_so_far(struct cluster *cluster, struct job *job, const struct dependency *dependency,
                         const struct past *past)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct fate fate = fate_so_far(cluster, dependency, past, &arena);
    if (fate.events)
        learn(cluster, job, &fate);
}

/* As in Slurm, elements that have no partner need all of the array to succeed. */
static void unpair(struct cluster *cluster, struct job *job, const struct array *array, const struct past *past)
{
    AUTO_INDEXES struct indexes unpaired = indexes_copy(&job->member->indexes);
    indexes_remove(&unpaired, &array->all);
    if (!unpaired.count || !is_follower(job, array->id))
        return;
    struct job *part = array_split(cluster, job, &unpaired);
    for (uint32_t i = 0; i < part->dependency_count; i++)
        if (follows(part, &part->dependencies[i], array->id))
            part->dependencies[i].condition = CONDITION__AFTER_OK;
    learn_so_far(cluster, part, &(struct dependency){ .job = array->id, .is_array = true }, past);
}

static struct indexes succeeded_in(const struct array *array)
{
    struct indexes succeeded = indexes_copy(&array->all);
    indexes_remove(&succeeded, &array->failed);
    for (const struct member *member = array->waiting; member; member = member->next)
        indexes_remove(&succeeded, &member->indexes);
    for (const struct member *member = array->active; member; member = member->next)
        indexes_remove(&succeeded, &member->indexes);
    return succeeded;
}

/* The parts that have been split off the job so far are those with ids from `first_part` on. */
static void pair_so_far(struct cluster *cluster, struct job *job, uint32_t first_part, const struct array *array,
                        const struct past *past)
{
    AUTO_INDEXES struct indexes succeeded = succeeded_in(array), failed = indexes_copy(&array->failed);
    for (uint32_t id = first_part - 1, end = cluster->next_job_id; id < end; id++) {
        struct job *part = id < first_part ? job : job_find(cluster, id);
        unpair(cluster, part, array, past);
        learn_of_partners(cluster, part, array->id, &succeeded, NULL);
        learn_of_partners(cluster, part, array->id, &failed, array->first_failure);
    }
}

static void catch_up(struct cluster *cluster, struct job *job, const struct past *past)
{
    uint32_t count = job->dependency_count, first_part = cluster->next_job_id;
    AUTO_FREE struct dependency *all = xmemdup(job->dependencies, count * sizeof *all);
    job_changed(cluster, job);
    review_singleton(cluster, job);
    for (uint32_t i = 0; i < count; i++)
        if (!is_paired(job, &all[i]))
            learn_so_far(cluster, job, &all[i], past);
    for (uint32_t i = 0; i < count; i++)
        if (is_paired(job, &all[i]))
            pair_so_far(cluster, job, first_part, past_find_array(cluster, past, all[i].job), past);
    depend_enter(cluster, job);
    for (uint32_t id = first_part; id < cluster->next_job_id; id++)
        depend_enter(cluster, job_find(cluster, id));
}

/* An element that is waited for gets a member to itself, whose id then stands for it. */
static void find_subject(struct cluster *cluster, struct dependency *dependency, const struct past *past)
{
    const struct array *array = past_find_array(cluster, past, dependency->job);
    dependency->is_array = array && !dependency->array;
    if (!array || dependency->is_array)
        return;
    struct job *whole = array_find_element(array, dependency->index), *element = whole;
    AUTO_INDEXES struct indexes one = indexes_of_one(dependency->index);
    if (whole && !job_has_ended(whole) && (element = array_split(cluster, whole, &one)) != whole)
        depend_enter(cluster, element);
    dependency->job = element ? element->id : 0;
}

void depend_set(struct cluster *cluster, struct job *job, struct dependencies *list, const struct past *past)
{
    for (uint32_t i = 0; i < list->count; i++)
        find_subject(cluster, &list->items[i], past);
    free(job->dependencies);
    job->dependencies = TAKE(list->items);
    job->dependency_count = list->count;
    job->needs_one_dependency = list->needs_one;
    job->eligible_ms = list->count ? 0 : job->eligible_ms;
    xstrset(&job->why, NULL);
    catch_up(cluster, job, past);
}

void depend_imagine(const struct cluster *cluster, struct job *job, const struct dependencies *list,
                    const struct past *past, struct arena *arena)
{
    job->dependencies = arena_memdup(arena, list->items, list->count * sizeof *list->items);
    job->dependency_count = list->count;
    job->needs_one_dependency = list->needs_one;
    for (struct dependency *each = job->dependencies; each < job->dependencies + list->count; each++) {
        const struct array *array = past_find_array(cluster, past, each->job);
        const struct job *element = array && each->array ? array_find_element(array, each->index) : NULL;
        each->is_array = array && !each->array;
        if (array && each->array)
            each->job = element ? element->id : 0;
        struct fate fate = fate_so_far(cluster, each, past, arena);
        if (each->condition == CONDITION__SINGLETON)
            each->is_met = !census_knows_name(cluster, job->uid, job->name);
        else if (weigh(each, &fate) && each->is_dead)
            job->why = arena_take(arena, describe_death(each, fate.cause));
        each->is_met |= each->due_ms && each->due_ms <= cluster->now.wall_ms;
    }
    drop_met(job);
}

int depend_check(const struct cluster *cluster, const struct dependencies *list, const struct past *past,
                 struct error *err)
{
    for (const struct dependency *each = list->items; each && each < list->items + list->count; each++) {
        const struct array *array = past_find_array(cluster, past, each->job);
        const struct memory_of *memory = past_find(past, each->job);
        bool is_known = !each->job || array || job_find(cluster, each->job) || (memory && memory->job);
        if (past_check_kept(past, each->job, ERR_DEPENDENCY, err) < 0)
            return error_prefix(err, "--dependency");
        if (!is_known || (each->array && !(array && indexes_contain(&array->all, each->index))))
            return error_set(err, ERR_DEPENDENCY, "--dependency names job %s, which never existed",
                             dependency_subject(each).text);
    }
    return 0;
}

int depend_check_renewal(const struct cluster *cluster, const struct job *job, struct error *err)
{
    for (uint32_t i = 0; i < job->dependency_count; i++) {
        const struct dependency *each = &job->dependencies[i];
        uint32_t array = each->is_array ? each->job : each->array;
        bool is_there = array ? array_find(cluster, array) != NULL : job_find(cluster, each->job) != NULL;
        if (!is_there && each->condition != CONDITION__SINGLETON)
            return error_set(err, ERR_DEPENDENCY, "it was waiting for job %s, which has left memory; submit it again",
                             dependency_subject(each).text);
    }
    return 0;
}

void depend_renew(struct cluster *cluster, struct job *job)
{
    for (struct dependency *each = job->dependencies; each && each < job->dependencies + job->dependency_count;
         each++) {
        each->is_dead = false;
        if (each->array) { /* another member may have the element by now */
            each->job = each->array;
            find_subject(cluster, each, NULL);
        }
    }
    catch_up(cluster, job, NULL);
}

bool depend_are_alike(const struct job *a, const struct job *b)
{
    if (a->dependency_count != b->dependency_count || a->needs_one_dependency != b->needs_one_dependency)
        return false;
    for (uint32_t i = 0; i < a->dependency_count; i++) {
        const struct dependency *x = &a->dependencies[i], *y = &b->dependencies[i];
        if (x->condition != y->condition || x->job != y->job || x->is_array != y->is_array ||
            x->is_dead != y->is_dead || x->delay_minutes != y->delay_minutes || x->due_ms != y->due_ms)
            return false;
    }
    return true;
}

char *depend_describe(const struct job *job)
{
    struct text text = { 0 };
    for (uint32_t i = 0; i < job->dependency_count; i++) {
        text_add_item(&text, job->needs_one_dependency ? "?" : ",", dependency_text(&job->dependencies[i]).text);
        text_add(&text, job->dependencies[i].is_dead ? "(failed)" : "(unfulfilled)");
    }
    return text.data;
}
