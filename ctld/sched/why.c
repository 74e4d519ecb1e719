/* why.c - finds the job, and gathers what each of the other files has to say of it. */
#include "ctld/sched/why.h"

#include "ctld/model/attempts.h"
#include "ctld/model/dependency.h"
#include "ctld/model/power.h"
#include "ctld/model/record.h"
#include "ctld/model/timing.h"
#include "ctld/sched/absence.h"
#include "ctld/sched/admit.h"
#include "ctld/sched/ahead.h"
#include "ctld/sched/explain.h"
#include "ctld/sched/forecast.h"
#include "ctld/sched/funnel.h"
#include "ctld/sched/holders.h"
#include "ctld/sched/knob.h"
#include "ctld/sched/outcome.h"
#include "ctld/sched/supply.h"
#include "ctld/sched/zones.h"

#include <sys/param.h>

enum { MAX_JOBS_LISTED = 5 };

struct answer {
    struct cluster *cluster;
    Explanation *message;
    struct strings notes;
    struct arena *arena;
};

static struct answer begin(struct cluster *cluster, struct arena *arena)
{
    return (struct answer){ cluster, message_new(&explanation__descriptor, arena), .arena = arena };
}

static void conclude(struct answer *answer, enum verdict verdict, const char *cause, char *summary)
{
    answer->message->verdict = (char *)verdict_word(verdict);
    answer->message->cause = (char *)cause;
    answer->message->summary = arena_take(answer->arena, summary);
}

static Explanation *finish(struct answer *answer)
{
    Explanation *message = answer->message;
    message->notes = answer->notes.items;
    message->n_notes = answer->notes.count;
    message = message_copy(message, answer->arena);
    strings_clear(&answer->notes);
    return message;
}

/* ---- What follows from the request alone */

static Conflict *describe_conflict(const struct conflict *conflict, struct arena *arena)
{
    Conflict *message = message_new(&conflict__descriptor, arena);
    message->partition = arena_strdup(arena, conflict->way->partition_name);
    message->options = arena_alloc(arena, KNOB_COUNT, sizeof *message->options);
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++)
        if (conflict->knobs & KNOB_BIT(knob))
            message->options[message->n_options++] = arena_take(arena, knob_describe(conflict->way, knob));
    return message;
}

static void add_shape(struct answer *answer, const struct shape *shape)
{
    Explanation *message = answer->message;
    const struct cluster *cluster = answer->cluster;
    const struct demand *way = shape_usual_way(shape);
    if (shape->verdict != VERDICT_FITS && shape_own_verdict(shape) == shape->verdict) {
        const struct conflict *conflicts = explain_conflicts(cluster, shape, &message->n_conflicts, answer->arena);
        message->conflicts = arena_alloc(answer->arena, message->n_conflicts, sizeof(Conflict *));
        for (size_t i = 0; i < message->n_conflicts; i++)
            message->conflicts[i] = describe_conflict(&conflicts[i], answer->arena);
    }
    message->away = absence_list(cluster, shape, ABSENT_AWAY, &message->n_away, answer->arena);
    if (shape->verdict != VERDICT_FITS)
        message->awaited =
            absence_list(cluster, shape, shape->verdict == VERDICT_NEVER ? ABSENT_OVERDUE : ABSENT_AWAITED,
                         &message->n_awaited, answer->arena);
    message->nodes_left = funnel_count(cluster, way, &message->n_nodes_left, answer->arena);
    SET(message, nodes_needed, way->min_nodes);
}

static void add_suggestions(struct answer *answer, const Resources *request, const Wishes *wishes, struct owner owner)
{
    struct suggestions list = suggest(answer->cluster, request, wishes, owner, answer->arena);
    answer->message->suggestions = suggestions_describe(&list, &answer->message->n_suggestions, answer->arena);
}

/* ---- A job that waits */

static void add_holders(struct answer *answer, const struct waiter *waiter)
{
    Explanation *message = answer->message;
    AUTO_HOLDERS struct holders holders =
        (waiter->standing.wait == WAIT_LICENSES ? holders_of_licenses : holders_of_nodes)(answer->cluster,
                                                                                          waiter->job->shape);
    SET(message, holder_count, holders.count);
    message->holders =
        arena_alloc(answer->arena, message->n_holders = MIN(holders.count, MAX_JOBS_LISTED), sizeof(Holder *));
    for (size_t i = 0; i < message->n_holders; i++)
        message->holders[i] = holders_describe(holders.jobs[i], answer->arena);
}

static void set_start(struct answer *answer, struct forecast forecast)
{
    Explanation *message = answer->message;
    SET(message, start_ms, forecast.start_ms);
    SET(message, start_cpus, forecast.cpus);
    message->start_nodes = forecast.nodes;
    message->start_partition = forecast.partition;
}

static void add_forecast(struct answer *answer, const struct job *job, uint32_t elements)
{
    struct forecast forecast =
        forecast_start(answer->cluster, het_leader(answer->cluster, job), elements, answer->arena);
    if (forecast.start_ms != NEVER_MS) {
        set_start(answer, forecast);
        return;
    }
    AUTO_HOLDERS struct holders holders = holders_of_nodes(answer->cluster, job->shape);
    const struct job *last = holders.count ? holders.jobs[holders.count - 1] : NULL;
    if (forecast.is_too_far)
        strings_add(&answer->notes, "the line is too long for its start to be foreseen");
    else if (last && timing_latest_end(last) == NEVER_MS)
        strings_add_take(&answer->notes, xasprintf("its start cannot be foreseen, as job %s %s", job_label(last).text,
                                                   job_is_suspended(last) ? "is suspended" : "has no time limit"));
    else
        strings_add(&answer->notes,
                    "its start cannot be foreseen, as a job ahead has no time limit or uses up a quota or a licence");
}

static void add_shorter_limit(struct answer *answer, const struct job *job)
{
    uint32_t minutes = forecast_shorter_limit(answer->cluster, job);
    struct suggestions list = { { { *job->shape->request, KNOB_BIT(KNOB_TIME) } }, 1 };
    if (!minutes || minutes < job->shape->request->min_minutes)
        return;
    knob_set_number(&list.items->request, KNOB_TIME, minutes);
    answer->message->suggestions = suggestions_describe(&list, &answer->message->n_suggestions, answer->arena);
}

/* `earlier` are those of the job's own elements that go before the one that is meant. */
static void add_ahead(struct answer *answer, const struct job *job, const struct indexes *earlier)
{
    Explanation *message = answer->message;
    struct ahead ahead = ahead_find(answer->cluster, job);
    SET(message, ahead_count, ahead.count + earlier->count);
    message->ahead = arena_alloc(answer->arena, AHEAD_MAX_LISTED, sizeof *message->ahead);
    for (; message->n_ahead < ahead.listed; message->n_ahead++)
        message->ahead[message->n_ahead] = arena_strdup(answer->arena, job_label(ahead.first[message->n_ahead]).text);
    if (earlier->count && message->n_ahead < AHEAD_MAX_LISTED)
        message->ahead[message->n_ahead++] = arena_strdup(answer->arena, array_label(job_seniority(job), earlier).text);
}

static void add_line(struct answer *answer, const struct waiter *waiter, const struct indexes *earlier)
{
    const struct job *job = waiter->job;
    enum wait wait = waiter->standing.wait;
    if (wait <= WAIT_LICENSES) {
        add_holders(answer, waiter);
        add_ahead(answer, job, earlier);
    }
    if (wait > WAIT_PRIORITY && wait != WAIT_RESERVATION)
        return;
    if (!earlier->count || !job->member->array->throttle)
        add_forecast(answer, job, earlier->count);
    if (!job->het_id)
        add_shorter_limit(answer, job);
}

static char *progress_of(const struct cluster *cluster, const char *label, const struct job *job)
{
    if (job->state == JOB_STATE__PENDING)
        return xasprintf("job %s is waiting too (%s)", label, reason_word(cluster, job));
    if (timing_limit(job) == NEVER_MS)
        return xasprintf("job %s is %s", label, job_state_name(job_shown_state(job)));
    return xasprintf("job %s is RUNNING, at most until %s", label,
                     format_date_near(timing_limit(job), cluster->now.wall_ms).text);
}

static void add_dependencies(struct answer *answer, const struct job *job)
{
    const struct cluster *cluster = answer->cluster;
    for (uint32_t i = 0; i < job->dependency_count && i < MAX_JOBS_LISTED; i++) {
        const struct dependency *each = &job->dependencies[i];
        const struct array *array = each->is_array ? array_find(cluster, each->job) : NULL;
        const struct job *other = each->is_dead || each->due_ms ? NULL : job_find(cluster, each->job);
        if (array || other)
            strings_add_take(&answer->notes, array ? outcome_of_array(array)
                                                   : progress_of(cluster, dependency_subject(each).text, other));
    }
}

static void add_end_of_patience(struct answer *answer, const struct job *job)
{
    int64_t impossible_ms = deadline_on_wall(answer->cluster, job_infeasible_deadline(answer->cluster, job));
    int64_t latest_ms = timing_latest_start(job->shape->request, job->wishes);
    if (MIN(impossible_ms, latest_ms) != NEVER_MS)
        SET(answer->message, fails_ms, MIN(impossible_ms, latest_ms));
    if (answer->message->has_start_ms && answer->message->start_ms > latest_ms) {
        strings_add_take(&answer->notes,
                         xasprintf("it may miss its --deadline, as room is only expected by %s",
                                   format_date_near(answer->message->start_ms, answer->cluster->now.wall_ms).text));
        SET_UNLESS_0(answer->message, start_ms, 0);
    }
    if (latest_ms < impossible_ms)
        strings_add_take(&answer->notes,
                         xasprintf("to meet its --deadline it must start by %s, and otherwise it ends then",
                                   format_date_near(latest_ms, answer->cluster->now.wall_ms).text));
}

static void explain_waiter(struct answer *answer, const struct waiter *waiter, const struct indexes *earlier)
{
    const struct cluster *cluster = answer->cluster;
    const struct job *job = waiter->job;
    conclude(answer, job->shape->verdict, reason_cause(cluster, waiter), reason_summary(cluster, waiter));
    reason_add_others(cluster, waiter, &answer->notes);
    add_dependencies(answer, job);
    add_shape(answer, job->shape);
    const struct job *leader = het_leader(cluster, job);
    if (reason_is_in_line(cluster, job) && zones_provide_for(cluster, leader))
        answer->message->n_away = 0; /* most of a cloud is always off */
    else if (reason_is_in_line(cluster, job) && leader->shape->dearth.exists)
        SET(answer->message, next_try_ms, leader->shape->dearth.retry_ms);
    else if (reason_is_only_early(cluster, job) && !job->het_id)
        add_forecast(answer, job, 0);
    else if (reason_is_in_line(cluster, job) && !waiter->would_start)
        add_line(answer, waiter, earlier);
    add_end_of_patience(answer, job);
}

static void explain_pending(struct answer *answer, const struct job *job, uint32_t index)
{
    struct waiter waiter = reason_waiter(answer->cluster, job);
    AUTO_INDEXES struct indexes below = { 0 };
    if (job->member && index)
        indexes_append(&below, (struct index_range){ 0, index - 1, 1 });
    AUTO_INDEXES struct indexes earlier =
        job->member ? indexes_common(&job->member->indexes, &below) : (struct indexes){ 0 };
    explain_waiter(answer, &waiter, &earlier);
    if (job->shape->verdict != VERDICT_FITS && !job->het_id) /* what suits one component may not suit the whole */
        add_suggestions(answer, job->shape->request, job->wishes, job_owner(job));
}

/* ---- A job that waits no longer */

/* The verdict of one that never started is today's, unless it was ended for its verdict. */
static void explain_unstarted(struct answer *answer, const JobRecord *job)
{
    struct cluster *cluster = answer->cluster;
    struct owner owner = { job->uid, job->gid };
    const Resources *request = message_unpack(&resources__descriptor, job->resources, answer->arena);
    struct shape *shape = request ? vet_shape(cluster, request, owner, &(struct error){ 0 }) : NULL;
    enum verdict verdict = shape ? shape->verdict : VERDICT_NEVER;
    const char *cause = job->end_reason == END_REASON__DEAD_DEPENDENCY ? "dependency" : "none";
    if (job->end_reason == END_REASON__PROVIDER_QUOTA) {
        cause = "quota";
    } else if (job->end_reason == END_REASON__BAD_CONSTRAINTS) {
        cause = !shape ? "policy" : verdict == VERDICT_NEVER ? explain_cause(cluster, shape) : "hardware";
        if (verdict == VERDICT_FITS && !job->het)
            strings_add(&answer->notes, "the cluster has changed since, and the same request would fit now");
        else if (request && !job->het)
            add_suggestions(answer, request, NULL, owner);
        verdict = VERDICT_NEVER;
    }
    conclude(answer, verdict, cause, outcome_summary(cluster, job));
    if (shape)
        shape_release(cluster, shape);
}

static int64_t since_when(const JobRecord *job, const Attempts *attempts)
{
    if (job->state == JOB_STATE__PENDING)
        return attempts->n_items ? attempts->items[attempts->n_items - 1]->end_ms : job->submit_ms;
    if (job->state == JOB_STATE__RUNNING)
        return job->allocation->suspend_ms ? job->allocation->suspend_ms : job->start_ms;
    return job->end_ms;
}

/* `live` is NULL if the job has left memory. */
static void explain_record(struct answer *answer, const JobRecord *job, const struct job *live, uint32_t index)
{
    Explanation *message = answer->message;
    const Attempts *attempts = attempts_list(job, answer->arena);
    message->job = arena_strdup(answer->arena, record_label(job).text);
    message->name = job->name;
    message->state = (char *)job_state_name(live ? job_shown_state(live) : job->state);
    SET(message, since_ms, since_when(job, attempts));
    message->attempts = attempts->items;
    message->n_attempts = attempts->n_items;
    message->provisions = attempts->provisions;
    message->n_provisions = attempts->n_provisions;
    for (size_t i = 0; i < attempts->n_provisions; i++) { /* a restart cuts a call off */
        Provision *call = attempts->provisions[i];
        if (same_string(call->result, ATTEMPTS_ASKED) && !power_is_calling(answer->cluster, call->nodes))
            call->result = "unknown";
    }
    if (live && live->state == JOB_STATE__PENDING)
        explain_pending(answer, live, index);
    else if (job->allocation)
        conclude(answer, VERDICT_FITS, "none", outcome_summary(answer->cluster, job));
    else
        explain_unstarted(answer, job);
    outcome_add_notes(answer->cluster, job, &answer->notes);
}

uint32_t why_telling_element(const struct array *array)
{
    const struct job *best = NULL;
    for (const struct member *each = array->waiting ? array->waiting : array->active; each; each = each->next)
        if (!best || (each->job->hold != best->hold ? !each->job->hold : job_precedes(each->job, best)))
            best = each->job;
    return best ? array_first_index(best) : indexes_span(array->failed.count ? &array->failed : &array->all).first;
}

/* Earlier releases have left no way from an element to its record in the history. */
static void explain_from_array(struct answer *answer, const struct array *array, uint32_t index)
{
    conclude(answer, VERDICT_FITS, "none",
             xstrdup(indexes_contain(&array->failed, index) ? "it did not succeed" : "it succeeded"));
}

static int explain_element(struct answer *answer, const struct array *array, const ExplainJob *asked,
                           const struct past *past, struct error *err)
{
    uint32_t index = asked->has_index ? asked->index : why_telling_element(array);
    if (!indexes_contain(&array->all, index))
        return error_set(err, ERR_NO_JOB, "array %u has no element %u", array->id, index);
    const struct job *live = array_find_element(array, index);
    const JobRecord *record = live ? record_of_job(live, answer->arena) : past->element.job;
    if (record)
        explain_record(answer, record, live, index);
    else
        explain_from_array(answer, array, index);
    if (asked->has_index || !record)
        answer->message->job = arena_strdup(answer->arena, briefly("%u_%u", array->id, index).text);
    if (!asked->has_index)
        strings_add_take(&answer->notes, outcome_of_array(array));
    return 0;
}

Explanation *why_job(struct cluster *cluster, const ExplainJob *asked, const struct past *past, struct arena *arena,
                     struct error *err)
{
    struct answer answer = begin(cluster, arena);
    const struct array *array = past_find_array(cluster, past, asked->job);
    const struct job *live = job_find(cluster, asked->job);
    const struct memory_of *memory = past_find(past, asked->job);
    const JobRecord *record = live ? record_of_job(live, arena) : memory ? memory->job : NULL;
    if (asked->has_het_id && (!record || !record->het || record->het->id != asked->het_id)) {
        error_set(err, ERR_NO_JOB, "there is no job %u+%u", asked->het_id, asked->job - asked->het_id);
        return NULL;
    }
    if (array)
        return explain_element(&answer, array, asked, past, err) < 0 ? NULL : finish(&answer);
    if (!record || asked->has_index) {
        error_set(err, ERR_NO_JOB, record ? "job %u is not an array" : "there is no job %u", asked->job);
        return NULL;
    }
    explain_record(&answer, record, live, 0);
    return finish(&answer);
}

/* ---- A request */

static void explain_refusal(struct answer *answer, const Submit *submit, const struct petition *petition,
                            const struct error *err)
{
    static const char *const causes[] = {
        [ERR_NO_NODE] = "hardware",      [ERR_PREFER] = "hardware",  [ERR_GRES] = "hardware",
        [ERR_DEPENDENCY] = "dependency", [ERR_QUEUE_FULL] = "quota", [ERR_POLICY] = "quota",
        [ERR_HARDWARE] = "hardware",
    };
    struct cluster *cluster = answer->cluster;
    struct owner owner = { petition->uid, petition->gid };
    struct shape *shape =
        petition->advice->is_given ? vet_shape(cluster, submit->resources, owner, &(struct error){ 0 }) : NULL;
    const char *cause = err->code < COUNT_OF(causes) && causes[err->code] ? causes[err->code] : "policy";
    SET(answer->message, refusal, err->code);
    conclude(answer, VERDICT_NEVER, shape && shape->verdict == VERDICT_NEVER ? explain_cause(cluster, shape) : cause,
             xstrdup(err->text));
    if (shape && shape->verdict == VERDICT_NEVER)
        add_shape(answer, shape);
    if (shape)
        shape_release(cluster, shape);
}

/* Only the verdict: a job must exist to stand in line with all of its components. */
static Explanation *explain_components(struct answer *answer, const Submit *submit, const struct petition *petition)
{
    AUTO_TEXT struct text lines = { 0 };
    struct error err;
    int verdict = admit_judge(answer->cluster, submit, petition, &err);
    SET(answer->message, accepted, verdict >= 0);
    if (verdict < 0) {
        explain_refusal(answer, submit, petition, &err);
        return finish(answer);
    }
    static const char *const causes[] = {
        [VERDICT_FITS] = "none", [VERDICT_UNDECIDED] = "unregistered", [VERDICT_NEVER] = "hardware"
    };
    if (verdict == VERDICT_FITS)
        text_printf(&lines, "its %zu components fit together", submit->n_components + 1);
    for (size_t i = 0; i < petition->warnings->count; i++)
        text_add_item(&lines, "\n", petition->warnings->items[i]);
    SET(answer->message, next_job, answer->cluster->next_job_id);
    conclude(answer, (enum verdict)verdict, causes[verdict], text_take(&lines));
    return finish(answer);
}

Explanation *why_request(struct cluster *cluster, const Submit *submit, const struct petition *petition,
                         struct arena *arena)
{
    struct answer answer = begin(cluster, arena);
    AUTO_STRINGS struct strings unheard = { 0 }; /* the answer says all that they would */
    struct petition quiet = *petition;
    struct error err;
    quiet.warnings = &unheard;
    if (submit->n_components)
        return explain_components(&answer, submit, &quiet);
    struct job *job = admit_imagine(cluster, submit, &quiet, arena, &err);
    SET(answer.message, accepted, job != NULL);
    if (!job) {
        explain_refusal(&answer, submit, petition, &err);
        return finish(&answer);
    }
    struct forecast now;
    struct waiter waiter =
        reason_is_in_line(cluster, job) ? forecast_imagine(cluster, job, &now, arena) : (struct waiter){ job };
    if (waiter.would_start)
        set_start(&answer, now);
    else if (reason_is_in_line(cluster, job))
        supply_imagine(cluster, job);
    SET(answer.message, next_job, job->id);
    waiter.standing = zones_standing(job->shape, waiter.standing);
    explain_waiter(&answer, &waiter, &(struct indexes){ 0 });
    if (submit->array)
        strings_add(&answer.notes, "this is about the array's first element");
    if (job->shape->verdict != VERDICT_FITS)
        petition->advice->list =
            suggest(cluster, submit->resources, submit->wishes, job_owner(job), petition->advice->memory);
    Explanation *message = finish(&answer);
    shape_release(cluster, job->shape);
    return message;
}

Explanation *why_forbidden(const char *summary, enum error_code code, struct arena *arena)
{
    struct answer answer = begin(NULL, arena);
    conclude(&answer, VERDICT_NEVER, "policy", xstrdup(summary));
    SET(answer.message, accepted, false);
    SET(answer.message, refusal, code);
    return finish(&answer);
}
