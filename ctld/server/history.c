/* history.c - reads on the disk's thread, behind any commit that is under way. */
#include "ctld/server/history.h"

#include "ctld/model/dependency.h"
#include "ctld/server/privacy.h"
#include "ctld/server/workers.h"

/* It lives in the call's memory. */
struct fetch {
    struct call *call;
    struct store *store;
    struct error err;
};

/* On the disk's thread. */
static void read_history(void *self)
{
    struct fetch *fetch = self;
    store_read_past(fetch->store, &fetch->call->past, &fetch->err);
}

static void on_history(void *self)
{
    struct fetch *fetch = self;
    if (!fetch->err.code) {
        call_resume(fetch->call);
        return;
    }
    server_touch(fetch->call->server);
    call_fail(fetch->call, &fetch->err);
}

static void start_reading(struct call *call, void (*handle)(struct call *call))
{
    struct fetch *fetch = arena_alloc(&call->memory, 1, sizeof *fetch);
    *fetch = (struct fetch){ call, call->server->store };
    call->is_with_worker = true;
    call->resume = handle;
    workers_run(call->server->disk, read_history, on_history, fetch);
}

bool history_has_element(struct call *call, uint32_t array, uint32_t index, void (*handle)(struct call *call))
{
    if (call->past.element.array == array && call->past.element.index == index)
        return true;
    call->past.element = (struct past_element){ array, index };
    start_reading(call, handle);
    return false;
}

bool history_is_at_hand(struct call *call, const uint32_t *ids, size_t count, void (*handle)(struct call *call))
{
    struct past needed = { 0 };
    past_prepare(&needed, call->server->cluster, ids, count);
    /* More jobs may have left memory while the disk was being read. */
    if (needed.count == call->past.count) {
        past_clear(&needed);
        return true;
    }
    past_clear(&call->past);
    call->past = needed;
    start_reading(call, handle);
    return false;
}

bool history_covers_dependencies(struct call *call, char *const *lists, size_t count, void (*handle)(struct call *call))
{
    AUTO_FREE uint32_t *ids = NULL;
    size_t id_count = 0;
    for (size_t i = 0; i < count; i++) {
        AUTO_DEPENDENCIES struct dependencies list = { 0 };
        dependencies_parse(lists[i], &list, &(struct error){ 0 });
        for (uint32_t each = 0; each < list.count; each++)
            ARRAY_PUSH(ids, id_count, list.items[each].job);
    }
    return history_is_at_hand(call, ids, id_count, handle);
}

/* It lives in the call's memory. */
struct script_fetch {
    struct fetch fetch;
    struct payload payload;
};

/* On the disk's thread. */
static void read_script(void *self)
{
    struct script_fetch *script = self;
    store_read_payload(script->fetch.store, &script->payload, &script->fetch.err);
}

static void on_script(void *self)
{
    struct script_fetch *script = self;
    struct call *call = script->fetch.call;
    struct payload payload = script->payload;
    server_touch(call->server);
    SET(&call->reply, data, payload.script);
    if (script->fetch.err.code)
        call_fail(call, &script->fetch.err);
    else if (payload.script.len)
        call_succeed(call);
    else
        call_refuse(call, ERR_NO_JOB, "job %u has no script", call->request->read_script->job);
    payload_clear(&payload);
}

void history_send_script(struct call *call)
{
    uint32_t id = call->request->read_script->job;
    const struct job *job = array_find_job(call->server->cluster, id);
    struct script_fetch *script = arena_alloc(&call->memory, 1, sizeof *script);
    script->fetch = (struct fetch){ call, call->server->store };
    if (!job) {
        call_refuse(call, ERR_NO_JOB, "there is no job %u", id);
    } else if (job->uid != call->uid && !link_is_admin(call->link)) {
        job_refuse_stranger(call->server->cluster, job, &script->fetch.err);
        call_fail(call, &script->fetch.err);
    } else {
        script->payload.job = job_seniority(job);
        call->is_with_worker = true;
        workers_run(call->server->disk, read_script, on_script, script);
    }
}
