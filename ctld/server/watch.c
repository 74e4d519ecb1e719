/* watch.c - a list of calls for each job and step that any waits for. */
#include "ctld/server/watch.h"

#include "ctld/server/history.h"
#include "ctld/server/privacy.h"

#include <utlist.h>

enum { MAX_LIKENESSES = 16 };

struct watch {
    uint64_t key;
    struct call *calls;
    UT_hash_handle hh;
};

static uint64_t key_of(uint32_t job, uint32_t step)
{
    return (uint64_t)job << 32 | step;
}

static struct watch *find(const struct server *server, uint64_t key)
{
    struct watch *watch;
    HASH_FIND(hh, server->watches, &key, sizeof key, watch);
    return watch;
}

void watch_keep(struct call *call, uint32_t job, uint32_t step, watcher_fn *answer)
{
    if (call->watch && call->watch->key == key_of(job, step))
        return;
    watch_forget(call);
    struct watch *watch = find(call->server, key_of(job, step));
    if (!watch) {
        watch = xcalloc(1, sizeof *watch);
        watch->key = key_of(job, step);
        HASH_ADD(hh, call->server->watches, key, sizeof watch->key, watch);
    }
    call_stop_clock(call);
    call->watch = watch;
    call->answer = answer;
    DL_APPEND(watch->calls, call);
    link_set_timeouts(call->link);
}

void watch_forget(struct call *call)
{
    struct watch *watch = TAKE(call->watch);
    if (!watch)
        return;
    DL_DELETE(watch->calls, call);
    if (call->link)
        link_set_timeouts(call->link);
    if (!watch->calls) {
        HASH_DEL(call->server->watches, watch);
        free(watch);
    }
}

const struct call *watch_first(const struct server *server, uint32_t job, uint32_t step)
{
    const struct watch *watch = find(server, key_of(job, step));
    return watch ? watch->calls : NULL;
}

static bool is_like_any(const struct call *call, const struct call *const *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (others[i]->likeness.len == call->likeness.len &&
            memcmp(others[i]->likeness.data, call->likeness.data, call->likeness.len) == 0)
            return true;
    return false;
}

static void give_turns(const struct watch *watch)
{
    const struct call *staying[MAX_LIKENESSES];
    size_t count = 0;
    for (struct call *call = watch ? watch->calls : NULL, *next; call; call = next) {
        next = call->next;
        if (!is_like_any(call, staying, count) && !call->answer(call) && call->likeness.len && count < MAX_LIKENESSES)
            staying[count++] = call;
    }
}

void watch_wake(struct server *server, uint32_t id, uint32_t step)
{
    const struct job *job = job_find(server->cluster, id);
    uint32_t whole = job ? job_seniority(job) : id;
    give_turns(find(server, key_of(id, step)));
    if (whole != id)
        give_turns(find(server, key_of(whole, step)));
}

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
    struct error err;
    if (!history_is_at_hand(call, &id, 1, watch_job))
        return;
    if (privacy_check_job(call, id, &err) < 0)
        call_fail(call, &err);
    else if (!answer_if_ended(call))
        watch_keep(call, id, NO_STEP, answer_if_ended);
}
