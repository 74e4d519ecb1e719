/* watch.c - keeps calls until their job, or all of their array, has ended. */
#include "ctld/server/watch.h"

#include "ctld/server/history.h"

#include <utlist.h>

/* The calls that wait for one id. */
struct watch {
    uint32_t id;
    struct call *calls;
    UT_hash_handle hh;
};

static struct watch *find(const struct server *server, uint32_t id)
{
    struct watch *watch;
    HASH_FIND(hh, server->watches, &id, sizeof id, watch);
    return watch;
}

/* Returns whether it has been answered. */
static bool answer_if_ended(struct call *call)
{
    const struct cluster *cluster = call->server->cluster;
    uint32_t id = call->request->watch->job;
    const struct array *array = past_find_array(cluster, &call->past, id);
    const struct job *job = job_find(cluster, id);
    const struct memory_of *memory = past_find(&call->past, id);
    Ending ending = ENDING__INIT;
    if (array ? !array_has_ended(array) : job && !job_has_ended(job))
        return false;
    if (array) {
        ending.succeeded = !array->failed.count;
        ending.code = array->highest_code;
    } else if (job || (memory && memory->job)) {
        ending.succeeded = (job ? job->state : memory->job->state) == JOB_STATE__COMPLETED;
        ending.code = job ? job->exit_code : memory->job->exit->code;
    } else {
        call_refuse(call, ERR_NO_JOB, "there is no job %u", id);
        return true;
    }
    call->reply.ending = arena_memdup(&call->memory, &ending, sizeof ending);
    call_succeed(call);
    return true;
}

void watch_job(struct call *call)
{
    uint32_t id = call->request->watch->job;
    if (!history_is_at_hand(call, &id, 1, watch_job) || answer_if_ended(call))
        return;
    struct watch *watch = find(call->server, id);
    if (!watch) {
        watch = xcalloc(1, sizeof *watch);
        watch->id = id;
        HASH_ADD(hh, call->server->watches, id, sizeof id, watch);
    }
    DL_APPEND(watch->calls, call);
    link_set_timeouts(call->link);
}

void watch_forget(struct call *call)
{
    struct watch *watch = call->prev ? find(call->server, call->request->watch->job) : NULL;
    if (!watch)
        return;
    DL_DELETE(watch->calls, call);
    call->prev = NULL;
    if (call->link)
        link_set_timeouts(call->link);
    if (!watch->calls) {
        HASH_DEL(call->server->watches, watch);
        free(watch);
    }
}

void watch_wake(struct server *server, uint32_t id)
{
    const struct job *job = job_find(server->cluster, id);
    const uint32_t ids[] = { id, job && job->member ? job->member->array->id : 0 };
    for (size_t i = 0; job && i < COUNT_OF(ids); i++)
        for (struct watch *watch; (watch = find(server, ids[i])) && answer_if_ended(watch->calls);)
            continue;
}
