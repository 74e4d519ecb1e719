/* screen.c - what the hook is shown, and what follows from its ruling. An update is shown once for each job. */
#include "ctld/server/screen.h"

#include "ctld/hook/codes.h"
#include "ctld/model/access.h"
#include "ctld/sched/admit.h"
#include "ctld/sched/filter.h"
#include "ctld/sched/knob.h"
#include "ctld/sched/trial.h"
#include "ctld/sched/why.h"
#include "ctld/server/complaints.h"
#include "ctld/server/hooks.h"
#include "ctld/server/rows.h"

enum { MAX_NOTICES = 1000, MAX_ROUNDS = 10 };

/* It lives in the call's memory. */
struct screening {
    struct call *call;
    struct arena task_memory;
    struct selection selection;
    size_t next;
    unsigned round;
    struct rulings rulings;
    const Submit *as_sent;
    Submit **ruled; /* by component */
    size_t ruled_count;
    struct suggestions *suggestions;
};

/* As in Slurm, it has the partitions that the user may use. It is a copy, as the cluster moves on. */
static HookTask *make_task(struct screening *screening, struct owner owner)
{
    struct call *call = screening->call;
    struct arena *arena = &screening->task_memory;
    const struct cluster *cluster = call->server->cluster;
    HookTask *task = message_new(&hook_task__descriptor, arena);
    task->uid = call->uid;
    task->gid = call->link->identity.gid;
    task->partitions = arena_alloc(arena, cluster->config->partition_count, sizeof(PartitionRow *));
    for (size_t i = 0; i < cluster->config->partition_count; i++) {
        enum bar bar = access_bar(cluster, cluster->partitions[i].config, owner);
        if (bar == BAR_NONE || bar == BAR_ROOT)
            task->partitions[task->n_partitions++] =
                message_copy(rows_partition(cluster, &cluster->partitions[i], arena), arena);
    }
    call->is_with_worker = true;
    return task;
}

/* What a script raises may hold the site's secrets, so only the log and administrators get that. */
static void refuse_for_failure(struct call *call, const HookRuling *ruling)
{
    bool may_know = ruling->is_workers_failure || link_is_admin(call->link);
    complaints_log(call->server->complaints, LEVEL_ERROR, CONFIG_HOOK_FILE " has failed on a request of uid %u: %s",
                   call->uid, ruling->failure);
    call_refuse(call, ERR_HOOK, "the submit hook, " CONFIG_HOOK_FILE ", has failed: %s",
                may_know ? ruling->failure : "the controller's log says why");
}

/* Returns whether the call goes on. */
static bool hear(struct screening *screening, const HookRuling *ruling, struct arena *memory)
{
    struct call *call = screening->call;
    arena_clear(&screening->task_memory);
    if (!ruling || !call->link) {
        call_end(call);
        return false;
    }
    server_touch(call->server);
    arena_adopt(&call->memory, memory);
    size_t earlier = call->notices.count; /* of other jobs */
    for (size_t i = 0; i < ruling->n_notices && call->notices.count < MAX_NOTICES; i++)
        if (!strings_contain(call->notices.items, earlier, ruling->notices[i]))
            strings_add(&call->notices, ruling->notices[i]);
    if (!ruling->failure)
        return true;
    if (!call_repeat_answer(call))
        refuse_for_failure(call, ruling);
    return false;
}

/* The site's own words belong in the summary, where a program will look for them. */
static void explain_refusal(struct call *call, enum error_code code)
{
    AUTO_TEXT struct text lines = { 0 };
    text_add(&lines, "the submit hook, " CONFIG_HOOK_FILE ", refuses it");
    for (size_t i = 0; i < call->notices.count; i++)
        text_add_item(&lines, "\n", call->notices.items[i]);
    strings_clear(&call->notices);
    call->reply.explanation = why_forbidden(lines.data, code, &call->memory);
    call_succeed(call);
}

static ruling_fn on_submission_ruling;

/* As in Slurm, the hook sees each component of a heterogeneous job as a job of its own. */
static void ask_about_component(struct screening *screening)
{
    struct call *call = screening->call;
    HookTask *task = make_task(screening, call_owner(call));
    Submit component = admit_component(screening->as_sent, screening->ruled_count);
    task->submit = arena_memdup(&screening->task_memory, &component, sizeof component);
    hooks_ask(call->server->hooks, task, &call->link, on_submission_ruling, screening);
}

static void on_submission_ruling(void *self, HookRuling *ruling, struct arena *memory)
{
    struct screening *screening = self;
    struct call *call = screening->call;
    if (!hear(screening, ruling, memory))
        return;
    if (ruling->submit)
        screening->ruled[screening->ruled_count++] = ruling->submit;
    if (ruling->submit && screening->ruled_count <= screening->as_sent->n_components) {
        ask_about_component(screening);
    } else if (ruling->submit) {
        Request *request = arena_memdup(&call->memory, call->request, sizeof *request);
        request->submit = screening->ruled[0];
        request->submit->components = screening->ruled + 1;
        request->submit->n_components = screening->ruled_count - 1;
        call->request = request;
        call_resume(call);
    } else if (call->request->body_case == REQUEST__BODY_EXPLAIN_REQUEST) {
        explain_refusal(call, hook_code_error(ruling->code));
    } else if (!call_repeat_answer(call)) {
        call_refuse(call, hook_code_error(ruling->code), "the submit hook, " CONFIG_HOOK_FILE ", has refused the job");
    }
}

static struct screening *begin(struct call *call, void (*handle)(struct call *call))
{
    struct screening *screening = call->screening = arena_alloc(&call->memory, 1, sizeof *screening);
    screening->call = call;
    call->resume = handle;
    return screening;
}

/* A request that is only to be explained has its Submit in the same place of the union. */
bool screen_submission(struct call *call, void (*handle)(struct call *call))
{
    if (call->screening || !call->server->config->has_hook)
        return true;
    struct screening *screening = begin(call, handle);
    screening->as_sent = call->request->submit;
    screening->ruled = arena_alloc(&call->memory, screening->as_sent->n_components + 1, sizeof(Submit *));
    ask_about_component(screening);
    return false;
}

void screen_tell_changes(const struct call *call, struct text *lines)
{
    const Resources *request = call->request->submit->resources;
    unsigned knobs = call->screening ? knobs_differing(call->screening->as_sent->resources, request) : 0;
    if (knobs)
        text_add_item(lines, "\n", "the submit hook, " CONFIG_HOOK_FILE ", has set");
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        AUTO_FREE char *option = knobs & KNOB_BIT(knob) ? knob_type(request, knob) : NULL;
        if (option)
            text_printf(lines, " %.100s", option);
    }
}

static ruling_fn on_suggestion_ruling;

/* Returns whether there was one left to ask about. */
static bool ask_about_suggestion(struct screening *screening)
{
    struct call *call = screening->call;
    if (screening->next == screening->suggestions->count)
        return false;
    const struct suggestion *next = &screening->suggestions->items[screening->next];
    HookTask *task = make_task(screening, call_owner(call));
    task->submit = arena_memdup(&screening->task_memory, screening->as_sent, sizeof(Submit));
    task->submit->resources = arena_memdup(&screening->task_memory, screening->as_sent->resources, sizeof(Resources));
    suggestion_apply(next, task->submit->resources);
    hooks_ask(call->server->hooks, task, &call->link, on_suggestion_ruling, screening);
    return true;
}

/* What the hook says of a request that nobody has made is not passed on. */
static void on_suggestion_ruling(void *self, HookRuling *ruling, struct arena *memory)
{
    struct screening *screening = self;
    struct call *call = screening->call;
    arena_clear(&screening->task_memory);
    if (!ruling || !call->link) {
        call_end(call);
        return;
    }
    server_touch(call->server);
    struct trials trials = trials_begin(call->server->cluster, call_owner(call));
    trials.is_thorough = true;
    if (!ruling->failure && ruling->submit && trial_fits(&trials, ruling->submit->resources))
        screening->next++;
    else
        suggestions_drop(screening->suggestions, screening->next);
    if (!ask_about_suggestion(screening))
        call_resume(call);
}

void screen_suggestions(struct call *call, struct suggestions *list, void (*handle)(struct call *call))
{
    if (call->screening) {
        call->screening->suggestions = list;
        call->resume = handle;
    }
    if (!call->screening || !ask_about_suggestion(call->screening))
        handle(call);
}

/* To Slurm's hooks, a hold and a release are changes of priority. */
static JobUpdate *as_update(const ControlJobs *request, struct arena *arena)
{
    if (request->action == JOB_ACTION__UPDATE)
        return request->update;
    JobUpdate *update = message_new(&job_update__descriptor, arena);
    update->wishes = message_new(&wishes__descriptor, arena);
    SET(update->wishes, priority, request->action == JOB_ACTION__RELEASE ? UINT32_MAX : 0);
    return update;
}

static ruling_fn on_update_ruling;

static void ask_about(struct screening *screening, const struct job *job)
{
    const struct cluster *cluster = screening->call->server->cluster;
    struct arena *arena = &screening->task_memory;
    HookTask *task = make_task(screening, job_owner(job));
    JobRow *row = rows_job(cluster, job, 0, arena);
    row->array = job->member ? rows_array_part(job, &job->member->indexes, arena) : NULL;
    task->job = message_copy(row, arena);
    task->setup = message_unpack(&setup__descriptor, job_setup(job, arena), arena);
    task->update = as_update(screening->call->request->control_jobs, arena);
    screening->rulings.items[screening->rulings.count] = (struct ruling){ job->id, job_seniority(job), job->edit };
    hooks_ask(screening->call->server->hooks, task, &screening->call->link, on_update_ruling, screening);
}

/* Returns whether there was a job left to ask about. */
static bool ask_about_next(struct screening *screening)
{
    const struct link *link = screening->call->link;
    while (screening->next < screening->selection.count) {
        const struct job *job = job_find(link->server->cluster, screening->selection.picks[screening->next++].job);
        if (job && !job_has_ended(job) && (job->uid == link->identity.uid || link_is_admin(link))) {
            ask_about(screening, job);
            return true;
        }
    }
    return false;
}

static void on_update_ruling(void *self, HookRuling *ruling, struct arena *memory)
{
    struct screening *screening = self;
    if (!hear(screening, ruling, memory))
        return;
    struct ruling *own = &screening->rulings.items[screening->rulings.count++];
    own->update = ruling->update;
    own->refusal = ruling->update ? ERR_NONE : hook_code_error(ruling->code);
    if (!ask_about_next(screening))
        call_resume(screening->call);
}

/* Two updates that the hook allows one at a time may together make a job that it would not. */
static bool is_stale(const struct screening *screening)
{
    for (size_t i = 0; i < screening->rulings.count; i++) {
        const struct job *job = job_find(screening->call->server->cluster, screening->rulings.items[i].job);
        if (job && job->edit != screening->rulings.items[i].edit)
            return true;
    }
    return false;
}

bool screen_control(struct call *call, void (*handle)(struct call *call), const struct rulings **rulings)
{
    const ControlJobs *request = call->request->control_jobs;
    JobAction action = request->action;
    bool concerns_hook = (action == JOB_ACTION__UPDATE && request->update) || action == JOB_ACTION__HOLD ||
                         action == JOB_ACTION__USER_HOLD || action == JOB_ACTION__RELEASE;
    *rulings = call->screening ? &call->screening->rulings : NULL;
    unsigned round = call->screening ? call->screening->round + 1 : 0;
    if (!concerns_hook || !call->server->config->has_hook ||
        (round && (round == MAX_ROUNDS || !is_stale(call->screening))))
        return true;
    struct screening *screening = begin(call, handle);
    screening->round = round;
    strings_clear(&call->notices);
    filter_select(call->server->cluster, request->filter, &screening->selection, &call->memory, &(struct error){ 0 });
    screening->rulings.items = arena_alloc(&call->memory, screening->selection.count, sizeof(struct ruling));
    *rulings = &screening->rulings;
    return !ask_about_next(screening);
}
