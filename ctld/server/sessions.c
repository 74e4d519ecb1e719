/* sessions.c - allocations that last as long as their srun, and the granting of steps. */
#include "ctld/server/sessions.h"

#include "common/wire/sockets.h"
#include "common/wire/tls.h"
#include "ctld/model/lifecycle.h"
#include "ctld/model/node.h"
#include "ctld/sched/layout.h"
#include "ctld/server/rows.h"

static struct link *session_of(const struct server *server, uint32_t job)
{
    struct link *link;
    HASH_FIND(by_job, server->sessions, &job, sizeof job, link);
    return link;
}

static void detach(struct link *link)
{
    HASH_DELETE(by_job, link->server->sessions, link);
    link->job = 0;
}

void sessions_lost(struct link *link)
{
    struct cluster *cluster = link->server->cluster;
    struct job *job = job_find(cluster, link->job);
    detach(link);
    if (job)
        job_lose_srun(cluster, job);
}

void sessions_attach(struct link *link, struct job *job)
{
    if (link->job == job->id)
        return;
    struct link *earlier = session_of(link->server, job->id);
    if (earlier) {
        detach(earlier);
        link_close(earlier, "its srun has connected again");
    }
    if (link->job)
        sessions_lost(link);
    link->job = job->id;
    HASH_ADD(by_job, link->server->sessions, job, sizeof link->job, link);
    link_set_timeouts(link);
    job_set_attended(link->server->cluster, job, true);
}

static char *with_suggestions(struct call *call, const struct job *job)
{
    struct suggestions list =
        suggest(call->server->cluster, job->shape->request, job->wishes, job_owner(job), &call->memory);
    struct error err;
    error_set(&err, ERR_HARDWARE, "%s", job->why ? job->why : "");
    suggestions_add_to_error(&list, false, &err);
    return arena_strdup(&call->memory, err.text);
}

void sessions_answer(struct call *call, const struct job *job)
{
    JobRow **rows = arena_alloc(&call->memory, 1, sizeof(JobRow *));
    rows[0] = rows_job(call->server->cluster, job, ROW_WITH_WHY, &call->memory);
    if (job->end_reason == END_REASON__BAD_CONSTRAINTS)
        rows[0]->why = with_suggestions(call, job);
    call->reply.jobs = rows;
    call->reply.n_jobs = 1;
    call_succeed(call);
}

static void answer_if_changed(struct call *call, const struct job *job)
{
    if (job->state != call->request->await->leaving)
        sessions_answer(call, job);
}

void sessions_wake(struct server *server, uint32_t id)
{
    struct link *link = session_of(server, id);
    const struct job *job = job_find(server->cluster, id);
    if (job && link && link->call && link->call->request->body_case == REQUEST__BODY_AWAIT)
        answer_if_changed(link->call, job);
}

/* Tasks run as the job's user, so not even an administrator may start them in another's job. */
static struct job *find_own_job(struct call *call, uint32_t id, struct error *err)
{
    struct job *job = job_find(call->server->cluster, id);
    if (!job)
        error_set(err, ERR_NO_JOB, "there is no job %u", id);
    else if (job->uid != call->link->identity.uid)
        error_set(err, ERR_NOT_OWNER, "job %u belongs to uid %u", id, job->uid);
    else
        return job;
    return NULL;
}

void sessions_await(struct call *call)
{
    struct error err;
    struct job *job = find_own_job(call, call->request->await->job, &err);
    if (!job) {
        call_fail(call, &err);
    } else if (job->is_batch) {
        call_refuse(call, ERR_INVALID, "job %u is a batch job", job->id);
    } else {
        sessions_attach(call->link, job);
        answer_if_changed(call, job);
    }
}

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
    uint32_t rank = 0;
    for (size_t i = 0; i < allocation->share_count; i++) {
        const struct node *node = allocation->shares[i].node;
        if (!step->runs[i].tasks)
            continue;
        StepNode *entry = grant->nodes[grant->n_nodes++] = message_new(&step_node__descriptor, arena);
        entry->name = node->name;
        entry->address = (char *)address_for_srun(call->server->config, node);
        entry->port = node->report->port;
        entry->tasks = arena_alloc(arena, step->runs[i].tasks, sizeof *entry->tasks);
        while (entry->n_tasks < step->runs[i].tasks)
            entry->tasks[entry->n_tasks++] = rank++;
    }
    return grant;
}

void sessions_create_step(struct call *call)
{
    const CreateStep *request = call->request->create_step;
    struct error err;
    uint8_t key[WIRE_KEY_BYTES];
    random_fill(key, sizeof key);
    struct job *job = find_own_job(call, request->job, &err);
    struct step *step = job ? layout_step(call->server->cluster, job, request, key, &err) : NULL;
    if (!step) {
        call_fail(call, &err);
        return;
    }
    call->reply.step = describe_grant(call, job, step);
    call_succeed(call);
}
