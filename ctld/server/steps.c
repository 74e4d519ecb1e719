/* steps.c - grants steps, at once or when others have made room, and tells each srun of the end of its own. */
#include "ctld/server/steps.h"

#include "common/wire/sockets.h"
#include "common/wire/tls.h"
#include "ctld/model/het.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/sched/grant.h"
#include "ctld/server/sessions.h"
#include "ctld/server/watch.h"

/* A loopback address means the controller's own host, which srun may know by another name. */
static const char *address_for_srun(const struct config *config, const struct node *node)
{
    if (config->auth_type == AUTH_MUNGE && node->config->address)
        return node->config->address;
    const char *address = node->report->address;
    return address && !address_is_loopback(address) ? address : NULL;
}

static StepGrant *describe_grant(struct call *call, const struct job *job, struct step *step)
{
    struct arena *arena = &call->memory;
    const struct allocation *allocation = job->allocation;
    RunName name = step_name(call->server->cluster, job, step);
    StepGrant *grant = message_new(&step_grant__descriptor, arena);
    grant->run = arena_memdup(arena, &name, sizeof name);
    grant->element = array_describe_element(job, arena);
    grant->key = (ProtobufCBinaryData){ sizeof step->key, step->key };
    grant->nodes = arena_alloc(arena, allocation->share_count, sizeof(StepNode *));
    uint32_t *ranks = step_ranks(allocation, step, arena);
    for (size_t i = 0; i < allocation->share_count; ranks += step->runs[i++].tasks) {
        const struct node *node = allocation->shares[i].node;
        if (!step->runs[i].tasks)
            continue;
        StepNode *entry = grant->nodes[grant->n_nodes++] = message_new(&step_node__descriptor, arena);
        entry->name = node->name;
        entry->address = (char *)address_for_srun(call->server->config, node);
        entry->port = node->report->port;
        entry->tasks = ranks;
        entry->n_tasks = step->runs[i].tasks;
    }
    return grant;
}

static void answer_with_grants(struct call *call, struct job *named, uint32_t id)
{
    const CreateStep *request = call->request->create_step;
    struct link *link = call->link;
    StepGrant **grants = arena_alloc(&call->memory, request->n_others + 1, sizeof(StepGrant *));
    link->run_count = 0;
    for (size_t i = 0; i <= request->n_others; i++) {
        const struct job *job =
            grant_find_job(call->server->cluster, named, grant_part(request, i), &(struct error){ 0 });
        grants[i] = describe_grant(call, job, step_find(job->allocation, id));
        ARRAY_PUSH(link->runs, link->run_count, run_name_copy(grants[i]->run));
    }
    call->reply.step = grants[0];
    call->reply.other_steps = grants + 1;
    call->reply.n_other_steps = request->n_others;
    call_succeed(call);
}

static watcher_fn answer_if_room;

static struct waiting_steps list_waiting(const struct call *call, const struct job *job)
{
    struct waiting_steps list = { 0 };
    for (const struct call *each = watch_first(call->server, het_leader(call->server->cluster, job)->id, NO_STEP); each;
         each = each->next)
        if (each != call && each->answer == answer_if_room)
            ARRAY_PUSH(list.items, list.count, each->request->create_step);
    return list;
}

static bool answer_if_room(struct call *call)
{
    const CreateStep *request = call->request->create_step;
    struct error err;
    uint8_t key[WIRE_KEY_BYTES];
    if (call_repeat_answer(call)) /* on a link that srun has since replaced */
        return true;
    random_fill(key, sizeof key);
    struct job *job = sessions_find_own_job(call, request->job, &err);
    struct waiting_steps others = job && request->has_within ? list_waiting(call, job) : (struct waiting_steps){ 0 };
    const struct step *step = job ? grant_step(call->server->cluster, job, request, others, key, &err) : NULL;
    free(others.items);
    if (step)
        answer_with_grants(call, job, step->id);
    else if (err.code == ERR_NODES_BUSY && request->waits)
        return false;
    else
        call_fail(call, &err);
    return true;
}

/* Thousands of sruns may wait for one job's CPUs, and most ask for the same. */
static void note_likeness(struct call *call)
{
    CreateStep request = *call->request->create_step;
    request.name = request.origin = NULL;
    AUTO_BYTES ProtobufCBinaryData packed = message_pack(&request);
    call->likeness = (ProtobufCBinaryData){ packed.len, arena_memdup(&call->memory, packed.data, packed.len) };
}

void steps_create(struct call *call)
{
    if (answer_if_room(call))
        return;
    const struct job *job = job_find(call->server->cluster, call->request->create_step->job);
    note_likeness(call);
    watch_keep(call, job->het_id ? job->het_id : job->id, NO_STEP, answer_if_room);
}

/* NULL if it is no longer there. */
static const struct step *find_step(const struct cluster *cluster, const RunName *name, const struct job **job)
{
    *job = job_find(cluster, name->job);
    bool is_current = *job && (*job)->allocation && (*job)->attempt == name->attempt && name->epoch == cluster->epoch;
    return is_current ? step_find((*job)->allocation, name->step) : NULL;
}

static bool answer_if_over(struct call *call)
{
    const AwaitStep *request = call->request->await_step;
    const struct job *job = NULL;
    for (size_t i = 0; i < request->n_runs; i++) {
        if (find_step(call->server->cluster, request->runs[i], &job) && job->state == JOB_STATE__RUNNING) {
            watch_keep(call, job->id, request->runs[i]->step, answer_if_over);
            return false;
        }
    }
    if (job)
        sessions_answer(call, job);
    else
        call_succeed(call);
    return true;
}

void steps_await(struct call *call)
{
    const AwaitStep *request = call->request->await_step;
    struct error err;
    if (request->n_runs > WIRE_MAX_COMPONENTS) {
        call_refuse(call, ERR_INVALID, "a step has at most %d components", WIRE_MAX_COMPONENTS);
        return;
    }
    call->link->run_count = 0;
    for (size_t i = 0; i < request->n_runs; i++) {
        if (!sessions_find_own_job(call, request->runs[i]->job, &err)) {
            call_fail(call, &err);
            return;
        }
        ARRAY_PUSH(call->link->runs, call->link->run_count, run_name_copy(request->runs[i]));
    }
    answer_if_over(call);
}

void steps_lost(struct link *link)
{
    for (size_t i = 0; i < link->run_count; i++) {
        const struct job *job;
        const struct step *step = find_step(link->server->cluster, &link->runs[i], &job);
        if (step && !step->leads)
            job_lose_srun(link->server->cluster, job, step);
    }
}
